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
from hiveplay.syntax.tree import Query, Statement

if TYPE_CHECKING:
    from collections.abc import Callable

    from hiveplay.plan.stages import Plan
    from hiveplay.planner.watching import Watcher
    from hiveplay.syntax.row_changes import RowChange
    from hiveplay.syntax.statements import CreateTable, RebuildView


Planned: TypeAlias = "Query | CreateTable | RowChange | RebuildView"


def is_planned(statement: object) -> TypeGuard[Planned]:
    """Tell whether a statement has a plan of operators."""
    return isinstance(statement, Statement) and statement.has_plan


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
    from hiveplay.planner.planning import plan_query

    planning = replace(context.planning(), is_logical=is_logical, is_unseen=to_run, is_traced=is_traced)
    if isinstance(statement, Query):
        return plan_query(statement, planning, watcher=watcher)

    from hiveplay.commands.dml.implied_queries import plan_implied_query

    return plan_implied_query(statement, planning, context, watcher, to_run=to_run)


@handles(Query)
def run_query(statement: Planned, context: Context) -> Result:
    if not isinstance(statement, Query) or any(branch.destination for branch in statement.branches):
        return write(lambda: plan_statement(statement, context, to_run=True), context)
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


def write(make_plan: Callable[[], Plan], context: Context) -> Result:
    """Make a plan that writes and run it. No other writer gets between its reading and its commit."""
    with context.warehouse.writing() as staging:
        plan = make_plan()
        if not plan.writes:
            return Result()

        from hiveplay.commands.dml.publishing import publish

        if staging is None:
            publish(plan, {}, [], {}, context)
            return Result()

        from hiveplay.commands.dml.gathered_statistics import gathered_by_write
        from hiveplay.commands.dml.running import run_plan

        staging.mkdir(parents=True, exist_ok=True)
        outcome = run_plan(plan, context, staging)
        publish(plan, outcome.staged, outcome.rewrites, gathered_by_write(outcome.gathered), context)
        parts = [part for staged in outcome.staged.values() for part in staged]
        written = sum([part.rows for part in parts]), len(parts) * all(part.values for part in parts)
        return Result(changed=outcome.changed, written=written)
