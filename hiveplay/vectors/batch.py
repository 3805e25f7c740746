"""Rows on their way from one operator to the next, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan.operators import Slot
from hiveplay.vectors.columns import nulls

_BATCH_BYTES = 16 << 20


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Arrow arrays of one length, under the names of a plan's slots. There may be none."""

    columns: dict[str, pa.Array]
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
        columns = {name: pa.concat_arrays([b.columns[name] for b in batches]) for name in first.columns}
        lineage = None if first.lineage is None else pa.concat_arrays([b.lineage for b in batches])
        return Batch(columns, sum([batch.length for batch in batches]), lineage)

    @property
    def size(self) -> int:
        """The bytes that its values take."""
        return sum([column.nbytes for column in self.columns.values()])

    def arrays(self, schema: Iterable[Slot]) -> list[pa.Array]:
        return [self.columns[slot.name] for slot in schema]

    def with_columns(self, columns: dict[str, pa.Array]) -> Batch:
        """Return the same rows with other columns."""
        return Batch(columns, self.length, self.lineage, self.parents)

    def with_lineage(self, lineage: pa.Array | None) -> Batch:
        return Batch(self.columns, self.length, lineage, self.parents)

    def only(self, names: Iterable[str]) -> Batch:
        """Return just these columns, for computing with."""
        return Batch({name: self.columns[name] for name in names}, self.length)

    def take(self, rows: pa.Array) -> Batch:
        """Return the rows at these indexes, and a row of NULLs for an index that is NULL."""
        return self._each(lambda column: column.take(rows), len(rows))

    def filter(self, kept: pa.BooleanArray) -> Batch:
        count = kept.true_count
        if count == self.length:
            return self
        if len(self.columns) > 2 and count < self.length * 0.8:
            # Going through the flags takes longer than copying a column, so it is done once.
            return self.take(pc.indices_nonzero(kept))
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
            {name: change(column) for name, column in self.columns.items()},
            length,
            None if self.lineage is None else change(self.lineage),
            None if self.parents is None else change(self.parents),
        )


class Buffer:
    """Gathers batches, and gives them back cut at fixed row counts, so that batch sizes change no answer.

    Only very wide rows are given back sooner.
    """

    def __init__(self, capacity: int | None = None) -> None:
        self._capacity = capacity
        self._batches: list[Batch] = []
        self._length = self._size = 0

    def add(self, batch: Batch) -> Iterator[Batch]:
        """Take in `batch`, and yield a batch of `capacity` rows as often as there are that many."""
        while batch.length:
            part = batch.slice(0, self._capacity and self._capacity - self._length)
            batch = batch.slice(part.length)
            self._batches.append(part)
            self._length += part.length
            self._size += part.size
            if self._capacity and (self._length == self._capacity or self._size > 4 * _BATCH_BYTES):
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
