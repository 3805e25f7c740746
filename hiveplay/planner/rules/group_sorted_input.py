"""Aggregate without a shuffle where a table's buckets hold each group together.

Scan(sorted by a) -> Group By(a, hash) -> Shuffle -> Group By   becomes   Scan -> Group By(a, final)

`count(DISTINCT a)` keeps its shuffle, but counts before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.model import Buckets
from hiveplay.plan.expressions import Column, Constant
from hiveplay.plan.operators import GroupBy, GroupByMode, Operator, ReduceSink
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.rules.bucket_layouts import as_scanned, parts_read, way_from_scan


def group_sorted_input(graph: OperatorGraph, context: PlanningContext) -> None:
    for first in graph.find(GroupBy):
        way = way_from_scan(first.parent) if first.mode is GroupByMode.HASH else None
        if not way or not (merging := _merging(first)):
            continue
        scan, between = way
        keys = [as_scanned(key, between) for key in first.keys]
        names = [key.name for key in keys if isinstance(key, Column)]
        layouts = [part.buckets for part in parts_read(scan, context)]
        if not (
            layouts
            and all(isinstance(key, Column | Constant) for key in keys)
            and all(_is_sorted_by(names, layout) for layout in layouts)
        ):
            continue
        is_whole = len(layouts) == 1 and _holds_together(names, layouts[0]) and not first.grouping_sets
        if is_whole and not any(each.distinct for each in first.aggregations):
            _finish_early(graph, first, merging)
            continue
        first.is_bucket_group = True
        match merging:
            case [ReduceSink() as sink, GroupBy(keys=[]) as reducer] if is_whole:
                _count_early(first, sink, reducer)


def _merging(group: GroupBy) -> list[Operator]:
    """Return the shuffles and Group Bys that finish the work of a partial one: one pair, or two for skew."""
    sink = group.children[0]
    reducer = sink.children[0] if isinstance(sink, ReduceSink) else None
    if not isinstance(reducer, GroupBy):
        return []
    return [sink, reducer, *(_merging(reducer) if reducer.mode is GroupByMode.PARTIALS else [])]


def _is_sorted_by(names: list[str], layout: Buckets | None) -> bool:
    return bool(names and layout and names == [name for name, _ in layout.sorted_by[: len(names)]])


def _holds_together(names: list[str], layout: Buckets | None) -> bool:
    assert layout
    if len(names) == len(layout.sorted_by):
        return set(layout.columns) <= set(names)
    return list(layout.columns) == names[: len(layout.columns)]


def _finish_early(graph: OperatorGraph, first: GroupBy, merging: Sequence[Operator]) -> None:
    last = merging[-1]
    assert isinstance(last, GroupBy)
    if last.grouping_id_position is None and len(last.schema) == len(first.schema):
        first.mode, first.schema = GroupByMode.FINAL, last.schema
        first.aggregations = [replace(each, gives_partial=False) for each in first.aggregations]
        for operator in merging:
            graph.remove(operator)


def _count_early(first: GroupBy, sink: ReduceSink, reducer: GroupBy) -> None:
    """Partial results add up only if no two groups have the same arguments."""
    columns = {key for key in first.keys if isinstance(key, Column)}
    if not all(columns <= set(each.arguments) for each in first.aggregations if each.distinct):
        return
    first.settles_distinct = True
    partials = first.schema[len(first.keys) :]
    sent = [slot._replace(name=f"VALUE._col{n}") for n, slot in enumerate(partials)]
    keys = sum(name.startswith("KEY.") for name in sink.names)
    sink.schema = [*sink.schema[:keys], *sent]
    sink.outputs = [*sink.outputs[:keys], *[slot.column for slot in partials]]
    reducer.aggregations = [
        replace(each, arguments=(slot.column,), distinct=False, takes_partial=True)
        for each, slot in zip(reducer.aggregations, sent, strict=True)
    ]
