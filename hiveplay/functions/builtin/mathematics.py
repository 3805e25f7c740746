"""Powers, logarithms, trigonometry and random numbers. Outside its domain a function gives NULL."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.coercion import DECIMAL, Group, comparison_type
from hiveplay.datatypes.types import BIGINT, DOUBLE, FLOAT, INT, VOID, Value
from hiveplay.errors import NoMatchingMethodError
from hiveplay.functions.checks import check_convertible, check_count, check_groups, check_numeric_operands
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import method_message, scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import quotient, to_float, truncate, wrap
from hiveplay.java.random import Random

_Evaluate = TypeVar("_Evaluate", bound=Callable[..., float | None])


def _on_doubles(name: str, java: str) -> Callable[[_Evaluate], _Evaluate]:
    """Register a function of doubles, and its twin that takes decimals."""

    def decorate(evaluate: _Evaluate) -> _Evaluate:
        count = evaluate.__code__.co_argcount
        scalar(name, takes=(DOUBLE,) * count, returns=DOUBLE, java=java)(evaluate)
        twin = (lambda x: evaluate(float(x))) if count == 1 else lambda x, y: evaluate(float(x), float(y))
        scalar(name, takes=(DECIMAL,) * count, returns=DOUBLE)(twin)
        return evaluate

    return decorate


@scalar("pi", takes=(), returns=DOUBLE, java="UDFPI")
def pi() -> float:
    """Return the ratio of a circle's circumference to its diameter.

    > SELECT pi();
    3.141592653589793
    """
    return math.pi


@scalar("e", takes=(), returns=DOUBLE, java="UDFE")
def e() -> float:
    """Return the base of the natural logarithm.

    > SELECT e();
    2.718281828459045
    """
    return math.e


@_on_doubles("sqrt", "UDFSqrt")
def sqrt(x: float) -> float | None:
    """Return the square root.

    > SELECT sqrt(16), sqrt(-1);
    4.0	NULL
    """
    return None if x < 0 else math.sqrt(x)


def _check_number(name: str, arguments: Sequence[Argument]) -> None:
    check_count(name, arguments, 1)
    check_groups(name, arguments, 0, Group.NUMERIC, Group.VOID)


@scalar("cbrt", takes=(DOUBLE,), returns=DOUBLE, check=lambda arguments: _check_number("cbrt", arguments))
def cbrt(x: float) -> float:
    """Return the cube root.

    > SELECT cbrt(-27);
    -3.0
    """
    if not x or not math.isfinite(x):
        return x
    # The C library's root can be a digit off, which one exact step of Newton's method mends.
    root = Fraction(math.cbrt(x))
    return float((2 * root + Fraction(x) / root**2) / 3)


@_on_doubles("exp", "UDFExp")
def exp(x: float) -> float:
    """Raise e to a power.

    > SELECT exp(0);
    1.0
    """
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf


@scalar(
    "power",
    "pow",
    takes=(DOUBLE, DOUBLE),
    returns=DOUBLE,
    check=lambda arguments: check_numeric_operands("GenericUDFPower", arguments, 2),
)
def power(base: float, exponent: float) -> float:
    """Raise a number to a power.

    > SELECT power(2, 10), pow(4, 0.5);
    1024.0	2.0
    """
    if abs(base) == 1 and not math.isfinite(exponent):
        return math.nan
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and not exponent.is_integer():
            return math.nan
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


@_on_doubles("ln", "UDFLn")
def ln(x: float) -> float | None:
    """Return the natural logarithm.

    > SELECT ln(1), ln(0);
    0.0	NULL
    """
    return None if x <= 0 else math.log(x)


@_on_doubles("log", "UDFLog")
def log(base: float, x: float) -> float | None:
    """Return the logarithm of the second number to the base of the first, or the natural one of one number.

    > SELECT log(2, 8), log(1);
    3.0	0.0
    """
    return None if base <= 1 or x <= 0 else math.log(x) / math.log(base)


_on_doubles("log", "UDFLog")(ln)


@_on_doubles("log2", "UDFLog2")
def log2(x: float) -> float | None:
    """Return the logarithm to the base 2.

    > SELECT log2(8);
    3.0
    """
    return log(2, x)


@_on_doubles("log10", "UDFLog10")
def log10(x: float) -> float | None:
    """Return the logarithm to the base 10.

    > SELECT log10(100);
    2.0
    """
    return None if x <= 0 else math.log10(x)


@_on_doubles("sin", "UDFSin")
def sin(angle: float) -> float:
    """Return the sine of an angle in radians.

    > SELECT sin(pi() / 2);
    1.0
    """
    return math.nan if math.isinf(angle) else math.sin(angle)


@_on_doubles("cos", "UDFCos")
def cos(angle: float) -> float:
    """Return the cosine of an angle in radians.

    > SELECT cos(0);
    1.0
    """
    return math.nan if math.isinf(angle) else math.cos(angle)


@_on_doubles("tan", "UDFTan")
def tan(angle: float) -> float:
    """Return the tangent of an angle in radians.

    > SELECT tan(0);
    0.0
    """
    return math.nan if math.isinf(angle) else math.tan(angle)


@_on_doubles("asin", "UDFAsin")
def asin(x: float) -> float | None:
    """Return the angle, in radians, that has this sine.

    > SELECT asin(1), asin(2);
    1.5707963267948966	NULL
    """
    return None if abs(x) > 1 else math.asin(x)


@_on_doubles("acos", "UDFAcos")
def acos(x: float) -> float | None:
    """Return the angle, in radians, that has this cosine.

    > SELECT acos(1);
    0.0
    """
    return None if abs(x) > 1 else math.acos(x)


@_on_doubles("atan", "UDFAtan")
def atan(x: float) -> float:
    """Return the angle, in radians, that has this tangent.

    > SELECT atan(1);
    0.7853981633974483
    """
    return math.atan(x)


@_on_doubles("degrees", "UDFDegrees")
def degrees(angle: float) -> float:
    """Convert radians to degrees.

    > SELECT degrees(pi());
    180.0
    """
    return angle * 180 / math.pi


@_on_doubles("radians", "UDFRadians")
def radians(angle: float) -> float:
    """Convert degrees to radians.

    > SELECT radians(180);
    3.141592653589793
    """
    return angle / 180 * math.pi


def _check_factorial(arguments: Sequence[Argument]) -> None:
    _check_number("factorial", arguments)
    check_convertible("factorial", arguments, 0, INT)


@scalar("factorial", takes=(INT,), returns=BIGINT, check=_check_factorial)
def factorial(n: int) -> int | None:
    """Return the product of the numbers from 1 to n, for n from 0 to 20.

    > SELECT factorial(5), factorial(21);
    120	NULL
    """
    return math.factorial(n) if 0 <= n <= 20 else None


@generic("rand", is_deterministic=False)
def rand(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a random number from 0 up to 1. With a seed, the rows get the same sequence as in Hive.

    > SELECT rand(7);
    0.7306990420600421
    """
    types = types_of(arguments)
    if len(types) > 1 or not all(type.is_integral or type == VOID for type in types):
        raise NoMatchingMethodError(method_message("No matching", "UDFRand", types, [(), (BIGINT,)]))
    generator = None if arguments else Random(int.from_bytes(os.urandom(6)))

    def evaluate(seed: int | None = None) -> float:
        nonlocal generator
        generator = generator or Random(seed or 0)
        return generator.next_double()

    return BoundScalar((BIGINT,) * len(types), DOUBLE, evaluate, accepts_nulls=True)


