"""By which columns Hive takes the rows of each operator to be bucketed and sorted: its `OpTraits`.

Hive believes more than is true, for instance of a Group By in hash mode. That decides only how a join is
printed: a run relies on none of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import GroupBy, Join, Operator, ReduceSink, Select, TableScan, Union
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions, key_positions

_Names = list[str]


@dataclass(frozen=True)
class Distribution:
    #: Alternatives, one for each input of a join. Empty for a table without buckets, None if unknown.
    bucketed_by: list[_Names] | None = None
    sorted_by: list[_Names] | None = None
    #: Those of the table that the rows come from, or 0.
    buckets: int = 0


class Distributions(dict[Operator, Distribution]):
    def __init__(self, graph: OperatorGraph) -> None:
        for operator in graph.operators():
            self[operator] = _derive(operator, [self[parent] for parent in operator.parents])

    def reset(self, operator: Operator, distribution: Distribution) -> None:
        """Hand a map join's distribution down, as far as a shuffle or a second Group By."""
        self[operator] = distribution
        for child in operator.children:
            if isinstance(child, ReduceSink) or (
                isinstance(child, GroupBy) and not isinstance(operator, Join)
            ):
                break
            self.reset(child, distribution)

    def set_buckets(self, operator: Operator, buckets: int) -> None:
        self[operator] = replace(self[operator], buckets=buckets)
        for child in operator.children:
            if not isinstance(child, ReduceSink | GroupBy):
                self.set_buckets(child, buckets)

    def bucket_columns(self, sink: ReduceSink) -> list[Expression] | None:
        """Return the columns that a shuffle's input is bucketed by, if it sends those and no other such."""
        sent = definitions(sink)
        columns = [sent[name] for name in (self[sink].bucketed_by or [[]])[0]]
        names = [column.name if isinstance(column, Column) else None for column in columns]
        return columns if names and names in (self[sink.parent].bucketed_by or []) else None

    def is_sorted_by_keys(self, sink: ReduceSink) -> bool:
        names = [name for key in sink.keys for name in key.column_names]
        is_sorted = any(columns[: len(names)] == names for columns in self[sink.parent].sorted_by or [])
        return is_sorted and self.bucket_columns(sink) == sink.keys


def _derive(operator: Operator, inputs: Sequence[Distribution]) -> Distribution:
    match operator:
        case TableScan(table=table):
            if not (buckets := table.buckets if table else None):
                return Distribution([], [])
            return Distribution(
                [[*buckets.columns]], [[name for name, _ in buckets.sorted_by]], buckets.count
            )
        case Select():
            return _selected(operator, inputs[0])
        case GroupBy():
            keys = [list(key_positions(operator))]
            return Distribution(keys, keys)
        case ReduceSink():
            keys = [_sent(operator, inputs[0].bucketed_by)]
            return Distribution(keys, keys, inputs[0].buckets)
        case Join():
            keys = [_joined(operator, tag, each.bucketed_by or [[]]) for tag, each in enumerate(inputs)]
            return Distribution(keys, keys)
        case Union():
            return Distribution()
    return inputs[0]


def _new_names(outputs: dict[str, Expression]) -> dict[str, str]:
    return {value.name: name for name, value in reversed(outputs.items()) if isinstance(value, Column)}


def _selected(select: Select, above: Distribution) -> Distribution:
    if above.bucketed_by is None or above.sorted_by is None:
        return Distribution()
    new = _new_names(definitions(select))

    def kept(names: _Names) -> _Names:
        return [new[name] for name in takewhile(new.__contains__, names)]

    bucketed_by = [kept(names) if new.keys() >= set(names) else [] for names in above.bucketed_by]
    buckets = above.buckets if bucketed_by and bucketed_by[0] else 0
    return Distribution(bucketed_by, [kept(names) for names in above.sorted_by], buckets)


def _sent(sink: ReduceSink, bucketed_by: list[_Names] | None) -> _Names:
    outputs = definitions(sink)
    if bucketed_by == []:
        return [name for key in sink.keys for name, value in outputs.items() if value == key]
    readers = {column: name for name, value in reversed(outputs.items()) for column in value.column_names}
    return [readers[name] for names in bucketed_by or [] for name in names if name in readers]


def _joined(join: Join, tag: int, bucketed_by: list[_Names]) -> _Names:
    new = _new_names(
        {n: value for n, (own, value) in zip(join.names, join.outputs, strict=True) if own == tag}
    )
    return [new[name] for name in bucketed_by[0] if name in new]
