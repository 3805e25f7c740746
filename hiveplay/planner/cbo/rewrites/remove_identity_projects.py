"""Remove a Project that hands on its input unchanged (Calcite's `ProjectRemoveRule`)."""

from __future__ import annotations

from hiveplay.plan.logical import Node, Project
from hiveplay.planner.context import PlanningContext


def remove_identity_projects(node: Project, context: PlanningContext) -> Node | None:
    return node.input if node.values == node.input.outputs else None
