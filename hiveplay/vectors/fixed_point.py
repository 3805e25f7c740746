"""Decimals and timestamps as 64-bit integers, on which Arrow computes ten times faster.

Most values are far smaller than their type allows, so each function here looks at the values that it gets.
"""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.late_libraries import NUMPY, POLARS
from hiveplay.vectors.numpy_bridge import from_numbers, to_flags, to_numbers
from hiveplay.vectors.polars_bridge import to_series

#: Integers of so many digits can be added, or rounded, without overflow.
DIGITS = 18
LIMIT = 10**DIGITS
#: Arrow's long division of decimals can go wrong with a divisor of over 32 bits, and rounding divides too.
SAFE_DIVISOR_DIGITS = 9
_FEW_PLACES = 6
_WHOLE = pa.decimal128(38, 0)


def least_and_greatest(values: pa.Array) -> tuple[Any, Any]:
    """Return the least and the greatest value, which are None if there is none but NULL."""
    if values.null_count and pa.types.is_integer(values.type) and POLARS.is_ready(len(values) // 16):
        series = to_series(values)
        return series.min(), series.max()
    low, high = pc.min_max(values).as_py().values()
    return low, high


def magnitude(numbers: pa.Array) -> int:
    """Return the largest absolute value of some integers."""
    low, high = least_and_greatest(numbers)
    return 0 if low is None else int(max(-low, high))


def unscaled(numbers: pa.Array, limit: int = LIMIT) -> pa.Array | None:
    """Return decimals without their point, or None unless all are then below `limit`."""
    if not pa.types.is_decimal128(numbers.type):
        return None
    integers = numbers.view(_WHOLE).cast(pa.int64(), safe=False)
    if 10**numbers.type.precision <= limit:
        return integers
    if magnitude(integers) >= limit:
        return None
    # Comparing the bytes takes half the time of Arrow's check, but what lies under a NULL may differ.
    if _bytes_of(scaled(integers, _WHOLE)).equals(_bytes_of(numbers)):
        return integers
    try:
        return numbers.view(_WHOLE).cast(pa.int64()) if numbers.null_count else None
    except pa.ArrowInvalid:
        return None


def _bytes_of(numbers: pa.Array) -> pa.Buffer:
    return (numbers.buffers()[1] or pa.py_buffer(b"")).slice(16 * numbers.offset, 16 * len(numbers))


def _high_halves(numbers: pa.Array) -> pa.Array:
    halves = pa.Array.from_buffers(pa.int64(), 2 * len(numbers), [None, _bytes_of(numbers)])
    return halves.take(pa.arange(1, len(halves), 2))


def roughly(numbers: pa.Array) -> pa.Array:
    """Return decimals as doubles that may be off in their last two bits, ten times sooner than a cast."""
    if not pa.types.is_decimal128(numbers.type) or not len(numbers):
        return numbers.cast(pa.float64())
    # With the low half taken as signed, the two cannot cancel each other's digits.
    low = numbers.view(_WHOLE).cast(pa.int64(), safe=False)
    high = pc.add(_high_halves(numbers), pc.less(low, 0).cast(pa.int64()))
    units = high.cast(pa.float64(), safe=False) * 2.0**64 + low.cast(pa.float64(), safe=False)
    return pc.divide(units, float(10**numbers.type.scale))


def narrowed(numbers: pa.Array) -> pa.Array:
    """Give decimals a type of fewer digits if that holds them, which may spare arithmetic on 256 bits."""
    type = numbers.type
    if not pa.types.is_decimal128(type) or type.precision <= DIGITS or not len(numbers):
        return numbers
    if (integers := unscaled(numbers)) is not None:
        bound = magnitude(integers)
    else:
        bound = magnitude(_high_halves(numbers)) + 1 << 64
    return numbers.view(pa.decimal128(min(max(len(str(bound)), type.scale), type.precision), type.scale))


def without_spare_places(numbers: pa.Array) -> pa.Array:
    """Cut places off decimals that are too long for `unscaled`, where those are all zero.

    Money is often kept with 10 or 18 places.
    """
    while (type := numbers.type).scale > _FEW_PLACES and unscaled(numbers) is None:
        try:
            scale = max(type.scale - SAFE_DIVISOR_DIGITS, _FEW_PLACES)
            numbers = numbers.cast(pa.decimal128(type.precision, scale))
        except pa.ArrowInvalid:
            break
    return numbers


def scaled(integers: pa.Array, type: pa.DataType) -> pa.Array:
    """Undo `unscaled`. The integers must fit the type."""
    return integers.view(pa.decimal64(DIGITS, 0)).cast(_WHOLE, safe=False).view(type)


def shift_point(integers: pa.Array, places: int, mode: str) -> pa.Array | None:
    """Multiply by a power of ten, or return None on overflow. A negative one rounds, in Arrow's `mode`."""
    if abs(places) > DIGITS:
        return None
    power = 10 ** abs(places)
    if places >= 0:
        if magnitude(integers) * power >= LIMIT:
            return None
        return pc.multiply(integers, power) if places else integers
    if mode == "half_towards_infinity":
        halves = pc.multiply(pc.bit_wise_or(pc.shift_right(integers, 62), 1), power // 2)
        integers = pc.add(integers, halves)
    elif mode != "towards_zero":
        integers = pc.round_to_multiple(integers, power, round_mode=mode)
    return pc.divide(integers, power)


def floor_divide(integers: pa.Array, divisor: int) -> pa.Array:
    if NUMPY.is_ready(len(integers)):
        valid = to_flags(integers.is_valid()) if integers.null_count else None
        return from_numbers(to_numbers(integers) // divisor, integers.type, valid)
    if (pc.min(integers).as_py() or 0) < 0:
        integers = pc.subtract(integers, pc.modulo(integers, divisor))
    return pc.divide(integers, pa.scalar(divisor, integers.type))
