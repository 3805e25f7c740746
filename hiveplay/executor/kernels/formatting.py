"""Kernels that write numbers in a constant layout."""

from __future__ import annotations

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, STRING, DecimalType, HiveType
from hiveplay.executor.kernels.fallback import within
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    constant_at,
    either,
    kernel,
)
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.fixed_point import LIMIT, magnitude, shift_point, unscaled
from hiveplay.vectors.narrowing import HALF_UP, round_scaled

_PIECE = re.compile(r"[^%]+|%%|%s|%(?:0([1-9]\d?))?d|%\.(\d)f|(.)", re.DOTALL)
_HALF_EVEN = "half_to_even"


def _fixed(digits: pa.Array, places: int, *, is_grouped: bool) -> pa.Array:
    """Write integers with a point before their last `places` digits."""
    sizes = pc.abs(digits)
    whole = pc.divide(sizes, 10**places)
    texts = whole.cast(pa.string())
    if is_grouped and (groups := (len(str(magnitude(whole))) + 2) // 3) > 1:
        padded = pc.ascii_lpad(texts, 3 * groups, "0").view(pa.binary())
        parts = [pc.binary_slice(padded, 3 * group, 3 * group + 3) for group in range(groups)]
        joined = pc.binary_join_element_wise(*parts, b",").view(pa.string())
        texts = pc.ascii_lpad(pc.ascii_ltrim(joined, "0,"), 1, "0")
    fraction = pc.ascii_lpad(pc.remainder(sizes, 10**places).cast(pa.string()), places, "0") if places else ""
    signs = pc.if_else(pc.less(digits, 0), "-", "")
    return pc.binary_join_element_wise(signs, texts, "." if places else "", fraction, "")


def _write_doubles(numbers: pa.Array, places: int, mode: str | None) -> Partial:
    whole, is_odd = round_scaled(numbers, places, mode)
    # Java keeps the sign of what rounds to zero.
    is_odd = pc.or_(is_odd, pc.and_(pc.equal(whole, 0.0), pc.less(numbers.view(pa.int64()), 0)))
    return Partial(
        _fixed(null_where(is_odd, whole).cast(pa.int64()), places, is_grouped=mode is None), is_odd
    )


@kernel("format_number")
def format_number(call: Call) -> Kernel | None:
    (type, _), places = call.bound.takes, constant_at(call, 1)
    if not isinstance(places, int) or not 0 <= places <= 9:
        return None

    def write_exact(numbers: pa.Array, _: Datum) -> Answer:
        if isinstance(type, DecimalType):
            integers, scale = unscaled(numbers), type.scale
        else:
            integers, scale = numbers.cast(pa.int64()), 0
        if integers is None or (digits := shift_point(integers, places - scale, _HALF_EVEN)) is None:
            return None
        is_odd = pc.and_(pc.equal(digits, 0), pc.less(integers, 0))
        return Partial(_fixed(digits, places, is_grouped=True), is_odd)

    if type.is_floating:
        return lambda numbers, _: _write_doubles(numbers.cast(pa.float64()), places, None)
    return write_exact


def _writer(piece: re.Match[str], type: HiveType) -> Callable[[pa.Array], Partial] | None:
    if piece[0] == "%s":
        return (
            (lambda values: Partial(values.cast(pa.string()), None))
            if type == STRING or type.is_integral
            else None
        )
    if piece[2]:
        return (lambda numbers: _write_doubles(numbers, int(piece[2]), HALF_UP)) if type == DOUBLE else None

    def write_integers(numbers: pa.Array) -> Partial:
        numbers, is_odd = within(numbers.cast(pa.int64()), 0 if piece[1] else -LIMIT, LIMIT)
        return Partial(pc.ascii_lpad(numbers.cast(pa.string()), int(piece[1] or 0), "0"), is_odd)

    return write_integers if type.is_integral else None


@kernel("printf")
def printf(call: Call) -> Kernel | None:
    pieces = list(_PIECE.finditer(constant_at(call, 0) or "%"))
    slots = [piece for piece in pieces if piece[0][0] == "%" and piece[0] != "%%"]
    if any(piece[3] for piece in pieces) or len(slots) != len(call.operands) - 1:
        return None
    writers = list(filter(None, map(_writer, slots, call.bound.takes[1:])))

    def run(_: Datum, *arguments: Datum) -> Answer:
        columns = as_arrays(*arguments)
        written = [write(column) for write, column in zip(writers, columns, strict=True)]
        texts = iter([part.values for part in written])
        parts = [next(texts) if piece in slots else piece[0].replace("%%", "%") for piece in pieces]
        is_odd = either(*[part.is_odd for part in written], *[column.is_null() for column in columns])
        return Partial(pc.binary_join_element_wise(*parts, ""), is_odd)

    return run if len(writers) == len(slots) else None
