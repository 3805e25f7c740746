"""Test a condition in each branch of a union, and drop the branches that cannot pass it.

This is `HiveFilterSetOpTransposeRule`.
"""

from __future__ import annotations

from hiveplay.plan.logical import Filter, Node, Union
from hiveplay.planner.calls import FALSE
from hiveplay.planner.cbo.builder import filtered
from hiveplay.planner.cbo.conditions import all_of
from hiveplay.planner.cbo.predicates import pulled_up
from hiveplay.planner.cbo.simplify import Simplifier
from hiveplay.planner.context import PlanningContext


def push_filter_through_union(node: Filter, context: PlanningContext) -> Node | None:
    union = node.input
    if not isinstance(union, Union) or not node.condition.is_deterministic:
        return None
    branches, kept = [], []
    for branch in union.branches:
        condition = node.condition.substitute(
            {c.name: own for c, own in zip(union.columns, branch.outputs, strict=True)}
        )
        branches.append(filtered(branch, [condition]))
        if Simplifier().simplify(all_of([*pulled_up(branch), condition]), is_filter=True) != FALSE:
            kept.append(branches[-1])
    return union.with_inputs(kept) if len(kept) > 1 else (kept or branches)[-1]
