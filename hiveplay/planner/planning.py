"""The planner's door: a query's syntax tree in, a plan out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.plan.logical import Filter, Sort
from hiveplay.plan.logical_statement import LogicalStatement, TableCreation
from hiveplay.plan.operators import FileSink, ScanInput, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.planner.binder.statements import ViewDefinition, bind_statement, bind_view
from hiveplay.planner.cluster_bugs import warn_of_cluster_bugs
from hiveplay.planner.compiling import compile_plan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.exact_subqueries import with_subqueries_joined
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.operators import generate
from hiveplay.planner.generator.statistics_branch import add_statistics_branch
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.route import Declined, check_rule_based, why_declined
from hiveplay.planner.rules import RULES, Rule
from hiveplay.planner.watching import Watcher
from hiveplay.syntax import tree

if TYPE_CHECKING:
    from hiveplay.planner.cbo.phases import Phase

_GATHERING = ("hive.stats.autogather", "hive.stats.column.autogather")


def plan_query(
    query: tree.Query,
    context: PlanningContext,
    *,
    creates: TableCreation | None = None,
    watcher: Watcher | None = None,
    phases: Sequence[Phase] | None = None,
    rules: Sequence[Rule] = RULES,
) -> Plan:
    bound = bind_statement(query, context, creates)
    if watcher:
        watcher.bound(bound)
    statement, graph, sinks, declined = _generated(bound, context, phases, watcher)
    graph.is_optimised = statement.is_optimised
    if all(map(context.settings.flag, _GATHERING)) and not context.is_traced:
        for sink in sinks:
            add_statistics_branch(GeneratorContext(statement, context.settings, graph), sink)
    if watcher:
        watcher.graph("naive graph", graph.scans)
    for rule in rules:
        if rule.is_on(context.settings, statement.is_optimised):
            rule.apply(graph, context)
            if watcher:
                watcher.graph(rule.name, graph.scans)
    for scan in graph.scans:
        _find_files(scan, context)
    first = statement.sinks[0]
    plan = compile_plan(
        graph,
        sinks,
        first.names,
        first.query.limit if isinstance(first.query, Sort) else None,
        context,
        watcher,
    )
    plan.tables, plan.scans, plan.is_cost_based = statement.tables, graph.scans, statement.is_optimised
    plan.missing_feature = declined.missing_feature if declined else None
    plan.conditions = [n.condition for root in bound.roots for n in root.walk() if isinstance(n, Filter)]
    warn_of_cluster_bugs(bound, plan, context)
    return plan


def describe_view(query: tree.Query, context: PlanningContext) -> ViewDefinition:
    definition, statement = bind_view(query, context)
    if declined := why_declined(statement, context.settings):
        check_rule_based(statement, declined, context.settings)
    return definition


def _generated(
    bound: LogicalStatement, context: PlanningContext, phases: Sequence[Phase] | None, watcher: Watcher | None
) -> tuple[LogicalStatement, OperatorGraph, list[FileSink], Declined | None]:
    """Like Hive, take the statement as it was written if the optimiser declines it or fails on it.

    The last result is the reason for that.
    """
    settings = context.settings
    if not (declined := why_declined(bound, settings)):
        from hiveplay.planner.cbo.optimiser import optimise
        from hiveplay.planner.cbo.phases import PHASES

        try:
            optimised = optimise(bound, context, PHASES if phases is None else phases, watcher)
            return optimised, *generate(with_subqueries_joined(optimised, context), settings), None
        except (SemanticError, UnsupportedError) as error:
            if bound.refusal and isinstance(error, UnsupportedError):
                raise
            declined = Declined(f"this fault in its result: {error.message}")
    if watcher:
        watcher.declined(declined.reason)
    check_rule_based(bound, declined, settings)
    return bound, *generate(with_subqueries_joined(bound, context), settings), declined


def _find_files(scan: TableScan, context: PlanningContext) -> None:
    if scan.table and not scan.pruned_by:
        partitions = context.catalog.partitions(scan.table) if scan.table.partition_columns else [None]
        scan.inputs = [ScanInput(each, tuple(context.catalog.files(scan.table, each))) for each in partitions]
