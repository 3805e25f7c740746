"""64-bit hashes of bytes and decimals, so that a table of integers can hold them.

Equal values have equal fingerprints. Whoever finds equal fingerprints must still compare the values.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from hiveplay.vectors.hash_table import MULTIPLIER
from hiveplay.vectors.late_libraries import POLARS
from hiveplay.vectors.numpy_bridge import Numbers, to_numbers
from hiveplay.vectors.polars_bridge import to_series
from hiveplay.vectors.words import Words

#: Of longer values only so many bytes at each end count.
_END_BYTES = 256


def fingerprinter(column: pa.Array) -> Callable[[pa.Array], Numbers]:
    """Return the quickest function for columns like this one. It may give a NULL any fingerprint."""
    if pa.types.is_decimal128(column.type):
        return _of_decimals
    return _by_polars if POLARS.is_ready(len(column)) else _by_words


def _of_decimals(column: pa.Array) -> Numbers:
    words = to_numbers(column).view(np.uint64)
    return (_mixed(words[1::2].copy()) ^ words[::2]).view(np.int64)


def _by_polars(column: pa.Array) -> Numbers:
    return to_series(column).hash().to_numpy().view(np.int64)


def _by_words(column: pa.Array) -> Numbers:
    words = Words(column)
    starts, sizes = words.starts, words.sizes
    hashes, rows = _mixed(sizes.astype(np.uint64)), None
    for step in range(0, 2 * _END_BYTES, 8):
        if step == _END_BYTES:
            skipped = np.maximum(sizes - _END_BYTES, 0)
            starts, sizes = starts + skipped, sizes - skipped
        word = words.at(starts, sizes)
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
