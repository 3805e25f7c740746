"""Remove the duplicates for `count(DISTINCT …)` in an aggregation of its own, which many reducers can share.

    count(DISTINCT a) GROUP BY k            becomes   count(a) GROUP BY k, above GROUP BY k, a
    count(DISTINCT a), count(DISTINCT b)    becomes   two counts above GROUPING SETS (a, b)

Hive does so only on Tez, where a further stage costs little (`HiveExpandDistinctAggregatesRule`).
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import BIGINT, INT
from hiveplay.plan.attributes import Attribute, attribute_for, attributes_in
from hiveplay.plan.expressions import Constant, Expression, columns_in
from hiveplay.plan.logical import Aggregate, Node, Project, Scan, substituted
from hiveplay.planner.calls import builtin_aggregate, call
from hiveplay.planner.cbo.builder import grouped, selected
from hiveplay.planner.cbo.conditions import all_of
from hiveplay.planner.context import PlanningContext


def expand_distinct_aggregates(node: Aggregate, context: PlanningContext) -> Node | None:
    counts = sum(each.function.name == "count" for each in node.calls)
    if not (context.settings.is_tez and counts and all(each.distinct for each in node.calls)) or node.sets:
        return None
    if counts == len(node.calls) > 1 and not node.keys:
        return _by_grouping_sets(node)
    if len({each.arguments for each in node.calls}) > 1 or _reads_partition_column(
        node.input, node.distinct_arguments
    ):
        return None
    read = attributes_in([*node.keys, *node.distinct_arguments])
    distinct = grouped(selected(node.input, read), read, [], node.origin)
    outer = node.but(input=distinct, calls=tuple([each._replace(distinct=False) for each in node.calls]))
    return substituted(outer, {old.name: new for old, new in zip(read, distinct.columns, strict=True)})


def _reads_partition_column(node: Node, values: Sequence[Expression]) -> bool:
    """Hive may answer a count of those from the metastore."""
    names = set(columns_in(values))
    if isinstance(node, Scan):
        return any(column.is_virtual and column.name in names for column in node.columns)
    if isinstance(node, Project | Aggregate):
        values = [value for name, value in node.definitions.items() if name in names]
    return any(_reads_partition_column(each, values) for each in node.inputs)


def _by_grouping_sets(node: Aggregate) -> Node:
    keys = [column for column in node.input.outputs if column in node.distinct_arguments]
    ids = [
        sum(1 << n for n, key in enumerate(reversed(keys)) if key not in each.arguments)
        for each in node.calls
    ]
    columns = (*[key.fresh() for key in keys], Attribute(BIGINT, "grouping__id", is_virtual=True))
    sets = Aggregate(node.input, tuple(keys), (), columns, node.origin, tuple(sorted(set(ids))))
    flags = []
    for each, set_id in zip(node.calls, ids, strict=True):
        known = [call("isnotnull", columns[keys.index(key)]) for key in attributes_in(each.arguments)]
        counts = all_of([call("=", columns[-1], Constant(set_id, BIGINT)), *known])
        flags.append(call("when", counts, Constant(1, INT), Constant(None, INT)))
    flagged = Project(sets, tuple(flags), tuple(map(attribute_for, flags)))
    return node.but(
        input=flagged, calls=tuple([builtin_aggregate("count", flag) for flag in flagged.columns])
    )
