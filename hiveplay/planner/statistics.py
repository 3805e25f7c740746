"""Hive's estimates of the rows and bytes that leave each operator, without column statistics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import floor

from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.plan.operators import (
    Filter,
    GroupBy,
    GroupByMode,
    Join,
    LateralViewJoin,
    Limit,
    Operator,
    Statistics,
    TableScan,
    Union,
)
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.joins import OUTER
from hiveplay.planner.scan_statistics import scan_statistics
from hiveplay.planner.widths import ColumnWidths, aggregated_width

_LARGEST = 2**63 - 1
_STATES = ("NONE", "PARTIAL", "COMPLETE")


def estimate_statistics(graph: OperatorGraph) -> None:
    widths = ColumnWidths()
    for operator in graph.operators():
        inputs = [parent.statistics for parent in operator.parents if parent.statistics]
        estimate = widths.resized(operator, _estimate(operator, inputs))
        operator.statistics = replace(
            estimate, rows=min(estimate.rows, _LARGEST), size=min(estimate.size, _LARGEST)
        )


def _estimate(operator: Operator, inputs: Sequence[Statistics]) -> Statistics:
    match operator:
        case TableScan():
            return scan_statistics(operator)
        case Filter():
            return _filtered(inputs[0], operator.predicate)
        case GroupBy():
            return _grouped(operator, inputs[0])
        case Join():
            return _joined(operator, inputs)
        case Limit() if operator.count < inputs[0].rows:
            return replace(
                inputs[0], rows=operator.count, size=operator.count * (inputs[0].size // inputs[0].rows)
            )
        case Union() | LateralViewJoin():
            return _combined(inputs, sum(each.rows for each in inputs), sum(each.size for each in inputs))
    return inputs[0]


def _combined(inputs: Sequence[Statistics], rows: int, size: int) -> Statistics:
    basic = min((each.basic_state for each in inputs), key=_STATES.index)
    columns = {each.column_state for each in inputs}
    return Statistics(rows, size, basic, columns.pop() if len(columns) == 1 else "PARTIAL")


def _scaled(statistics: Statistics, rows: int) -> Statistics:
    rows = max(rows, 1)
    return replace(
        statistics, rows=rows, size=int(rows / statistics.rows * statistics.size) if statistics.rows else 0
    )


def _filtered(statistics: Statistics, predicate: Expression) -> Statistics:
    rows = _passing(predicate, statistics.rows) if statistics.size > 0 else 1
    return _scaled(statistics, rows) if rows <= statistics.rows else statistics


def _passing(predicate: Expression, rows: int) -> int:
    if rows <= 1:
        return 1
    if isinstance(predicate, Constant):
        return 0 if predicate.value is False else rows
    match predicate.name if isinstance(predicate, Call) else None:
        case "and":
            for operand in predicate.operands:
                rows = _passing(operand, rows)
            return rows
        case "or":
            return min(rows, sum(_passing(operand, rows) for operand in predicate.operands))
        case "not" if not isinstance(predicate.operands[0], Column):
            return rows - _passing(predicate.operands[0], rows)
        case "in" if isinstance(predicate.operands[0], Column) and all(
            o.is_constant for o in predicate.operands[1:]
        ):
            return floor(rows / 2 + 0.5)
        case "between":
            return rows // 9 if rows > 5 else 1
        case "<" | "<=" | ">" | ">=":
            return rows // 3
        case "<>" | "isnotnull":
            return rows
    return rows // 2


def _grouped(group: GroupBy, statistics: Statistics) -> Statistics:
    if not group.keys:
        inputs = {
            s.name.removeprefix("VALUE."): s.type for s in group.parent.schema if s.name.startswith("VALUE.")
        }
        partial = inputs if group.mode is not GroupByMode.COMPLETE else {}
        widths = {name: aggregated_width(type) for name, type in partial.items()}
        for slot in group.schema:
            widths[slot.name] = max(widths.get(slot.name, 0), aggregated_width(slot.type))
        return replace(statistics, rows=1, size=sum(widths.values()))
    if group.mode in (GroupByMode.MERGE_PARTIAL, GroupByMode.COMPLETE, GroupByMode.FINAL):
        return _scaled(statistics, statistics.rows // 2)
    return _scaled(statistics, statistics.rows * (len(group.grouping_sets) or 1))


def _joined(join: Join, inputs: Sequence[Statistics]) -> Statistics:
    if join.null_safe:
        largest = max(inputs, key=lambda each: each.rows)
        factor = to_float(1.1)
        rows, size = [int(amount * (len(inputs) - 1) * factor) for amount in (largest.rows, largest.size)]
    else:
        rows = size = 1
        for each in inputs:
            rows, size = min(rows * each.rows, _LARGEST), min(size * each.rows + each.size * rows, _LARGEST)
    joined = replace(_combined(inputs, rows, size), column_state="NONE")
    if not any(condition.type in OUTER for condition in join.conditions):
        for predicate in join.residual:
            joined = _filtered(joined, predicate)
    return joined
