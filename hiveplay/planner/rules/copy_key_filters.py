"""Copy a Filter that tests only a join's keys to the join's other inputs.

a.k > 1 above a's shuffle   gives   b.k > 1 above b's, unless the join keeps b's unmatched rows
"""

from __future__ import annotations

from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.operators import Filter, Join, JoinType, Operator, ReduceSink
from hiveplay.planner.calls import conjunction, distinct_conjuncts
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import on_other_keys


def copy_key_filters(graph: OperatorGraph, context: PlanningContext) -> None:
    copies: dict[Operator, list[Expression]] = {}
    for join in graph.find(Join):
        sinks = [parent for parent in join.parents if isinstance(parent, ReduceSink)]
        edges = _edges(join)
        for position, source in enumerate(sinks):
            if not isinstance(source.parent, Filter):
                continue
            for target in [sinks[other] for other in _dependants(edges, position)]:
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


def _edges(join: Join) -> list[list[int]]:
    """Return for each input those that a condition joins to it, and whose unmatched rows it drops."""
    edges: list[list[int]] = [[] for _ in join.parents]
    for condition in join.conditions:
        if condition.type in (JoinType.INNER, JoinType.SEMI, JoinType.LEFT):
            edges[condition.left].append(condition.right)
        if condition.type in (JoinType.INNER, JoinType.SEMI, JoinType.RIGHT):
            edges[condition.right].append(condition.left)
    return edges


def _dependants(edges: list[list[int]], source: int) -> list[int]:
    """Return the inputs whose rows matter only if they match a row of `source`."""
    reached, pending = {source}, [source]
    while pending:
        pending += (new := set(edges[pending.pop()]) - reached)
        reached |= new
    return sorted(reached - {source})


def _is_tested(operator: Operator, predicate: Expression) -> bool:
    while isinstance(operator, Filter):
        if predicate == operator.predicate or predicate in conjuncts(operator.predicate):
            return True
        operator = operator.parent
    return False
