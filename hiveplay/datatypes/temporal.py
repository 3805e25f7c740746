"""Dates and timestamps: reading, printing and calendar arithmetic. None of them has a time zone.

A date is a number of days since 1970 and a timestamp a number of seconds, because Hive's calendar, unlike
Python's, goes on before the year 1 and after 9999. Years count through 0, which is 1 BC.
"""

from __future__ import annotations

import re
from calendar import monthrange
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from math import floor

from hiveplay.datatypes.decimals import EXACT
from hiveplay.java.calendars import (
    DAYS_IN_400_YEARS,
    EPOCH_ORDINAL,
    calendar_date,
    calendar_days,
    last_day_of_month,
    year_of_era,
)
from hiveplay.java.numbers import BLANKS, wrap

SECONDS_PER_DAY = 86400
#: The years 1 to 9999, which Python's dates cover. Only their text reads back as the same day.
FIRST_DAY = date.min.toordinal() - EPOCH_ORDINAL
LAST_DAY = date.max.toordinal() - EPOCH_ORDINAL

_NANOSECOND = Decimal("1e-9")
_EPOCH = datetime(1970, 1, 1)
#: Java's `LocalDate` stops at the year 999,999,999, in both directions.
_JAVA_DAYS = range(-365_243_219_162, 365_241_780_472)

_DATE = r"(-?\d{1,10})-(-?\d{1,2})-(-?\d{1,2})"
_DATE_FORM = re.compile(_DATE, re.ASCII)
_TIMESTAMP_FORM = re.compile(_DATE + r"(?: (-?\d{1,2}):(-?\d{1,2}):(-?\d{1,2})(?:\.(\d{1,9}))?)?", re.ASCII)
_ISO_FORM = re.compile(r"(\d{4})-(\d\d)-(\d\d)[Tt](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{0,9}))?)?", re.ASCII)
_ZONED_FORM = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?)? ?"
    r"(?:(?:GMT|UTC?)?[+-]\d?\d:\d\d(?::\d\d)?|Z|UTC?|GMT|[CEMW]ET|PRC"
    r"|(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[A-Z][\w+-]+)+)",
    re.ASCII,
)


def epoch_day(day: date) -> int:
    """Return Hive's date for Python's."""
    return day.toordinal() - EPOCH_ORDINAL


def python_date(day: int) -> date:
    """Return Python's date for one from `FIRST_DAY` to `LAST_DAY`."""
    return date.fromordinal(day + EPOCH_ORDINAL)


def make_date(year: int, month: int, day: int) -> int:
    """Return the days since 1970. A month or a day that is out of range runs over into the next."""
    year, month = divmod(year * 12 + month - 1, 12)
    cycles, year = divmod(year - 1, 400)
    return epoch_day(date(year + 1, month + 1, 1)) + cycles * DAYS_IN_400_YEARS + day - 1


def split_date(day: int) -> tuple[int, int, int]:
    """Return the year, the month and the day of the month."""
    cycles, rest = divmod(day - FIRST_DAY, DAYS_IN_400_YEARS)
    twin = date.fromordinal(rest + 1)
    return twin.year + 400 * cycles, twin.month, twin.day


def days_in_month(year: int, month: int) -> int:
    return monthrange(2000 + year % 400, month)[1]


def timestamp_of(seconds: Decimal | int) -> Decimal | None:
    """Return the timestamp that lies so many seconds after 1970, cut to nanoseconds, or None."""
    if floor(seconds) // SECONDS_PER_DAY not in _JAVA_DAYS:
        return None
    return Decimal(seconds).quantize(_NANOSECOND, ROUND_DOWN) + 0


def date_to_timestamp(day: int) -> Decimal:
    return Decimal(day * SECONDS_PER_DAY).quantize(_NANOSECOND)


