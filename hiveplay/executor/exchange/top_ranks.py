"""Drops before their sort the rows that cannot be among the first few of a window's partition.

    SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY city ORDER BY price) AS n FROM t) s WHERE n <= 3

A row is dropped only if its partition has three better values of the first sort key. The rows before any that
is kept and passes the Filter are kept too, so its number stays the same.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.grouping import Groups, group_keys, guessed_count
from hiveplay.executor.scan_conditions import upper_bounds
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import PTF, Filter, ReduceSink, Select
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import as_integers, null_where
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.keys import groupable

_RANKINGS = ("row_number", "rank", "dense_rank")
#: Each rank takes a pass, and so many take as long as a sort.
_MOST_RANKS = 12
#: How many rows of a partition are looked at for each rank.
_SAMPLE = 16
#: A smaller partition is quicker to sort. Both the passes and the sample grow with the ranks.
_LEAST_ROWS = 8


class TopRanks(NamedTuple):
    partition_by: tuple[Expression, ...]
    key: Expression
    descending: bool
    ranks: int

    def may_pass(self, batch: Batch, names: Mapping[Expression, str]) -> pa.Array | None:
        """Flag the rows to keep, or return None if the partitions are too small to lose many."""
        columns = [batch.stored[names[each]] for each in self.partition_by]
        keys = group_keys(columns, [each.type for each in self.partition_by])
        most = batch.length // (_LEAST_ROWS * self.ranks**2)
        if keys and guessed_count(keys) > most:
            return None
        numbers, count = Groups(keys, batch.length).numbered()
        if count > most:
            return None
        values = groupable(batch.columns[names[self.key]], self.key.type)
        values = values if (integers := as_integers(values)) is None else integers
        step = batch.length // (_SAMPLE * self.ranks * count)
        sample = pa.arange(0, batch.length, step) if step > 1 else None
        own = [each if sample is None else gather(each, sample) for each in (numbers, values)]
        bounds = gather(self._bounds(own[0], own[1], count), numbers)
        return (pc.greater_equal if self.descending else pc.less_equal)(values, bounds).fill_null(True)

    def _bounds(self, numbers: pa.Array, values: pa.Array, count: int) -> pa.Array:
        """Return for each partition the last of its best different values, or NULL if it has fewer."""
        groups = Groups([numbers], len(numbers))
        best = groups.measure(function := "max" if self.descending else "min", values)()
        for _ in range(self.ranks - 1):
            values = null_where(pc.equal(values, gather(best, groups.numbered()[0])), values)
            best = Groups([numbers], len(numbers)).measure(function, values)()
        return pc.scatter(best, gather(numbers, groups.first_rows()), max_index=count - 1)


def top_ranks(sink: ReduceSink) -> TopRanks | None:
    match sink.children:
        case [Select(children=[PTF(children=[Filter(predicate=test)], offsets=[]) as window]) as select]:
            ranked = {call.name for call in window.calls}
        case _:
            return None
    if not all(call.function.name in _RANKINGS and is_built_in(call.function) for call in window.calls):
        return None
    bounds = [bound for column, bound in upper_bounds(test) if column.name in ranked]
    if not test.is_deterministic or not 0 < min(bounds, default=0) <= _MOST_RANKS:
        return None
    selected = dict(zip(select.names, select.expressions, strict=True))
    sent = dict(zip(sink.names, sink.outputs, strict=True))
    keys = [
        each.substitute(selected).substitute(sent) for each in [*window.partition_by, *window.order_by[:1]]
    ]
    *partition_by, key = keys
    is_sorted = len(keys) > len(window.partition_by) and sink.keys[: len(keys)] == keys
    # Whether -0.0 and 0.0 are one partition depends on what lies between them.
    is_plain = key.type.is_primitive and all(
        k.type.is_primitive and not k.type.is_floating for k in partition_by
    )
    if not (is_sorted and is_plain and set(sink.partition_by) <= set(partition_by)):
        return None
    varying = tuple([each for each in partition_by if not each.is_constant])
    return TopRanks(varying, key, sink.orders[len(partition_by)].descending, min(bounds))
