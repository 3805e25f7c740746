"""Test a condition on the keys of an aggregation before it (Calcite's `FilterAggregateTransposeRule`)."""

from __future__ import annotations

from hiveplay.plan.expressions import conjuncts
from hiveplay.plan.logical import Aggregate, Filter, Node
from hiveplay.planner.cbo.builder import filtered
from hiveplay.planner.context import PlanningContext


def push_filter_through_aggregate(node: Filter, context: PlanningContext) -> Node | None:
    aggregate = node.input
    # Without a key that is always kept there is a total, which comes even of no rows.
    if (
        not isinstance(aggregate, Aggregate)
        or not aggregate.definitions
        or not node.condition.is_deterministic
    ):
        return None
    keys, tests = aggregate.definitions, conjuncts(node.condition)
    passing = [test for test in tests if all(name in keys for name in test.column_names)]
    if not passing:
        return None
    below = filtered(aggregate.input, [test.substitute(keys) for test in passing])
    return filtered(aggregate.but(input=below), [test for test in tests if test not in passing])
