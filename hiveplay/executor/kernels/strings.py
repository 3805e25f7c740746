"""Kernels for string functions. Where Java counts or maps characters in its own way, they keep to ASCII."""

from __future__ import annotations

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import STRING, ArrayType
from hiveplay.executor.kernels.distinct import by_definition
from hiveplay.executor.kernels.registry import Datum, Kernel, as_arrays, kernel, known_constants
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import highest_byte, patch, rebuild_lists

#: A longer padding is left to the definition, which limits it.
_LONGEST_PADDING = 1000


def _on_strings(call: Call) -> bool:
    return call.bound.takes[0] == STRING and call.type == STRING


def _has_long_characters(texts: pa.Array) -> bool:
    """Tell whether any character counts as two in Java. In UTF-8, only those have a byte so high."""
    return highest_byte(texts) >= 0xF0


@kernel("concat")
def concat(call: Call) -> Kernel | None:
    if {call.type, *call.bound.takes} != {STRING}:
        return None
    return lambda *parts: pc.binary_join_element_wise(*parts, "")


@kernel("concat_ws")
def concat_ws(call: Call) -> Kernel | None:
    parts = call.bound.takes[1:]

    def join_parts(separator: Datum, *texts: Datum) -> pa.Array | None:
        if isinstance(separator, pa.Array) or not separator.is_valid:
            return None
        # Each part brings its own separator, and the first of those is cut off.
        led = [pc.binary_join_element_wise("", text, separator).fill_null("") for text in as_arrays(*texts)]
        return pc.utf8_replace_slice(pc.binary_join_element_wise(*led, ""), 0, len(separator.as_py()), "")

    def join_items(separator: Datum, lists: Datum) -> pa.Array | None:
        if isinstance(separator, pa.Array) or not separator.is_valid:
            return None
        return pc.binary_join(
            rebuild_lists(lists, lambda items: items.fill_null("null")), separator
        ).fill_null("")

    return join_parts if set(parts) == {STRING} else join_items if parts == (ArrayType(STRING),) else None


@kernel("substr", "substring")
def substr(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not _on_strings(call) or (given[1:] and given[1] <= 0):
        return None
    start, length = given[0], given[1] if given[1:] else 2**31 - 1

    def run(texts: pa.Array, *_: Datum) -> pa.Array | None:
        if _has_long_characters(texts):
            return None
        if start >= 0:
            return pc.utf8_slice_codeunits(texts, max(start - 1, 0), max(start - 1, 0) + length)
        tails = pc.utf8_slice_codeunits(pc.utf8_slice_codeunits(texts, start, 2**31 - 1), 0, length)
        return pc.if_else(pc.less(pc.utf8_length(texts), -start), "", tails)

    return run


@kernel("upper", "lower")
def change_case(call: Call) -> Kernel | None:
    change = pc.ascii_upper if call.name == "upper" else pc.ascii_lower

    def run(texts: pa.Array) -> pa.Array:
        return patch(change(texts), pc.invert(pc.string_is_ascii(texts)), texts, by_definition(call, ()))

    return run if _on_strings(call) else None


@kernel("trim", "ltrim", "rtrim")
def trim(call: Call) -> Kernel:
    return partial(getattr(pc, f"ascii_{call.name}"), characters=" ")


@kernel("length", "character_length", "octet_length")
def length(call: Call) -> Kernel | None:
    if call.bound.takes != (STRING,):
        return None
    measure: Kernel = pc.binary_length if call.name == "octet_length" else pc.utf8_length
    return measure


@kernel("reverse")
def reverse(call: Call) -> Kernel:
    return lambda texts: pc.utf8_reverse(texts)


@kernel("lpad", "rpad")
def pad(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not 0 <= given[0] <= _LONGEST_PADDING or len(given[1]) != 1 or not given[1].isascii():
        return None
    width, filler = given
    fill = pc.utf8_lpad if call.name == "lpad" else pc.utf8_rpad
    return lambda texts, *_: (
        None if _has_long_characters(texts) else fill(pc.utf8_slice_codeunits(texts, 0, width), width, filler)
    )


@kernel("replace")
def replace(call: Call) -> Kernel | None:
    given = known_constants(call)
    return (lambda texts, *_: pc.replace_substring(texts, *given)) if given and given[0] else None


@kernel("instr")
def instr(call: Call) -> Kernel | None:
    given = known_constants(call)
    if not given or not given[0]:
        return None
    # Arrow counts bytes.
    return lambda texts, _: (
        pc.add(pc.find_substring(texts, given[0]), pa.scalar(1, pa.int32()))
        if highest_byte(texts) < 0x80
        else None
    )
