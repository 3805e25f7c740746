"""Operators on the bits of integers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from hiveplay.datatypes.types import BIGINT, INT, SMALLINT, TINYINT, HiveType
from hiveplay.functions.notation import operator
from hiveplay.functions.signatures import scalar
from hiveplay.java.numbers import wrap

_Evaluate = TypeVar("_Evaluate", bound=Callable[..., int])

_UP_TO_INT = (INT, TINYINT, SMALLINT)


def _on_each_integer(symbol: str, java: str) -> Callable[[_Evaluate], _Evaluate]:
    def decorate(evaluate: _Evaluate) -> _Evaluate:
        for type in (*_UP_TO_INT, BIGINT):
            takes = (type,) * evaluate.__code__.co_argcount
            scalar(symbol, takes=takes, returns=type, java=java, display=operator(symbol))(evaluate)
        return evaluate

    return decorate


def _shift(name: str, java: str) -> Callable[[_Evaluate], _Evaluate]:
    """Register a shift, which gets the width of its result. Java takes the distance modulo that width."""

    def decorate(shift: _Evaluate) -> _Evaluate:
        def overload(type: HiveType, returns: HiveType, bits: int) -> None:
            def evaluate(number: int, distance: int) -> int:
                return wrap(shift(number, distance % bits, bits), bits)

            evaluate.__doc__ = shift.__doc__
            scalar(name, takes=(type, INT), returns=returns, java=java, display=operator(name))(evaluate)

        for type in _UP_TO_INT:
            overload(type, INT, 32)
        overload(BIGINT, BIGINT, 64)
        return shift

    return decorate


@_on_each_integer("&", "UDFOPBitAnd")
def bit_and(a: int, b: int) -> int:
    """Return the bits that are set in both integers.

    > SELECT 12 & 10;
    8
    """
    return a & b


@_on_each_integer("|", "UDFOPBitOr")
def bit_or(a: int, b: int) -> int:
    """Return the bits that are set in either integer.

    > SELECT 12 | 10;
    14
    """
    return a | b


@_on_each_integer("^", "UDFOPBitXor")
def bit_xor(a: int, b: int) -> int:
    """Return the bits that are set in just one of two integers.

    > SELECT 12 ^ 10;
    6
    """
    return a ^ b


@_on_each_integer("~", "UDFOPBitNot")
def bit_not(number: int) -> int:
    """Flip every bit of an integer.

    > SELECT ~0;
    -1
    """
    return ~number


@_shift("shiftleft", "UDFOPBitShiftLeft")
def shiftleft(number: int, distance: int, bits: int) -> int:
    """Move an integer's bits to the left.

    > SELECT shiftleft(3, 2);
    12
    """
    return number << distance


@_shift("shiftright", "UDFOPBitShiftRight")
def shiftright(number: int, distance: int, bits: int) -> int:
    """Move an integer's bits to the right, keeping its sign.

    > SELECT shiftright(-8, 1);
    -4
    """
    return number >> distance


@_shift("shiftrightunsigned", "UDFOPBitShiftRightUnsigned")
def shiftrightunsigned(number: int, distance: int, bits: int) -> int:
    """Move an integer's bits to the right, filling in zeros.

    > SELECT shiftrightunsigned(-8, 1);
    2147483644
    """
    return number % (1 << bits) >> distance
