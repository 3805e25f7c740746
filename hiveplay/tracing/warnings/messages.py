"""The warnings after a run: what happened, on which values, and what to do about it."""

from __future__ import annotations

from hiveplay.explain.captions import input_name, join_clause, join_keys
from hiveplay.explain.wording import clip, counted, labels, literal, one_line, sql
from hiveplay.plan.attributes import label_of
from hiveplay.plan.expressions import Constant
from hiveplay.tracing.events import Cell
from hiveplay.tracing.reports.cells import equations
from hiveplay.tracing.reports.reasons import piece
from hiveplay.tracing.warnings import findings
from hiveplay.tracing.warnings.findings import Finding


def warning_text(finding: Finding) -> str:
    """Return one line, without the word "Warning"."""
    match finding:
        case findings.ViewDroppedRows(operator, count):
            span = operator.origin and operator.origin.span
            view = clip(one_line(span.text), 80) if span else f"LATERAL VIEW {operator.function.name}"
            return (
                f"{view} dropped {counted(count)} for which the function gave nothing."
                f" LATERAL VIEW OUTER would keep {'it' if count == 1 else 'them'}."
            )
        case findings.NotInMetNull(test):
            return (
                f"{piece(test, 'NOT IN')} met a NULL among the values, so NOT IN is never true."
                " Filter the NULLs out, or use NOT EXISTS."
            )
        case findings.PaddingRemoved(condition, where, test, count):
            return (
                f"{piece(test, sql(test, labels(where.parent)))} removed"
                f" {'the 1 row' if count == 1 else f'all {count:,} rows'} that {join_clause(condition)}"
                f" padded with NULLs. To keep {'it' if count == 1 else 'them'}, move the condition into ON."
            )
        case findings.JoinNarrowed(condition, test):
            return (
                f"{piece(test, label_of(test))} removes every row that {condition.origin} would pad with"
                " NULLs, and so makes it an inner join. To keep those rows, move the condition into ON."
            )
        case findings.RowsMultiplied(join, key, tags, counts):
            named = map(Cell, join_keys(join, tags[0]), [part.type for part in join.keys[tags[0]]], key)
            first, second = (input_name(join.parents[tag]) for tag in tags)
            return (
                f"The join multiplied rows, for its key repeats on both sides: {equations(named)} has"
                f" {counted(counts[0])} in {first} and {counts[1]:,} in {second}, which gives"
                f" {counts[0] * counts[1]:,}. Make one side unique first, or join on more columns."
            )
        case (
            findings.NullConstant(constant, target)
            | findings.MadeNulls(operand=Constant() as constant, target=target)
        ):
            return (
                f"{literal(constant.value, constant.type)} becomes NULL when it is converted to {target},"
                " so a comparison with it is never true."
            )
        case findings.Slip(text):
            return text
        case findings.MadeNulls(source, operand, target, count, example):
            return (
                f"Converting {clip(sql(operand, labels(source)), 80)} to {target} turned"
                f" {counted(count, 'value')} into NULL{':' if count == 1 else ', such as'}"
                f" {literal(example, operand.type)}."
            )
        case findings.UnseenNull(source, cast, example, type):
            return (
                f"The cluster will differ: {clip(sql(cast, labels(source)), 80)} IS NOT NULL is false here"
                f" for {literal(example, type)}, but true in Hive, which leaves the cast out."
                " SET hive.cbo.enable=false."
            )
        case findings.ClusterBug(text):
            return f"The cluster will differ: {text} SET hive.cbo.enable=false."
        case findings.LostDigits(source, operand, example):
            return (
                f"{clip(sql(operand, labels(source)), 80)} was compared as a double, which cannot tell"
                f" {literal(example, operand.type)} from the numbers next to it. CAST both sides to one type."
            )
