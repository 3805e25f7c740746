"""Tables of 64-bit integers that are built and searched a whole column at a time.

Arrow's own are several times slower once they outgrow the cache, and do not last from one call to the next.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from hiveplay.vectors.numpy_bridge import Numbers

#: The odd number nearest to 2 ** 64 divided by the golden ratio, whose multiples spread evenly.
MULTIPLIER = 0x9E3779B97F4A7C15
#: So many slots fit into the processor's cache, however few the keys are.
_CACHED_BITS = 16


class Table(Protocol):
    #: The first row of each different key, in order. A key's number is its place among these.
    first_rows: Numbers
    #: The number of each row's key.
    numbers: Numbers

    def find(self, keys: Numbers) -> Numbers:
        """Return the number of each key, or -1 where the table lacks it."""


def table_of(keys: Numbers, low: int, span: int, *, is_searched: bool = False) -> Table:
    """The keys lie among the `span` integers from `low` on."""
    places = max(8 * len(keys), 8 << _CACHED_BITS) if is_searched else 4 * len(keys)
    return DirectTable(keys, low, span) if span <= places else HashTable(keys, is_searched=is_searched)


class DirectTable:
    """Keys that lie close together, as surrogate keys do, are their own places in an array."""

    def __init__(self, keys: Numbers, low: int, span: int) -> None:
        self._low = low
        #: The last place stands for all other integers.
        self._places = np.full(span + 1, -1, np.int32)
        offsets, firsts = (
            np.subtract(keys, low, dtype=np.int64) if low else keys,
            self._places.view(np.uint32),
        )
        if span > len(keys):
            rows = np.arange(len(keys), dtype=np.uint32)
            np.minimum.at(firsts, offsets, rows)
            self.first_rows = np.flatnonzero(firsts.take(offsets) == rows)
        else:
            # A few keys have mostly all appeared in the first rows.
            for length in (16 * span, len(keys)) if 64 * span < len(keys) else (len(keys),):
                np.minimum.at(firsts, offsets[:length], np.arange(length, dtype=np.uint32))
                if len(found := firsts.take(np.flatnonzero(self._places >= 0))) == span:
                    break
            self.first_rows = np.sort(found).astype(np.int64)
        self.numbers = np.arange(len(self.first_rows), dtype=np.int32)
        if len(self.first_rows) < len(keys):
            self._places[offsets.take(self.first_rows)] = self.numbers
            self.numbers = self._places.take(offsets)

    def find(self, keys: Numbers) -> Numbers:
        return look_up(self._places, keys, self._low)


def look_up(array: Numbers, keys: Numbers, low: int) -> Numbers:
    """Return the element that stands `key - low` places into an array, or else its last."""
    # As unsigned numbers, the offsets of keys below the lowest are beyond the highest too.
    offsets = np.subtract(keys, low, dtype=np.int64).view(np.uint64)
    return array.take(np.minimum(offsets, len(array) - 1, out=offsets).view(np.int64))


class HashTable:
    """Each key is scattered to its slot in an array, where the earliest row wins.

    The keys that lose to another go to a smaller array with another hash function, and so on.
    """

    def __init__(self, keys: Numbers, *, is_searched: bool = False) -> None:
        self._keys = keys = keys.astype(np.int64, copy=False)
        #: For each slot the row of its key, or else the number of rows.
        self._levels: list[Numbers] = []
        every_row = np.arange(len(keys), dtype=np.int32)
        #: For each row, the first with its key.
        firsts, rows, pending = every_row, every_row, keys
        while len(rows):
            # Empty slots end the search for a key that is not there.
            bits = len(rows).bit_length()
            bits = max(bits + 1, min(bits + 4, _CACHED_BITS)) if is_searched else bits
            table = np.full(1 << bits, len(keys), np.int32)
            slots = _slots(pending, len(self._levels), bits)
            np.minimum.at(table, slots, rows)
            winners = table.take(slots)
            if self._levels:
                firsts[rows] = winners
            else:
                firsts = winners
            self._levels.append(table)
            losers = np.flatnonzero(keys.take(winners) != pending)
            rows, pending = rows.take(losers), pending.take(losers)
        self.first_rows = np.flatnonzero(firsts == every_row)
        self._numbers: Numbers | None = None
        if len(self.first_rows) < len(keys):
            self._numbers = np.empty(len(keys) + 1, np.int32)
            self._numbers[self.first_rows] = every_row[: len(self.first_rows)]
            self._numbers[-1] = -1
        self.numbers = self._numbered(firsts)

    def find(self, keys: Numbers) -> Numbers:
        keys = keys.astype(np.int64, copy=False)
        found, places = np.full(len(keys), -1, np.int32), None
        for level, table in enumerate(self._levels):
            rows = table.take(_slots(keys, level, len(table).bit_length() - 1))
            taken = np.flatnonzero(rows < len(self._keys))
            rows, keys, places = (
                rows.take(taken),
                keys.take(taken),
                taken if places is None else places.take(taken),
            )
            others = np.flatnonzero(self._keys.take(rows) != keys)
            rows[others] = -1
            found[places] = rows
            if not len(others):
                break
            keys, places = keys.take(others), places.take(others)
        return self._numbered(found)

    def _numbered(self, rows: Numbers) -> Numbers:
        return rows if self._numbers is None else self._numbers.take(rows)


def _slots(keys: Numbers, level: int, bits: int) -> Numbers:
    products = keys.view(np.uint64) * np.uint64(pow(MULTIPLIER, level + 1, 1 << 64))
    products >>= np.uint64(64 - bits)
    return products.view(np.int64)
