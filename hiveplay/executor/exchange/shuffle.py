"""Brings the rows of some Reduce Sinks into the order that their reducer expects.

A large shuffle is cut into ranges of keys, each small enough to sort in memory. One after the other they
give the order of a single reducer, and where rows need only meet their own partition, each is a task.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.exchange.hadoop_sort import hadoop_order
from hiveplay.executor.exchange.spool import Chunk, in_parts
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import GroupBy, GroupByMode, Join, Limit, Operator, ReduceSink, Select
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.indexes import INDEX, count_up, order_of, run_numbers
from hiveplay.vectors.keys import comparable, first_rows, run_offsets, sort_order, sorts_before

#: Up to this many rows of one input, ties come in Hadoop's order. Beyond it they keep their own.
_FAITHFUL_ROWS = 2500


class ShuffleInput:
    """How the rows of one Reduce Sink travel: a column for each different key or output."""

    def __init__(self, sink: ReduceSink) -> None:
        self.sink = sink
        names: dict[Expression, str] = {}
        for expression in (*sink.keys, *sink.outputs):
            names.setdefault(expression, str(len(names)))
        self.names = names

    def keys(self, batch: Batch, count: int | None = None) -> list[pa.Array]:
        return [comparable(batch.columns[self.names[key]], key.type) for key in self.sink.keys[:count]]

    def outputs(self, batch: Batch) -> Batch:
        columns = [batch.columns[self.names[output]] for output in self.sink.outputs]
        return batch.with_columns(dict(zip(self.sink.names, columns, strict=True)))

    @cached_property
    def limit(self) -> int | None:
        """How many rows are read, where nothing but a Limit follows."""
        operator: Operator = self.sink
        while len(operator.children) == 1 and isinstance(operator.children[0], Select | Limit):
            operator = operator.children[0]
            if isinstance(operator, Limit):
                return operator.offset + operator.count if self.sink.top_n and self.sink.keys else None
        return None

    def top(self, batch: Batch) -> Batch:
        """Return the rows that the Limit would let through, sorted, as Hive's own top-n hands them on."""
        if self.limit is None:
            return batch
        return batch.take(first_rows(self.keys(batch), self.sink.orders, batch.length, self.limit))

    def sample(self, batch: Batch, size: int, range_size: int) -> list[pa.Array]:
        """Return the keys of about one row in every 1/1024 of a range. `size` is the batch's."""
        count = min(batch.length, size * 1024 // range_size + 1)
        rows = pa.array([(2 * i + 1) * batch.length // (2 * count) for i in range(count)], INDEX)
        return self.keys(batch.only([self.names[key] for key in self.sink.keys]).take(rows))

    def sorted(self, batch: Batch) -> Batch:
        if not self.sink.keys or batch.length < 2:
            return batch
        return batch.take(sort_order(self.keys(batch), self.sink.orders, batch.length))

    def sorted_as_by_hadoop(self, batch: Batch) -> Batch:
        if batch.length < 2:
            return batch
        keys = self.keys(batch)
        order = sort_order(keys, self.sink.orders, batch.length)
        offsets = run_offsets([key.take(order) for key in keys], batch.length)
        if len(offsets) <= batch.length:
            ranks = run_numbers(offsets).take(order_of(order))
            order = pa.array(hadoop_order(ranks.to_pylist()), INDEX)
        return batch.take(order)


@dataclass(frozen=True)
class Range:
    """The rows between two keys."""

    #: Each with its tag, in the order of the tasks that made them.
    chunks: list[tuple[int, Chunk]]
    #: Whether it is the whole shuffle.
    is_all: bool = False


class Shuffle:
    def __init__(self, reducer: Operator, range_size: int) -> None:
        self.reducer = reducer
        self.inputs = {
            tag: ShuffleInput(parent)
            for tag, parent in enumerate(reducer.parents)
            if isinstance(parent, ReduceSink)
        }
        #: The tag of each Reduce Sink, by its id.
        self.tags = {source.sink.id: tag for tag, source in self.inputs.items()}
        self._range_size = range_size
        self._first = next(iter(self.inputs.values()))
        sink = self._first.sink
        partition_by = set() if sink.reducers == 1 else set(sink.partition_by)
        #: How many leading keys are equal among rows that must meet. With none, one reducer gets all.
        self.partition_keys = next(
            (index for index, key in enumerate(sink.keys) if key not in partition_by), len(sink.keys)
        )
        if isinstance(reducer, Join):
            self.partition_keys = len(sink.keys)
        self._orders = sink.orders[: self.partition_keys or None]

    def range_count(self, size: int) -> int:
        """A shuffle of middling size gets several smaller ranges, so that several cores can share it."""
        return max(size // self._range_size + 1, min(8 * size // self._range_size, 8)) if self._orders else 1

    def borders(self, samples: Sequence[list[pa.Array]], count: int) -> list[pa.Array]:
        """Return the first keys of all ranges but the first."""
        keys = [pa.concat_arrays(parts) for parts in zip(*samples, strict=True)][: len(self._orders)]
        order = sort_order(keys, self._orders, len(keys[0]))
        rows = order.take(pa.array([len(order) * index // count for index in range(1, count)], INDEX))
        return [key.take(rows) for key in keys]

    def cut(self, tag: int, batch: Batch, borders: Sequence[pa.Array]) -> dict[int, Chunk]:
        """Return the rows that fall into each range, by its number."""
        parts: dict[int, pa.Array] = {}
        # A binary search among the borders, for all rows at once.
        pending = [
            (count_up(batch.length), self.inputs[tag].keys(batch, len(self._orders)), 0, len(borders[0]))
        ]
        while pending:
            rows, keys, first, last = pending.pop()
            if first == last:
                parts[first] = rows
                continue
            middle = (first + last) // 2
            before = sorts_before(keys, [border[middle] for border in borders], self._orders)
            for side, low, high in ((pc.invert(before), middle + 1, last), (before, first, middle)):
                if side.true_count == len(rows):
                    pending.append((rows, keys, low, high))
                elif side.true_count:
                    pending.append((rows.filter(side), [key.filter(side) for key in keys], low, high))
        if len(parts) > 1:
            batch = batch.take(pa.concat_arrays(list(parts.values())))
        return dict(zip(parts, in_parts(batch, [len(rows) for rows in parts.values()]), strict=True))

    def uncut(self, chunks: Iterable[tuple[int, Chunk]], size: int) -> Iterable[Range]:
        """Return the ranges of a shuffle whose `range_count` is 1. Without keys, any rows make a range."""
        if size < self._range_size or isinstance(self.reducer, Join):
            return [Range(list(chunks), is_all=True)]
        return (Range([chunk]) for chunk in chunks)

    def arrange(self, part: Range, *, drops_nothing: bool = False) -> list[tuple[int, Batch]]:
        """Return the range's rows as the reducer gets them, a batch for each tag that has any."""
        arranged = []
        for tag, source in self.inputs.items():
            if batches := [chunk.load() for chunk_tag, chunk in part.chunks if chunk_tag == tag]:
                batch = self._sorted(source, batches, part.is_all, drops_nothing)
                arranged.append((tag, source.outputs(batch)))
        return arranged

    def _sorted(self, source: ShuffleInput, batches: list[Batch], is_all: bool, drops_nothing: bool) -> Batch:
        if source.limit is not None and source.limit <= _FAITHFUL_ROWS:
            batch = Batch.concat(batches)
            top = source.sorted_as_by_hadoop(source.top(batch))
            return Batch.concat([top, source.sorted(batch).slice(top.length)]) if drops_nothing else top
        # Partial results keep their order, or a collect_list would depend on where its Group By flushed.
        is_partial = isinstance(parent := source.sink.parent, GroupBy) and parent.mode is GroupByMode.HASH
        if is_all and not is_partial and sum([batch.length for batch in batches]) <= _FAITHFUL_ROWS:
            batches = [source.sorted_as_by_hadoop(batch) for batch in batches]
            if len(batches) == 1:
                return batches[0]
        # A join sorts for itself, once it has dropped the rows that cannot match.
        batch = Batch.concat(batches)
        return batch if isinstance(self.reducer, Join) else source.sorted(batch)
