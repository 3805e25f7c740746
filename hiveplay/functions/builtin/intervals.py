"""Intervals: making one from a computed amount, and adding one to a date or a timestamp."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_DOWN, Decimal
from operator import add

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.decimals import parse_decimal, unit
from hiveplay.datatypes.intervals import parse_day_time, parse_year_month
from hiveplay.datatypes.temporal import (
    SECONDS_PER_DAY,
    add_months,
    date_to_timestamp,
    split_seconds,
    timestamp_of,
    timestamp_to_date,
)
from hiveplay.datatypes.types import (
    DATE,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    HiveType,
    Value,
)
from hiveplay.errors import ArgumentTypeError, DataError, NoMatchingMethodError
from hiveplay.functions.checks import check_count
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import method_message
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import wrap


def _add_months_to_timestamp(timestamp: Decimal, months: int) -> Decimal | None:
    day = timestamp_to_date(timestamp)
    return timestamp_of(timestamp + (add_months(day, months) - day) * SECONDS_PER_DAY)


def _add_seconds(timestamp: Decimal, seconds: Decimal) -> Decimal | None:
    return timestamp_of(timestamp + seconds)


def _counted(timestamp: Decimal) -> Decimal:
    """Before 1970, Hive's subtraction counts a timestamp that has milliseconds one second late."""
    return timestamp + 1 if timestamp < 0 and split_seconds(timestamp)[1] >= 10**6 else timestamp


#: For the type of what is moved and of the interval: the result's type, and the addition.
_MOVES: dict[tuple[HiveType, HiveType], tuple[HiveType, Callable[[Value, Value], Value]]] = {
    (INTERVAL_YEAR_MONTH, INTERVAL_YEAR_MONTH): (INTERVAL_YEAR_MONTH, lambda a, b: wrap(a + b)),
    (INTERVAL_DAY_TIME, INTERVAL_DAY_TIME): (INTERVAL_DAY_TIME, add),
    (DATE, INTERVAL_YEAR_MONTH): (DATE, lambda day, months: wrap(add_months(day, months))),
    (TIMESTAMP, INTERVAL_YEAR_MONTH): (TIMESTAMP, _add_months_to_timestamp),
    (DATE, INTERVAL_DAY_TIME): (TIMESTAMP, lambda day, span: _add_seconds(date_to_timestamp(day), span)),
    (TIMESTAMP, INTERVAL_DAY_TIME): (TIMESTAMP, _add_seconds),
}


def bind_time_arithmetic(left: HiveType, right: HiveType, sign: int) -> BoundScalar:
    """Bind `+` (for a sign of 1) or `-` (for -1) where an operand is a date, a timestamp or an interval."""
    if (left, right) in _MOVES:
        returns, move = _MOVES[left, right]
        return BoundScalar((left, right), returns, move if sign > 0 else lambda a, b: move(a, -b))
    if sign > 0 and (right, left) in _MOVES:
        returns, move = _MOVES[right, left]
        return BoundScalar((left, right), returns, lambda a, b: move(b, a))
    if sign < 0 and {left, right} <= {DATE, TIMESTAMP}:
        return BoundScalar((TIMESTAMP, TIMESTAMP), INTERVAL_DAY_TIME, lambda a, b: _counted(a) - _counted(b))
    java = f"generic.GenericUDFOPDTI{'Plus' if sign > 0 else 'Minus'}"
    raise NoMatchingMethodError(
        method_message("No matching", java, (left, right)),
        hint="To move a date, add an interval, as in d + INTERVAL 1 DAY, or call date_add(d, 1).",
    )


def _count(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[+-]?0*\d{1,10}", text) and wrap(int(text)) == int(text) else None


def _in_months(size: int) -> Callable[[str], int | None]:
    return lambda text: None if (count := _count(text)) is None else wrap(count * size)


def _in_seconds(size: int) -> Callable[[str], Decimal | None]:
    return lambda text: None if (count := _count(text)) is None else Decimal(count * size).quantize(unit(9))


def _seconds(text: str) -> Decimal | None:
    seconds = None if " " in text else parse_decimal(text)
    if seconds is None or wrap(int(seconds)) != int(seconds):
        return None
    return seconds.quantize(unit(9), ROUND_DOWN) + 0


#: For each unit: its name in a plan, the interval's type, and how its amount is read.
_UNITS: dict[str, tuple[str, HiveType, Callable[[str], Value]]] = {
    "year": ("Year", INTERVAL_YEAR_MONTH, _in_months(12)),
    "month": ("Month", INTERVAL_YEAR_MONTH, _in_months(1)),
    "year to month": ("YearMonth", INTERVAL_YEAR_MONTH, parse_year_month),
    "day": ("Day", INTERVAL_DAY_TIME, _in_seconds(SECONDS_PER_DAY)),
    "hour": ("Hour", INTERVAL_DAY_TIME, _in_seconds(3600)),
    "minute": ("Minute", INTERVAL_DAY_TIME, _in_seconds(60)),
    "second": ("Second", INTERVAL_DAY_TIME, _seconds),
    "day to second": ("DayTime", INTERVAL_DAY_TIME, parse_day_time),
}


def _processor(unit: str) -> str:
    return f"Interval{_UNITS[unit][0]}LiteralProcessor"


def _bad_literal(unit: str, text: str) -> JavaError:
    if form := {"year to month": "year-month", "day to second": "day-time"}.get(unit):
        return JavaError("IllegalArgumentException", f"Error parsing interval {form} string: {text}")
    detail = "null" if unit == "second" else f'For input string: "{text}"'
    return JavaError("NumberFormatException", detail, hint=f"'{text}' is no number of {unit}s.")


@generic("internal_interval", display=lambda operands: f"{_processor(operands[0][1:-1])}({operands[1]})")
def internal_interval(arguments: Sequence[Argument]) -> BoundScalar:
    """Make an interval from a computed amount. It is what `INTERVAL (amount) unit` calls.

    > SELECT INTERVAL (1 + 1) DAY;
    2 00:00:00.000000000
    """
    check_count("internalinterval", arguments, 2)
    unit, amount = arguments[0].value, arguments[1].type
    if arguments[0].type != STRING or unit not in _UNITS:
        raise ArgumentTypeError(0, f"internalinterval: unsupported operationMode: {unit}")
    if not (amount.is_text or amount.is_numeric) or amount.is_floating:
        wanted = "the string group or numeric group (except:float/double)"
        raise ArgumentTypeError(1, f"The second argument to internalinterval must be from {wanted}")
    _, returns, read = _UNITS[unit]
    if (known := arguments[1].value) is not None and read(text := converter(amount, STRING)(known)) is None:
        raise _bad_literal(unit, text)

    def evaluate(_: str, text: str) -> Value:
        interval = read(text)
        if interval is None:
            raise DataError(f"Error parsing interval {text} using:{_processor(unit)}")
        return interval

    return BoundScalar((STRING, STRING), returns, evaluate)
