"""Merge a Select into the Select above it, unless that would compute something twice.

Select(a + 1) -> Select(_col0 * 2)   becomes   Select((a + 1) * 2)
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from hiveplay.plan.expressions import Call, Cast, Column, Expression
from hiveplay.plan.operators import Select
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import evaluated
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions


def merge_selects(graph: OperatorGraph, context: PlanningContext) -> None:
    for lower in reversed(graph.find(Select)):
        upper = lower.parent
        if not isinstance(upper, Select) or len(upper.children) > 1:
            continue
        sources = definitions(upper)
        uses = Counter(
            part.name for each in lower.expressions for part in each.walk() if isinstance(part, Column)
        )
        if any(count > 1 and isinstance(sources[name], Call | Cast) for name, count in uses.items()):
            continue
        upper.expressions = [_on_sources(expression, sources) for expression in lower.expressions]
        upper.schema, upper.is_star, upper.origin = lower.schema, lower.is_star, upper.origin or lower.origin
        graph.before_pruning.pop(upper, None)
        graph.remove(lower)


def _on_sources(expression: Expression, sources: Mapping[str, Expression]) -> Expression:
    return expression.rewrite(
        lambda part: sources[part.name] if isinstance(part, Column) else evaluated(part)
    )
