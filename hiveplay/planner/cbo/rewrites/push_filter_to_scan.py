"""Put a Filter back on its scan, below the Project that `trim_columns` put between them.

This is `HiveFilterProjectTSTransposeRule`.
"""

from __future__ import annotations

from hiveplay.plan.logical import Filter, Node, Project, Scan
from hiveplay.planner.context import PlanningContext


def push_filter_to_scan(node: Filter, context: PlanningContext) -> Node | None:
    match node.input:
        case Project(input=Scan() as scan) as project if project.values == project.columns:
            return project.but(input=node.but(input=scan))
    return None
