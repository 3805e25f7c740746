"""Kernels for arithmetic on decimals, and for rounding them."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import unit
from hiveplay.datatypes.types import DecimalType
from hiveplay.executor.kernels.numbers import OPERATIONS, ROUNDING_MODES, without_zeros
from hiveplay.executor.kernels.registry import Datum, Kernel, as_arrays, kernel, known_constants
from hiveplay.plan.expressions import Call
from hiveplay.vectors.fixed_point import (
    DIGITS,
    SAFE_DIVISOR_DIGITS,
    magnitude,
    narrowed,
    scaled,
    shift_point,
    unscaled,
    without_spare_places,
)
from hiveplay.vectors.narrowing import HALF_UP, fit_decimals, fit_integers_as

#: The most digits that Arrow computes with.
_WIDEST = 76


def _decimal_types(call: Call) -> list[DecimalType] | None:
    """Return the types of the result and of two operands, if all are decimal."""
    types = [type for type in (call.type, *call.bound.takes) if isinstance(type, DecimalType)]
    return types if len(types) == 3 else None


def _widened(numbers: Datum, digits: int, more_scale: int = 0) -> Datum:
    """Give decimals the width of a result with so many digits."""
    make = pa.decimal128 if digits <= 38 else pa.decimal256
    return numbers.cast(make(numbers.type.precision + more_scale, numbers.type.scale + more_scale))


def _narrowed(numbers: Datum) -> Datum:
    return narrowed(pa.repeat(numbers, 1))[0] if isinstance(numbers, pa.Scalar) else narrowed(numbers)


def _aligned(numbers: Datum, scale: int) -> Datum | None:
    """Return decimals as integers that have so many places, if they fit."""
    integers = unscaled(pa.repeat(numbers, 1) if isinstance(numbers, pa.Scalar) else numbers)
    if integers is None or (integers := shift_point(integers, scale - numbers.type.scale, HALF_UP)) is None:
        return None
    return integers[0] if isinstance(numbers, pa.Scalar) else integers


@kernel(*OPERATIONS)
def arithmetic(call: Call) -> Kernel | None:
    if not (types := _decimal_types(call)) or (call.name == "*" and types[1].scale + types[2].scale > 38):
        return None

    def digits_of(a: pa.DataType, b: pa.DataType) -> int:
        whole = max(a.precision - a.scale, b.precision - b.scale)
        return int(1 + (a.precision + b.precision if call.name == "*" else whole + max(a.scale, b.scale)))

    def run(a: Datum, b: Datum) -> pa.Array | None:
        if call.name != "*" and a.type.scale != b.type.scale:
            # Arrow takes several times longer to give them one scale than to add them.
            scale = max(a.type.scale, b.type.scale)
            if (left := _aligned(a, scale)) is not None and (right := _aligned(b, scale)) is not None:
                return fit_integers_as(OPERATIONS[call.name](left, right), scale, types[0])
        if digits_of(a.type, b.type) > 38:
            a, b = _narrowed(a), _narrowed(b)
        if (digits := digits_of(a.type, b.type)) >= _WIDEST:
            return None
        exact = OPERATIONS[call.name](_widened(a, digits), _widened(b, digits))
        if call.name == "*" and digits > 38:
            # Hive gives up on a product of more digits. Arrow raises at one, which declines the batch.
            exact = exact.cast(pa.decimal128(38, exact.type.scale))
        return fit_decimals(exact, types[0])

    return run


def _long_division(dividends: pa.Array, divisors: pa.Array, places: int) -> pa.Array | None:
    """Divide integers to so many places, rounding half up. Return the digits as decimals without a point."""
    room = DIGITS - len(str(magnitude(divisors)))
    if room < 3 or len(str(magnitude(dividends))) + places > 37:
        return None
    first = min(places, DIGITS - len(str(magnitude(dividends))))
    signs = pc.multiply(pc.sign(dividends), pc.sign(divisors)).cast(pa.int64())
    rests, divisors, total = pc.abs(dividends), pc.abs(divisors), None
    # Each step takes as many digits as fit an integer. A view that claims fewer digits keeps to 128 bits.
    narrow = pa.decimal128(DIGITS, 0)
    while True:
        step = first if total is None else min(room, places)
        places, rests = places - step, pc.multiply(rests, 10**step)
        digits = pc.divide(rests, divisors)
        rests = pc.subtract(rests, pc.multiply(digits, divisors))
        if not places:
            digits = pc.add(digits, pc.greater_equal(pc.add(rests, rests), divisors).cast(pa.int64()))
        part = scaled(pc.multiply(digits, signs), narrow)
        if total is not None:
            part = pc.add(pc.multiply(total, pa.scalar(10**step, narrow)).view(narrow), part).view(narrow)
        total = part
        if not places:
            return total


@kernel("/")
def divide(call: Call) -> Kernel | None:
    if not (types := _decimal_types(call)):
        return None
    type, left, right = types
    # Arrow cuts the quotient off, after so many places. With one more than is kept, it still rounds rightly.
    places = max(4, left.scale + right.precision - right.scale + 1)
    more = max(type.scale + 1 - places, 0) + 3 * (places == 4)
    digits = left.precision - left.scale + right.scale + places + more

    def run(a: Datum, b: Datum) -> pa.Array | None:
        a, b = as_arrays(a, without_zeros(b))
        short_a, short_b = without_spare_places(a), without_spare_places(b)
        dividends, divisors = unscaled(short_a), unscaled(short_b)
        shift = type.scale + short_b.type.scale - short_a.type.scale
        is_short = dividends is not None and divisors is not None and shift >= 0
        if is_short and (quotients := _long_division(dividends, divisors, shift)) is not None:
            width = max(len(str(magnitude(dividends))) + shift, type.scale)
            return fit_decimals(quotients.view(pa.decimal128(width, type.scale)), type)
        if digits >= _WIDEST or (pc.max(pc.abs(b)).as_py() or 0) >= unit(right.scale - SAFE_DIVISOR_DIGITS):
            return None
        return fit_decimals(pc.divide(_widened(a, digits, more), _widened(b, digits)), type)

    return run


@kernel("%", "pmod")
def remainder(call: Call) -> Kernel | None:
    if not (types := _decimal_types(call)):
        return None
    scale = max(types[1].scale, types[2].scale)

    def run(a: Datum, b: Datum) -> pa.Array | None:
        dividends, divisors = _aligned(a, scale), _aligned(without_zeros(b), scale)
        if dividends is None or divisors is None:
            return None
        rests = (pc.remainder if call.name == "%" else pc.modulo)(dividends, divisors)
        return fit_integers_as(rests, scale, types[0])

    return run


@kernel(*ROUNDING_MODES)
def rounding(call: Call) -> Kernel | None:
    type, given = call.type, known_constants(call)
    if not isinstance(type, DecimalType) or given is None or (given and not -DIGITS < given[0] <= 38):
        return None

    def round_to_tens(numbers: pa.Array, *_: Datum) -> pa.Array | None:
        mode, digits = ROUNDING_MODES[call.name], unscaled(numbers)
        tens = None if digits is None else shift_point(digits, given[0] - numbers.type.scale, mode)
        return None if tens is None else fit_integers_as(tens * 10 ** -given[0], 0, type)

    if given and given[0] < 0:
        return round_to_tens if call.name != "trunc" else None
    if call.name != "trunc":
        return lambda numbers, *_: fit_decimals(numbers, type, ROUNDING_MODES[call.name])
    # The digits that are kept pass through a long, which wraps around.
    kept = DecimalType(38, given[0] if given else 0)

    def cut(numbers: pa.Array, *_: Datum) -> pa.Array | None:
        digits = fit_decimals(numbers, kept, ROUNDING_MODES[call.name])
        is_short = digits.null_count == numbers.null_count and unscaled(digits) is not None
        return fit_decimals(digits, type) if is_short else None

    return cut
