"""Take constant keys out of an aggregation, and add them after it (`HiveAggregatePullUpConstantsRule`).

One key always stays: without any, there would be a group even of no rows.
"""

from __future__ import annotations

from hiveplay.plan.logical import Aggregate, Node
from hiveplay.planner.cbo.builder import projected
from hiveplay.planner.cbo.predicates import constant_columns
from hiveplay.planner.context import PlanningContext


def pull_up_aggregate_constants(node: Aggregate, context: PlanningContext) -> Node | None:
    if node.sets or len(node.keys) < 2 or not (known := constant_columns(node.input)):
        return None
    keys = list(zip(node.keys, node.key_columns, strict=True))
    kept = [(key, column) for key, column in keys if key.column_names[0] not in known] or keys[:1]
    if len(kept) == len(keys):
        return None
    aggregate = node.but(keys=tuple([key for key, _ in kept]), columns=(*[c for _, c in kept], *node.results))
    values = [column if column.name in aggregate.names else key.substitute(known) for key, column in keys]
    return projected(aggregate, [*values, *node.results], node.columns)
