"""Strings and binaries as 64-bit words, so that NumPy can hash and compare them."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from hiveplay.vectors.columns import content_buffer
from hiveplay.vectors.numpy_bridge import Numbers

#: For each number of bytes up to 8, the bits that they take in a word.
_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class Words:
    def __init__(self, column: pa.Array) -> None:
        bounds = np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
        #: Where each value starts, and how many bytes it has. A NULL may have any.
        self.starts, self.sizes = np.subtract(bounds[:-1], bounds[0], dtype=np.int64), np.diff(bounds)
        content = content_buffer(column)
        data = np.empty(content.size + 8, np.uint8)
        data[:-8] = np.frombuffer(content, np.uint8)
        # A word starts at each byte.
        self._words = np.ndarray(content.size + 1, "<u8", data, strides=1)

    def at(self, starts: Numbers, sizes: Numbers) -> Numbers:
        """Return the first 8 of so many bytes at each place, padded with zeros. The first is the lowest."""
        words = self._words[starts]
        if sizes.min(initial=8) < 8:
            words &= _MASKS.take(np.minimum(sizes, 8))
        return words
