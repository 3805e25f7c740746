"""Hive's decimals: up to 38 digits, rounded half up, and NULL where the whole part does not fit."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache

from hiveplay.datatypes.coercion import MAX_PRECISION
from hiveplay.datatypes.types import DecimalType

#: Python's operators round to 28 digits. This context's methods hold any sum or product of two decimals.
EXACT = Context(prec=160, rounding=ROUND_HALF_UP)

_FORM = re.compile(r" *([+-]?(?:\d++\.?\d*+|\.\d+)(?:[eE][+-]?0*\d{1,2})?) *", re.ASCII)


def unit(scale: int) -> Decimal:
    """Return 10 to the power of `-scale`."""
    return Decimal((0, (1,), -scale))


@cache
def fitter(type: DecimalType) -> Callable[[Decimal], Decimal | None]:
    """Return a function that rounds a decimal to the type's scale, or gives None if it is too large."""
    step, limit, quantize = unit(type.scale), unit(type.scale - type.precision), EXACT.quantize
    floor, zero = limit.copy_negate(), quantize(Decimal(0), step)

    def fit(value: Decimal) -> Decimal | None:
        if not floor < value < limit:
            return None
        value = quantize(value, step)
        # `or zero` also drops the sign of a negative zero.
        return (value or zero) if floor < value < limit else None

    return fit


def fit(value: Decimal, type: DecimalType) -> Decimal | None:
    return fitter(type)(value)


def normalize(value: Decimal) -> Decimal | None:
    """Return the value as Hive holds it apart from any type: in 38 digits, without trailing zeros."""
    whole_digits = max(value.adjusted() + 1, 0) if value else 0
    if whole_digits > MAX_PRECISION:
        return None
    rounded = EXACT.quantize(value, unit(MAX_PRECISION - whole_digits))
    return None if rounded.adjusted() >= MAX_PRECISION else Decimal(format_decimal(rounded))


def parse_decimal(text: str) -> Decimal | None:
    """Read a decimal, which may have an exponent and spaces around it."""
    match = _FORM.fullmatch(text)
    if not match:
        return None
    value = Decimal(match[1])
    return (
        value if len(text) <= MAX_PRECISION and -MAX_PRECISION < value.adjusted() < 30 else normalize(value)
    )


def format_decimal(value: Decimal) -> str:
    """Print without trailing zeros, as a cast to string does."""
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def natural_type(value: Decimal) -> DecimalType:
    """Return the narrowest type that holds the value."""
    whole, _, fraction = format_decimal(value).lstrip("-").partition(".")
    return DecimalType(max(len(whole.lstrip("0")) + len(fraction), 1), len(fraction))
