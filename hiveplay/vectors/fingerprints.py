"""64-bit hashes of bytes and decimals, so that a table of integers can hold them.

Equal values have equal fingerprints. Whoever finds equal fingerprints must still compare the values.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from hiveplay.vectors.columns import content_buffer
from hiveplay.vectors.hash_table import MULTIPLIER
from hiveplay.vectors.numpy_bridge import Numbers, to_numbers

#: For each number of bytes up to 8, the bits that they take in a word.
_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
#: Of longer values only so many bytes at each end count.
_END_BYTES = 256


def fingerprints(column: pa.Array) -> Numbers:
    """A NULL gets any."""
    if pa.types.is_decimal128(column.type):
        words = to_numbers(column).view(np.uint64)
        return (_mixed(words[1::2].copy()) ^ words[::2]).view(np.int64)
    bounds = np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
    starts, sizes = np.subtract(bounds[:-1], bounds[0], dtype=np.int64), np.diff(bounds)
    content = content_buffer(column)
    data = np.empty(content.size + 8, np.uint8)
    data[:-8] = np.frombuffer(content, np.uint8)
    # A word starts at each byte.
    words = np.ndarray(content.size + 1, "<u8", data, strides=1)
    hashes, rows = _mixed(sizes.astype(np.uint64)), None
    for step in range(0, 2 * _END_BYTES, 8):
        if step == _END_BYTES:
            skipped = np.maximum(sizes - _END_BYTES, 0)
            starts, sizes = starts + skipped, sizes - skipped
        word = words[starts]
        if sizes.min(initial=8) < 8:
            word &= _MASKS.take(np.minimum(sizes, 8))
        if rows is None:
            hashes = _mixed(hashes ^ word)
        else:
            hashes[rows] = _mixed(hashes.take(rows) ^ word)
        if not len(longer := np.flatnonzero(sizes > 8)):
            break
        if len(longer) < len(sizes):
            starts, sizes, rows = (
                starts.take(longer),
                sizes.take(longer),
                longer if rows is None else rows.take(longer),
            )
        starts, sizes = starts + 8, sizes - 8
    return hashes.view(np.int64)


def _mixed(words: Numbers) -> Numbers:
    """Spread each bit over its word, in place."""
    words *= np.uint64(MULTIPLIER)
    words ^= words >> np.uint64(29)
    return words
