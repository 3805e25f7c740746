"""Lets Arrow read most of a block in which a few lines need the SerDe's own reader."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.formats.text.line_format import join_lines
from hiveplay.formats.text.lines import Block
from hiveplay.vectors.indexes import gather, where
from hiveplay.vectors.stray_bytes import decode_column


def read_around(
    block: Block,
    shape: str,
    quickly: Callable[[Block], list[pa.Array] | None],
    slowly: Callable[[Sequence[int]], list[pa.Array]],
    padding: str = "",
) -> list[pa.Array] | None:
    """Read the lines of a shape as a block of their own, and the others by their indexes.

    Return None if the former are few, or if `quickly` declines even them. They lose their `padding`.
    """
    lines = pa.array(block.lines, pa.binary())
    try:
        is_plain = pc.match_substring_regex(decode_column(lines), f"^(?:{shape})$")
    except pa.ArrowInvalid:
        return None
    if is_plain.true_count < is_plain.false_count:
        return None
    plain, odd = where(is_plain), where(pc.invert(is_plain))
    kept = pc.ascii_trim(gather(lines, plain).view(pa.string()), padding).view(pa.binary())
    if (columns := quickly(replace(block, data=join_lines(kept)))) is None:
        return None
    places = pc.inverse_permutation(pa.concat_arrays([plain, odd]))
    return [
        gather(pa.concat_arrays(parts), places)
        for parts in zip(columns, slowly(odd.to_pylist()), strict=True)
    ]
