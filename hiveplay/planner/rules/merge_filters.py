"""Merge a Filter into the Filter above it.

Filter(a) -> Filter(b)   becomes   Filter(b AND a)
"""

from __future__ import annotations

from hiveplay.plan.operators import Filter
from hiveplay.planner.calls import conjunction, distinct_conjuncts
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph


def merge_filters(graph: OperatorGraph, context: PlanningContext) -> None:
    for lower in reversed(graph.find(Filter)):
        upper = lower.parent
        if isinstance(upper, Filter) and len(upper.children) == 1 and not upper.is_sampling:
            upper.predicate = conjunction(distinct_conjuncts([lower.predicate, upper.predicate]))
            graph.remove(lower)
