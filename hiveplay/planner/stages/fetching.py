"""Queries so simple that the client reads the table itself, with no job."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.decimals import natural_type, normalize
from hiveplay.datatypes.types import DecimalType, Field
from hiveplay.plan.expressions import Cast, Column, Constant, Expression
from hiveplay.plan.operators import FileSink, Filter, Limit, Operator, ReduceSink, Script, Select, TableScan
from hiveplay.planner.calls import is_call
from hiveplay.planner.graph import OperatorGraph

_CHEAP_CASTS = ("binary", "char", "varchar", "date", "decimal")


def can_fetch(graph: OperatorGraph, settings: Settings, limit: int | None) -> bool:
    mode = (settings.get("hive.fetch.task.conversion") or "").lower()
    if mode == "none" or len(graph.scans) > 1:
        return False
    scan, *operators = graph.operators()
    assert isinstance(scan, TableScan)
    if mode != "more":
        return _is_minimal(scan, operators)
    if any(isinstance(operator, ReduceSink | Script) for operator in operators):
        return False
    threshold = settings.number("hive.fetch.task.conversion.threshold")
    is_small = threshold < 0 or sum(file.size for each in scan.inputs for file in each.files) <= threshold
    is_filtered = any(isinstance(operator, Filter) for operator in operators)
    return is_small or (limit is not None and not is_filtered) or _is_simple_select(operators[0])


def as_fetched(columns: Sequence[Field], last: Operator) -> list[Field]:
    """No file stands between a fetch and the user, so nothing pads a constant decimal to its type's scale."""
    while isinstance(last, Limit):
        last = last.parent
    if not isinstance(last, Select):
        return list(columns)
    return [
        Field(column.name, natural_type(normalize(value.value) or Decimal(0)))
        if isinstance(value, Constant) and isinstance(value.type, DecimalType) and value.value is not None
        else column
        for column, value in zip(columns, last.expressions, strict=True)
    ]


def _is_minimal(scan: TableScan, operators: list[Operator]) -> bool:
    is_partitioned = bool(scan.table and scan.table.partition_columns)
    if (scan.is_sampled and scan.row_limit is None) or (is_partitioned and not scan.is_settled):
        return False
    return all(
        isinstance(each, Limit | FileSink)
        or _is_simple_select(each)
        or (isinstance(each, Filter) and is_partitioned)
        for each in operators
    )


def _is_simple_select(operator: Operator) -> bool:
    return isinstance(operator, Select) and (operator.is_star or all(map(_is_cheap, operator.expressions)))


def _is_cheap(expression: Expression) -> bool:
    while (isinstance(expression, Cast) and expression.type.name in _CHEAP_CASTS) or (
        is_call(expression, "to_unix_timestamp") and len(expression.operands) == 1
    ):
        expression = expression.operands[0]
    return isinstance(expression, Column | Constant)
