"""Fit columns to the length, the precision or the width of a type."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import unit
from hiveplay.datatypes.types import CharType, DecimalType, HiveType, VarcharType
from hiveplay.vectors.columns import arrow_type, null_where
from hiveplay.vectors.stray_bytes import without_strays

#: Arrow's long division of decimals can go wrong with a divisor of over 32 bits, and rounding divides too.
SAFE_DIVISOR_DIGITS = 9
_HALF_UP = "half_towards_infinity"


def fit_text(texts: pa.Array, type: HiveType) -> pa.Array:
    """Cut strings to the length of a VARCHAR or a CHAR, and pad the latter. Neither holds stray bytes."""
    if isinstance(type, CharType | VarcharType):
        texts = pc.utf8_slice_codeunits(without_strays(texts), 0, type.length)
    return pc.utf8_rpad(texts, type.length) if isinstance(type, CharType) else texts


def fit_integers(numbers: pa.Array, type: HiveType) -> pa.Array:
    """What is too large becomes NULL, where a cast would wrap it around."""
    narrowed = numbers.cast(arrow_type(type), safe=False)
    return null_where(pc.not_equal(narrowed, numbers), narrowed)


def decimal_type(precision: int, scale: int) -> pa.DataType:
    return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)


def round_decimals(numbers: pa.Array, places: int, mode: str = _HALF_UP) -> pa.Array:
    """The result has a digit more for the carry, and few enough zeros after `places` to cast them off."""
    whole, scale = numbers.type.precision - numbers.type.scale + 1, numbers.type.scale
    while True:
        numbers = numbers.cast(decimal_type(whole + scale, scale), safe=False)
        if scale - places <= SAFE_DIVISOR_DIGITS:
            return pc.round(numbers, places, round_mode=mode)
        scale -= SAFE_DIVISOR_DIGITS
        numbers = pc.round(numbers, scale, round_mode="towards_zero" if mode == _HALF_UP else mode)


def fit_decimals(numbers: pa.Array, type: DecimalType) -> pa.Array:
    """Round half up to the type's scale. What is then too large becomes NULL."""
    if numbers.type.scale > type.scale:
        numbers = round_decimals(numbers, type.scale)
    whole = type.precision - type.scale
    if numbers.type.precision - numbers.type.scale > whole:
        limit = pa.scalar(unit(-whole), numbers.type)
        numbers = null_where(pc.greater_equal(pc.abs(numbers), limit), numbers)
    return numbers.cast(arrow_type(type), safe=False)
