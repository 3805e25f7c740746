"""Works the estimates down the graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import (
    Filter,
    GroupBy,
    GroupByMode,
    Join,
    LateralViewForward,
    LateralViewJoin,
    Limit,
    Operator,
    ReduceSink,
    Select,
    Statistics,
    TableScan,
)
from hiveplay.planner.clauses.joins import OUTER
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.statistics.columns import (
    ColumnGuess,
    Guesses,
    data_size,
    guess_outputs,
    merged,
    rescaled,
)
from hiveplay.planner.statistics.scans import scan_statistics
from hiveplay.planner.statistics.selectivity import SETTLED, passing
from hiveplay.planner.statistics.widths import STRING_OBJECT, object_width

_LARGEST = 2**63 - 1
#: The Select of a lateral view's input still counts the virtual columns that it lost, ROW__ID twice.
_VIEWED_WIDTH = 344
_LAST_MODES = (GroupByMode.MERGE_PARTIAL, GroupByMode.COMPLETE, GroupByMode.FINAL)


@dataclass(frozen=True)
class _Estimate:
    rows: int
    size: int
    basic_state: str
    column_state: str
    columns: Guesses = field(default_factory=dict)

    @property
    def trusts_columns(self) -> bool:
        return self.basic_state == "COMPLETE" and self.column_state != "NONE"

    def with_rows(self, rows: int, by_columns: bool | None = None) -> _Estimate:
        """The size follows from the columns if they are trusted, and otherwise shrinks or grows in step."""
        rows = min(max(rows, 1), _LARGEST)
        ratio = rows / max(self.rows, 1)
        if not (self.trusts_columns if by_columns is None else by_columns):
            return replace(self, rows=rows, size=int(ratio * self.size))
        columns = rescaled(self.columns, ratio)
        return replace(self, rows=rows, size=data_size(columns, rows), columns=columns)


def estimate_statistics(graph: OperatorGraph) -> None:
    estimates: dict[Operator, _Estimate] = {}
    for operator in graph.operators():
        own = _estimate(operator, [estimates[parent] for parent in operator.parents])
        own = estimates[operator] = replace(own, rows=min(own.rows, _LARGEST), size=min(own.size, _LARGEST))
        operator.statistics = Statistics(own.rows, own.size, own.basic_state, own.column_state)


def _estimate(operator: Operator, inputs: Sequence[_Estimate]) -> _Estimate:
    if isinstance(operator, TableScan):
        scanned = scan_statistics(operator)
        return _Estimate(scanned.rows, scanned.size, scanned.basic_state, scanned.column_state)
    first = inputs[0]
    match operator:
        case Filter():
            is_scanned = isinstance(operator.parent, TableScan)
            settled = [slot.name for slot in operator.schema if slot.is_virtual and is_scanned]
            return _filtered(first, operator.predicate, settled)
        case Select(is_star=True, parents=[LateralViewForward()]) if first.trusts_columns:
            columns = guess_outputs(operator, first.columns, first.rows)
            if _carries_virtual_columns(operator.parent):
                columns[""] = ColumnGuess(_VIEWED_WIDTH, 1)
            return replace(first, columns=columns, size=data_size(columns, first.rows))
        case Select() | ReduceSink() if first.trusts_columns:
            columns = guess_outputs(operator, first.columns, first.rows)
            is_resized = isinstance(operator, Select) and not operator.is_star
            return replace(
                first, columns=columns, size=data_size(columns, first.rows) if is_resized else first.size
            )
        case GroupBy():
            return _grouped(operator, first)
        case Join():
            return _joined(operator, inputs)
        case Limit() if first.trusts_columns:
            return first.with_rows(operator.count) if operator.count <= first.rows else first
        case Limit(count=0):
            return replace(first, rows=0, size=0, basic_state="NONE")
        case Limit() if operator.count < first.rows:
            return replace(first, rows=operator.count, size=operator.count * (first.size // first.rows))
    total = first
    for other in inputs[1:]:
        total = _Estimate(
            total.rows + other.rows,
            total.size + other.size,
            *_states([total, other]),
            merged(total.columns, other.columns),
        )
    return total


def _carries_virtual_columns(operator: Operator) -> bool:
    while isinstance(operator, Filter | LateralViewForward | LateralViewJoin):
        operator = operator.parent.parent if isinstance(operator, LateralViewJoin) else operator.parent
    return isinstance(operator, TableScan)


def _states(inputs: Sequence[_Estimate]) -> tuple[str, str]:
    is_complete = all(each.basic_state == "COMPLETE" for each in inputs)
    column_state = inputs[0].column_state
    for each in inputs[1:]:
        if each.column_state != column_state:
            column_state = (
                "COMPLETE" if (column_state, each.column_state) == ("NONE", "COMPLETE") else "PARTIAL"
            )
    return "COMPLETE" if is_complete else "PARTIAL", column_state


def _filtered(estimate: _Estimate, predicate: Expression, settled: Sequence[str] = ()) -> _Estimate:
    guesses = {**estimate.columns, **dict.fromkeys(settled, SETTLED)}
    rows = passing(predicate, estimate.rows, guesses) if estimate.size > 0 else 1
    return estimate.with_rows(rows) if rows <= estimate.rows else estimate


def _grouped(group: GroupBy, source: _Estimate) -> _Estimate:
    sets = len(group.grouping_sets) or 1
    if source.trusts_columns:
        keys = guess_outputs(group, source.columns, source.rows)
        combinations = prod(guess.distinct + bool(guess.nulls) for guess in keys.values()) or source.rows // 2
        rows = (
            min(source.rows, combinations)
            if group.mode in _LAST_MODES
            else min(source.rows * sets // 2, combinations * sets)
        )
        estimate = replace(source, columns=keys).with_rows(rows)
    else:
        estimate = source.with_rows(source.rows // 2 if group.mode in _LAST_MODES else source.rows * sets)
    if not group.aggregations:
        return estimate
    results = group.schema[-len(group.aggregations) :]
    guesses = {
        slot.name: ColumnGuess(
            object_width(slot.type), estimate.rows, overhead=STRING_OBJECT * slot.type.is_text
        )
        for slot in results
    }
    estimate = replace(estimate, columns=merged(estimate.columns, guesses))
    if not group.keys:
        return estimate.with_rows(1, by_columns=True)
    return estimate if estimate.column_state == "NONE" else estimate.with_rows(estimate.rows, by_columns=True)


def _joined(join: Join, inputs: Sequence[_Estimate]) -> _Estimate:
    if join.null_safe:
        largest = max(inputs, key=lambda each: each.rows)
        factor = to_float(1.1)
        rows, size = [int(amount * (len(inputs) - 1) * factor) for amount in (largest.rows, largest.size)]
    else:
        rows = size = 1
        for each in inputs:
            rows, size = min(rows * each.rows, _LARGEST), min(size * each.rows + each.size * rows, _LARGEST)
    joined = _Estimate(rows, size, _states(inputs)[0], "NONE")
    if not any(condition.type in OUTER for condition in join.conditions):
        for predicate in join.residual:
            joined = _filtered(joined, predicate)
    return joined
