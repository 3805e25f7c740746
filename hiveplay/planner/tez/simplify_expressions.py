"""Simplifies each predicate and select list once more, without looking at the operators around it.

Filter(a IS NOT NULL AND a > 1)   becomes   Filter(a > 1)

Hive does this with `ConstantPropagate` in its SHORTCUT mode, also after the cost-based optimiser.
"""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan.expressions import Constant
from hiveplay.plan.operators import Filter, Select
from hiveplay.planner.calls import FALSE, TRUE
from hiveplay.planner.folding import fold
from hiveplay.planner.graph import OperatorGraph


def simplify_expressions(graph: OperatorGraph, settings: Settings) -> None:
    for select in graph.find(Select):
        select.expressions = [fold(expression, {}) for expression in select.expressions]
    for where in graph.find(Filter):
        where.predicate = fold(where.predicate, {}, is_filter=True)
        if where.predicate == TRUE:
            graph.remove(where)
        elif isinstance(where.predicate, Constant):
            where.predicate = FALSE.with_origin(where.predicate.origin)
