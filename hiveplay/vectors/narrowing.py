"""Fit columns to the length, the precision or the width of a type."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import unit
from hiveplay.datatypes.types import CharType, DecimalType, HiveType, VarcharType
from hiveplay.vectors.columns import arrow_type, null_where, patch, put
from hiveplay.vectors.fixed_point import (
    DIGITS,
    LIMIT,
    SAFE_DIVISOR_DIGITS,
    magnitude,
    narrowed,
    roughly,
    scaled,
    shift_point,
    unscaled,
)
from hiveplay.vectors.indexes import gather, where
from hiveplay.vectors.slices import cut
from hiveplay.vectors.stray_bytes import without_strays

HALF_UP = "half_towards_infinity"


def fit_text(texts: pa.Array, type: HiveType) -> pa.Array:
    """Cut strings to the length of a VARCHAR or a CHAR, and pad the latter. Neither holds stray bytes."""
    if isinstance(type, CharType | VarcharType):
        texts = without_strays(texts)
        if (pc.max(pc.binary_length(texts)).as_py() or 0) > type.length:
            texts = cut(texts, 0, type.length)
    return pc.utf8_rpad(texts, type.length) if isinstance(type, CharType) else texts


def fit_integers(numbers: pa.Array, type: HiveType) -> pa.Array:
    """What is too large becomes NULL, where a cast would wrap it around."""
    wrapped = numbers.cast(arrow_type(type), safe=False)
    return null_where(pc.not_equal(wrapped, numbers), wrapped)


def decimal_type(precision: int, scale: int) -> pa.DataType:
    return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)


def round_decimals(numbers: pa.Array, places: int, mode: str = HALF_UP) -> pa.Array:
    """The result has a digit more for the carry, and few enough zeros after `places` to cast them off."""
    whole, scale = numbers.type.precision - numbers.type.scale + 1, numbers.type.scale
    while True:
        numbers = numbers.cast(decimal_type(whole + scale, scale), safe=False)
        if scale - places <= SAFE_DIVISOR_DIGITS and mode == HALF_UP and whole + scale < 38:
            return _half_further(numbers, places).cast(pa.decimal128(whole + places, places), safe=False)
        if scale - places <= SAFE_DIVISOR_DIGITS:
            return pc.round(numbers, places, round_mode=mode)
        if mode == "half_to_even":
            raise pa.ArrowNotImplementedError("Rounding in steps would lose sight of a tie")
        scale -= SAFE_DIVISOR_DIGITS
        numbers = pc.round(numbers, scale, round_mode="towards_zero" if mode == HALF_UP else mode)


def _half_further(numbers: pa.Array, places: int) -> pa.Array:
    """Move decimals away from zero, so that cutting them off rounds them. That spares a second division."""
    half = 5 * unit(places + 1)
    halves = pa.array([-half, half], numbers.type)
    return pc.add(numbers, gather(halves, pc.greater(numbers, pa.scalar(0, numbers.type)).cast(pa.int8())))


def round_scaled(numbers: pa.Array, places: int, mode: str | None) -> tuple[pa.Array, pa.Array]:
    """Round doubles times a power of ten to whole numbers. Also tell where that cannot be trusted.

    Only near a tie can it differ from rounding the digits that a double prints with. A number that prints as
    the tie itself is rounded in `mode`, if there is one.
    """
    power = 10.0 ** abs(places)
    moved = pc.multiply(numbers, power) if places >= 0 else pc.divide(numbers, power)
    nearest = pc.floor(pc.add(moved, 0.5))
    # A double that is only rounded, and not moved, has no error to allow for.
    is_small = pc.less(pc.abs(moved), 2.0**51 if mode and not places else 1e12)
    is_odd = pc.invert(pc.and_(pc.less(pc.abs(pc.subtract(moved, nearest)), 0.499), is_small))
    if mode and places >= 0 and (is_near := pc.and_(is_odd, is_small)).true_count:
        rows = where(is_near)
        ties = pc.add(pc.floor(gather(moved, rows)), 0.5)
        nearest = put(nearest, is_near, pc.add(pc.round(ties, round_mode=mode), 0.0))
        is_odd = put(is_odd, is_near, pc.not_equal(pc.divide(ties, power), gather(numbers, rows)))
    return nearest, is_odd


def fit_integers_as(digits: pa.Array, scale: int, type: DecimalType, mode: str = HALF_UP) -> pa.Array:
    """Like `fit_decimals`, for decimals that are given as their digits and their scale."""
    moved = shift_point(digits, type.scale - scale, mode) if magnitude(digits) < LIMIT else None
    places = type.scale - scale
    if moved is None and 0 < places <= DIGITS and magnitude(digits) < 10 ** (type.precision - places):
        # Arrow multiplies several times faster than it changes a scale. The views keep it to 128 bits.
        power = pa.scalar(10**places, pa.decimal128(DIGITS + 1, 0))
        return pc.multiply(scaled(digits, pa.decimal128(DIGITS, 0)), power).view(arrow_type(type))
    if moved is None:
        return _fit_wide(scaled(digits, pa.decimal128(max(19, scale), scale)), type, mode)
    if magnitude(moved) >= 10**type.precision:
        moved = null_where(pc.greater_equal(pc.abs(moved), 10**type.precision), moved)
    return scaled(moved, arrow_type(type))


def fit_decimals(numbers: pa.Array, type: DecimalType, mode: str = HALF_UP) -> pa.Array:
    """Round to the type's scale. What is then too large becomes NULL."""
    source = numbers.type
    if pa.types.is_decimal128(source) and source.scale == type.scale and source.precision <= type.precision:
        return numbers.view(arrow_type(type))
    if (digits := unscaled(numbers)) is not None:
        return fit_integers_as(digits, source.scale, type, mode)
    if source.scale <= type.scale or type.scale > 8 or not mode.startswith("half"):
        return _fit_wide(numbers, type, mode)
    digits, is_odd = round_scaled(roughly(numbers), type.scale, None)
    rounded = fit_integers_as(null_where(is_odd, digits).cast(pa.int64()), type.scale, type)
    return patch(rounded, is_odd, numbers, lambda odd: _fit_wide(odd, type, mode))


def _fit_wide(numbers: pa.Array, type: DecimalType, mode: str) -> pa.Array:
    numbers = narrowed(numbers)
    if numbers.type.scale > type.scale:
        numbers = round_decimals(numbers, type.scale, mode)
    whole = type.precision - type.scale
    if numbers.type.precision - numbers.type.scale > whole:
        limit = pa.scalar(unit(-whole), numbers.type)
        numbers = null_where(pc.greater_equal(pc.abs(numbers), limit), numbers)
    return numbers.cast(arrow_type(type), safe=False)
