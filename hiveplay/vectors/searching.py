"""Finds text in strings, where Arrow's own search is slow or tells too little."""

from __future__ import annotations

from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import content_buffer, null_where
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.late_libraries import POLARS
from hiveplay.vectors.polars_bridge import from_series, to_series
from hiveplay.vectors.slices import bounds_of, byte_slices, bytes_of


def find_bytes(texts: pa.Array, parts: pa.Array | str) -> pa.Array:
    """Return how many bytes of each string come before a part, or -1 if it is not there."""
    # Polars saves about 2 ns for each byte, or 150 ns for each row that has a part of its own.
    saving = 2 * content_buffer(texts).size / max(len(texts), 1) if isinstance(parts, str) else 150
    if POLARS.repays(len(texts), int(2e8 / (saving + 1))):
        sought: Any = parts.encode() if isinstance(parts, str) else to_series(parts.view(pa.binary()))
        found = from_series(to_series(texts.view(pa.binary())).bin.find(sought), pa.uint32())
        places = found.view(pa.int32()).fill_null(-1)
    elif isinstance(parts, str):
        return pc.find_substring(texts, parts)
    else:
        data = texts.view(pa.binary()).fill_null(b""), parts.view(pa.binary()).fill_null(b"")
        places = pa.array(list(map(bytes.find, *[each.to_pylist() for each in data])), pa.int32())
    places = null_where(texts.is_null(), places)
    return places if isinstance(parts, str) else null_where(parts.is_null(), places)


def first_bytes(texts: pa.Array) -> pa.Array:
    """Return each string's first byte as a signed number, or NULL if it has none."""
    is_empty = pc.equal(pc.binary_length(texts), pa.scalar(0, pa.int32())).fill_null(True)
    return gather(bytes_of(texts).view(pa.int8()), null_where(is_empty, bounds_of(texts)[:-1]))


def starts_with_any(texts: pa.Array, characters: str) -> pa.Array:
    """Tell whether each string starts with one of some ASCII characters, or give NULL if it is empty."""
    firsts = first_bytes(texts)
    return reduce(pc.or_, [pc.equal(firsts, pa.scalar(ord(each), pa.int8())) for each in characters])


def regex_groups(texts: pa.Array, pattern: str) -> pa.Array:
    """Like `pc.extract_regex`, but a group that took no part in the match is NULL, and not empty."""
    # RE2 tells such a group by its address, which text of no bytes at all would lack.
    texts = texts if content_buffer(texts).size else pa.concat_arrays([texts, pa.array(["-"])])[:-1]
    spans, groups = pc.extract_regex_span(texts, pattern), []
    for span in spans.flatten():
        starts = pc.list_element(span, 0)
        groups.append(byte_slices(texts, starts, pc.add(starts, pc.list_element(span, 1))))
    return pa.StructArray.from_arrays(groups, names=spans.type.names, mask=spans.is_null())
