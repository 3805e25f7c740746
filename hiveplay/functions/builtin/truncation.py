"""Functions that cut a date, a timestamp or a number down to a unit. `FLOOR(x TO DAY)` calls `floor_day`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from math import floor, isfinite

from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.coercion import DECIMAL, Group, group_of
from hiveplay.datatypes.decimals import EXACT, fit
from hiveplay.datatypes.temporal import (
    SECONDS_PER_DAY,
    date_to_timestamp,
    format_date,
    make_date,
    split_date,
    timestamp_of,
    timestamp_to_date,
)
from hiveplay.datatypes.types import (
    DOUBLE,
    FLOAT,
    INT,
    STRING,
    TIMESTAMP,
    TIMESTAMP_LOCAL_TZ,
    HiveType,
    Value,
)
from hiveplay.errors import ArgumentError, ArgumentTypeError
from hiveplay.functions.date_arguments import bind_on_date
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import to_float, wrap

_MONTHS_IN_UNIT = {"MONTH": 1, "MON": 1, "MM": 1, "QUARTER": 3, "Q": 3, "YEAR": 12, "YYYY": 12, "YY": 12}
_FIRST_MONDAY = 4 * SECONDS_PER_DAY
_LARGEST_POWER = 308


def _first_day(day: int, months: int) -> int:
    year, month, _ = split_date(day)
    return make_date(year, month - (month - 1) % months, 1)


@generic("trunc")
def trunc(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the start of a date's month ('MM'), quarter ('Q') or year ('YY'), or cut a number's decimals.

    > SELECT trunc('2024-06-15', 'MM'), trunc(12.789D, 1);
    2024-06-01	12.7
    """
    if len(arguments) not in (1, 2):
        raise ArgumentError(f"TRUNC requires one or two argument, got {len(arguments)}")
    first, last = arguments[0].type, arguments[-1].type
    if first.is_numeric and last.is_numeric:
        return _bind_number(arguments)
    if len(arguments) == 1:
        raise ArgumentError(
            f"Only primitive type arguments are accepted, when arguments length is one, got {first}"
        )
    if group_of(first) not in (Group.DATE, Group.STRING) or not last.is_text:
        raise ArgumentError(
            f"Got wrong argument types : first argument type : {first}, second argument type : {last}"
        )
    if first.is_instant:
        wanted = "STRING/TIMESTAMP/DATEWRITABLE types as first argument"
        raise ArgumentTypeError(0, f"TRUNC() only takes {wanted}, got TIMESTAMPLOCALTZ")
    return bind_on_date(arguments[0], STRING, _trunc_date, STRING)


def _trunc_date(day: int, unit: str) -> str | None:
    return format_date(_first_day(day, _MONTHS_IN_UNIT[unit])) if unit in _MONTHS_IN_UNIT else None


def _bind_number(arguments: Sequence[Argument]) -> BoundScalar:
    type = arguments[0].type
    for scale in arguments[1:]:
        if scale.is_constant and (
            scale.value is None or scale.type.is_floating or scale.value != wrap(int(scale.value))
        ):
            raise ArgumentError(
                f"TRUNC input only takes integer values, got {'null' if scale.value is None else scale.value}"
            )
        if not scale.is_constant and not scale.type.is_integral:
            raise ArgumentTypeError(1, "TRUNC second argument only takes integer values")
    return BoundScalar(
        (type, INT)[: len(arguments)],
        DECIMAL if type.name == "decimal" else type,
        lambda number, places=0: None if number is None else _trunc_number(number, places or 0, type),
        accepts_nulls=True,
    )


def _trunc_number(number: Value, places: int, type: HiveType) -> Value:
    if type.is_integral and places >= 0:
        return number
    if not isfinite(number) or abs(places) > _LARGEST_POWER:
        raise JavaError("NumberFormatException", "Infinite or NaN")
    # A DOUBLE goes by its exact binary value, and the digits kept pass through a long, which may wrap.
    exact = Decimal(repr(number) if type == FLOAT else number)
    cut = EXACT.scaleb(wrap(int(EXACT.scaleb(exact, places)), 64), -places)
    if type.is_floating:
        return float(cut) if type == DOUBLE else to_float(float(cut))
    return wrap(int(cut), BITS[type.name]) if type.is_integral else fit(cut, DECIMAL)


def _floor(unit: str) -> Callable[[Callable[[Decimal], Decimal | None]], Callable[[Decimal], Decimal | None]]:
    """Register `floor_<unit>`. Its second signature shows only in messages."""

    def register(cut: Callable[[Decimal], Decimal | None]) -> Callable[[Decimal], Decimal | None]:
        for type in (TIMESTAMP, TIMESTAMP_LOCAL_TZ):
            scalar(f"floor_{unit}", takes=(type,), returns=type, java=f"UDFDateFloor{unit.title()}")(cut)
        return cut

    return register


def _floor_seconds(timestamp: Decimal, step: int, origin: int = 0) -> Decimal | None:
    return timestamp_of((floor(timestamp) - origin) // step * step + origin)


def _floor_months(timestamp: Decimal, months: int) -> Decimal:
    return date_to_timestamp(_first_day(timestamp_to_date(timestamp), months))


@_floor("year")
def floor_year(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's year.

    > SELECT floor_year(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-01-01 00:00:00
    """
    return _floor_months(timestamp, 12)


@_floor("quarter")
def floor_quarter(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's quarter.

    > SELECT floor_quarter(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-04-01 00:00:00
    """
    return _floor_months(timestamp, 3)


@_floor("month")
def floor_month(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's month.

    > SELECT floor_month(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-01 00:00:00
    """
    return _floor_months(timestamp, 1)


@_floor("week")
def floor_week(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's week, a Monday.

    > SELECT floor_week(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-10 00:00:00
    """
    return _floor_seconds(timestamp, 7 * SECONDS_PER_DAY, _FIRST_MONDAY)


@_floor("day")
def floor_day(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's day.

    > SELECT floor_day(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-15 00:00:00
    """
    return _floor_seconds(timestamp, SECONDS_PER_DAY)


@_floor("hour")
def floor_hour(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's hour.

    > SELECT floor_hour(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-15 18:00:00
    """
    return _floor_seconds(timestamp, 3600)


@_floor("minute")
def floor_minute(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's minute.

    > SELECT floor_minute(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-15 18:30:00
    """
    return _floor_seconds(timestamp, 60)


@_floor("second")
def floor_second(timestamp: Decimal) -> Decimal | None:
    """Return the start of the timestamp's second.

    > SELECT floor_second(TIMESTAMP '2024-06-15 18:30:45.5');
    2024-06-15 18:30:45
    """
    return _floor_seconds(timestamp, 1)
