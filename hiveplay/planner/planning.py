"""The planner's door: a query's syntax tree in, a plan out."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import Field
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import ScanInput, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.planner.clauses.blocks import plan_statement, plan_subquery
from hiveplay.planner.clauses.destinations import named_columns
from hiveplay.planner.compiling import compile_plan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.names.environment import Environment, Statement, TableCreation
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Binding, Scope
from hiveplay.planner.optimiser import Optimiser
from hiveplay.planner.rules import RULES, Rule
from hiveplay.syntax import tree

#: Is shown the graph, by its scans, after each step.
Watcher = Callable[[str, Sequence[TableScan]], None]


@dataclass(frozen=True)
class ViewDefinition:
    columns: tuple[Field, ...]
    #: The query with every name qualified and every `*` spelled out, so that it keeps its meaning.
    expanded_text: str
    #: The tables and views that it names.
    tables: list[Table]


def plan_query(
    query: tree.Query, context: PlanningContext, rules: Sequence[Rule] = RULES, watch: Watcher | None = None
) -> Plan:
    return _plan(query, _naive_graph(query, context), rules, watch)


def plan_create_table_as(
    query: tree.Query, create: TableCreation, context: PlanningContext, watch: Watcher | None = None
) -> Plan:
    return _plan(query, _naive_graph(query, context, create), RULES, watch)


def describe_view(query: tree.Query, context: PlanningContext) -> ViewDefinition:
    statement = Statement(context, plan_subquery, expansions={})
    with statement.planning():
        columns = named_columns(Environment(statement).plan(query))
    source, position, pieces = query.span.source, query.span.start, []
    for span, text in sorted((statement.expansions or {}).items(), key=lambda item: item[0].start):
        if span.source is source and span.start >= position:
            pieces += [source[position : span.start], text]
            position = span.end
    return ViewDefinition(
        columns,
        "".join([*pieces, source[position : query.span.end]]),
        [table for table, views in statement.tables if not views],
    )


def resolve_expression(
    node: tree.Expression, columns: Sequence[Field], context: PlanningContext
) -> Expression:
    """Resolve an expression that stands outside any query. A column `t.c` may be written `c`, too."""
    bindings, names = [], {}
    for column in columns:
        table, _, name = column.name.lower().rpartition(".")
        bindings.append(Binding(table or None, name, Attribute(column.type, column.name)))
        names[bindings[-1].attribute.name] = Column(column.name, column.type)
    return (
        Resolver(Environment(Statement(context, plan_subquery)), Scope(bindings))
        .resolve(node)
        .substitute(names)
    )


def _naive_graph(
    query: tree.Query, context: PlanningContext, creates: TableCreation | None = None
) -> Statement:
    """Like Hive, start again without the cost-based optimiser if it gives up."""

    def attempt(context: PlanningContext, optimiser: Optimiser) -> Statement:
        statement = Statement(context, plan_subquery, creates=creates, optimiser=optimiser)
        with statement.planning():
            plan_statement(query, Environment(statement))
        return statement

    first = attempt(context, Optimiser.of(context))
    if first.optimiser.has_rewritten and first.defeats_optimiser:
        return attempt(dataclasses.replace(context, warn=lambda repeated: None), Optimiser())
    return first


def _plan(query: tree.Query, statement: Statement, rules: Sequence[Rule], watch: Watcher | None) -> Plan:
    graph, context = statement.graph, statement.context
    if watch:
        watch("naive graph", graph.scans)
    for rule in rules:
        if rule.is_on(context.settings):
            rule.apply(graph, context)
            if watch:
                watch(rule.name, graph.scans)
    for scan in graph.scans:
        _find_files(scan, context)
    plan = compile_plan(graph, statement.sinks, statement.headers, query.branches[0].limit, context)
    plan.tables, plan.scans = statement.tables, graph.scans
    plan.is_cost_based = statement.optimiser.is_on and not statement.defeats_optimiser
    return plan


def _find_files(scan: TableScan, context: PlanningContext) -> None:
    if scan.table and not scan.pruned_by:
        partitions = context.catalog.partitions(scan.table) if scan.table.partition_columns else [None]
        scan.inputs = [ScanInput(each, tuple(context.catalog.files(scan.table, each))) for each in partitions]
