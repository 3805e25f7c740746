"""Hive's EXPLAIN."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.dml.queries import is_planned, plan_statement
from hiveplay.commands.explain.differences import note_settings_not_followed
from hiveplay.commands.result import Result, ResultKind
from hiveplay.conf.settings import Settings
from hiveplay.errors import UnsupportedError
from hiveplay.explain.hive_stages import StageDescription, describe_stages
from hiveplay.explain.hive_text import explain_logical, explain_text
from hiveplay.explain.hive_vectorization import heading
from hiveplay.plan.stages import Plan
from hiveplay.syntax.inspections import Explain, ExplainOption, VectorizationOption

_Options = frozenset[ExplainOption | VectorizationOption]


@handles(Explain)
def explain(statement: Explain, context: Context) -> Result:
    options, explained = statement.options, statement.statement
    for option in (ExplainOption.AUTHORIZATION, ExplainOption.REOPTIMIZATION):
        if option in options:
            raise UnsupportedError(f"EXPLAIN {option.value}")
    if not is_planned(explained):
        from hiveplay.commands.explain.command_plans import describe_command

        return _printed(Plan([]), describe_command(explained, context), options, None, context.settings)
    counts = None
    with context.warehouse.reading():
        plan = plan_statement(explained, context, is_logical=ExplainOption.LOGICAL in options)
        if ExplainOption.ANALYZE in options and ExplainOption.LOGICAL not in options:
            from hiveplay.commands.explain.inspection import count_rows

            counts = count_rows(plan, context)
    _note_differences(options, context)
    stages = describe_stages(plan, with_vectorization=ExplainOption.VECTORIZATION in options)
    return _printed(plan, stages, options, counts, context.settings)


def _printed(
    plan: Plan,
    stages: list[StageDescription],
    options: _Options,
    actual_rows: Mapping[int, int] | None,
    settings: Settings,
) -> Result:
    if options & {ExplainOption.DEPENDENCY, ExplainOption.FORMATTED}:
        from hiveplay.explain.hive_json import explain_dependency, explain_formatted

        if ExplainOption.DEPENDENCY in options:
            return Result.of_lines(explain_dependency(plan))
        return Result.of_lines(explain_formatted(stages, actual_rows))
    if ExplainOption.LOGICAL in options:
        lines = explain_logical(plan)
    elif settings.is_tez and settings.flag("hive.explain.user") and ExplainOption.EXTENDED not in options:
        from hiveplay.explain.hive_short_text import explain_short_text

        lines = [*_optimiser_verdict(plan, settings), *explain_short_text(stages, actual_rows)]
        return Result.of_lines(lines, ResultKind.PLAN)
    else:
        lines = explain_text(stages, actual_rows, only_summary=VectorizationOption.ONLY in options)
    if ExplainOption.VECTORIZATION in options:
        lines = [*heading(settings.flag("hive.vectorized.execution.enabled")), *lines]
    return Result.of_lines(lines, ResultKind.PLAN)


def _optimiser_verdict(plan: Plan, settings: Settings) -> list[str]:
    if not settings.flag("hive.cbo.enable") or not plan.stages():
        return []
    cause = f" due to missing feature [{plan.missing_feature}]" if plan.missing_feature else ""
    return ["Plan optimized by CBO." if plan.is_cost_based else f"Plan not optimized by CBO{cause}.", ""]


def _note_differences(options: _Options, context: Context) -> None:
    if ExplainOption.EXTENDED in options:
        context.note(
            "This is the plain plan. What EXTENDED adds (paths, table properties) only a cluster has."
        )
    if options & {VectorizationOption.OPERATOR, VectorizationOption.EXPRESSION, VectorizationOption.DETAIL}:
        context.note(
            "This is the SUMMARY level. hiveplay does not name the vectorised class of each operator."
        )
    note_settings_not_followed(context)
