"""Strings as the buffer of bytes that they share, for what Arrow can only do with constant arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import content, content_buffer, highest_byte, offsets_of
from hiveplay.vectors.indexes import append, gather, where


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
