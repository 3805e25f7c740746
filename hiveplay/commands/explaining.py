"""Hive's EXPLAIN."""

from __future__ import annotations

from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.queries import is_planned, plan_statement
from hiveplay.errors import UnsupportedError
from hiveplay.result import Result, ResultKind
from hiveplay.settings import default
from hiveplay.syntax.statements import CreateTable, Explain, ExplainOption
from hiveplay.syntax.tree import Query

#: Settings that change Hive's plans and none of hiveplay's.
_NOT_FOLLOWED = {
    "hive.auto.convert.sortmerge.join",
    "hive.cbo.enable",
    "hive.compute.query.using.stats",
    "hive.execution.engine",
    "hive.optimize.bucketmapjoin",
    "hive.optimize.bucketmapjoin.sortedmerge",
    "hive.optimize.correlation",
    "hive.optimize.index.filter",
    "hive.optimize.metadataonly",
    "hive.optimize.skewjoin",
    "hive.optimize.skewjoin.compiletime",
    "hive.optimize.sort.dynamic.partition",
    "hive.optimize.union.remove",
    "hive.stats.column.autogather",
    "hive.stats.fetch.column.stats",
    "hive.vectorized.execution.enabled",
}


@handles(Explain)
def explain(statement: Explain, context: Context) -> Result:
    options, explained = statement.options, statement.statement
    for option in (ExplainOption.AUTHORIZATION, ExplainOption.REOPTIMIZATION):
        if option in options:
            raise UnsupportedError(f"EXPLAIN {option.value}")
    if not is_planned(explained):
        from hiveplay.commands.command_plans import explain_command

        if options:
            context.note("Of a statement that is no query, hiveplay prints only the plain plan.")
        return Result.of_lines(explain_command(explained, context), ResultKind.PLAN)
    if ExplainOption.ANALYZE in options:
        from hiveplay.commands import inspection

        result = inspection.explain(statement, context)
    else:
        result = _plan_lines(explained, options, context)
    _note_differences(options, context)
    return result


def _plan_lines(
    statement: Query | CreateTable, options: frozenset[ExplainOption], context: Context
) -> Result:
    from hiveplay.explain import hive_text

    with context.warehouse.reading():
        plan = plan_statement(statement, context, is_logical=ExplainOption.LOGICAL in options)
    if options & {ExplainOption.DEPENDENCY, ExplainOption.FORMATTED}:
        from hiveplay.explain.hive_json import explain_dependency, explain_formatted

        to_json = explain_dependency if ExplainOption.DEPENDENCY in options else explain_formatted
        return Result.of_lines(to_json(plan))
    to_text = hive_text.explain_logical if ExplainOption.LOGICAL in options else hive_text.explain_text
    lines = to_text(plan)
    if ExplainOption.VECTORIZATION in options:
        conditions = "  enabledConditionsNotMet: [hive.vectorized.execution.enabled IS false]"
        lines = ["PLAN VECTORIZATION:", "  enabled: false", conditions, "", *lines]
    return Result.of_lines(lines, ResultKind.PLAN)


def _note_differences(options: frozenset[ExplainOption], context: Context) -> None:
    if ExplainOption.EXTENDED in options:
        context.note(
            "This is the plain plan. What EXTENDED adds (paths, table properties) only a cluster has."
        )
    differing = [
        f"{key}={value}"
        for key, value in context.settings.changed.items()
        if key in _NOT_FOLLOWED and value.lower() != (default(key) or "").lower()
    ]
    if differing:
        context.note_once(
            f"hiveplay does not follow {', '.join(differing)}, so the cluster's plan will differ."
        )
