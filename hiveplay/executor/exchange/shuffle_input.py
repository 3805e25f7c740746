"""The sending side of a shuffle."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.exchange.hadoop_sort import hadoop_order
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import PTF, GroupBy, Join, Limit, Operator, ReduceSink, Select
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.indexes import INDEX, TRUE, gather, order_of, run_numbers
from hiveplay.vectors.keys import comparable, first_rows, groupable, run_offsets, sort_order

if TYPE_CHECKING:
    from hiveplay.executor.exchange.top_ranks import TopRanks

#: Up to this many rows of one input, ties come in Hadoop's order. Beyond it they keep their own.
FAITHFUL_ROWS = 2500
_MANY_ROWS = 1 << 14


class ShuffleInput:
    """How the rows of one Reduce Sink travel: a column for each different key or output."""

    def __init__(self, sink: ReduceSink) -> None:
        self.sink = sink
        names: dict[Expression, str] = {}
        for expression in (*sink.keys, *sink.outputs):
            names.setdefault(expression, str(len(names)))
        self.names = names

    def keys(self, batch: Batch) -> list[pa.Array]:
        return [comparable(batch.columns[self.names[key]], key.type) for key in self.sink.keys]

    def range_keys(self, batch: Batch, places: Iterable[int]) -> list[pa.Array]:
        """Return keys to cut ranges by. No border may part -0.0 from 0.0 where the two are one group."""
        keys, is_zero = [], None
        for key in [self.sink.keys[place] for place in places]:
            column, partitions = batch.columns[self.names[key]], key in self.sink.partition_by
            ranked = (groupable if partitions else comparable)(column, key.type)
            keys.append(ranked if is_zero is None else null_where(is_zero, ranked))
            if partitions and key.type.is_floating and not isinstance(self.sink.children[0], GroupBy | Join):
                # All rows of -0.0 sort before those of 0.0, so the later keys cannot divide them either.
                found = pc.equal(column, 0).fill_null(False)
                is_zero = found if is_zero is None else pc.or_(is_zero, found)
        return keys

    def outputs(self, batch: Batch) -> Batch:
        columns = [batch.stored[self.names[output]] for output in self.sink.outputs]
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

    @cached_property
    def ranks(self) -> TopRanks | None:
        """Which rows of each partition are needed, where a window's ranks are filtered."""
        if not any(isinstance(below, PTF) for child in self.sink.children for below in child.children):
            return None
        from hiveplay.executor.exchange.top_ranks import top_ranks

        return top_ranks(self.sink)

    def without_low_ranks(self, batch: Batch) -> Batch:
        """Keep more than `FAITHFUL_ROWS`, so that ties stay in the order that they would have had."""
        if (
            batch.length < _MANY_ROWS
            or not self.ranks
            or (kept := self.ranks.may_pass(batch, self.names)) is None
        ):
            return batch
        return batch.filter(pa.concat_arrays([pa.repeat(TRUE, FAITHFUL_ROWS + 1), kept[FAITHFUL_ROWS + 1 :]]))

    def sample(self, batch: Batch, size: int, range_size: int) -> list[pa.Array]:
        """Return the keys of about one row in every 1/1024 of a range. `size` is the batch's."""
        count = min(batch.length, size * 1024 // range_size + 1)
        step = batch.length // count
        rows = pa.arange(step // 2, batch.length, step)
        sample = batch.only([self.names[key] for key in self.sink.keys]).take(rows)
        return self.range_keys(sample, range(len(self.sink.keys)))

    def sorted(self, batch: Batch) -> Batch:
        if not self.sink.keys or batch.length < 2:
            return batch
        return batch.take(sort_order(self.keys(batch), self.sink.orders, batch.length))

    def sorted_as_by_hadoop(self, batch: Batch) -> Batch:
        if batch.length < 2:
            return batch
        keys = self.keys(batch)
        order = sort_order(keys, self.sink.orders, batch.length)
        offsets = run_offsets([gather(key, order) for key in keys], batch.length)
        if len(offsets) <= batch.length:
            ranks = run_numbers(offsets).take(order_of(order))
            order = pa.array(hadoop_order(ranks.to_pylist()), INDEX)
        return batch.take(order)
