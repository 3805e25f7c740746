"""Queries and all statements that write what a query gives: each is planned, executed and published."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from hiveplay.catalog.storage import ORC_SERDE, PARQUET_SERDE
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.dml.optimistic_reads import read
from hiveplay.commands.result import LazyRows, Result, ResultKind
from hiveplay.datatypes.types import Field
from hiveplay.syntax.row_changes import Merge, RowChange
from hiveplay.syntax.statements import CreateMaterializedView, CreateTable, RebuildView
from hiveplay.syntax.tree import Query

if TYPE_CHECKING:
    from collections.abc import Callable

    from hiveplay.plan.stages import Plan
    from hiveplay.planner.context import PlanningContext
    from hiveplay.planner.watching import Watcher


Planned: TypeAlias = Query | CreateTable | RowChange | RebuildView


def is_planned(statement: object) -> TypeGuard[Planned]:
    """Tell whether a statement has a plan of operators."""
    return isinstance(statement, Query | RowChange | RebuildView) or (
        isinstance(statement, CreateTable) and statement.query is not None
    )


def plan_statement(
    statement: Planned,
    context: Context,
    *,
    to_run: bool = False,
    is_logical: bool = False,
    is_traced: bool = False,
    watcher: Watcher | None = None,
) -> Plan:
    """Plan a statement for which `is_planned` holds. The caller keeps the warehouse from changing."""
    from hiveplay.plan.operators import ToTable
    from hiveplay.plan.stages import Plan
    from hiveplay.planner.planning import plan_query

    planning = replace(context.planning(), is_logical=is_logical, is_unseen=to_run, is_traced=is_traced)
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
    statement: Planned, planning: PlanningContext, context: Context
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


@handles(Query, RowChange, Merge, RebuildView)
def run_query(statement: Planned, context: Context) -> Result:
    if not isinstance(statement, Query) or any(branch.destination for branch in statement.branches):
        return Result(changed=write(lambda: plan_statement(statement, context, to_run=True), context))
    return read(
        lambda: plan_statement(statement, context, to_run=True), lambda plan: _fetch(plan, context), context
    )


def _fetch(plan: Plan, context: Context) -> Result:
    context.warehouse.require_data()

    from hiveplay.commands.dml.running import result_batches
    from hiveplay.executor.run import rows_of

    batches = result_batches(plan, context)
    rows = LazyRows(lambda: rows_of(batches(), plan.columns))
    return Result(ResultKind.ROWS, _result_columns(plan), rows, batches=batches)


def _result_columns(plan: Plan) -> list[Field]:
    """Hive lower-cases the fields of a struct, except where it fetches them straight from ORC or Parquet."""
    table = plan.fetch.scan.table if plan.fetch and plan.fetch.scan else None
    if table is None or table.storage.serde not in (ORC_SERDE, PARQUET_SERDE):
        return plan.columns

    from hiveplay.commands.show.descriptions import as_declared

    return [replace(column, type=as_declared(column.type)) for column in plan.columns]


def write(make_plan: Callable[[], Plan], context: Context) -> dict[str, int]:
    """Make a plan that writes and run it. No other writer gets between its reading and its commit.

    Return what `Result.changed` holds.
    """
    with context.warehouse.writing() as staging:
        plan = make_plan()
        if not plan.writes:
            return {}

        from hiveplay.commands.dml.publishing import publish

        if staging is None:
            publish(plan, {}, [], {}, context)
            return {}

        from hiveplay.commands.dml.gathered_statistics import gathered_by_write
        from hiveplay.commands.dml.running import run_plan

        staging.mkdir(parents=True, exist_ok=True)
        outcome = run_plan(plan, context, staging)
        publish(plan, outcome.staged, outcome.rewrites, gathered_by_write(outcome.gathered), context)
        return outcome.changed
