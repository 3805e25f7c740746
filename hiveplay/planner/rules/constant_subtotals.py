"""Warns where Hive writes a constant in place of a key that a grouping set leaves out."""

from __future__ import annotations

from hiveplay.plan.expressions import Constant
from hiveplay.plan.operators import GroupBy
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions, sources_of


def warn_of_constant_subtotals(graph: OperatorGraph, context: PlanningContext) -> None:
    for group in graph.find(GroupBy):
        if not group.grouping_sets:
            continue
        kept, sources = definitions(group), sources_of(group.parent)
        for slot, key in zip(group.schema, group.keys[: group.grouping_id_position], strict=False):
            if slot.name not in kept and isinstance(key.substitute(sources), Constant):
                context.warn(
                    f"The cluster will differ: Hive 3.1.3 shows the one value of {slot.label} in the "
                    "subtotals too, where hiveplay gives NULL. Tell subtotals by grouping(), or filter in an "
                    "outer query."
                )
                return
