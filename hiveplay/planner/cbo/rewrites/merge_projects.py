"""Make one Project of two (`HiveProjectMergeRule`).

Project(b * 2) above Project(a + 1 AS b)   becomes   Project((a + 1) * 2)
"""

from __future__ import annotations

from collections import Counter

from hiveplay.plan.expressions import Column, columns_in
from hiveplay.plan.logical import Node, Project
from hiveplay.plan.logical_expressions import windows_in
from hiveplay.planner.cbo.builder import projected
from hiveplay.planner.cbo.properties import never_null
from hiveplay.planner.cbo.simplify import Simplifier
from hiveplay.planner.context import PlanningContext


def merge_projects(node: Project, context: PlanningContext) -> Node | None:
    below = node.input
    if not isinstance(below, Project):
        return None
    sources = below.definitions
    if any(sources[name].is_opaque for name in columns_in(windows_in(node.values))):
        return None  # One window reads another's result.
    if not all(value.is_deterministic for value in below.values):
        # Hive would call rand() once for each use of its column, and so give them different values.
        uses = Counter(
            part.name for value in node.values for part in value.walk() if isinstance(part, Column)
        )
        if any(times > 1 and not sources[name].is_deterministic for name, times in uses.items()):
            return None
    simplifier = Simplifier(never_null(below.input))
    values = [simplifier.simplify(value.substitute(sources)) for value in node.values]
    return projected(below.input, values, node.columns, node.origin or below.origin)
