"""Keep a column that is the same constant in every branch out of a union (`HiveUnionPullUpConstantsRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Node, Union
from hiveplay.planner.cbo.builder import projected, selected
from hiveplay.planner.cbo.predicates import constant_columns
from hiveplay.planner.context import PlanningContext


def pull_up_union_constants(node: Union, context: PlanningContext) -> Node | None:
    constants = constant_columns(node)
    if not constants or len(node.columns) == 1:
        return None
    kept = [position for position, column in enumerate(node.columns) if column.name not in constants] or [0]
    branches = [selected(branch, [branch.outputs[position] for position in kept]) for branch in node.branches]
    union = node.but(branches=tuple(branches), columns=tuple([node.columns[position] for position in kept]))
    return projected(union, [constants.get(column.name, column) for column in node.columns], node.columns)
