"""Swap a join's inputs if the Project above it only swaps their columns (`HiveJoinCommuteRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Join, Node, Project
from hiveplay.plan.operators import JoinType
from hiveplay.planner.context import PlanningContext

MIRRORED_JOINS = {JoinType.LEFT: JoinType.RIGHT, JoinType.RIGHT: JoinType.LEFT}


def commute_joins(node: Project, context: PlanningContext) -> Node | None:
    join = node.input
    if (
        not isinstance(join, Join)
        or join.type is JoinType.SEMI
        or node.values != join.right.outputs + join.left.outputs
    ):
        return None
    return swapped(join)


def swapped(join: Join) -> Join:
    return join.but(left=join.right, right=join.left, type=MIRRORED_JOINS.get(join.type, join.type))
