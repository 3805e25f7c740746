"""Tell the shuffle above a Limit that only its first keys are needed.

Shuffle -> Select -> Limit(10)   becomes   Shuffle(top 10) -> Select -> Limit(10)
"""

from __future__ import annotations

from hiveplay.plan.operators import Forward, GroupBy, GroupByMode, Limit, Operator, ReduceSink, Select
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph, downstream
from hiveplay.planner.provenance import restate


def push_down_limits(graph: OperatorGraph, context: PlanningContext) -> None:
    if float(context.settings.get("hive.limit.pushdown.memory.usage") or 0) <= 0:
        return
    for limit in graph.find(Limit):
        sink = _shuffle_before(limit)
        while sink:
            sink.top_n = limit.count + limit.offset
            sink = _with_same_keys(sink)


def _shuffle_before(start: Operator) -> ReduceSink | None:
    """Return the shuffle above, if each of its keys gives a row to `start`."""
    operator = start.parent
    while len(operator.children) == 1:
        if isinstance(operator, ReduceSink):
            groups = [each for each in downstream([operator]) if isinstance(each, GroupBy)]
            return operator if len(groups) < 2 else None
        is_reducing = isinstance(operator, GroupBy) and operator.mode in (
            GroupByMode.MERGE_PARTIAL,
            GroupByMode.COMPLETE,
        )
        if not is_reducing and not isinstance(operator, Select | Forward):
            break
        operator = operator.parent
    return None


def _with_same_keys(later: ReduceSink) -> ReduceSink | None:
    """Return the shuffle before `later`, now sorted alike, if one's keys start the other's."""
    earlier = _shuffle_before(later)
    if not earlier or not earlier.keys or not later.keys:
        return None
    keys = [restate(key, later.parent, earlier) for key in later.keys]
    if any(ours != theirs for ours, theirs in zip(keys, earlier.keys, strict=False)):
        return None
    earlier.orders = [*later.orders, *earlier.orders[len(later.orders) :]][: len(earlier.orders)]
    return earlier
