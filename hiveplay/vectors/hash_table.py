"""A hash table of 64-bit integers that is built and searched a whole column at a time.

Each key is scattered to its slot in an array, where the earliest row wins. The keys that lose to another go
to a smaller array with another hash function, and so on. Arrow's own tables are several times slower once
they outgrow the cache, and do not last from one call to the next.
"""

from __future__ import annotations

import numpy as np

from hiveplay.vectors.numpy_bridge import Numbers

#: The odd number nearest to 2 ** 64 divided by the golden ratio, whose multiples spread evenly.
_MULTIPLIER = 0x9E3779B97F4A7C15


class HashTable:
    def __init__(self, keys: Numbers, spare_bits: int = 0) -> None:
        """Each of `spare_bits` doubles the slots, which speeds up the search for keys that it lacks."""
        self._keys = keys
        #: For each slot the row of its key, or else the number of rows.
        self._levels: list[Numbers] = []
        every_row = np.arange(len(keys), dtype=np.int32)
        #: For each row, the first with its key.
        firsts, rows, pending = every_row, every_row, keys
        while len(rows):
            table = np.full(1 << (len(rows).bit_length() + spare_bits), len(keys), np.int32)
            slots = _slots(pending, len(self._levels), table)
            np.minimum.at(table, slots, rows)
            winners = table.take(slots)
            if self._levels:
                firsts[rows] = winners
            else:
                firsts = winners
            self._levels.append(table)
            losers = np.flatnonzero(keys.take(winners) != pending)
            rows, pending = rows.take(losers), pending.take(losers)
        #: The first row of each different key, in order. A key's number is its place among these.
        self.first_rows = np.flatnonzero(firsts == every_row)
        self._numbers: Numbers | None = None
        if len(self.first_rows) < len(keys):
            self._numbers = np.empty(len(keys) + 1, np.int32)
            self._numbers[self.first_rows] = every_row[: len(self.first_rows)]
            self._numbers[-1] = -1
        #: The number of each row's key.
        self.numbers = self._numbered(firsts)

    def find(self, keys: Numbers) -> Numbers:
        """Return the number of each key, or -1 where the table lacks it."""
        found, places = np.full(len(keys), -1, np.int32), None
        for level, table in enumerate(self._levels):
            rows = table.take(_slots(keys, level, table))
            is_equal = self._keys.take(rows, mode="clip") == keys
            hits = np.flatnonzero(is_equal)
            found[hits if places is None else places.take(hits)] = rows.take(hits)
            others = np.flatnonzero((rows < len(self._keys)) & ~is_equal)
            if not len(others):
                break
            keys, places = keys.take(others), others if places is None else places.take(others)
        return self._numbered(found)

    def _numbered(self, rows: Numbers) -> Numbers:
        return rows if self._numbers is None else self._numbers.take(rows)


def _slots(keys: Numbers, level: int, table: Numbers) -> Numbers:
    products = keys.view(np.uint64) * np.uint64(pow(_MULTIPLIER, level + 1, 1 << 64))
    products >>= np.uint64(65 - len(table).bit_length())
    return products.view(np.int64)
