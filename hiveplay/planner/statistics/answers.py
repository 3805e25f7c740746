"""`hive.compute.query.using.stats`: answer an aggregate of a whole table from its statistics, with no job.

    TableScan → Select → Group By → Reduce Output → Group By → [Select] → File Output

Hive's `StatsOptimizer` believes every figure that is marked as accurate. Here a figure counts only if it was
measured on the very files that the scan would read, and otherwise the query runs.
"""

from __future__ import annotations

from hiveplay.catalog import column_statistics, statistics
from hiveplay.catalog.model import ColumnStatistics, Partition, Table, TableKind
from hiveplay.datatypes.decimals import EXACT, fit
from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import DecimalType, Value
from hiveplay.java.numbers import wrap
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.operators import Aggregation, FileSink, GroupBy, ReduceSink, Select, TableScan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions

#: The types of which Hive reads the count of NULLs, but no range.
_ONLY_NULLS = ("string", "binary", "boolean")


class _Unknown(Exception):
    """Hive's statistics do not hold the answer."""


def answer_from_statistics(graph: OperatorGraph, context: PlanningContext) -> bool:
    """Make the graph select the answer as constants, from no table. Return False if the query has to run."""
    match graph.operators():
        case [
            TableScan(table=Table(kind=TableKind.MANAGED) as table, is_sampled=False) as scan,
            Select() as select,
            GroupBy() as first,
            ReduceSink(),
            GroupBy() as last,
            *rest,
            FileSink() as sink,
        ] if [type(each) for each in rest] in ([], [Select]) and not _is_transactional(table):
            figures = _Figures(table, scan)
        case _:
            return False
    sources = definitions(select)
    try:
        rows = figures.rows()
        keys = [key.substitute(sources) for key in first.keys]
        if not all(map(_is_plain, sources.values())) or (keys and not rows) or first.grouping_sets:
            return False
        values = [*map(_constant, keys), *[figures.result(each, sources) for each in first.aggregations]]
        known = {slot.name: Constant(v, slot.type) for slot, v in zip(last.schema, values, strict=True)}
        if rest:
            values = [_constant(each.substitute(known)) for each in definitions(rest[0]).values()]
    except _Unknown:
        return False
    if figures.are_true():
        _replace_by_constants(graph, sink, values)
        return True
    context.warn(
        f"A stock Hive would answer this from the statistics of {table.name}, which may not be true of its "
        f"files, so hiveplay reads those. ANALYZE TABLE {table.name} COMPUTE STATISTICS renews them."
    )
    return False


def _replace_by_constants(graph: OperatorGraph, sink: FileSink, values: list[Value]) -> None:
    [read] = graph.scans
    graph.scans.clear()
    scan = graph.add(TableScan(alias=read.alias, path=read.path, table=None, origin=read.origin))
    constants: list[Expression] = [
        Constant(v, slot.type) for v, slot in zip(values, sink.schema, strict=True)
    ]
    select = graph.add(Select(expressions=constants, schema=sink.schema, origin=sink.origin), scan)
    sink.parents, select.children = [select], [sink]


class _Figures:
    def __init__(self, table: Table, scan: TableScan) -> None:
        self.table = table
        self.parts: list[Table | Partition] = [each.partition or table for each in scan.inputs]
        self.files = [each.files for each in scan.inputs]
        self.used: set[str] = set()

    def rows(self) -> int:
        if not all(statistics.are_accurate(part.properties) for part in self.parts):
            raise _Unknown
        return sum(statistics.figure(part.properties, "numRows") for part in self.parts)

    def result(self, aggregation: Aggregation, sources: dict[str, Expression]) -> Value:
        name, rows, returns = aggregation.function.name, self.rows(), aggregation.bound.returns
        match name, [argument.substitute(sources) for argument in aggregation.arguments]:
            case _ if aggregation.distinct:
                raise _Unknown
            case "count", []:
                return rows
            case "count", [Constant(value)]:
                return 0 if value is None else rows
            case "count", [Column() as column] if _has_range(column) or column.type.name in _ONLY_NULLS:
                return rows - sum(each.nulls for each in self._of(column))
            case "sum", [Constant(value)] if value is not None and returns.is_integral:
                return wrap(value * rows, 64) if rows else None
            case "sum", [Constant(value)] if value is not None and isinstance(returns, DecimalType):
                return fit(EXACT.multiply(value, rows), returns) if rows else None
            case "min" | "max", [Column() as column] if _has_range(column):
                ends = [each.low if name == "min" else each.high for each in self._of(column)]
                choose = min if name == "min" else max
                return choose([end for end in ends if end is not None], key=sort_key(returns), default=None)
        raise _Unknown

    def _of(self, column: Column) -> list[ColumnStatistics]:
        found = [
            figures
            for part in self.parts
            if column.name in statistics.accurate_columns(part.properties)
            and (figures := column_statistics.find(part, column.name))
        ]
        if len(found) < len(self.parts) or all(field.name != column.name for field in self.table.columns):
            raise _Unknown
        self.used.add(column.name)
        return found

    def are_true(self) -> bool:
        """Whether all the figures that were used are still those of the files."""
        for part, files in zip(self.parts, self.files, strict=True):
            data = statistics.fingerprint(self.table, part, files) if self.used else ""
            if not statistics.is_counted(self.table, part, files) or not all(
                column_statistics.is_measured(part, self.table, name, data) for name in self.used
            ):
                return False
        return True


def _has_range(column: Column) -> bool:
    return column.type.is_integral or column.type.is_floating or column.type.name == "date"


def _is_plain(expression: Expression) -> bool:
    return isinstance(expression, Column | Constant)


def _constant(expression: Expression) -> Value:
    if not isinstance(expression, Constant):
        raise _Unknown
    return expression.value


def _is_transactional(table: Table) -> bool:
    return table.properties.get("transactional", "").lower() == "true"
