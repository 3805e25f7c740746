"""Warns of a statement for which a stock Hive 3.1.3 is known to give wrong rows.

These are the bugs that a plan shows. Those that only some values meet are found during the run, by
`tracing/warnings/cluster_values.py`.
"""

from __future__ import annotations

from itertools import chain

from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.stages import Plan
from hiveplay.planner.cluster_bugs.clauses import in_clauses, in_numbered_orders
from hiveplay.planner.cluster_bugs.operators import in_operators
from hiveplay.planner.context import PlanningContext


def warn_of_cluster_bugs(bound: LogicalStatement, plan: Plan, context: PlanningContext) -> None:
    if context.settings.flag("hiveplay.warnings"):
        orders = in_numbered_orders(bound, plan) if context.settings.flag("hive.cbo.enable") else ()
        for bug in dict.fromkeys(chain(in_clauses(bound, plan), orders, in_operators(plan))):
            context.warn(f"The cluster will differ: {bug}")
