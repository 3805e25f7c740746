"""Remove a Select that hands on its parent's columns unchanged.

Group By(_col0, _col1) -> Select(_col0, _col1)   becomes   Group By(_col0, _col1)
"""

from __future__ import annotations

from hiveplay.plan.operators import (
    PTF,
    Filter,
    GroupBy,
    LateralViewForward,
    Operator,
    ReduceSink,
    Select,
    Union,
)
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph


def remove_identity_selects(graph: OperatorGraph, context: PlanningContext) -> None:
    for select in reversed(graph.find(Select)):
        if _is_identity(graph, select) and not _is_kept(select):
            graph.remove(select)


def _is_identity(graph: OperatorGraph, select: Select) -> bool:
    parent = select.parent
    match parent:
        # Hive compares with the columns that these had before.
        case Union() if parent.widens or parent in graph.before_pruning:
            return False
        case GroupBy() if parent.has_stale_schema:
            return False
        case ReduceSink() if not select.schema:  # To Hive, a key that the user has no name for is no column.
            return not any(slot.label for slot in parent.schema)
    own, given = [[(s.name, s.type, s.is_virtual) for s in each.schema] for each in (select, parent)]
    return own == given and select.expressions == [slot.column for slot in parent.schema]


def _is_kept(select: Select) -> bool:
    if isinstance(select.parent, ReduceSink):
        return any(isinstance(child, ReduceSink) for child in select.children)
    return isinstance(select.parent, LateralViewForward) or _follows_ptf(select.parent)


def _follows_ptf(operator: Operator) -> bool:
    while isinstance(operator, Filter):
        operator = operator.parent
    return isinstance(operator, PTF)
