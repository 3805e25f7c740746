"""Rounding a number, and taking its sign or its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    ROUND_HALF_UP,
    Context,
    Decimal,
)

from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.coercion import DECIMAL, MAX_PRECISION
from hiveplay.datatypes.decimals import EXACT, fitter, unit
from hiveplay.datatypes.types import BIGINT, DOUBLE, FLOAT, INT, STRING, VOID, DecimalType, HiveType, Value
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError, HiveError
from hiveplay.functions.checks import check_numeric_operands, counts_as_number, primitive_category
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.numbers import format_double, to_float, truncate, wrap

#: No double has a digit further than this from the point.
_FARTHEST_PLACE = 350
_WIDE = Context(prec=2 * _FARTHEST_PLACE, Emin=MIN_EMIN, Emax=MAX_EMAX)


def _round(number: Decimal, places: int, mode: str) -> Decimal:
    return number.quantize(unit(max(-_FARTHEST_PLACE, min(places, _FARTHEST_PLACE))), mode, _WIDE)


def _check_round(name: str, arguments: Sequence[Argument]) -> None:
    if not 1 <= len(arguments) <= 2:
        raise ArgumentCountError(f"ROUND requires one or two argument, got {len(arguments)}")
    for index, (argument, place) in enumerate(zip(arguments, ("input", "second argument"), strict=False)):
        if not argument.type.is_primitive:
            raise ArgumentTypeError(index, f"ROUND {place} only takes primitive types, got {argument.type}")
    type = arguments[0].type
    for places in arguments[1:]:
        if not places.type.is_integral and places.type != VOID:
            raise ArgumentTypeError(1, f"{name} second argument only takes numeric type")
        if places.is_constant and places.value is not None and wrap(places.value) != places.value:
            raise ArgumentError(f"{name} scale argument out of allowed range")
        if isinstance(type, DecimalType) and not places.is_constant and places.type != VOID:
            raise ArgumentTypeError(1, f"{name} scale argument for decimal must be constant")
    if not counts_as_number(type):
        allowed = "Only numeric or string group data types are allowed for ROUND function."
        raise ArgumentTypeError(0, f"{allowed} Got {primitive_category(type)}")


def _bind_round(name: str, mode: str, arguments: Sequence[Argument]) -> BoundScalar:
    _check_round(name, arguments)
    type = DOUBLE if arguments[0].type.is_text else arguments[0].type
    takes = (type, INT)[: len(arguments)]
    if isinstance(type, DecimalType):
        returns = _rounded_type(type, (arguments[1].value or 0) if arguments[1:] else 0)
        fit = fitter(returns)
        return BoundScalar(takes, returns, lambda number, places=0: fit(_round(number, places, mode)))

    def round_integer(number: int, places: int = 0) -> int:
        return number if places >= 0 else wrap(int(_round(Decimal(number), places, mode)), BITS[type.name])

    def round_double(number: float, places: int = 0) -> float:
        # Hive rounds the digits that print, not the binary fraction, so 2.675 goes up to 2.68.
        if not math.isfinite(number):
            return number
        return float(_round(Decimal(format_double(number)), places, mode)) + 0.0

    if type == FLOAT:
        return BoundScalar(takes, type, lambda *values: to_float(round_double(*values)))
    return BoundScalar(takes, type, round_integer if type.is_integral else round_double)


def _rounded_type(type: DecimalType, places: int) -> DecimalType:
    whole = type.precision - type.scale + (places < type.scale)
    scale = max(0, min(places, MAX_PRECISION))
    return DecimalType(min(whole + scale, MAX_PRECISION), scale)


@generic("round")
def round_(arguments: Sequence[Argument]) -> BoundScalar:
    """Round a number to so many decimal places, or to none. A half goes away from zero.

    > SELECT round(2.5), round(3.14159, 2), round(1250, -2);
    3	3.14	1300
    """
    return _bind_round("ROUND", ROUND_HALF_UP, arguments)


@generic("bround")
def bround(arguments: Sequence[Argument]) -> BoundScalar:
    """Round as `round` does, but a half goes to the even neighbour.

    > SELECT bround(2.5), bround(3.5);
    2	4
    """
    return _bind_round("BROUND", ROUND_HALF_EVEN, arguments)


def _bind_to_whole(
    java: str, mode: str, to_whole: Callable[[float], int], arguments: Sequence[Argument]
) -> BoundScalar:
    check_numeric_operands(java, arguments, 1)
    type = arguments[0].type
    if isinstance(type, DecimalType):
        returns = DecimalType(type.precision - type.scale + 1, 0)
        if returns.precision > MAX_PRECISION:
            raise HiveError("IllegalArgumentException Decimal precision out of allowed range [1,38]")
        fit = fitter(returns)
        return BoundScalar((type,), returns, lambda number: fit(_round(number, 0, mode)))
    return BoundScalar((DOUBLE,), BIGINT, lambda x: to_whole(x) if abs(x) < 2**63 else truncate(x, 64))


@generic("floor")
def floor(arguments: Sequence[Argument]) -> BoundScalar:
    """Round a number down to a whole one.

    > SELECT floor(2.7), floor(-2.1);
    2	-3
    """
    return _bind_to_whole("GenericUDFFloor", ROUND_FLOOR, math.floor, arguments)


@generic("ceil", "ceiling")
def ceil(arguments: Sequence[Argument]) -> BoundScalar:
    """Round a number up to a whole one.

    > SELECT ceil(2.1), ceil(-2.7);
    3	-2
    """
    return _bind_to_whole("GenericUDFCeil", ROUND_CEILING, math.ceil, arguments)


@generic("abs")
def abs_(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a number without its sign.

    > SELECT abs(-4), abs(-0.5);
    4	0.5
    """
    if len(arguments) != 1:
        raise ArgumentCountError(f"ABS() requires 1 argument, got {len(arguments)}")
    type: HiveType = arguments[0].type
    if not type.is_primitive:
        raise ArgumentError(f"ABS only takes primitive types, got {type}")
    if isinstance(type, DecimalType):
        return BoundScalar((type,), type, EXACT.abs)
    if type.is_integral:
        type, bits = (BIGINT, 64) if type == BIGINT else (INT, 32)
        return BoundScalar((type,), type, lambda number: number if number >= 0 else wrap(-number, bits))
    if type.is_floating or type == STRING:
        return BoundScalar((DOUBLE,), DOUBLE, abs)
    allowed = "SHORT/BYTE/INT/LONG/DOUBLE/FLOAT/STRING/DECIMAL"
    raise ArgumentError(f"ABS only takes {allowed} types, got {primitive_category(type)}")


@scalar("sign", takes=(DECIMAL,), returns=INT, java="UDFSign")
def sign(number: Value) -> int:
    """Return 1 for a positive number, -1 for a negative one, and 0 for zero.

    > SELECT sign(-7), sign(0.5);
    -1.0	1
    """
    return 0 if number == 0 else 1 if number > 0 else -1


@scalar("sign", takes=(BIGINT,), returns=DOUBLE)
@scalar("sign", takes=(DOUBLE,), returns=DOUBLE)
def sign_as_double(number: float) -> float:
    return float(sign(number))
