"""Plans the statements that hold a query or stand for one: CREATE … AS, UPDATE, DELETE, MERGE and REBUILD."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.commands.context import Context
from hiveplay.datatypes.types import Field
from hiveplay.plan.operators import ToTable
from hiveplay.plan.stages import Plan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.planning import plan_query
from hiveplay.planner.watching import Watcher
from hiveplay.syntax.row_changes import RowChange
from hiveplay.syntax.statements import CreateMaterializedView, CreateTable, RebuildView
from hiveplay.syntax.tree import Query


def plan_implied_query(
    statement: CreateTable | RowChange | RebuildView,
    planning: PlanningContext,
    context: Context,
    watcher: Watcher | None,
    *,
    to_run: bool,
) -> Plan:
    query, planning = query_of(statement, planning, context)
    if isinstance(statement, RowChange):
        from hiveplay.commands.dml.row_changes import without_optimiser

        with without_optimiser():
            return plan_query(query, planning, watcher=watcher)
    if not isinstance(statement, CreateTable):
        return plan_query(query, planning, watcher=watcher)

    from hiveplay.commands.ddl.create_table import check_new_target, check_query_columns, define_table
    from hiveplay.commands.explain.creation_facts import creation_facts

    if isinstance(statement, CreateMaterializedView):
        from hiveplay.commands.ddl.materialized_views import define_materialized_view

        table = define_materialized_view(statement, context, to_run=to_run)
    elif defined := define_table(statement, context):
        table = defined
    else:
        return Plan([])
    if to_run:
        check_new_target(statement, table, context)

    def create(columns: tuple[Field, ...]) -> ToTable:
        completed = replace(table, columns=columns)
        check_query_columns(completed)
        facts = creation_facts(replace(statement, columns=list(columns)), context)
        return ToTable(completed, overwrite=True, creates=True, facts=facts)

    return plan_query(query, planning, creates=create, watcher=watcher)


def query_of(
    statement: Query | CreateTable | RowChange | RebuildView, planning: PlanningContext, context: Context
) -> tuple[Query, PlanningContext]:
    """Return the query that a statement is, holds or stands for, and what to plan it under."""
    match statement:
        case RowChange():
            from hiveplay.commands.dml.row_changes import as_insert

            return as_insert(statement, planning, context)
        case RebuildView():
            from hiveplay.commands.ddl.materialized_views import as_overwrite

            return as_overwrite(statement, planning, context)
        case CreateTable():
            assert statement.query
            return statement.query, planning
    return statement, planning
