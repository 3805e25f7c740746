"""Merge a limit into the sort or the limit below it (`HiveSortMergeRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Node, Sort
from hiveplay.planner.context import PlanningContext


def merge_limits(node: Sort, context: PlanningContext) -> Node | None:
    if node.keys or node.limit is None:
        return None
    match node.input:
        case Sort(limit=None) as sort:
            return sort.but(limit=node.limit, offset=node.offset)
        case Sort(limit=int(rows)) as sort:
            left = max(min(node.limit, rows - node.offset), 0)
            return sort.but(limit=left, offset=sort.offset + node.offset if left else 0)
    return None
