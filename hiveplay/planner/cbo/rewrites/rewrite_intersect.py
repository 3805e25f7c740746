"""Compute INTERSECT by counting (`HiveIntersectRewriteRule`).

Each branch counts its rows. A row is in the result if every branch has a count for it, and under ALL as often
as the least of those counts says.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BIGINT
from hiveplay.plan.attributes import Attribute, attribute_for
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical import Filter, Intersect, Node, Project, SetOperation, TableFunctionScan, Union
from hiveplay.planner.calls import builtin_aggregate, call, table_function
from hiveplay.planner.cbo.builder import grouped
from hiveplay.planner.context import PlanningContext


def rewrite_intersect(node: Intersect, context: PlanningContext) -> Node:
    origin, width = node.origin, len(node.columns)
    counted = [grouped(each, each.outputs, [builtin_aggregate("count")], origin) for each in node.branches]
    union = Union(
        tuple(counted), (*[each.fresh() for each in node.columns], Attribute(BIGINT, "copies")), origin
    )
    copies = union.columns[-1]
    calls = [
        builtin_aggregate("count", copies),
        *([] if node.distinct else [builtin_aggregate("min", copies)]),
    ]
    groups = grouped(union, union.columns[:width], calls, origin)
    in_all = call("=", groups.results[0], Constant(len(counted), BIGINT)).with_origin(origin)
    rows = Filter(groups, in_all)
    if node.distinct:
        return Project(rows, groups.key_columns, node.columns)
    return replicated(rows, groups.results[1], groups.key_columns, node)


def replicated(rows: Node, times: Expression, values: Sequence[Attribute], operation: SetOperation) -> Node:
    """Return the result of a set operation that has each of the `rows` so many `times`."""
    arguments = Project(rows, (times, *values), (attribute_for(times), *[value.fresh() for value in values]))
    columns = tuple([column.fresh() for column in arguments.columns])
    copies = TableFunctionScan(
        arguments, table_function("replicate_rows"), arguments.columns, columns, operation.origin
    )
    return Project(copies, columns[1:], operation.columns)
