"""On Tez, let many reducers count the values of a lone count(DISTINCT x), and one add up their counts.

Group By(x) -> Shuffle(to one) -> Group By(count(DISTINCT x))
becomes   Group By(x) -> Shuffle(x) -> Group By(x) -> Group By(count(x)) -> Shuffle(to one) -> Group By(count)

Hive does this in `CountDistinctRewriteProc`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import Aggregation, GroupBy, GroupByMode, Operator, Order, ReduceSink, Slot
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph


def split_count_distinct(graph: OperatorGraph, context: PlanningContext) -> None:
    for last in graph.find(GroupBy):
        match last:
            case GroupBy(
                mode=GroupByMode.MERGE_PARTIAL,
                keys=[],
                parents=[ReduceSink(parents=[GroupBy(mode=GroupByMode.HASH, keys=[Column()]) as first])],
            ):
                distinct = [n for n, each in enumerate(first.aggregations) if each.distinct]
                if len(distinct) == 1 and _counts_the_key(first, first.aggregations[distinct[0]]):
                    _split(graph, first, last, distinct[0])


def _counts_the_key(group: GroupBy, aggregation: Aggregation) -> bool:
    return aggregation.function.name == "count" and list(aggregation.arguments) == group.keys


def _split(graph: OperatorGraph, first: GroupBy, last: GroupBy, position: int) -> None:
    graph.remove(last.parent)
    count, (key, *results) = first.aggregations[position], first.schema
    others = [each for each in first.aggregations if each is not count]
    partials = [slot for n, slot in enumerate(results) if n != position]
    first.aggregations, first.schema = others, [key, *partials]

    def then(operator: Operator) -> list[Expression]:
        operator.origin = last.origin
        return [slot.column for slot in graph.insert_between(last.parent, last, operator).schema]

    spread = then(
        ReduceSink(
            keys=[key.column],
            orders=[Order()],
            partition_by=[key.column],
            outputs=[slot.column for slot in first.schema],
            schema=[*_numbered([key], "KEY."), *_numbered(partials, "VALUE.")],
        )
    )
    merged = _merging(others, spread[1:])
    values = then(
        GroupBy(
            mode=GroupByMode.PARTIAL2, keys=spread[:1], aggregations=merged, schema=_numbered(first.schema)
        )
    )
    counted = _merging(others, values[1:])
    counted.insert(position, replace(count, arguments=(values[0],), distinct=False))
    totals = then(
        GroupBy(mode=GroupByMode.PARTIAL2, keys=[], aggregations=counted, schema=_numbered(results))
    )
    gathered = then(
        ReduceSink(
            keys=[],
            orders=[],
            partition_by=[],
            outputs=totals,
            reducers=1,
            schema=_numbered(results, "VALUE."),
        )
    )
    last.aggregations = _merging(last.aggregations, gathered)


def _numbered(slots: Sequence[Slot], prefix: str = "") -> list[Slot]:
    return [slot._replace(name=f"{prefix}_col{n}") for n, slot in enumerate(slots)]


def _merging(aggregations: Sequence[Aggregation], partials: Sequence[Expression]) -> list[Aggregation]:
    return [
        replace(each, arguments=(partial,), distinct=False, takes_partial=True)
        for each, partial in zip(aggregations, partials, strict=True)
    ]
