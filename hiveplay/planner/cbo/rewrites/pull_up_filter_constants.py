"""Write into a Project the values that the Filter below it fixes (`HiveProjectFilterPullUpConstantsRule`).

Project(a + b) above Filter(a = 1)   becomes   Project(1 + b) above Filter(a = 1)
"""

from __future__ import annotations

from hiveplay.plan.expressions import columns_in, conjuncts
from hiveplay.plan.logical import Filter, Node, Project
from hiveplay.planner.cbo.predicates import fixed_value
from hiveplay.planner.context import PlanningContext


def pull_up_filter_constants(node: Project, context: PlanningContext) -> Node | None:
    below = node.input
    if not isinstance(below, Filter) or not below.condition.is_deterministic:
        return None
    read = set(columns_in(node.values))
    tests = [test for test in conjuncts(below.condition) if read.issuperset(test.column_names)]
    if not (values := dict(filter(None, map(fixed_value, tests)))):
        return None
    result = node.with_expressions(lambda value: value.rewrite(lambda part: values.get(part, part)))
    return result if result.values != node.values else None
