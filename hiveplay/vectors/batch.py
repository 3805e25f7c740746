"""Rows on their way from one operator to the next, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from hiveplay.plan.operators import Slot
from hiveplay.vectors.columns import nulls, size_of
from hiveplay.vectors.dictionaries import Encoded, Stored, concatenated, decoded, rearranged
from hiveplay.vectors.indexes import gather, where
from hiveplay.vectors.late_libraries import NUMPY

_BATCH_BYTES = 16 << 20


class _Decoded(Mapping[str, "pa.Array"]):
    """A batch's columns as plain arrays, each decoded when it is first read."""

    __slots__ = ("_stored",)

    def __init__(self, stored: dict[str, Stored]) -> None:
        self._stored = stored

    def __getitem__(self, name: str) -> pa.Array:
        return decoded(self._stored[name])

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Columns of one length, under the names of a plan's slots. There may be none."""

    #: For code that only moves columns about. Whatever reads their values uses `columns`.
    stored: dict[str, Stored]
    length: int
    #: In a watched run, a number for each row that only the observer understands.
    lineage: pa.Array | None = None
    #: Between a UDTF and its Lateral View Join, the index of the input row that each row was made of.
    parents: pa.Array | None = None

    @staticmethod
    def empty(schema: Iterable[Slot]) -> Batch:
        return Batch({slot.name: nulls(0, slot.type) for slot in schema}, 0)

    @staticmethod
    def concat(batches: Sequence[Batch]) -> Batch:
        """Join one or more batches that have the same columns."""
        batches = [batch for batch in batches if batch.length] or batches[:1]
        first = batches[0]
        if len(batches) == 1:
            return first
        columns = concatenated([batch.stored for batch in batches])
        lineage = None if first.lineage is None else pa.concat_arrays([b.lineage for b in batches])
        return Batch(columns, sum([batch.length for batch in batches]), lineage)

    @property
    def columns(self) -> Mapping[str, pa.Array]:
        return _Decoded(self.stored)

    @property
    def size(self) -> int:
        """The bytes that its values take."""
        return sum([c.size if isinstance(c, Encoded) else size_of(c) for c in self.stored.values()])

    def arrays(self, schema: Iterable[Slot]) -> list[pa.Array]:
        return [decoded(self.stored[slot.name]) for slot in schema]

    def with_columns(self, columns: dict[str, Stored]) -> Batch:
        """Return the same rows with other columns."""
        return Batch(columns, self.length, self.lineage, self.parents)

    def with_lineage(self, lineage: pa.Array | None) -> Batch:
        return Batch(self.stored, self.length, lineage, self.parents)

    def decoded(self, *, but_shared: bool = False) -> Batch:
        """Return the rows with plain arrays, which hold no dictionary in memory."""
        return self.with_columns(
            {
                name: c if but_shared and isinstance(c, Encoded) and c.dictionary.is_shared else decoded(c)
                for name, c in self.stored.items()
            }
        )

    def only(self, names: Iterable[str]) -> Batch:
        """Return just these columns, for computing with."""
        return Batch({name: self.stored[name] for name in names}, self.length)

    def take(self, rows: pa.Array) -> Batch:
        """Return the rows at these indexes, and a row of NULLs for an index that is NULL."""
        return self._each(lambda column: gather(column, rows), len(rows))

    def filter(self, kept: pa.BooleanArray) -> Batch:
        count = kept.true_count
        if count == self.length:
            return self
        if (len(self.stored) > 1 or NUMPY.is_ready(self.length)) and count < self.length * 0.95:
            # Going through the flags takes longer than copying a column, so it is done once.
            return self.take(where(kept))
        return self._each(lambda column: column.filter(kept), count)

    def slice(self, start: int, length: int | None = None) -> Batch:
        start = min(start, self.length)
        length = self.length - start if length is None else min(length, self.length - start)
        return self if length == self.length else self._each(lambda c: c.slice(start, length), length)

    def slices(self, length: int) -> Iterator[Batch]:
        for start in range(0, self.length, length):
            yield self.slice(start, length)

    def _each(self, change: Callable[[pa.Array], pa.Array], length: int) -> Batch:
        return Batch(
            rearranged(self.stored, change),
            length,
            None if self.lineage is None else change(self.lineage),
            None if self.parents is None else change(self.parents),
        )


class Buffer:
    """Gathers batches, and gives them back cut at fixed row counts, so that batch sizes change no answer.

    Only very wide rows are given back sooner.
    """

    def __init__(self, capacity: int | None = None) -> None:
        self.capacity = capacity
        self._batches: list[Batch] = []
        self._length = self._size = 0

    def add(self, batch: Batch) -> Iterator[Batch]:
        """Take in `batch`, and yield a batch of `capacity` rows as often as there are that many."""
        while batch.length:
            part = batch.slice(0, self.capacity and self.capacity - self._length)
            batch = batch.slice(part.length)
            self._batches.append(part)
            self._length += part.length
            self._size += part.size
            if self.capacity and (self._length == self.capacity or self._size > 4 * _BATCH_BYTES):
                yield from self.drain()

    def drain(self) -> Iterator[Batch]:
        """Yield what is left, if anything."""
        if self._batches:
            rest = Batch.concat(self._batches)
            self._batches, self._length, self._size = [], 0, 0
            yield rest


def rows_that_fit(sources: Iterable[Batch]) -> int:
    """Return how many rows a batch may have, if each repeats a row of each source."""
    return _BATCH_BYTES // (sum([batch.size // max(batch.length, 1) for batch in sources]) + 1) + 1
