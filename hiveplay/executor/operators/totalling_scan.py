"""A scan that feeds nothing but counts and extremes of whole columns, which a file's footer helps to find."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from hiveplay.executor.file_parts import FilePart, FileRun
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.scans import RunningTableScan
from hiveplay.formats import reading
from hiveplay.formats.model import Request, Total
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.expressions import Column, FieldAccess
from hiveplay.plan.operators import Aggregation, GroupBy, Select, TableScan
from hiveplay.vectors.batch import Batch


class TotallingScan(RunningTableScan):
    """Where its format knows the totals of a split, it forwards them as partial results of the Group By."""

    def feed(self, part: FilePart | FileRun | None, batches: Iterable[Batch]) -> None:
        if isinstance(part, FilePart) and not self.watcher and (totals := _totals_of(self.plan)):
            warn = self.context.output.warnings.append if self.context.environment.warns else None
            if found := reading.totals(part.split, part.layout, totals, Request((), warn=warn)):
                group: Running[Any] = self.children[0][0]
                group = group if isinstance(group.plan, GroupBy) else group.children[0][0]
                group.forward(Batch(dict(zip(group.plan.names, found, strict=True)), 1))
                return
        super().feed(part, batches)


def _totals_of(scan: TableScan) -> list[Total] | None:
    match scan.children:
        case [Select(children=[GroupBy(keys=[]) as group]) as select]:
            selected = dict(zip(select.names, select.expressions, strict=True))
        case [GroupBy(keys=[]) as group]:
            selected = {}
        case _:
            return None
    if not scan.table or scan.row_limit is not None or group.needs_whole_groups:
        return None
    indexes = {column.name: index for index, column in enumerate(scan.table.columns)}

    def total(call: Aggregation) -> Total | None:
        name = call.function.name
        if name not in ("count", "min", "max") or call.distinct or not is_built_in(call.function):
            return None
        if len(call.arguments) != 1:
            return None if call.arguments else Total(name, None)
        value, fields = call.arguments[0].substitute(selected), list[int]()
        if not value.type.is_primitive or value.type != call.bound.takes[0]:
            return None
        while isinstance(value, FieldAccess):
            fields.insert(0, value.index)
            value = value.operand
        if not isinstance(value, Column) or value.name not in indexes:
            return None
        return Total(name, indexes[value.name], tuple(fields))

    totals = [each for each in map(total, group.aggregations) if each]
    return totals if len(totals) == len(group.aggregations) else None