def timestamp_to_date(timestamp: Decimal) -> int:
    return wrap(floor(timestamp) // SECONDS_PER_DAY)


def split_seconds(seconds: Decimal) -> tuple[int, int]:
    """Return the whole seconds, rounded down, and the nanoseconds after them."""
    return divmod(int(seconds.scaleb(9)), 10**9)


def python_datetime(timestamp: Decimal) -> datetime:
    """Return Python's moment, cut to microseconds, for one from `FIRST_DAY` to `LAST_DAY`."""
    seconds, nanos = split_seconds(timestamp)
    return _EPOCH + timedelta(0, seconds, nanos // 1000)


def make_timestamp(moment: datetime, nanos: int | None = None) -> Decimal:
    """Return the timestamp that the moment's clock shows. `nanos` replaces its microseconds."""
    since = moment.replace(tzinfo=None) - _EPOCH
    nanos = since.microseconds * 1000 if nanos is None else nanos
    return Decimal((since.days * SECONDS_PER_DAY + since.seconds) * 10**9 + nanos).scaleb(-9)


def add_months(day: int, months: int) -> int:
    """Move by whole months of Java's calendar, stopping at the end of a shorter one."""
    year, month, day_of_month = calendar_date(day)
    return calendar_days(year, month + months, min(day_of_month, last_day_of_month(year, month + months)))


def format_date(day: int) -> str:
    """Hive prints the year of the era, without the era, and a plus sign before five digits or more."""
    if FIRST_DAY <= day <= LAST_DAY:
        return python_date(day).isoformat()
    year, month, day_of_month = split_date(day)
    year = year_of_era(year)
    return f"{'+' * (year > 9999)}{year:04}-{month:02}-{day_of_month:02}"


def format_timestamp(timestamp: Decimal) -> str:
    seconds, nanos = split_seconds(timestamp)
    day, seconds = divmod(seconds, SECONDS_PER_DAY)
    text = f"{format_date(day)} {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    # Without a fraction, Hive repeats what follows the 19th character, as after a long year.
    return f"{text}.{nanos:09}".rstrip("0") if nanos else text + text[19:]


def reread_date(day: int) -> int | None:
    """Return what Hive reads from its own text for a date: NULL after 9999, and AD for a year BC."""
    return day if FIRST_DAY <= day <= LAST_DAY else parse_date(format_date(day))


def reread_timestamp(timestamp: Decimal) -> Decimal | None:
    is_plain = FIRST_DAY * SECONDS_PER_DAY <= timestamp < (LAST_DAY + 1) * SECONDS_PER_DAY
    return timestamp if is_plain else parse_timestamp(format_timestamp(timestamp))


def parse_date(text: str) -> int | None:
    """Read `y-m-d`, ignoring whatever follows a space. As in Hive, '2021-02-30' is the 2nd of March."""
    match = _DATE_FORM.fullmatch(text.strip(BLANKS).partition(" ")[0])
    if not match:
        return None
    year, month, day = int(match[1]), int(match[2]), int(match[3])
    try:
        return epoch_day(date(year, month, day))
    except (ValueError, OverflowError):
        days = make_date(year, month, day)
        return wrap(days) if days in _JAVA_DAYS else None


def parse_timestamp(text: str) -> Decimal | None:
    """Read `y-m-d[ h:m:s[.f]]`, whose fields run over as a date's do, or the ISO form with a T."""
    text = text.strip(BLANKS)
    if match := _TIMESTAMP_FORM.fullmatch(text):
        return _timestamp_from(match)
    match = _ISO_FORM.fullmatch(text)
    return _timestamp_from(match) if match and _is_on_calendar(match) else None


def text_to_timestamp(text: str) -> Decimal | None:
    """Read as a cast does. It cuts a long fraction, drops a time zone, and else settles for the date."""
    text = re.sub(r"^([^.]*\.[^ ]{9})[^ ]+", r"\1", text.strip(BLANKS)) if len(text) > 20 else text
    timestamp = parse_timestamp(text)
    if timestamp is not None:
        return timestamp
    if (match := _ZONED_FORM.fullmatch(text.strip(BLANKS))) and _is_on_calendar(match):
        return _timestamp_from(match)
    day = parse_date(text)
    return None if day is None else date_to_timestamp(day)


def text_to_date(text: str) -> int | None:
    """Read as a cast does, which also takes the date of any timestamp."""
    if (day := parse_date(text)) is not None:
        return day
    timestamp = text_to_timestamp(text)
    return None if timestamp is None else timestamp_to_date(timestamp)


def _fields(match: re.Match[str]) -> list[int]:
    return [int(field) for field in match.groups("0")[:6]]


def _is_on_calendar(match: re.Match[str]) -> bool:
    year, month, day, hour, minute, second = _fields(match)
    try:
        datetime(year or 400, month, day, hour, minute, second)
    except ValueError:
        return False
    return True


def _timestamp_from(match: re.Match[str]) -> Decimal | None:
    year, month, day, hour, minute, second = _fields(match)
    seconds = make_date(year, month, day) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second
    return timestamp_of(EXACT.add(seconds, Decimal(f"0.{match[7]}0")) if match[7] else seconds)
