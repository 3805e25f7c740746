"""What Hive knows or assumes of a table's rows and columns, as its `StatsUtils` collects it.

Both the cost-based optimiser and the estimates of operators start here. `partitions` are those that pruning
left, and are ignored for a table that has no partition columns.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from hiveplay.catalog import column_statistics
from hiveplay.catalog.model import DEFAULT_PARTITION, ColumnStatistics, DataFile, Partition, Table
from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import BOOLEAN, Field, HiveType
from hiveplay.java.numbers import parse_double, to_float
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.statistics.columns import ColumnEstimate
from hiveplay.planner.statistics.widths import stored_width

_FLOATS = (1.4e-45, 3.4028235e38)
#: The ranges that Hive assumes. It has those of INT and BIGINT the wrong way round.
_ASSUMED_RANGES: dict[str, tuple[float, float]] = {
    "tinyint": (-(2**7), 2**7 - 1),
    "smallint": (-(2**15), 2**15 - 1),
    "int": (-(2**63), 2**63 - 1),
    "bigint": (-(2**31), 2**31 - 1),
    "float": _FLOATS,
    "double": (5e-324, sys.float_info.max),
    "decimal": _FLOATS,
    "date": (0, 25201),
}


class TableStatistics(NamedTuple):
    rows: int
    #: By name. Each is stored, or `is_estimated`. A column whose statistics are missing is not here.
    columns: dict[str, ColumnEstimate]


class BasicStatistics(NamedTuple):
    rows: int
    size: int
    #: Whether some partition has no rows, or none that are known.
    is_partial: bool = False


def row_count(table: Table, partitions: Sequence[Partition], context: PlanningContext) -> int:
    """Return the rows that the optimiser assumes until it has asked for a stored column's statistics.

    It differs from `table_statistics` where only some partitions were counted, or none is left. Without
    `hive.stats.estimate` it is 0 or -1 where rows were not counted.
    """
    if table.partition_columns:
        counted = sum(max(_figure(partition, "numRows"), 0) for partition in partitions)
    else:
        counted = _figure(table, "numRows")
    if counted > 0 or not context.settings.flag("hive.stats.estimate"):
        return counted
    return _rows(table, partitions, context)


def table_statistics(
    table: Table, partitions: Sequence[Partition], names: Iterable[str], context: PlanningContext
) -> TableStatistics:
    """Return the rows and the named columns, partition columns among them, as `RelOptHiveTable` gets them.

    Without `hive.stats.estimate`, Hive's optimiser gives up on a column that is estimated or missing.
    """
    names = set(names)
    if table.partition_columns and not partitions:
        fields = (*table.columns, *table.partition_columns)
        return TableStatistics(0, {f.name: ColumnEstimate(f.type, 0, 0) for f in fields if f.name in names})
    rows = _rows(table, partitions, context)
    return TableStatistics(rows, column_estimates(table, partitions, names, rows, context.settings))


def basic_statistics(
    table: Table,
    partitions: Sequence[Partition],
    width: int,
    settings: Settings,
    files: Callable[[Partition | None], Sequence[DataFile]],
) -> BasicStatistics:
    """Where rows or bytes were not counted, Hive derives the one from the other by the `width` of a row."""
    may_estimate = settings.flag("hive.stats.estimate")
    inflation = factor(settings, "hive.stats.deserialization.factor")

    def listed(partition: Partition | None) -> int:
        return sum(file.size for file in files(partition)) if may_estimate else 0

    if not table.partition_columns:
        size, rows = _figure(table, "rawDataSize"), _figure(table, "numRows")
        if size <= 0 and may_estimate:
            size = int(to_float(to_float(max(_figure(table, "totalSize"), 0) or listed(None)) * inflation))
        return BasicStatistics(max(rows if rows >= 0 else size // width, 1), size)
    sizes = [max(_figure(partition, "rawDataSize"), 0) for partition in partitions]
    if not any(sizes):
        sizes = [max(_figure(partition, "totalSize"), 0) for partition in partitions]
        sizes = [int(size * inflation) for size in (sizes if any(sizes) else map(listed, partitions))]
    counts = [max(_figure(partition, "numRows"), 0) for partition in partitions]
    counts = [count or size // width for count, size in zip(counts, sizes, strict=True)]
    size = sum(size or count * width for count, size in zip(counts, sizes, strict=True))
    return BasicStatistics(max(sum(counts) or size // width, 1), size, not all(counts))


def column_estimates(
    table: Table, partitions: Sequence[Partition], names: set[str], rows: int, settings: Settings
) -> dict[str, ColumnEstimate]:
    """Stored statistics count even where a later write has outdated them.

    Of a partitioned table Hive estimates columns only if none of those that it asked for has statistics.
    """
    holders: Sequence[Table | Partition] = partitions if table.partition_columns else [table]
    fields = [field for field in table.columns if field.name in names]
    columns = {
        field.name: _stored(figures, field.type)
        for field in fields
        if (figures := column_statistics.merged([column_statistics.find(h, field.name) for h in holders]))
    }
    infers_keys = bool(columns) or not table.partition_columns
    if not (columns and table.partition_columns):
        nulls = min(rows, _share(rows, settings, "hive.stats.num.nulls.estimate.percent"))
        distinct = max(1, _share(rows, settings, "hive.stats.ndv.estimate.percent"))
        columns = {f.name: columns.get(f.name) or _assumed(f.type, rows, nulls, distinct) for f in fields}
    for field in table.partition_columns:
        if field.name in names:
            columns[field.name] = partition_column(table, partitions, field)
    return {
        name: column._replace(is_primary_key=True) if infers_keys and _is_unique(column, rows) else column
        for name, column in columns.items()
    }


def partition_column(table: Table, partitions: Sequence[Partition], column: Field) -> ColumnEstimate:
    place = table.partition_columns.index(column)
    texts = {partition.values[place] for partition in partitions}
    known = texts - {DEFAULT_PARTITION} if column.type.is_numeric else ()
    numbers = [number for text in known if (number := parse_double(text)) is not None]
    ends = (min(numbers), max(numbers)) if numbers else None
    return ColumnEstimate(column.type, stored_width(column.type), len(texts), range=ends)


def factor(settings: Settings, key: str) -> float:
    """Return one of Hive's settings of the type FLOAT."""
    number = to_float(parse_double(settings.get(key) or "") or 0)
    return number if 0 <= number < math.inf else 0


