"""Decimals and timestamps as 64-bit integers, on which Arrow computes ten times faster.

Most values are far smaller than their type allows, so each function here looks at the values that it gets.
"""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

#: Integers of so many digits can be added, or rounded, without overflow.
DIGITS = 18
LIMIT = 10**DIGITS


def magnitude(numbers: pa.Array) -> int:
    """Return the largest absolute value of some integers."""
    low, high = pc.min_max(numbers).as_py().values()
    return 0 if low is None else int(max(-low, high))


def unscaled(numbers: pa.Array, limit: int = LIMIT) -> pa.Array | None:
    """Return decimals without their point, or None unless all are then below `limit`."""
    if not pa.types.is_decimal128(numbers.type):
        return None
    if 10**numbers.type.precision <= limit:
        return numbers.view(pa.decimal128(38, 0)).cast(pa.int64(), safe=False)
    try:
        integers = numbers.view(pa.decimal128(38, 0)).cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return integers if magnitude(integers) < limit else None


def scaled(integers: pa.Array, type: pa.DataType) -> pa.Array:
    """Undo `unscaled`. The integers must fit the type."""
    return integers.view(pa.decimal64(DIGITS, 0)).cast(pa.decimal128(38, 0), safe=False).view(type)


def shift_point(integers: pa.Array, places: int, mode: str) -> pa.Array | None:
    """Multiply by a power of ten, or return None on overflow. A negative one rounds, in Arrow's `mode`."""
    if abs(places) > DIGITS:
        return None
    power = 10 ** abs(places)
    if places >= 0:
        return pc.multiply(integers, power) if magnitude(integers) * power < LIMIT else None
    if mode == "half_towards_infinity":
        integers = pc.add(integers, pc.multiply(pc.sign(integers).cast(pa.int64()), power // 2))
    elif mode != "towards_zero":
        integers = pc.round_to_multiple(integers, power, round_mode=mode)
    return pc.divide(integers, power)


def floor_divide(integers: pa.Array, divisor: int) -> pa.Array:
    if (pc.min(integers).as_py() or 0) < 0:
        integers = pc.subtract(integers, pc.modulo(integers, divisor))
    return pc.divide(integers, pa.scalar(divisor, integers.type))
