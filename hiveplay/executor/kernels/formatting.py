"""Kernels that write numbers in a constant layout."""

from __future__ import annotations

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.types import DOUBLE, STRING, DecimalType, HiveType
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
from hiveplay.executor.kernels.strings import with_long_characters
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where, patch
from hiveplay.vectors.fixed_point import magnitude, shift_point, unscaled
from hiveplay.vectors.indexes import tabulated
from hiveplay.vectors.narrowing import HALF_UP, round_scaled
from hiveplay.vectors.text_conversion import format_column

_PIECE = re.compile(
    r"[^%]+|%%|%(?:(?P<flag>[-0]?)(?P<width>[1-9]\d?))?(?P<kind>s|d|(?:\.\d)?f)|(?P<other>.)", re.DOTALL
)
#: The patterns of `DecimalFormat` that have a fixed number of places.
_FIXED_LAYOUT = re.compile(r"(?:(?P<commas>#+,##)|#*)0(?:\.(?P<places>0+))?")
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
    fraction = tabulated(
        lambda rests: pc.ascii_lpad(rests.cast(pa.string()), places, "0"), pc.remainder(sizes, 10**places)
    )
    texts = pc.binary_join_element_wise(texts, fraction, ".") if places else texts
    return patch(texts, pc.less(digits, 0), texts, lambda each: pc.binary_replace_slice(each, 0, 0, "-"))


def _write_doubles(numbers: pa.Array, places: int, mode: str | None, *, is_grouped: bool) -> Partial:
    whole, is_odd = round_scaled(numbers, places, mode)
    # Java keeps the sign of what rounds to zero.
    is_odd = pc.or_(is_odd, pc.and_(pc.equal(whole, 0.0), pc.less(numbers.view(pa.int64()), 0)))
    return Partial(_fixed(null_where(is_odd, whole).cast(pa.int64()), places, is_grouped=is_grouped), is_odd)


@kernel("format_number")
def format_number(call: Call) -> Kernel | None:
    (type, _), places = call.bound.takes, constant_at(call, 1)
    is_grouped = True
    if isinstance(places, str) and (layout := _FIXED_LAYOUT.fullmatch(places)):
        places, is_grouped = len(layout["places"] or ""), bool(layout["commas"])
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
        return Partial(_fixed(digits, places, is_grouped=is_grouped), is_odd)

    if type.is_floating:
        return lambda numbers, _: _write_doubles(
            numbers.cast(pa.float64()), places, None, is_grouped=is_grouped
        )
    return write_exact


def _writer(piece: re.Match[str], type: HiveType) -> Callable[[pa.Array], Partial] | None:
    kind, flag, width = piece["kind"], piece["flag"], int(piece["width"] or 0)

    def pad_negative(texts: pa.Array) -> pa.Array:
        return pc.binary_replace_slice(pc.ascii_lpad(pc.ascii_ltrim(texts, "-"), width - 1, "0"), 0, 0, "-")

    def write(values: pa.Array) -> Partial:
        if kind.endswith("f"):
            texts, is_odd = _write_doubles(values, int(kind[1:-1] or 6), HALF_UP, is_grouped=False)
        elif type == STRING:
            texts, is_odd = values, with_long_characters(values) if width else None
        else:
            texts, is_odd = format_column(values, type, formatter(type)), None
        if flag == "0":
            texts = patch(pc.ascii_lpad(texts, width, "0"), pc.less(values, 0), texts, pad_negative)
        elif width:
            texts = (pc.utf8_rpad if flag else pc.utf8_lpad)(texts, width)
        return Partial(texts, is_odd)

    if kind == "s":
        return write if flag != "0" and (type in (STRING, DOUBLE) or type.is_integral) else None
    return write if (type.is_integral if kind == "d" else type == DOUBLE) else None


@kernel("printf")
def printf(call: Call) -> Kernel | None:
    pieces = list(_PIECE.finditer(constant_at(call, 0) or "%"))
    slots = [piece for piece in pieces if piece[0][0] == "%" and piece[0] != "%%"]
    if any(piece["other"] for piece in pieces) or len(slots) != len(call.operands) - 1:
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
