"""Kernels for arithmetic and rounding. Arrow's unchecked integer operations wrap around, as Hive's do."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import unit
from hiveplay.datatypes.types import BIGINT, DOUBLE, DecimalType
from hiveplay.executor.kernels.casts import column_converter, round_scaled
from hiveplay.executor.kernels.distinct import by_definition
from hiveplay.executor.kernels.registry import Datum, Kernel, kernel, known_constants
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where, patch
from hiveplay.vectors.narrowing import SAFE_DIVISOR_DIGITS, fit_decimals, round_decimals

_OPERATIONS = {"+": pc.add, "-": pc.subtract, "*": pc.multiply}
_BITWISE = {"&": pc.bit_wise_and, "|": pc.bit_wise_or, "^": pc.bit_wise_xor}
#: The most digits that Arrow computes with.
_WIDEST = 76


def _without_zeros(divisors: Datum) -> Datum:
    is_zero = pc.equal(divisors, pa.scalar(0, divisors.type))
    if isinstance(divisors, pa.Scalar):
        return pa.scalar(None, divisors.type) if is_zero.as_py() else divisors
    return null_where(is_zero, divisors)


def _widened(numbers: Datum, digits: int, more_scale: int = 0) -> Datum:
    """Give decimals the width of a result with so many digits."""
    make = pa.decimal128 if digits <= 38 else pa.decimal256
    return numbers.cast(make(numbers.type.precision + more_scale, numbers.type.scale + more_scale))


@kernel(*_OPERATIONS)
def arithmetic(call: Call) -> Kernel | None:
    type, operate = call.type, _OPERATIONS[call.name]
    if not type.is_numeric:
        return None
    if len(call.operands) == 1:
        return pc.negate if call.name == "-" else lambda numbers: numbers
    left, right = call.bound.takes
    if not (
        isinstance(type, DecimalType) and isinstance(left, DecimalType) and isinstance(right, DecimalType)
    ):
        return lambda a, b: operate(a, b)
    whole = max(left.precision - left.scale, right.precision - right.scale)
    digits = 1 + (
        left.precision + right.precision if call.name == "*" else whole + max(left.scale, right.scale)
    )
    if digits >= _WIDEST:
        return None
    if call.name == "*" and left.scale + right.scale > 38:
        return None

    def run(a: Datum, b: Datum) -> pa.Array:
        exact = operate(_widened(a, digits), _widened(b, digits))
        if call.name == "*" and digits > 38:
            # Hive gives up on a product of more digits. Arrow raises at one, which declines the batch.
            exact = exact.cast(pa.decimal128(38, exact.type.scale))
        return fit_decimals(exact, type)

    return run


@kernel("/")
def divide(call: Call) -> Kernel | None:
    type, (left, right) = call.type, call.bound.takes
    if not (
        isinstance(type, DecimalType) and isinstance(left, DecimalType) and isinstance(right, DecimalType)
    ):
        return lambda a, b: pc.divide(a, _without_zeros(b))
    # Arrow cuts the quotient off, after so many places. With one more than is kept, it still rounds rightly.
    places = max(4, left.scale + right.precision - right.scale + 1)
    more = max(type.scale + 1 - places, 0) + 3 * (places == 4)
    digits = left.precision - left.scale + right.scale + places + more
    if digits >= _WIDEST:
        return None
    limit = unit(right.scale - SAFE_DIVISOR_DIGITS)

    def run(a: Datum, b: Datum) -> pa.Array | None:
        if (pc.max(pc.abs(b)).as_py() or 0) >= limit:
            return None
        return fit_decimals(pc.divide(_widened(a, digits, more), _widened(_without_zeros(b), digits)), type)

    return run


def _remainder(dividends: Datum, divisors: Datum) -> pa.Array:
    # The one quotient that overflows has the divisor -1, whose remainders are those of 1.
    divisors = pc.abs(_without_zeros(divisors))
    return pc.subtract(dividends, pc.multiply(pc.divide(dividends, divisors), divisors))


@kernel("%")
def modulo(call: Call) -> Kernel | None:
    return _remainder if call.type.is_integral else None


@kernel("pmod")
def positive_modulo(call: Call) -> Kernel | None:
    return (
        (lambda a, b: _remainder(pc.add(_remainder(a, b), b), b))
        if call.type.name in ("int", "bigint")
        else None
    )


@kernel("div")
def divide_whole(call: Call) -> Kernel:
    """Declines a zero divisor and the overflow, at which Arrow raises."""
    return lambda a, b: pc.divide_checked(a, b)


@kernel(*_BITWISE)
def bitwise(call: Call) -> Kernel | None:
    return _BITWISE[call.name] if set(call.bound.takes) == {call.type} else None


@kernel("negative", "abs")
def change_sign(call: Call) -> Kernel | None:
    return (pc.abs if call.name == "abs" else pc.negate) if call.type.is_numeric else None


@kernel("sqrt")
def square_root(call: Call) -> Kernel | None:
    return (lambda x: pc.sqrt(null_where(pc.less(x, 0.0), x))) if call.bound.takes == (DOUBLE,) else None


@kernel("floor", "ceil")
def to_whole(call: Call) -> Kernel:
    type, is_floor = call.type, call.name == "floor"
    if isinstance(type, DecimalType):
        return lambda numbers: fit_decimals(round_decimals(numbers, 0, "down" if is_floor else "up"), type)
    to_bigint = column_converter(DOUBLE, BIGINT)
    return lambda numbers: to_bigint((pc.floor if is_floor else pc.ceil)(numbers))


@kernel("round")
def round_half_up(call: Call) -> Kernel | None:
    type, given = call.type, known_constants(call)
    if given is None or not 0 <= (places := given[0] if given else 0) <= 15:
        return None
    if isinstance(type, DecimalType):
        return lambda numbers, *_: fit_decimals(numbers, type)
    if type != DOUBLE:
        return (lambda numbers, *_: numbers) if type.is_integral else None
    slowly = by_definition(call, given)

    def run(numbers: pa.Array, *_: Datum) -> pa.Array:
        nearest, is_odd = round_scaled(numbers, places)
        return patch(pc.divide(nearest, 10.0**places), is_odd, numbers, slowly)

    return run
