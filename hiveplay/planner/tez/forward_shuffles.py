"""Marks a shuffle whose rows an earlier one has already spread and sorted by the same keys.

Shuffle(k) → Merge Join → Shuffle(k) → …   the second one only forwards, over a ONE_TO_ONE_EDGE

Hive does this in `ReduceSinkJoinDeDuplication`.
"""

from __future__ import annotations

from collections.abc import Sequence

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


def forward_shuffles(graph: OperatorGraph) -> None:
    for sink in graph.find(ReduceSink):
        if sink.keys and not sink.is_in_place and not isinstance(sink.children[0], MapJoin):
            sink.is_forwarding = _repeats_a_shuffle(sink)


def _repeats_a_shuffle(sink: ReduceSink) -> bool:
    wanted: Sequence[Expression] = [*sink.keys, *sink.partition_by]
    if any(isinstance(key, Constant) or not key.is_deterministic for key in wanted):
        return False
    operator = sink.parent
    while (known := _sources(operator)) is not None:
        if not all(name in known for key in wanted for name in key.column_names):
            return False
        wanted = [key.substitute(known) for key in wanted]
        if isinstance(operator, ReduceSink):
            return (
                operator.orders == sink.orders
                and wanted == [*operator.keys, *operator.partition_by]
                and not any(isinstance(key, Constant) for key in wanted)
            )
        operator = operator.parent
    return False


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
