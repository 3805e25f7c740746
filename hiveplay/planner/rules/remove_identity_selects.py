"""Remove a Select that hands on its parent's columns unchanged.

Group By(_col0, _col1) -> Select(_col0, _col1)   becomes   Group By(_col0, _col1)
"""

from __future__ import annotations

from hiveplay.plan.operators import PTF, Filter, GroupBy, LateralViewForward, Operator, Select, Union
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph


def remove_identity_selects(graph: OperatorGraph, context: PlanningContext) -> None:
    for select in reversed(graph.find(Select)):
        if (
            _is_identity(select)
            and not isinstance(select.parent, LateralViewForward)
            and not _follows_ptf(select.parent)
        ):
            graph.remove(select)


def _is_identity(select: Select) -> bool:
    parent = select.parent
    if (isinstance(parent, Union) and parent.is_pruned) or (
        isinstance(parent, GroupBy) and parent.has_stale_schema
    ):
        return False  # Hive compares with the columns that these had before.
    if isinstance(parent, Union) and parent.widens:
        return False
    own, given = [[(s.name, s.type, s.is_virtual) for s in each.schema] for each in (select, parent)]
    return own == given and select.expressions == [slot.column for slot in parent.schema]


def _follows_ptf(operator: Operator) -> bool:
    while isinstance(operator, Filter):
        operator = operator.parent
    return isinstance(operator, PTF)
