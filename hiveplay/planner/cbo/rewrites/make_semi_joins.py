"""Turn a join with a DISTINCT whose columns nothing reads into a semi join (`HiveSemiJoinRule`).

a JOIN (SELECT k FROM b GROUP BY k) ON a.k = b.k        becomes   a LEFT SEMI JOIN b ON a.k = b.k
a LEFT JOIN (SELECT k FROM b GROUP BY k) ON a.k = b.k   becomes   a
"""

from __future__ import annotations

from hiveplay.plan.expressions import columns_in
from hiveplay.plan.logical import Aggregate, Join, Node, Project
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import conjunction, key_equality
from hiveplay.planner.cbo.conditions import column_pair, tests_of
from hiveplay.planner.context import PlanningContext


def make_semi_joins(node: Project | Aggregate, context: PlanningContext) -> Node | None:
    join = node.input
    if not isinstance(join, Join) or not join.left.names.issuperset(columns_in(node.expressions)):
        return None
    groups = groups_on_keys(join)
    if groups and join.type is JoinType.LEFT:
        return node.but(input=join.left)
    tests = tests_of(join.condition)
    pairs = [pair for test in tests if (pair := column_pair(test, join))]
    if not (groups and groups.keys and join.type is JoinType.INNER and len(pairs) == len(tests)):
        return None
    keys = [
        key_equality("=", left, groups.definitions[right.name]).with_origin(test.origin)
        for test, (left, right) in zip(tests, pairs, strict=True)
    ]
    return node.but(input=Join(join.left, groups.input, JoinType.SEMI, conjunction(keys), join.origin))


def groups_on_keys(join: Join) -> Aggregate | None:
    """Return the join's right input, if that is grouped by just the columns that it is joined on."""
    groups = join.right
    if not isinstance(groups, Aggregate) or groups.sets:
        return None
    joined = {pair[1] for test in tests_of(join.condition) if (pair := column_pair(test, join))}
    return groups if joined == set(groups.key_columns) else None
