"""Make one Filter of two (Calcite's `FilterMergeRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Filter, Node
from hiveplay.planner.cbo.builder import filtered
from hiveplay.planner.context import PlanningContext


def merge_filters(node: Filter, context: PlanningContext) -> Node | None:
    below = node.input
    return filtered(below.input, [below.condition, node.condition]) if isinstance(below, Filter) else None
