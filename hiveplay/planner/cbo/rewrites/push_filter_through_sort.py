"""Test a condition before sorting, unless the sort has a limit (`HiveFilterSortTransposeRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Filter, Node, Sort
from hiveplay.planner.context import PlanningContext


def push_filter_through_sort(node: Filter, context: PlanningContext) -> Node | None:
    sort = node.input
    if not isinstance(sort, Sort) or sort.limit is not None:
        return None
    return sort.but(input=node.but(input=sort.input))
