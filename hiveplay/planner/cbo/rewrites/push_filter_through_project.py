"""Test a condition before a Project rather than after (`HiveFilterProjectTransposeRule`).

    Filter(b > 1) above Project(a + 1 AS b)   becomes   Project(a + 1 AS b) above Filter(a + 1 > 1)

Only a test of a column that partitions every window may pass window functions: it drops whole partitions.
"""

from __future__ import annotations

from itertools import compress

from hiveplay.plan.expressions import Column, conjuncts
from hiveplay.plan.logical import Filter, Node, Project
from hiveplay.plan.logical_expressions import windows_in
from hiveplay.planner.cbo.builder import filtered, projected
from hiveplay.planner.context import PlanningContext


def push_filter_through_project(node: Filter, context: PlanningContext) -> Node | None:
    project = node.input
    if not isinstance(project, Project) or not project.names.issuperset(node.condition.column_names):
        return None
    tests = conjuncts(node.condition)
    below = [test.substitute(project.definitions) for test in tests]
    if not all(test.is_deterministic for test in below):
        return None
    staying = []
    if windows := windows_in(project.values):
        keys = set.intersection(
            *[{k.name for k in each.partition_by if isinstance(k, Column)} for each in windows]
        )
        keys = keys if context.settings.flag("hive.optimize.ppd.windowing") else set()
        passes = [not t.is_opaque and len(t.column_names) == 1 and t.column_names[0] in keys for t in below]
        if not any(passes):
            return None
        staying = [test for test, is_passed in zip(tests, passes, strict=True) if not is_passed]
        below = list(compress(below, passes))
    rows = projected(filtered(project.input, below), project.values, project.columns, project.origin)
    return filtered(rows, staying)
