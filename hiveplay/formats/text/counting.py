"""Counts a few bytes in a large block of text, in less time than `bytes.count` and without Python's lock."""

from __future__ import annotations

from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import from_flags, to_numbers

_FEW_BYTES = 1 << 16
#: Comparing so many bytes with Arrow makes up for loading NumPy.
_LOADING_BYTES = 800_000_000


def occurrences(data: bytes, part: bytes) -> int:
    """Count the places at which `part` starts. If it can overlap itself, only whether there are any holds."""
    if len(data) < _FEW_BYTES:
        return data.count(part)
    if not all(byte in data for byte in part):
        return 0
    codes = pa.Array.from_buffers(pa.uint8(), len(data), [None, pa.py_buffer(data)])
    flags, places = {byte: _equal(codes, byte) for byte in set(part)}, len(data) - len(part) + 1
    return int(reduce(pc.and_, [flags[byte].slice(at, places) for at, byte in enumerate(part)]).true_count)


def _equal(codes: pa.Array, byte: int) -> pa.Array:
    if NUMPY.repays(len(codes), _LOADING_BYTES):
        return from_flags(to_numbers(codes) == byte)
    return pc.equal(codes, pa.scalar(byte, pa.uint8()))
