"""Dates and timestamps: reading, printing and calendar arithmetic. None of them has a time zone.

They reach from the year 1 to 9999. Hive computes beyond that, but its text for such a value reads back as
NULL after 9999, and as the same year of our era before 1 ('0000-00-00' becomes 0002-11-30). Here that
happens as soon as such a value is read.
"""

from __future__ import annotations

import re
from calendar import monthrange
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from math import floor
from typing import TypeVar

from hiveplay.datatypes.decimals import EXACT
from hiveplay.errors import UnsupportedError
from hiveplay.java.calendars import DAYS_IN_400_YEARS, EPOCH_ORDINAL
from hiveplay.java.numbers import BLANKS

_Moment = TypeVar("_Moment", date, Decimal)

SECONDS_PER_DAY = 86400
_NANOSECOND = Decimal("1e-9")
_EPOCH = datetime(1970, 1, 1)
_FIRST_DAY = date.min.toordinal() - EPOCH_ORDINAL
_LAST_DAY = date.max.toordinal() - EPOCH_ORDINAL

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
    return day.toordinal() - EPOCH_ORDINAL


def _count_days(year: int, month: int, day: int) -> int:
    """Return the days since 1970. A month or a day that is out of range runs over into the next."""
    year, month = divmod(year * 12 + month - 1, 12)
    cycles, year = divmod(year - 1, 400)
    return epoch_day(date(year + 1, month + 1, 1)) + cycles * DAYS_IN_400_YEARS + day - 1


def date_of_day(days: int) -> date:
    """Return the date that lies so many days after 1970-01-01, as the result of arithmetic."""
    return within_calendar(_date_or_null(days))


def within_calendar(moment: _Moment | None) -> _Moment:
    """Refuse arithmetic that leaves the calendar. A NULL would compare otherwise than Hive's value does."""
    if moment is None:
        hint = "Hive computes it, but shows it as NULL. Leave out end markers such as '9999-12-31' with IF."
        raise UnsupportedError("a date after the year 9999", hint=hint)
    return moment


def _date_or_null(days: int) -> date | None:
    if days < _FIRST_DAY:
        cycles, rest = divmod(days - _FIRST_DAY, DAYS_IN_400_YEARS)
        twin = date.fromordinal(rest + 1)
        days = _count_days(1 - (twin.year + 400 * cycles), twin.month, twin.day)
    return date.fromordinal(days + EPOCH_ORDINAL) if days <= _LAST_DAY else None


def timestamp_of(seconds: Decimal | int) -> Decimal | None:
    """Return the timestamp that lies so many seconds after 1970, cut to nanoseconds, or None."""
    days = floor(seconds) // SECONDS_PER_DAY
    if not _FIRST_DAY <= days <= _LAST_DAY:
        day = _date_or_null(days)
        if day is None:
            return None
        seconds = EXACT.add(seconds, (epoch_day(day) - days) * SECONDS_PER_DAY)
    return Decimal(seconds).quantize(_NANOSECOND, ROUND_DOWN) + 0


def date_to_timestamp(day: date) -> Decimal:
    return Decimal(epoch_day(day) * SECONDS_PER_DAY).quantize(_NANOSECOND)


def timestamp_to_date(timestamp: Decimal) -> date:
    return date.fromordinal(floor(timestamp) // SECONDS_PER_DAY + EPOCH_ORDINAL)


def split_seconds(seconds: Decimal) -> tuple[int, int]:
    """Return the whole seconds, rounded down, and the nanoseconds after them."""
    return divmod(int(seconds.scaleb(9)), 10**9)


def split_timestamp(timestamp: Decimal) -> tuple[datetime, int]:
    """Return the moment to the second, and the nanoseconds after it."""
    seconds, nanos = split_seconds(timestamp)
    return _EPOCH + timedelta(0, seconds), nanos


def make_timestamp(moment: datetime, nanos: int | None = None) -> Decimal:
    """Return the timestamp that the moment's clock shows. `nanos` replaces its microseconds."""
    since = moment.replace(tzinfo=None) - _EPOCH
    nanos = since.microseconds * 1000 if nanos is None else nanos
    return Decimal((since.days * SECONDS_PER_DAY + since.seconds) * 10**9 + nanos).scaleb(-9)


def add_months(day: date, months: int) -> date:
    """Move by whole months, stopping at the end of a shorter one."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    length = monthrange(2000 + year % 400, month + 1)[1]
    return date_of_day(_count_days(year, month + 1, min(day.day, length)))


def format_timestamp(timestamp: Decimal) -> str:
    moment, nanos = split_timestamp(timestamp)
    return f"{moment}.{nanos:09}".rstrip("0") if nanos else str(moment)


def parse_date(text: str) -> date | None:
    """Read `y-m-d`, ignoring whatever follows a space. As in Hive, '2021-02-30' is the 2nd of March."""
    match = _DATE_FORM.fullmatch(text.strip(BLANKS).partition(" ")[0])
    if not match:
        return None
    year, month, day = int(match[1]), int(match[2]), int(match[3])
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        return _date_or_null(_count_days(year, month, day))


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


def text_to_date(text: str) -> date | None:
    """Read as a cast does, which also takes the date of any timestamp."""
    if day := parse_date(text):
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
    seconds = _count_days(year, month, day) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second
    return timestamp_of(EXACT.add(seconds, Decimal(f"0.{match[7]}0")) if match[7] else seconds)
