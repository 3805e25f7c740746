"""Compute twin aggregates once, and count rows for values that are never NULL (`HiveAggregateReduceRule`)."""

from __future__ import annotations

from operator import is_

from hiveplay.datatypes.types import DOUBLE
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import columns_in
from hiveplay.plan.logical import Aggregate, AggregateCall, Node
from hiveplay.planner.calls import builtin_aggregate
from hiveplay.planner.cbo.builder import projected
from hiveplay.planner.cbo.properties import never_null
from hiveplay.planner.context import PlanningContext


def simplify_aggregate_calls(node: Aggregate, context: PlanningContext) -> Node | None:
    certain = never_null(node.input)

    def simplified(each: AggregateCall) -> AggregateCall:
        is_plain_count = each.function.name == "count" and not each.distinct and each.arguments
        if (
            is_plain_count
            and each.bound.takes != (DOUBLE,)
            and certain.issuperset(columns_in(each.arguments))
        ):
            return builtin_aggregate("count")._replace(is_never_null=each.is_never_null)
        return each

    calls = [simplified(each) for each in node.calls]
    firsts: dict[object, tuple[AggregateCall, Attribute]] = {}
    values = [
        firsts.setdefault(each.identity, (each, r))[1] for each, r in zip(calls, node.results, strict=True)
    ]
    if len(firsts) == len(calls) and all(map(is_, calls, node.calls)):
        return None
    kept = [each for each, _ in firsts.values()]
    aggregate = node.but(
        calls=tuple(kept), columns=(*node.key_columns, *[result for _, result in firsts.values()])
    )
    return projected(aggregate, [*node.key_columns, *values], node.columns)
