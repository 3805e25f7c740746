"""Java's `GregorianCalendar`, on days since 1970. Before 15 October 1582 it is the Julian calendar.

Hive's DATE and TIMESTAMP are Gregorian throughout, so functions built on this class shift earlier dates by a
few days. Years count through 0, which is 1 BC.
"""

from datetime import date

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
SUNDAY, MONDAY = 0, 1
#: After which the Gregorian calendar repeats.
DAYS_IN_400_YEARS = 146_097

_FIRST_GREGORIAN_DAY = date(1582, 10, 15).toordinal() - EPOCH_ORDINAL
_DAYS_IN_4_JULIAN_YEARS = 1461
#: 1 January 2000 in the Julian calendar. From there, any four years have the shape of 2000 to 2003.
_JULIAN_2000 = date(2000, 1, 14).toordinal() - EPOCH_ORDINAL
_ORDINAL_2000 = date(2000, 1, 1).toordinal()


def calendar_date(days: int) -> tuple[int, int, int]:
    """Return the year, month and day."""
    if days >= _FIRST_GREGORIAN_DAY:
        cycles, rest = divmod(days + EPOCH_ORDINAL - _ORDINAL_2000, DAYS_IN_400_YEARS)
        years = cycles * 400
    else:
        cycles, rest = divmod(days - _JULIAN_2000, _DAYS_IN_4_JULIAN_YEARS)
        years = cycles * 4
    day = date.fromordinal(_ORDINAL_2000 + rest)
    return day.year + years, day.month, day.day


def calendar_days(year: int, month: int, day: int) -> int:
    """Undo `calendar_date`. A month or day out of range runs over into the next or the one before."""
    year, month = divmod(year * 12 + month - 1, 12)
    cycles, rest = divmod(year - 2000, 400)
    days = cycles * DAYS_IN_400_YEARS + date(2000 + rest, month + 1, 1).toordinal() - EPOCH_ORDINAL + day - 1
    if days >= _FIRST_GREGORIAN_DAY:
        return days
    cycles, rest = divmod(year - 2000, 4)
    in_cycle = date(2000 + rest, month + 1, 1).toordinal() - _ORDINAL_2000
    return _JULIAN_2000 + cycles * _DAYS_IN_4_JULIAN_YEARS + in_cycle + day - 1


def year_of_era(year: int) -> int:
    return year if year > 0 else 1 - year


def last_day_of_month(year: int, month: int) -> int:
    return calendar_date(calendar_days(year, month + 1, 1) - 1)[2]


def weekday(days: int) -> int:
    """Return 0 for a Sunday to 6 for a Saturday."""
    return (days + 4) % 7


def week_of_year(days: int, first_weekday: int = SUNDAY, least_days: int = 1) -> tuple[int, int]:
    """Return the year to which a day's week belongs, and its number. Week 1 has `least_days` in that year."""
    deciding_day = days - (weekday(days) - first_weekday) % 7 + 7 - least_days
    year = calendar_date(deciding_day)[0]
    return year, (deciding_day - calendar_days(year, 1, 1)) // 7 + 1
