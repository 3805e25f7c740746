"""TRACE: binds its condition before the run, and chooses the rows to show after it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from hiveplay.commands.context import Context
from hiveplay.datatypes.types import BOOLEAN, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.explain.captions import scan_name
from hiveplay.explain.wording import counted, listed, wrap
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import FileSink, Operator, TableScan, ToDirectory, ToTable
from hiveplay.plan.stages import Plan
from hiveplay.planner.binder.statements import bind_expression
from hiveplay.syntax import tree
from hiveplay.tracing.backward_lineage import BackwardLineage
from hiveplay.tracing.events import ForwardTrace
from hiveplay.tracing.forward_lineage import ForwardLineage
from hiveplay.tracing.recording import Recording
from hiveplay.tracing.reports.trace_text import backward_text, forward_text, why_empty
from hiveplay.tracing.sources import Sources

_SOURCE_ROWS, _RESULT_ROWS = 20, 5
_TRACE_WHERE = "TRACE WHERE <condition on a table's columns> <query>"
_Bound = TypeVar("_Bound", bound=Operator)
#: Some columns, and the column that each other way to write one stands for.
_Scope = tuple[Sequence[Field], Mapping[str, str]]


class Tracer:
    def __init__(self, plan: Plan, context: Context, *, only_used_columns: bool = False) -> None:
        self.plan = plan
        self.recording = Recording(
            plan, context.settings.size("hiveplay.memory"), only_used_parts=only_used_columns
        )
        self._context = context
        catalog = replace(context.query_catalog(), warn=lambda repeated: None)
        self._sources = Sources(self.recording, catalog, only_used_columns=only_used_columns)
        self._scans = [scan for scan in self.recording.flow.operators if isinstance(scan, TableScan)]

    def forwards(self, condition: tree.Expression | None) -> Callable[[], list[str]]:
        """Return what writes the trace of the source rows that meet a condition, once the plan has run."""
        conditions = self.source_conditions(condition)

        def text() -> list[str]:
            traces, total = self.traces(conditions)
            lines = forward_text(self.plan, traces)
            if not self._scans:
                return ["No table is read: LIMIT 0 leaves nothing to do."]
            if not total:
                tables = listed(list(dict.fromkeys([scan_name(scan) for scan in conditions])))
                return wrap(
                    f"No row of {tables} meets the condition." if condition else f"No rows in {tables}.",
                    "",
                    "",
                )
            if total == len(traces):
                return lines[:-1]
            if condition:
                return lines + wrap(
                    f"These are {len(traces)} of the {counted(total)} that meet the condition."
                )
            first = f"These are the first {len(traces)} source rows. To follow others:"
            return [*lines, first, _TRACE_WHERE]

        return text

    def cardinality_violations(self) -> list[str]:
        """Say, after the run, which source rows of a MERGE match one row of its target."""
        for sink in self.recording.flow.sinks:
            match sink:
                case FileSink(destination=ToTable(is_cardinality_check=True)):
                    lineage = BackwardLineage(self.recording, self._sources)
                    if places := lineage.find(sink, Constant(True, BOOLEAN), ["val"]).to_pylist():
                        problem = f"several source rows match {counted(len(places))} of the target"
                        traces = [lineage.of(sink, place) for place in places[:_RESULT_ROWS]]
                        return [*wrap(f"This MERGE would fail: {problem}."), "", *backward_text(traces)]
        return []

    def source_conditions(self, condition: tree.Expression | None) -> dict[TableScan, Expression | None]:
        """Bind a condition to every scan whose columns it fits."""
        if condition is None or not self._scans:
            return dict.fromkeys(self._scans)
        scopes: dict[TableScan, _Scope] = {}
        for scan in self._scans:
            if scan.table:
                columns = [*scan.table.columns, *scan.table.partition_columns]
                qualifiers = (scan.alias, *scan.other_aliases, scan.table.name)
                scopes[scan] = columns, {f"{table}.{c.name}": c.name for table in qualifiers for c in columns}
        hint = "TRACE WHERE takes a condition on the columns of one table that the query reads"
        hint += f": {listed(list(dict.fromkeys([scan_name(scan) for scan in scopes])))}." if scopes else "."
        return {**self._bind(condition, scopes, f"{hint} For the result's columns, use TRACE RESULT WHERE.")}

    def _bind(
        self, condition: tree.Expression, scopes: Mapping[_Bound, _Scope], hint: str
    ) -> dict[_Bound, Expression]:
        bound, errors = {}, []
        for operator, (columns, names) in scopes.items():
            try:
                bound[operator] = bind_expression(
                    _renamed(condition, names), columns, self._context.planning()
                )
            except HiveError as failure:
                errors.append(failure)
        if not bound:
            # An unknown name says least: it is what every other table has against the condition.
            errors.sort(key=lambda error: (_is_unknown_name(error), -(error.span.start if error.span else 0)))
            error = errors[0] if errors else SemanticError("The query reads no table", span=condition.span)
            error.hint = hint if _is_unknown_name(error) or not errors else error.hint
            raise error
        if (type := next(iter(bound.values())).type) != BOOLEAN:
            raise SemanticError(f"The condition of TRACE must be a boolean, not {type}", span=condition.span)
        return bound

    def traces(self, conditions: Mapping[TableScan, Expression | None]) -> tuple[list[ForwardTrace], int]:
        """Follow the first rows that meet their scan's condition, the scans taking turns. Also count them."""
        found = [self._sources.find(scan, condition, _SOURCE_ROWS) for scan, condition in conditions.items()]
        turns = sorted(
            [(turn, scan) for scan, (places, _) in enumerate(found) for turn in range(len(places))]
        )
        chosen = sorted([(scan, turn) for turn, scan in turns[:_SOURCE_ROWS]])
        traces = ForwardLineage(self.recording, self._sources).traces(
            [found[scan][0][turn] for scan, turn in chosen]
        )
        return traces, sum(total for _, total in found)

    def backwards(self, condition: tree.Expression) -> Callable[[], list[str]]:
        """Return what writes the sources of the result rows that meet a condition, once the plan has run."""
        scopes = {sink: self._result_scope(sink) for sink in self.recording.flow.sinks}
        known = listed([column.name for columns, _ in scopes.values() for column in columns], most=12)
        hint = f"TRACE RESULT WHERE takes a condition on the result's columns: {known}."
        conditions = self._bind(condition, scopes, hint)

        def text() -> list[str]:
            lineage = BackwardLineage(self.recording, self._sources)
            found = {
                s: lineage.find(s, test, [c.name for c in scopes[s][0]]) for s, test in conditions.items()
            }
            first = [
                (sink, place) for sink, places in found.items() for place in places[:_RESULT_ROWS].to_pylist()
            ]
            lines = backward_text([lineage.of(sink, place) for sink, place in first[:_RESULT_ROWS]])
            total = sum(map(len, found.values()))
            if not any(len(self.recording.received(sink)) for sink in conditions):
                dead_ends = [end for sink in conditions for end in lineage.dead_ends(sink)]
                return wrap(f"The result has no rows{why_empty(dead_ends)}.")
            if not total:
                return [
                    "No result row meets the condition. To see where a source row was lost:",
                    _TRACE_WHERE,
                ]
            if total <= _RESULT_ROWS:
                return lines[:-1]
            return [*lines, f"These are {_RESULT_ROWS} of the {counted(total)} that meet the condition."]

        return text

    def _result_scope(self, sink: Operator) -> _Scope:
        """A result's column goes by its name in the header, without its table, and as the query wrote it."""
        feeder = next(iter(self.recording.flow.feeders[sink]), sink)
        slots = (feeder.parent if isinstance(feeder, FileSink) else feeder).schema
        columns: dict[str, Field] = {}
        names: dict[str, str] = {}
        for place, column in enumerate(self._columns_of(sink)):
            bare = column.name.rpartition(".")[2]
            name = f"_c{place}" if bare in columns else bare
            columns[name] = Field(name, column.type)
            for spelling in [column.name, *[_compact(slot.label) for slot in slots[place : place + 1]]]:
                names.setdefault(spelling, name)
        return list(columns.values()), {
            written: name for written, name in names.items() if written not in columns
        }

    def _columns_of(self, sink: Operator) -> list[Field]:
        match sink:
            case FileSink(destination=ToTable(table, partition=partition) as target):
                dynamic = [
                    column.name for column in table.partition_columns if partition.get(column.name) is None
                ]
                names = [column.name.lower() for column in target.columns] + dynamic
                return [Field(name, slot.type) for name, slot in zip(names, sink.parent.schema, strict=False)]
            case FileSink(destination=ToDirectory(columns=columns)):
                return list(columns)
        return self.plan.columns


def _is_unknown_name(error: HiveError) -> bool:
    return isinstance(error, SemanticError) and error.code in (10002, 10004)


def _compact(sql: str) -> str:
    return "".join(sql.lower().split())


def _renamed(node: tree.Expression, names: Mapping[str, str]) -> tree.Expression:
    """Copy an expression, with a bare name in the place of each `column`, `t.column` or `f(x)` in `names`."""
    match node:
        case tree.Name(span, name) if name in names:
            return tree.Name(span, names[name])
        case tree.Dot(span, tree.Name(name=table), field) if f"{table}.{field.name}" in names:
            return tree.Name(span, names[f"{table}.{field.name}"])
        case tree.Call(span) if _compact(span.text) in names:
            return tree.Name(span, names[_compact(span.text)])
        case tree.Dot():
            return replace(node, base=_renamed(node.base, names))
        case tree.Cast():
            return replace(node, operand=_renamed(node.operand, names))
        case tree.Call():
            return replace(node, arguments=[_renamed(argument, names) for argument in node.arguments])
    return node
