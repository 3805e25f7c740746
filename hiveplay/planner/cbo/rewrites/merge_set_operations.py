"""Flatten a chain of unions, or of intersections (`HiveUnionMergeRule`, `HiveIntersectMergeRule`).

Union(Union(a, b), c)   becomes   Union(a, b, c)
"""

from __future__ import annotations

from hiveplay.plan.logical import Intersect, Node, Union
from hiveplay.planner.context import PlanningContext


def merge_set_operations(node: Union | Intersect, context: PlanningContext) -> Node | None:
    def merges(branch: Node) -> bool:
        if isinstance(node, Intersect):
            return isinstance(branch, Intersect) and (node.distinct or not branch.distinct)
        return isinstance(branch, Union)

    if not any(map(merges, node.branches)):
        return None
    return node.with_inputs(
        [part for each in node.branches for part in (each.inputs if merges(each) else [each])]
    )
