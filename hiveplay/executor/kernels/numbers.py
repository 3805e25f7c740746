"""Kernels for arithmetic on integers and floating-point numbers, and for rounding them.

Arrow's unchecked integer operations wrap around, as Hive's do.
"""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.types import BIGINT, DOUBLE, DecimalType
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    kernel,
    known_constants,
)
from hiveplay.plan.expressions import Call
from hiveplay.vectors.casts import column_converter
from hiveplay.vectors.columns import arrow_type, null_where
from hiveplay.vectors.narrowing import HALF_UP, round_scaled

OPERATIONS = {"+": pc.add, "-": pc.subtract, "*": pc.multiply}
ROUNDING_MODES = {
    "round": HALF_UP,
    "bround": "half_to_even",
    "trunc": "towards_zero",
    "floor": "down",
    "ceil": "up",
}
_BITWISE = {"&": pc.bit_wise_and, "|": pc.bit_wise_or, "^": pc.bit_wise_xor, "~": pc.bit_wise_not}


def without_zeros(divisors: Datum) -> Datum:
    is_zero = pc.equal(divisors, pa.scalar(0, divisors.type))
    if isinstance(divisors, pa.Scalar):
        return pa.scalar(None, divisors.type) if is_zero.as_py() else divisors
    return null_where(is_zero, divisors)


def _is_binary_number(call: Call) -> bool:
    return call.type.is_integral or call.type.is_floating


@kernel(*OPERATIONS)
def arithmetic(call: Call) -> Kernel | None:
    if call.type.is_numeric and len(call.operands) == 1:
        return pc.negate if call.name == "-" else lambda numbers: numbers
    return (lambda a, b: OPERATIONS[call.name](a, b)) if _is_binary_number(call) else None


@kernel("/")
def divide(call: Call) -> Kernel | None:
    return (lambda a, b: pc.divide(a, without_zeros(b))) if call.type == DOUBLE else None


@kernel("%")
def remainder(call: Call) -> Kernel | None:
    return (lambda a, b: pc.remainder(a, without_zeros(b))) if _is_binary_number(call) else None


@kernel("pmod")
def positive_modulo(call: Call) -> Kernel | None:
    def run(a: Datum, b: Datum) -> pa.Array:
        b = without_zeros(b)
        return pc.remainder(pc.add(pc.remainder(a, b), b), b)

    return run if call.type.name in ("int", "bigint", "double") else None


@kernel("div")
def divide_whole(call: Call) -> Kernel:
    """Declines a zero divisor and the overflow, at which Arrow raises."""
    return lambda a, b: pc.divide_checked(a, b)


@kernel(*_BITWISE)
def bitwise(call: Call) -> Kernel | None:
    return _BITWISE[call.name] if set(call.bound.takes) == {call.type} else None


@kernel("shiftleft", "shiftright", "shiftrightunsigned")
def shift(call: Call) -> Kernel:
    signed, bits = arrow_type(call.type), BITS[call.type.name]
    type = signed if call.name == "shiftright" else pa.uint32() if bits == 32 else pa.uint64()
    move = pc.shift_left if call.name == "shiftleft" else pc.shift_right

    def run(numbers: Datum, distances: Datum) -> Answer:
        numbers = as_arrays(numbers, distances)[0] if isinstance(numbers, pa.Scalar) else numbers
        distances = pc.bit_wise_and(distances, pa.scalar(bits - 1, distances.type))
        moved = move(numbers.cast(signed).view(type), distances.cast(type)).view(signed)
        # Arrow does not shift a signed number by all but one of its bits.
        return Partial(moved, as_arrays(moved, pc.equal(distances, bits - 1))[1])

    return run


@kernel("negative", "abs")
def change_sign(call: Call) -> Kernel | None:
    return (pc.abs if call.name == "abs" else pc.negate) if call.type.is_numeric else None


@kernel("sign")
def sign(call: Call) -> Kernel:
    def run(numbers: pa.Array) -> Answer:
        if call.type != DOUBLE:
            return pc.sign(numbers).cast(arrow_type(call.type))
        # Arrow's own `sign` branches, which takes several times longer.
        above, below = [test(numbers, 0.0).cast(pa.int8()) for test in (pc.greater, pc.less)]
        return Partial(pc.subtract(above, below).cast(pa.float64()), pc.is_nan(numbers))

    return run


@kernel("floor", "ceil")
def to_whole(call: Call) -> Kernel | None:
    to_bigint, move = column_converter(DOUBLE, BIGINT), pc.floor if call.name == "floor" else pc.ceil
    return (lambda numbers: to_bigint(move(numbers))) if call.type == BIGINT else None


@kernel("round", "bround", "trunc")
def round_to_places(call: Call) -> Kernel | None:
    type, given = call.type, known_constants(call)
    if given is None or not type.is_numeric or isinstance(type, DecimalType):
        return None
    if abs(places := given[0] if given else 0) > 15:
        return None

    def round_integers(numbers: pa.Array, *_: Datum) -> pa.Array:
        rounded = pc.round(numbers.cast(pa.int64()), min(places, 0), round_mode=ROUNDING_MODES[call.name])
        return rounded.cast(numbers.type, safe=False)

    def round_floating(numbers: pa.Array, *_: Datum) -> Answer:
        doubles = numbers.cast(pa.float64())
        if call.name == "trunc":
            moved = pc.multiply(doubles, 10.0**places)
            whole = pc.add(pc.trunc(moved), 0.0)
            is_clear = pc.less(pc.abs(pc.subtract(pc.abs(pc.subtract(moved, whole)), 0.5)), 0.4999)
            is_odd = pc.invert(pc.and_(is_clear, pc.less(pc.abs(moved), 1e11)))
        else:
            whole, is_odd = round_scaled(doubles, places, ROUNDING_MODES[call.name])
        power = 10.0 ** abs(places)
        rounded = pc.divide(whole, power) if places >= 0 else pc.multiply(whole, power)
        return Partial(rounded.cast(numbers.type, safe=False), is_odd)

    if type.is_integral:
        return round_integers
    return round_floating if type == DOUBLE or call.name != "trunc" else None
