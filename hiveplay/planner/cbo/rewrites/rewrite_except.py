"""Compute EXCEPT by counting (`HiveExceptRewriteRule`).

Of a row that the left side has m times and the right n times, the sums a = m + n and b = 2m + n are taken.
It is in the result if a > 0 and 2a = b, which says n = 0. Under ALL it comes 2b - 3a = m - n times.
"""

from __future__ import annotations

from hiveplay.datatypes.types import BIGINT, INT
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Constant
from hiveplay.plan.logical import Except, Filter, Node, Project, Union
from hiveplay.planner.calls import builtin_aggregate, call
from hiveplay.planner.cbo.builder import extended, grouped
from hiveplay.planner.cbo.conditions import all_of
from hiveplay.planner.cbo.rewrites.rewrite_intersect import replicated
from hiveplay.planner.context import PlanningContext


def rewrite_except(node: Except, context: PlanningContext) -> Node:
    origin, width = node.origin, len(node.columns)

    def number(value: int) -> Constant:
        return Constant(value, BIGINT)

    counted = []
    for branch, weight in zip(node.branches, (2, 1), strict=True):
        weighted, _ = extended(branch, [number(weight)])
        counted.append(grouped(weighted, weighted.outputs, [builtin_aggregate("count")], origin))
    weights, copies = Attribute(BIGINT, "weight"), Attribute(BIGINT, "copies")
    union = Union(tuple(counted), (*[each.fresh() for each in node.columns], weights, copies), origin)
    rows, (weighted_copies,) = extended(union, [call("*", weights, copies)])
    sums = [builtin_aggregate("sum", each) for each in (copies, weighted_copies)]
    groups = grouped(rows, union.columns[:width], sums, origin)
    a, b = groups.results
    if not node.distinct:
        return replicated(
            groups,
            call("-", call("*", Constant(2, INT), b), call("*", Constant(3, INT), a)),
            groups.key_columns,
            node,
        )
    tests = call(">", a, number(0)), call("=", call("*", a, number(2)), b)
    return Project(
        Filter(groups, all_of([test.with_origin(origin) for test in tests])), groups.key_columns, node.columns
    )