@generic("width_bucket")
def width_bucket(arguments: Sequence[Argument]) -> BoundScalar:
    """Tell into which of n equal buckets between two bounds a number falls: 0 before them, n + 1 after.

    > SELECT width_bucket(35, 0, 100, 10);
    4
    """
    check_count("widthbucket", arguments, 4)
    for index in range(4):
        check_groups("widthbucket", arguments, index, Group.NUMERIC, Group.VOID)
    bounds = comparison_type(arguments[1].type, arguments[2].type) or DOUBLE
    type = comparison_type(arguments[0].type, bounds) or DOUBLE
    bits = max(BITS.get(type.name, 0), 32)
    narrow = to_float if type == FLOAT else float

    def place(value: Value, start: Value, end: Value, buckets: int) -> int:
        if isinstance(value, Decimal):
            origin = Fraction(start)
            return int(buckets * (Fraction(value) - origin) / (Fraction(end) - origin)) + 1
        distance, width = (value - start, end - start) if end > start else (start - value, start - end)
        if isinstance(value, int):
            return truncate(quotient(wrap(buckets * distance, bits), wrap(width, bits)) + 1)
        return truncate(narrow(narrow(narrow(buckets * narrow(distance)) / narrow(width)) + 1))

    def evaluate(value: Value, start: Value, end: Value, buckets: int) -> int:
        if buckets <= 0:
            raise JavaError("IllegalArgumentException", "numBuckets in width_bucket function must be above 0")
        if start == end:
            problem = "maxValue cannot be equal to minValue in width_bucket function"
            raise JavaError("IllegalArgumentException", problem)
        is_before, is_after = (value < start, value >= end) if end > start else (value > start, value <= end)
        return 0 if is_before else wrap(buckets + 1) if is_after else place(value, start, end, buckets)

    return BoundScalar((type, type, type, INT), INT, evaluate)
