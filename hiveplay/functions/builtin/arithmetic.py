"""The arithmetic operators. Integers wrap around, a decimal that overflows is NULL, and so is `x / 0`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import add, mul, neg, sub
from typing import NamedTuple

from hiveplay.datatypes.casts import BITS, identity
from hiveplay.datatypes.coercion import MAX_PRECISION, Group, as_decimal, common_type, group_of
from hiveplay.datatypes.decimals import EXACT, fitter, natural_type, normalize
from hiveplay.datatypes.types import BIGINT, DOUBLE, FLOAT, VOID, DecimalType, HiveType, Value
from hiveplay.errors import DataError, NoMatchingMethodError
from hiveplay.functions.builtin.intervals import bind_time_arithmetic
from hiveplay.functions.checks import check_operands, class_cast_error, counts_as_number, wrong_operand
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.failures import method_failure
from hiveplay.functions.notation import operator
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import method_message, scalar
from hiveplay.java.numbers import quotient, remainder, to_float, wrap

#: Where a result would need more than 38 digits, Hive gives up decimal places, but keeps this many.
LEAST_SCALE = 6

_Binary = Callable[[Value, Value], Value]


class _Operation(NamedTuple):
    """An operator on each kind of number. Its functions return None for NULL."""

    java: str
    #: None if integers are computed as doubles.
    integers: _Binary | None
    doubles: _Binary
    decimals: _Binary
    #: Gives the digits before and after the point that a decimal result needs.
    digits: Callable[[DecimalType, DecimalType], tuple[int, int]]

    def bind(self, arguments: Sequence[Argument]) -> BoundScalar:
        check_operands(self.java, arguments, 2)
        left, right = arguments[0].type, arguments[1].type
        if not (counts_as_number(left) and counts_as_number(right)):
            raise NoMatchingMethodError(method_message("No matching", f"generic.{self.java}", (left, right)))
        type = common_type(*[DOUBLE if t.is_text else t for t in (left, right)]) or DOUBLE
        if isinstance(type, DecimalType) and VOID not in (left, right):
            return self._bind_decimals(*[_decimal_operand(argument) for argument in arguments])
        if self.integers is None or isinstance(type, DecimalType):
            type = DOUBLE
        evaluate = self.doubles
        if self.integers and type.is_integral:
            evaluate = _wrapping(self.integers, BITS[type.name])
        elif type == FLOAT:
            evaluate = _narrowing(self.doubles, to_float)
        return BoundScalar((type, type), type, evaluate)

    def _bind_decimals(self, left: DecimalType, right: DecimalType) -> BoundScalar:
        whole, scale = self.digits(left, right)
        scale = min(scale, max(MAX_PRECISION - whole, LEAST_SCALE))
        type = DecimalType(min(whole + scale, MAX_PRECISION), scale)
        return BoundScalar((left, right), type, _narrowing(self.decimals, fitter(type)))


def _decimal_operand(argument: Argument) -> DecimalType:
    """A constant counts with the digits of its value, not those of its type."""
    if argument.is_constant and argument.value is not None:
        return natural_type(Decimal(argument.value))
    return as_decimal(argument.type)


def _wrapping(compute: _Binary, bits: int) -> _Binary:
    least, most = -(1 << bits - 1), (1 << bits - 1) - 1

    def evaluate(a: int, b: int) -> int | None:
        result: int | None = compute(a, b)
        return result if result is None or least <= result <= most else wrap(result, bits)

    return evaluate


def _narrowing(compute: _Binary, narrow: Callable[[Value], Value]) -> _Binary:
    return lambda a, b: None if (result := compute(a, b)) is None else narrow(result)


def _whole(type: DecimalType) -> int:
    return type.precision - type.scale


def _sum_digits(a: DecimalType, b: DecimalType) -> tuple[int, int]:
    return max(_whole(a), _whole(b)) + 1, max(a.scale, b.scale)


def _float_remainder(a: float, b: float) -> float | None:
    if not b:
        return None
    return math.nan if math.isinf(a) else math.fmod(a, b)


def _decimal_remainder(a: Decimal, b: Decimal) -> Decimal | None:
    return EXACT.remainder(a, b) if b else None


def _decimal_product(a: Decimal, b: Decimal) -> Decimal | None:
    """Hive rounds a sum or a quotient to 38 digits, but gives up on a product that has more."""
    product = EXACT.multiply(a, b)
    is_short = len(text := str(product)) <= MAX_PRECISION and "E" not in text
    return product if is_short or natural_type(product).precision <= MAX_PRECISION else None


def _integer_remainder(a: int, b: int) -> int | None:
    return remainder(a, b) if b else None


_PLUS = _Operation("GenericUDFOPNumericPlus", add, add, EXACT.add, _sum_digits)
_MINUS = _Operation("GenericUDFOPNumericMinus", sub, sub, EXACT.subtract, _sum_digits)
_TIMES = _Operation(
    "GenericUDFOPMultiply",
    mul,
    mul,
    _decimal_product,
    lambda a, b: (_whole(a) + _whole(b) + 1, a.scale + b.scale),
)
_DIVIDE = _Operation(
    "GenericUDFOPDivide",
    None,
    lambda a, b: a / b if b else None,
    lambda a, b: EXACT.divide(a, b) if b else None,
    lambda a, b: (_whole(a) + b.scale, max(LEAST_SCALE, a.scale + b.precision + 1)),
)
_MODULO = _Operation(
    "GenericUDFOPMod",
    _integer_remainder,
    _float_remainder,
    _decimal_remainder,
    lambda a, b: (min(_whole(a), _whole(b)), max(a.scale, b.scale)),
)


def _bind_additive(operation: _Operation, sign: int, arguments: Sequence[Argument]) -> BoundScalar:
    for argument in arguments:
        if not argument.type.is_primitive:
            raise class_cast_error(argument.type, "a primitive type")
    if len(arguments) == 2 and any(group_of(a.type) in (Group.DATE, Group.INTERVAL) for a in arguments):
        return bind_time_arithmetic(arguments[0].type, arguments[1].type, sign)
    return operation.bind(arguments)


@generic("+", display=operator("+"))
def plus(arguments: Sequence[Argument]) -> BoundScalar:
    """Add two numbers or two intervals, or an interval to a date or a timestamp.

    > SELECT 2147483647 + 1, 1.5 + 1, '1' + 1, DATE '2024-01-31' + INTERVAL 1 MONTH;
    -2147483648	2.5	2.0	2024-02-29
    """
    return positive(arguments) if len(arguments) == 1 else _bind_additive(_PLUS, 1, arguments)


@generic("-", display=operator("-"))
def minus(arguments: Sequence[Argument]) -> BoundScalar:
    """Subtract numbers, intervals, dates or timestamps.

    > SELECT 5 - 7, DATE '2024-03-01' - DATE '2024-02-01';
    -2	29 00:00:00.000000000
    """
    return negative(arguments) if len(arguments) == 1 else _bind_additive(_MINUS, -1, arguments)


@generic("*", display=operator("*"))
def times(arguments: Sequence[Argument]) -> BoundScalar:
    """Multiply two numbers.

    > SELECT 6 * 7, 1.5 * 0.2;
    42	0.3
    """
    return _TIMES.bind(arguments)


@generic("/", display=operator("/"))
def divide(arguments: Sequence[Argument]) -> BoundScalar:
    """Divide two numbers, giving a DOUBLE or a DECIMAL, and NULL for a divisor of zero.

    > SELECT 7 / 2, 1.0 / 3, 1 / 0;
    3.5	0.333333	NULL
    """
    return _DIVIDE.bind(arguments)


@generic("%", "mod", display=operator("%"))
def modulo(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the remainder of a division, which has the sign of the dividend.

    > SELECT 7 % 3, -7 % 3, 7 % 0;
    1	-1	NULL
    """
    return _MODULO.bind(arguments)


