"""Kernels for the functions of real numbers. Arrow and Python call the same C library for them."""

from __future__ import annotations

import math

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE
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
from hiveplay.vectors.columns import null_where


def _above(least: float, numbers: pa.Array) -> pa.Array:
    return null_where(pc.less_equal(numbers, least), numbers)


def _logarithm(*arguments: pa.Array) -> pa.Array:
    *base, numbers = arguments
    natural = pc.ln(_above(0.0, numbers))
    return pc.divide(natural, pc.ln(_above(1.0, base[0]))) if base else natural


def _power(bases: pa.Array, exponents: pa.Array) -> Answer:
    return Partial(
        pc.power(bases, exponents), pc.invert(pc.and_(pc.is_finite(exponents), pc.not_equal(bases, 0.0)))
    )


def _cube_root(numbers: pa.Array) -> Answer:
    """A root of 17 bits has an exact cube, and a short series corrects it to the nearest double."""
    sizes = pc.abs(numbers)
    is_odd = pc.invert(pc.and_(pc.greater(sizes, 1e-200), pc.less(sizes, 1e200)))
    sizes = null_where(is_odd, sizes)
    rough = pc.power(sizes, 1 / 3)
    spread = rough * (2.0**36 + 1)
    root = spread - (spread - rough)
    error = (sizes - root * root * root) / (root * root * root)
    correction = root * error * (((error * (-10 / 243) + 5 / 81) * error - 1 / 9) * error + 1 / 3)
    is_close = pc.not_equal(root + correction * (1 + 1e-14), root + correction * (1 - 1e-14))
    return Partial((root + correction) * pc.sign(numbers), pc.or_kleene(is_odd, is_close))


_FUNCTIONS: dict[str, Kernel] = {
    "sqrt": lambda x: pc.sqrt(null_where(pc.less(x, 0.0), x)),
    "cbrt": _cube_root,
    "exp": pc.exp,
    "power": _power,
    "ln": _logarithm,
    "log": _logarithm,
    "log2": lambda x: pc.divide(_logarithm(x), math.log(2)),
    "log10": lambda x: pc.log10(_above(0.0, x)),
    "sin": pc.sin,
    "cos": pc.cos,
    "tan": pc.tan,
    "asin": lambda x: pc.asin(null_where(pc.greater(pc.abs(x), 1.0), x)),
    "acos": lambda x: pc.acos(null_where(pc.greater(pc.abs(x), 1.0), x)),
    "atan": pc.atan,
    "degrees": lambda x: pc.divide(pc.multiply(x, 180.0), math.pi),
    "radians": lambda x: pc.multiply(pc.divide(x, 180.0), math.pi),
}


@kernel(*_FUNCTIONS)
def on_doubles(call: Call) -> Kernel:
    function, casts = _FUNCTIONS[call.name], [column_converter(type, DOUBLE) for type in call.bound.takes]
    return lambda *arguments: function(
        *[cast(a) for cast, a in zip(casts, as_arrays(*arguments), strict=True)]
    )


@kernel("width_bucket")
def width_bucket(call: Call) -> Kernel | None:
    type, given = call.bound.takes[0], known_constants(call)
    if not given or not (type == DOUBLE or type.is_integral):
        return None
    start, end, buckets = given
    if not (0 < buckets < 2**30 and 0 < buckets * (end - start) < (1e300 if type == DOUBLE else 2**31)):
        return None

    def run(values: pa.Array, *_: Datum) -> Answer:
        is_before, is_after = pc.less(values, start), pc.greater_equal(values, end)
        is_inside = pc.and_(pc.greater_equal(values, start), pc.less(values, end))
        places = (pc.if_else(is_inside, values, start) - start) * buckets / (end - start) + 1
        numbers = pc.if_else(is_before, 0, pc.if_else(is_after, buckets + 1, places))
        return Partial(numbers.cast(pa.int32(), safe=False), pc.is_nan(values))

    return run
