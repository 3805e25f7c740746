"""The text of the two intervals: `years-months`, and `days hours:minutes:seconds.fraction`."""

from __future__ import annotations

import re
from decimal import Decimal

from hiveplay.datatypes.temporal import SECONDS_PER_DAY, split_seconds
from hiveplay.java.numbers import wrap

_YEAR_MONTH = re.compile(r"([+-]?)0*(\d{1,10})-0*(\d{1,2})", re.ASCII)
_DAY_TIME = re.compile(r"([+-]?)0*(\d{1,10}) 0*(\d{1,2}):0*(\d{1,2}):0*(\d{1,2})(?:\.(\d+))?", re.ASCII)


def parse_year_month(text: str) -> int | None:
    match = _YEAR_MONTH.fullmatch(text)
    if not match or int(match[2]) >= 2**31 or int(match[3]) > 11:
        return None
    months = int(match[2]) * 12 + int(match[3])
    return wrap(-months if match[1] == "-" else months)


def parse_day_time(text: str) -> Decimal | None:
    match = _DAY_TIME.fullmatch(text)
    if not match:
        return None
    days, hours, minutes, seconds = map(int, match.groups()[1:5])
    if days >= 2**31 or hours > 23 or minutes > 59 or seconds > 59:
        return None
    whole = days * SECONDS_PER_DAY + hours * 3600 + minutes * 60 + seconds
    return Decimal(f"{match[1]}{whole}.{(match[6] or '')[:9]:0<9}") + 0


def format_year_month(months: int) -> str:
    return f"{'-' * (months < 0)}{abs(months) // 12}-{abs(months) % 12}"


def format_day_time(interval: Decimal) -> str:
    seconds, nanos = split_seconds(abs(interval))
    days, seconds = divmod(seconds, SECONDS_PER_DAY)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{'-' * (interval < 0)}{days} {clock}.{nanos:09}"
