"""Works out who could tell in which order a shuffle hands on its rows.

A join and a Group By need only that equal keys meet. They sort because MapReduce does, and the order shows in
the result, under a LIMIT and in a `collect_list`. Where it shows nowhere, they need not sort.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum

from hiveplay.functions.registry import is_built_in
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Call
from hiveplay.plan.operators import Aggregation, GroupBy, Operator


class OrderNeed(IntEnum):
    NONE = 0
    #: It decides only between rows whose keys are equal in a later sort.
    TIES = 1
    #: The rows reach the result or a table, all of them, in this order.
    SHOWN = 2
    #: It decides which rows or values come out, or shows in what may be a small result.
    STRICT = 3


#: To the other aggregates with kernels, the order of the rows means no more than their last digits do.
_SEES_ORDER = frozenset({"collect_list", "collect_set"})


def is_commutative(aggregation: Aggregation) -> bool:
    from hiveplay.executor.aggregation import KERNELS

    name = aggregation.function.name
    return name in KERNELS and name not in _SEES_ORDER and is_built_in(aggregation.function)


def sees_order(operator: Operator) -> bool:
    return isinstance(operator, GroupBy) and not all(map(is_commutative, operator.aggregations))


def counts_rows(operator: Operator) -> bool:
    """Return whether what an operator makes of a row depends on all the rows before it."""
    if not isinstance(operator, ops.Select):
        return isinstance(operator, ops.Limit | ops.Script)
    parts = (part for each in operator.expressions if not each.is_deterministic for part in each.walk())
    return any(isinstance(part, Call) and part.function.is_stateful for part in parts)


def order_needs(consumers: Mapping[Operator, list[Operator]]) -> dict[Operator, OrderNeed]:
    """Return how much the order of each operator's rows matters. `consumers` lists feeders first."""
    needs: dict[Operator, OrderNeed] = {}
    for operator in reversed(list(consumers)):
        asked = [_need_of(consumer, operator, needs) for consumer in consumers[operator]]
        needs[operator] = max(asked, default=OrderNeed.SHOWN)
    return needs


def _need_of(consumer: Operator, feeder: Operator, needs: Mapping[Operator, OrderNeed]) -> OrderNeed:
    own = needs[consumer]
    after_dropping_rows = OrderNeed.STRICT if own is OrderNeed.SHOWN else own
    match consumer:
        case ops.ReduceSink(children=[reducer]) if not all(key.is_constant for key in consumer.keys):
            if sees_order(reducer):
                return OrderNeed.STRICT
            return OrderNeed.NONE if isinstance(reducer, ops.Join | GroupBy) else OrderNeed.TIES
        case GroupBy() if not sees_order(consumer):
            return after_dropping_rows if consumer.keys else OrderNeed.NONE
        case ops.MapJoin() if feeder is not consumer.parents[consumer.big]:
            return min(own, OrderNeed.TIES)
        case ops.Filter() | ops.Join():
            return after_dropping_rows
        case ops.PTF() | GroupBy():
            return OrderNeed.STRICT
    return OrderNeed.STRICT if counts_rows(consumer) else own
