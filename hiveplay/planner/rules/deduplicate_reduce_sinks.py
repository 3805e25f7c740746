"""Let one shuffle do the work of the next, where that sorts by the same keys.

Shuffle(a) -> Group By -> Shuffle(a) -> Select   becomes   Shuffle(a) -> Group By -> Select
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import Filter, GroupBy, GroupByMode, ReduceSink, Select
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions, restate


def deduplicate_reduce_sinks(graph: OperatorGraph, context: PlanningContext) -> None:
    least_reducers = context.settings.number("hive.optimize.reducededuplication.min.reducer")
    for later in reversed(graph.find(ReduceSink)):
        if later.children and (earlier := _shuffle_before(later)):
            _fuse(graph, earlier, later, least_reducers)


def _fuse(graph: OperatorGraph, earlier: ReduceSink, later: ReduceSink, least_reducers: int) -> None:
    match later.children[0]:
        case Select() as select:
            if not _replace_earlier(graph, earlier, later) and _adopt_keys(earlier, later, least_reducers):
                select.expressions = [each.substitute(definitions(later)) for each in select.expressions]
                graph.remove(later)
        case GroupBy() as group if _may_complete(group):
            if _adopt_keys(earlier, later, least_reducers):
                _complete_group_by(graph, later, group)
        case GroupBy(mode=GroupByMode.FINAL) if later.parent.parent is earlier:
            # Hive keeps both shuffles of a skewed aggregation, but only after it has aligned them.
            _adopt_keys(earlier, later, least_reducers)


def _shuffle_before(sink: ReduceSink) -> ReduceSink | None:
    operator = sink.parent
    while len(operator.parents) == 1:
        if isinstance(operator, ReduceSink):
            return operator
        if not isinstance(operator, Select | Filter | GroupBy):
            break
        operator = operator.parent
    return None


def _restated(
    expressions: Sequence[Expression], later: ReduceSink, earlier: ReduceSink
) -> list[Expression] | None:
    restated = [restate(expression, later.parent, earlier) for expression in expressions]
    return [each for each in restated if each] if all(restated) else None


def _replace_earlier(graph: OperatorGraph, earlier: ReduceSink, later: ReduceSink) -> bool:
    """With only Selects between two sorts, the first is of no use."""
    between = [later.parent]
    while between[-1] is not earlier:
        between.append(between[-1].parent)
    if (
        not earlier.keys
        or not later.keys
        or not all(isinstance(each, Select) and len(each.children) == 1 for each in between[:-1])
    ):
        return False
    keys, partition_by, outputs = [
        _restated(each, later, earlier) for each in (later.keys, later.partition_by, later.outputs)
    ]
    if (
        keys is None
        or partition_by is None
        or outputs is None
        or not all(each.is_deterministic for each in outputs)
    ):
        return False
    later.keys, later.partition_by, later.outputs = keys, partition_by, outputs
    for operator in between:
        graph.remove(operator)
    return True


def _adopt_keys(earlier: ReduceSink, later: ReduceSink, least_reducers: int) -> bool:
    """Make the earlier shuffle deliver what the later one would, if it can."""
    if (
        later.reducers
        and later.reducers != earlier.reducers
        and (earlier.reducers or later.reducers < least_reducers)
    ):
        return False
    keys, partition_by = _restated(later.keys, later, earlier), _restated(later.partition_by, later, earlier)
    if (
        keys is None
        or partition_by is None
        or (earlier.distinct_keys and len(keys) > len(earlier.keys) - earlier.distinct_keys)
    ):
        return False
    if not _agree(keys, earlier.keys) or not _agree(partition_by, earlier.partition_by):
        return False
    if any(
        isinstance(key, Constant)
        for key in (*later.keys, *later.partition_by, *earlier.keys, *earlier.partition_by)
    ):
        return False
    # A Group By does not care for the direction of its keys, but a Select that ends a SORT BY does.
    has_own_order = isinstance(earlier.children[0], Select)
    if has_own_order and any(a != b for a, b in zip(earlier.orders, later.orders, strict=False)):
        return False
    earlier.has_added_keys |= has_own_order and len(keys) > len(earlier.keys)
    earlier.keys = max(earlier.keys, keys, key=len)
    earlier.orders = [*later.orders, *earlier.orders[len(later.orders) :]]
    earlier.partition_by = min(
        earlier.partition_by or partition_by, partition_by or earlier.partition_by, key=len
    )
    earlier.reducers = later.reducers or earlier.reducers
    return True


def _agree(first: Sequence[Expression], second: Sequence[Expression]) -> bool:
    """Whether one list starts with the other."""
    return all(a == b and a.is_deterministic for a, b in zip(first, second, strict=False))


def _merges_hash(reducer: GroupBy) -> bool:
    """Under `hive.groupby.skewindata`, an aggregation without keys does so in the mode FINAL."""
    above = reducer.parent.parent
    follows_hash = isinstance(above, GroupBy) and above.mode is GroupByMode.HASH
    return reducer.mode is GroupByMode.MERGE_PARTIAL or (reducer.mode is GroupByMode.FINAL and follows_hash)


def _may_complete(reducer: GroupBy) -> bool:
    return (
        (reducer.mode is GroupByMode.COMPLETE or _merges_hash(reducer))
        and reducer.grouping_id_position is None
        and sum(aggregation.distinct for aggregation in reducer.aggregations) < 2
    )


def _complete_group_by(graph: OperatorGraph, sink: ReduceSink, reducer: GroupBy) -> None:
    """The rows arrive grouped, so one Group By does it all."""
    above = sink.parent
    if _merges_hash(reducer) and isinstance(above, GroupBy):
        reducer.keys = [
            key.substitute(definitions(sink)).substitute(definitions(above)) for key in reducer.keys
        ]
        reducer.aggregations = [
            replace(aggregation, gives_partial=False) for aggregation in above.aggregations
        ]
        reducer.has_stale_schema = [s.type for s in above.schema] != [s.type for s in reducer.schema]
        graph.remove(above)
    else:
        sent = definitions(sink)
        reducer.keys = [key.substitute(sent) for key in reducer.keys]
        reducer.aggregations = [
            replace(each, arguments=tuple(argument.substitute(sent) for argument in each.arguments))
            for each in reducer.aggregations
        ]
    reducer.mode = GroupByMode.COMPLETE
    graph.remove(sink)
