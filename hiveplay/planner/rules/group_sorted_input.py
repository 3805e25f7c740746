"""Aggregate without a shuffle where a table's buckets hold each group together.

Scan(sorted by a) -> Group By(a, hash) -> Shuffle -> Group By   becomes   Scan -> Group By(a, final)
"""

from __future__ import annotations

from dataclasses import replace

from hiveplay.plan.expressions import Column, Constant
from hiveplay.plan.operators import Filter, GroupBy, GroupByMode, Operator, Select, TableScan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import restate


def group_sorted_input(graph: OperatorGraph, context: PlanningContext) -> None:
    for first in graph.find(GroupBy):
        if first.mode is not GroupByMode.HASH or first.grouping_sets or not _arrives_grouped(first):
            continue
        merging = _merging(first)
        if merging and len(merging[-1].schema) == len(first.schema):
            first.mode, first.schema = GroupByMode.FINAL, merging[-1].schema
            first.aggregations = [replace(each, gives_partial=False) for each in first.aggregations]
            for operator in merging:
                graph.remove(operator)


def _merging(group: GroupBy) -> list[Operator]:
    """Return the shuffles and Group Bys that finish the work of a partial one: one pair, or two for skew."""
    sink = group.children[0]
    reducer = sink.children[0]
    if not isinstance(reducer, GroupBy) or reducer.grouping_id_position is not None:
        return []
    return [sink, reducer, *(_merging(reducer) if reducer.mode is GroupByMode.PARTIALS else [])]


def _arrives_grouped(group: GroupBy) -> bool:
    top = group.parent
    while isinstance(top, Select | Filter) and not isinstance(top.parent, TableScan):
        top = top.parent
    scan = top.parent if isinstance(top, Select | Filter) else None
    # Every partition has its own buckets.
    if not isinstance(scan, TableScan) or not scan.table or not scan.table.buckets or len(scan.inputs) > 1:
        return False
    if scan.table.partition_columns and not scan.pruned_by:
        return False
    keys = [restate(key, group.parent, top) for key in group.keys]
    names = {key.name for key in keys if isinstance(key, Column)}
    buckets = scan.table.buckets
    leading = {name for name, _ in buckets.sorted_by[: len(names)]}
    is_plain = all(isinstance(key, Column | Constant) for key in keys)
    return is_plain and names == leading and names.issuperset(buckets.columns)