def _sum_or_failure(remainder: Decimal, divisor: Decimal) -> Decimal:
    total = normalize(EXACT.add(remainder, divisor))
    if total is None:
        raise DataError(f"pmod overflows a decimal when it adds the divisor {divisor}")
    return total


@generic("pmod", display=operator("pmod"))
def pmod(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the remainder of a division, with the sign of the divisor.

    > SELECT pmod(-7, 3);
    2
    """
    # Hive adds the divisor to the remainder and divides again, and that sum rounds or overflows.
    names = {argument.type.name for argument in arguments}
    bits = 64 if "bigint" in names else 32
    narrow = (
        to_float if "float" in names and not names & {"double", "string", "varchar", "char"} else identity
    )

    def twice(modulo: _Binary, add: _Binary) -> _Binary:
        return lambda a, b: modulo(add(modulo(a, b), b), b) if b else None

    def digits(a: DecimalType, b: DecimalType) -> tuple[int, int]:
        scale = max(a.scale, b.scale)
        return min(max(_whole(a), _whole(b)), MAX_PRECISION - scale), scale

    integers = twice(_integer_remainder, _wrapping(add, bits))
    doubles = twice(_float_remainder, _narrowing(add, narrow))
    decimals = twice(_decimal_remainder, _sum_or_failure)
    return _Operation("GenericUDFPosMod", integers, doubles, decimals, digits).bind(arguments)


@scalar("div", takes=(BIGINT, BIGINT), returns=BIGINT, java="UDFOPLongDivide", display=operator("div"))
def div(dividend: int, divisor: int) -> int:
    """Divide two integers and drop the fraction. A divisor of zero fails the query.

    > SELECT 7 DIV 2, -7 DIV 2;
    3	-3
    """
    if not divisor:
        method = "LongWritable UDFOPLongDivide LongWritable LongWritable"
        raise method_failure(method, (dividend, 0), "/ by zero", "Unlike / and %, DIV does not give NULL.")
    return wrap(quotient(dividend, divisor), 64)


def _signed_type(java: str, arguments: Sequence[Argument]) -> HiveType:
    check_operands(java, arguments, 1)
    type = arguments[0].type
    if not counts_as_number(type) and group_of(type) != Group.INTERVAL:
        raise wrong_operand(java, 0, "be a numeric or interval", str(type))
    return DOUBLE if type.is_text else type


@generic("positive", display=operator("+"))
def positive(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a number or an interval unchanged, as a leading `+` does.

    > SELECT positive(-3);
    -3
    """
    type = _signed_type("GenericUDFOPPositive", arguments)
    return BoundScalar((type,), type, identity)


@generic("negative", display=operator("-"))
def negative(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a number or an interval with the other sign, as a leading `-` does.

    > SELECT negative(3);
    -3
    """
    type = _signed_type("GenericUDFOPNegative", arguments)
    if bits := BITS.get(type.name):
        return BoundScalar((type,), type, lambda number: wrap(-number, bits))
    return BoundScalar((type,), type, EXACT.minus if isinstance(type, DecimalType) else neg)
