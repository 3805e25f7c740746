"""Copy a Filter that tests only a join's keys to the join's other inputs.

a.k > 1 above a's shuffle   gives   b.k > 1 above b's, unless the join keeps b's unmatched rows
"""

from __future__ import annotations

from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.operators import Filter, Join, Operator, ReduceSink
from hiveplay.planner.calls import conjunction, distinct_conjuncts
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import on_other_keys
from hiveplay.planner.stages.joins import dependants


def copy_key_filters(graph: OperatorGraph, context: PlanningContext) -> None:
    copies: dict[Operator, list[Expression]] = {}
    for join in graph.find(Join):
        sinks = [parent for parent in join.parents if isinstance(parent, ReduceSink)]
        for position, source in enumerate(sinks):
            if not isinstance(source.parent, Filter):
                continue
            for target in [sinks[other] for other in dependants(join, position)]:
                predicate = on_other_keys(source.parent.predicate, source, target)
                if predicate and not _is_tested(target.parent, predicate):
                    copies.setdefault(target, []).append(predicate)
    for sink, predicates in copies.items():
        above = sink.parent
        if isinstance(above, Filter) and len(above.children) == 1:
            above.predicate = conjunction(distinct_conjuncts([*predicates, above.predicate]))
        else:
            predicate = conjunction(distinct_conjuncts(predicates))
            graph.insert_between(
                above, sink, Filter(predicate=predicate, schema=above.schema, origin=predicate.origin)
            )


def _is_tested(operator: Operator, predicate: Expression) -> bool:
    while isinstance(operator, Filter):
        if predicate == operator.predicate or predicate in conjuncts(operator.predicate):
            return True
        operator = operator.parent
    return False
