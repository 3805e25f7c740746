"""Drop a DISTINCT on the right of a semi join, which ignores duplicates (`HiveRemoveGBYSemiJoinRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Join, Node
from hiveplay.plan.operators import JoinType
from hiveplay.planner.cbo.builder import projected, rebuilt
from hiveplay.planner.cbo.rewrites.make_semi_joins import groups_on_keys
from hiveplay.planner.context import PlanningContext


def remove_semi_join_distinct(node: Join, context: PlanningContext) -> Node | None:
    groups = groups_on_keys(node) if node.type is JoinType.SEMI else None
    if not groups or groups.calls or not groups.keys:
        return None
    return rebuilt(node, [node.left, projected(groups.input, groups.keys, groups.columns)])