def _stored(figures: ColumnStatistics, type: HiveType) -> ColumnEstimate:
    """Hive's planner reads none of a timestamp's figures, and not the distinct count of a date."""
    length = stored_width(type) if figures.max_length is None else figures.average_length or 0
    if type.name == "timestamp":
        return ColumnEstimate(type, length, 0)
    if type == BOOLEAN:
        trues, falses = figures.trues or 0, figures.falses or 0
        return ColumnEstimate(type, length, 2 if trues and falses else 1, figures.nulls, None, trues, falses)
    ends = None
    if type.is_numeric or type.name == "date":
        low, high = [float(end) if isinstance(end, str) else end for end in (figures.low, figures.high)]
        if type.is_integral or type.is_floating:
            low, high = low or 0, high or 0
        ends = None if low is None or high is None else (low, high)
    distinct = 0 if type.name == "date" else figures.distinct or 0
    return ColumnEstimate(type, length, distinct, figures.nulls, ends)


def _share(rows: int, settings: Settings, key: str) -> int:
    return int(to_float(to_float(rows) * min(factor(settings, key), 100)) / 100)


def _assumed(type: HiveType, rows: int, nulls: int, distinct: int) -> ColumnEstimate:
    if type == BOOLEAN:
        half = max(1, rows // 2)
        return ColumnEstimate(type, stored_width(type), 2, nulls, None, half, half, is_estimated=True)
    ends = _ASSUMED_RANGES.get(type.name)
    return ColumnEstimate(type, stored_width(type), distinct, nulls, ends, is_estimated=True)


def _is_unique(column: ColumnEstimate, rows: int) -> bool:
    return column.distinct >= rows or column.span == rows - 1


def _rows(table: Table, partitions: Sequence[Partition], context: PlanningContext) -> int:
    width = sum(stored_width(field.type) for field in table.columns) or 1
    files = partial(context.catalog.files, table)
    return basic_statistics(table, partitions, width, context.settings, files).rows


def _figure(stored: Table | Partition, key: str) -> int:
    text = stored.properties.get(key, "")
    return int(text) if text.isdecimal() else -1
