"""Strings as the buffer of bytes that they share, for what Arrow can only do with constant arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import content, content_buffer, highest_byte, null_where, offsets_of
from hiveplay.vectors.indexes import append, gather, where
from hiveplay.vectors.polars_bridge import from_series, repays_by_now, to_series


def bytes_of(texts: pa.Array) -> pa.Array:
    """Return the bytes of all the strings, one after another, as numbers."""
    data = content_buffer(texts)
    return pa.Array.from_buffers(pa.uint8(), data.size, [None, data])


def bounds_of(texts: pa.Array) -> pa.Array:
    """Return where each string starts among `bytes_of`, and lastly where all end."""
    offsets = pa.Array.from_buffers(
        pa.int32(), len(texts) + 1, [None, texts.buffers()[1]], offset=texts.offset
    )
    return pc.subtract(offsets, offsets[0])


def from_bytes(data: pa.Buffer | bytes, bounds: pa.Array, like: pa.Array, type: pa.DataType) -> pa.Array:
    """Cut bytes into strings, which are NULL where `like` is. `bounds` must be new, and not a slice."""
    validity = like.is_valid().buffers()[1] if like.null_count else None
    return pa.Array.from_buffers(type, len(like), [validity, bounds.buffers()[1], pa.py_buffer(data)])


def of_width(data: bytes, width: int, like: pa.Array) -> pa.Array:
    """Cut ASCII text into strings of one length, which are NULL where `like` is."""
    return from_bytes(data, pa.arange(0, len(data) + 1, width).cast(pa.int32()), like, pa.string())


def translate_bytes(texts: pa.Array, change: Callable[[int], int]) -> pa.Array:
    """Change each ASCII byte to another."""
    table = pa.array([*map(change, range(128)), *range(128, 256)], pa.uint8())
    changed = pc.take(table, bytes_of(texts), boundscheck=False)
    return from_bytes(changed.buffers()[1], bounds_of(texts), texts, texts.type)


def keep_bytes(texts: pa.Array, is_kept: Sequence[bool]) -> pa.Array:
    """Drop the bytes whose entry in a table of 256 is false."""
    data = content(texts)
    # Arrow counts the characters of a string by skipping the bytes that continue one.
    marks = data.translate(bytes([0 if flag else 0x80 for flag in is_kept]))
    sizes = pc.utf8_length(
        pa.StringArray.from_buffers(len(texts), bounds_of(texts).buffers()[1], pa.py_buffer(marks))
    )
    kept = data.translate(None, bytes([byte for byte in range(256) if not is_kept[byte]]))
    return from_bytes(kept, offsets_of(sizes), texts, texts.type)


def find_bytes(texts: pa.Array, parts: pa.Array | str) -> pa.Array:
    """Return how many bytes of each string come before a part, or -1 if it is not there."""
    # Polars saves about 2 ns for each byte, or 150 ns for each row that has a part of its own.
    saving = 2 * content_buffer(texts).size / max(len(texts), 1) if isinstance(parts, str) else 150
    if repays_by_now(len(texts), int(2e8 / (saving + 1))):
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


def cut(texts: pa.Array, start: int, end: int) -> pa.Array:
    """Return each string's characters from `start` to `end`, which count as in Python's slices."""
    if highest_byte(texts) < 0x80:
        return pc.binary_slice(texts.view(pa.binary()), start, end).view(pa.string())
    return pc.utf8_slice_codeunits(texts, start, end)


def byte_slices(texts: pa.Array, starts: pa.Array | int, ends: pa.Array) -> pa.Array:
    """Return each string's bytes between two places, which must lie in it in that order. NULL gives NULL."""
    firsts = bounds_of(texts)[:-1]
    return _between(texts, pc.add(firsts, starts), pc.add(firsts, ends))


def character_slices(texts: pa.Array, starts: pa.Array | int, ends: pa.Array) -> pa.Array:
    """Like `byte_slices`, counting characters."""
    if highest_byte(texts) < 0x80:
        return byte_slices(texts, starts, ends)
    places, bounds = character_places(texts)
    firsts = bounds[:-1]
    return _between(texts, places.take(pc.add(firsts, starts)), places.take(pc.add(firsts, ends)))


def character_places(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return where each character starts among `bytes_of`, and each string among those. Both add the end."""
    data = bytes_of(texts)
    is_first = pc.greater_equal(data.view(pa.int8()), pa.scalar(-64, pa.int8()))
    # Even a NULL may cover bytes.
    whole = pa.Array.from_buffers(texts.type, len(texts), [None, *texts.buffers()[1:]], offset=texts.offset)
    return append(where(is_first), len(data)), offsets_of(pc.utf8_length(whole))


def _between(texts: pa.Array, starts: pa.Array, ends: pa.Array) -> pa.Array:
    """Starts and ends in turn are the offsets of strings, of which every other one is wanted."""
    pairs = pc.add(starts.cast(pa.int64()), pc.multiply(ends.cast(pa.int64()), 1 << 32))
    wanted = pa.arange(0, 2 * len(texts), 2)
    if pairs.null_count or texts.null_count:
        wanted = pc.if_else(pc.and_(pairs.is_valid(), texts.is_valid()), wanted, None)
        pairs = pc.fill_null_forward(pairs).fill_null(0)
    buffers = [None, pairs.buffers()[1], content_buffer(texts)]
    pieces = pa.Array.from_buffers(texts.type, 2 * len(texts) - 1, buffers)
    return gather(pieces, wanted)


def lengths_of(texts: pa.Array) -> pa.Array:
    """Count characters, which in ASCII are bytes."""
    return pc.binary_length(texts) if highest_byte(texts) < 0x80 else pc.utf8_length(texts)
