"""The statements that look inside a plan or its run: hiveplay's forms of EXPLAIN, PROFILE, TRACE and `.page`.

Those that run a statement give the executor no staging folder, so an INSERT writes nothing.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.dml.implied_queries import query_of
from hiveplay.commands.dml.queries import Planned, is_planned, plan_statement
from hiveplay.commands.explain.differences import note_settings_not_followed
from hiveplay.commands.result import Result, ResultKind
from hiveplay.errors import HiveError, UnsupportedError
from hiveplay.syntax.inspections import (
    Explain,
    ExplainCbo,
    ExplainMermaid,
    ExplainSteps,
    ExplainTree,
    OwnExplain,
    Profile,
    Trace,
)

if TYPE_CHECKING:
    from hiveplay.executor.observer import Observer
    from hiveplay.plan.stages import Plan
    from hiveplay.syntax.tree import Query

_SAMPLE_ROWS = 10


def require_planned(statement: object, name: str) -> Planned:
    if not is_planned(statement):
        hint = (
            f"{name} takes a SELECT, an INSERT, an UPDATE, a DELETE, a MERGE or a CREATE TABLE … AS SELECT."
        )
        raise UnsupportedError(f"{name} of a statement without a query", hint=hint)
    return statement


def _query(statement: Planned, context: Context) -> Query:
    return query_of(statement, replace(context.planning(), warn=lambda repeated: None), context)[0]


def _checked(plan: Plan, context: Context) -> Plan:
    from hiveplay.explain.naming import shorten_labels

    if not plan.fetch and not plan.writes:
        raise HiveError("The table exists already, so this statement would run no query.")
    note_settings_not_followed(context)
    return shorten_labels(plan)


def _plan(statement: object, name: str, context: Context, *, is_traced: bool = False) -> Plan:
    return _checked(plan_statement(require_planned(statement, name), context, is_traced=is_traced), context)


def _run(plan: Plan, observer: Observer, context: Context) -> None:
    options = context.execution(observer=observer)

    from hiveplay.executor.run import execute

    execute(plan, options)


def _width(context: Context) -> int:
    """Return at how many columns the line of an operator is cut."""
    return context.settings.number("hiveplay.tree.width") or sys.maxsize


def _result(lines: Iterable[str]) -> Result:
    return Result.of_lines(lines, ResultKind.PLAN)


@reads(ExplainTree)
def explain_tree(statement: ExplainTree, context: Context) -> Result:
    from hiveplay.explain.reader.findings import findings, findings_text
    from hiveplay.explain.reader.own_plan import as_printed
    from hiveplay.explain.reader.statement_findings import statement_findings
    from hiveplay.explain.tree import tree_text

    explained = require_planned(statement.statement, "EXPLAIN TREE")
    plan = _plan(explained, "EXPLAIN TREE", context)
    found = [
        *findings(as_printed(plan)),
        *statement_findings(_query(explained, context), plan, context.settings),
    ]
    return _result([*tree_text(plan, _width(context)), *(["", *findings_text(found)] if found else [])])


@reads(ExplainMermaid)
def explain_mermaid(statement: ExplainMermaid, context: Context) -> Result:
    from hiveplay.explain.mermaid import mermaid_text

    return Result.of_lines(mermaid_text(_plan(statement.statement, "EXPLAIN MERMAID", context)))


@reads(ExplainSteps)
def explain_steps(statement: ExplainSteps, context: Context) -> Result:
    from hiveplay.explain.steps import Steps

    explained, steps = require_planned(statement.statement, "EXPLAIN STEPS"), Steps()
    plan = _checked(plan_statement(explained, context, watcher=steps), context)
    return _result(steps.text(_query(explained, context), plan, _width(context)))


@reads(ExplainCbo)
def explain_cbo(statement: ExplainCbo, context: Context) -> Result:
    from hiveplay.explain.optimiser_outcome import OptimiserOutcome

    explained, outcome = require_planned(statement.statement, "EXPLAIN CBO"), OptimiserOutcome()
    _checked(plan_statement(explained, context, watcher=outcome), context)
    return _result(outcome.final_plan(_width(context)))


def count_rows(plan: Plan, context: Context) -> dict[int, int]:
    """Run a plan for EXPLAIN ANALYZE, and return the rows out of each operator by its id."""
    from hiveplay.tracing.profiler import Profiler

    profiler = Profiler(context.settings.size("hiveplay.memory"))
    _run(plan, profiler, context)
    return {operator.id: activity.rows_out for operator, activity in profiler.activities().items()}


@reads(Profile)
def profile(statement: Profile, context: Context) -> Result:
    from hiveplay.tracing.profiler import Profiler
    from hiveplay.tracing.reports.profile_text import profile_text

    plan = _plan(statement.statement, "PROFILE", context)
    profiler = Profiler(context.settings.size("hiveplay.memory"))
    start = perf_counter()
    _run(plan, profiler, context)
    seconds = perf_counter() - start
    return _result(profile_text(plan, profiler.activities(), seconds, _width(context)))


@reads(Trace)
def trace(statement: Trace, context: Context) -> Result:
    from hiveplay.commands.explain.trace import Tracer

    tracer = Tracer(_plan(statement.statement, "TRACE", context, is_traced=True), context)
    condition = statement.condition
    finish = tracer.backwards(condition) if condition and statement.on_result else tracer.forwards(condition)
    _run(tracer.plan, tracer.recording, context)
    return _result([*tracer.cardinality_violations(), *finish()])


def page(sql: str, context: Context) -> Result:
    """Run a statement and give the HTML of its page. `TRACE WHERE` in front chooses the player's rows."""
    from hiveplay.commands.explain.trace import Tracer
    from hiveplay.syntax.parser import parse_statement
    from hiveplay.tracing.reports.page import page_html

    sql = sql.strip().removesuffix(";")
    statement, condition = parse_statement(sql), None
    if isinstance(statement, Trace) and not statement.on_result:
        condition = statement.condition
        statement = statement.statement
    if isinstance(statement, Trace | Profile | Explain | OwnExplain):
        raise HiveError(".page takes the query alone, or after TRACE WHERE and a condition.")
    with context.warehouse.reading():
        tracer = Tracer(_plan(statement, ".page", context, is_traced=True), context, only_used_columns=True)
        conditions = tracer.source_conditions(condition)
        _run(tracer.plan, recording := tracer.recording, context)
        traces, _ = tracer.traces(conditions)
    html = page_html(sql, tracer.plan, recording.activities(), recording.samples(_SAMPLE_ROWS), traces)
    return Result.of_lines([html])
