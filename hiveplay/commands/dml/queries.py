"""Queries, inserts and CREATE TABLE AS SELECT: each is planned, executed and published."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

from hiveplay.catalog.storage import ORC_SERDE, PARQUET_SERDE
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.dml.optimistic_reads import read
from hiveplay.commands.result import LazyRows, Result, ResultKind
from hiveplay.datatypes.types import Field
from hiveplay.syntax.statements import CreateTable
from hiveplay.syntax.tree import Query

if TYPE_CHECKING:
    from collections.abc import Callable

    from hiveplay.plan.stages import Plan
    from hiveplay.planner.watching import Watcher


def is_planned(statement: object) -> TypeGuard[Query | CreateTable]:
    """Tell whether a statement has a plan of operators."""
    return isinstance(statement, Query) or (
        isinstance(statement, CreateTable) and statement.query is not None
    )


def plan_statement(
    statement: Query | CreateTable,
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
    if isinstance(statement, Query):
        return plan_query(statement, planning, watcher=watcher)

    from hiveplay.commands.ddl.create_table import check_new_target, check_query_columns, define_table
    from hiveplay.commands.explain.creation_facts import creation_facts

    assert statement.query
    table = define_table(statement, context)
    if table is None:
        return Plan([])
    if to_run:
        check_new_target(statement, table, context)

    def create(columns: tuple[Field, ...]) -> ToTable:
        completed = replace(table, columns=columns)
        check_query_columns(completed)
        facts = creation_facts(replace(statement, columns=list(columns)), context)
        return ToTable(completed, overwrite=True, creates=True, facts=facts)

    return plan_query(statement.query, planning, creates=create, watcher=watcher)


@handles(Query)
def run_query(statement: Query | CreateTable, context: Context) -> Result:
    if isinstance(statement, CreateTable) or any(branch.destination for branch in statement.branches):
        write(lambda: plan_statement(statement, context, to_run=True), context)
        return Result()
    return read(
        lambda: plan_statement(statement, context, to_run=True), lambda plan: _fetch(plan, context), context
    )


def _fetch(plan: Plan, context: Context) -> Result:
    context.warehouse.require_data()

    from hiveplay.commands.dml.running import run_plan

    return Result(ResultKind.ROWS, _result_columns(plan), LazyRows(run_plan(plan, context).rows))


def _result_columns(plan: Plan) -> list[Field]:
    """Hive lower-cases the fields of a struct, except where it fetches them straight from ORC or Parquet."""
    table = plan.fetch.scan.table if plan.fetch and plan.fetch.scan else None
    if table is None or table.storage.serde not in (ORC_SERDE, PARQUET_SERDE):
        return plan.columns

    from hiveplay.commands.show.descriptions import as_declared

    return [replace(column, type=as_declared(column.type)) for column in plan.columns]


def write(make_plan: Callable[[], Plan], context: Context) -> None:
    """Make a plan that writes and run it. No other writer gets between its reading and its commit."""
    with context.warehouse.writing() as staging:
        plan = make_plan()
        if not plan.writes:
            return

        from hiveplay.commands.dml.publishing import publish

        staged = {}
        if staging:
            from hiveplay.commands.dml.running import run_plan

            staging.mkdir(parents=True, exist_ok=True)
            staged = run_plan(plan, context, staging).staged
        publish(plan, staged, context)
