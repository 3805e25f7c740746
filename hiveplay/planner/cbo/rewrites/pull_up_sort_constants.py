"""Keep constant columns out of a sort, and add them after it (`HiveSortLimitPullUpConstantsRule`).

As in Hive, that does not happen to the plan's last node, so the rewrite is offered the sort's parent.
"""

from __future__ import annotations

from hiveplay.plan.logical import Node, Sort
from hiveplay.planner.cbo.builder import projected, rebuilt, selected
from hiveplay.planner.cbo.predicates import constant_columns
from hiveplay.planner.context import PlanningContext


def pull_up_sort_constants(node: Node, context: PlanningContext) -> Node | None:
    if not any(isinstance(each, Sort) for each in node.inputs):
        return None
    return rebuilt(node, [_pulled_up(each) if isinstance(each, Sort) else each for each in node.inputs])


def _pulled_up(sort: Sort) -> Node:
    constants = constant_columns(sort.input)
    kept = [column for column in sort.outputs if column.name not in constants] or sort.outputs[:1]
    if len(kept) == len(sort.outputs):
        return sort
    keys = tuple([(key, order) for key, order in sort.keys if key in kept])
    rows = selected(sort.input, kept)
    if keys or sort.limit is not None:
        rows = sort.but(input=rows, keys=keys)
    return projected(
        rows, [each if each in kept else constants[each.name] for each in sort.outputs], sort.outputs
    )
