"""Marks a shuffle whose rows an earlier one has already spread and sorted by the same keys.

Shuffle(k) → Merge Join → Shuffle(k) → …   the second one only forwards, over a ONE_TO_ONE_EDGE

Hive does this in `ReduceSinkJoinDeDuplication`.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.conf.settings import Settings
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import (
    Filter,
    Forward,
    GroupBy,
    GroupByMode,
    MapJoin,
    MergeJoin,
    Operator,
    ReduceSink,
    Select,
)
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions


def forward_shuffles(graph: OperatorGraph, settings: Settings) -> None:
    for sink in graph.find(ReduceSink):
        may_forward = sink.keys and not sink.is_in_place and not isinstance(sink.children[0], MapJoin)
        if may_forward and (earlier := _same_shuffle_before(sink)):
            sink.is_forwarding = True
            tied = [
                p for each in (earlier, sink) for p in each.children[0].parents if isinstance(p, ReduceSink)
            ]
            reducers = max(each.estimated_reducers for each in tied)
            for each in tied:
                each.is_tied, each.estimated_reducers = True, reducers


def _same_shuffle_before(sink: ReduceSink) -> ReduceSink | None:
    wanted: Sequence[Expression] = [*sink.keys, *sink.partition_by]
    if any(isinstance(key, Constant) or not key.is_deterministic for key in wanted):
        return None
    operator = sink.parent
    while (known := _sources(operator)) is not None:
        if not all(name in known for key in wanted for name in key.column_names):
            return None
        wanted = [key.substitute(known) for key in wanted]
        if isinstance(operator, ReduceSink):
            is_same = operator.orders == sink.orders and wanted == [*operator.keys, *operator.partition_by]
            return operator if is_same and not any(isinstance(key, Constant) for key in wanted) else None
        operator = operator.parent
    return None


def _sources(operator: Operator) -> dict[str, Expression] | None:
    """Return what its columns are on its first parent, unless it loses the order of its rows."""
    match operator:
        case MergeJoin(big=None):
            # Every input calls its keys the same.
            return {name: value for name, (_, value) in zip(operator.names, operator.outputs, strict=True)}
        case GroupBy(mode=GroupByMode.HASH):
            return None
        case Select() | Filter() | Forward() | GroupBy() | ReduceSink():
            return definitions(operator)
    return None
