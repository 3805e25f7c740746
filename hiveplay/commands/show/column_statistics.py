"""The figures of DESCRIBE FORMATTED for one column."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from hiveplay.catalog import column_statistics, statistics
from hiveplay.catalog.model import ColumnStatistics, Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.dml.gathered_statistics import gather
from hiveplay.datatypes.decimals import format_decimal
from hiveplay.datatypes.temporal import format_date
from hiveplay.datatypes.types import BOOLEAN, DATE, Field, HiveType
from hiveplay.java.numbers import format_double

FIGURES = (
    "min",
    "max",
    "num_nulls",
    "distinct_count",
    "avg_col_len",
    "max_col_len",
    "num_trues",
    "num_falses",
    "bitVector",
)


def described_statistics(
    table: Table, partition: Partition | None, column: Field, context: Context
) -> tuple[ColumnStatistics | None, str | None]:
    """Return a column's statistics, and the state that Hive prints below them."""
    if partition or not table.partition_columns:
        [found] = _stored(table, [partition or table], column, context)
        return found, table.properties.get(statistics.ACCURATE)
    partitions = context.catalog.partitions(table)
    if column in table.partition_columns:
        found, is_whole = _of_partition_column(table, partitions, column), True
    else:
        parts = _stored(table, partitions, column, context)
        found, is_whole = column_statistics.merged(parts), all(parts)
    return found, statistics.vouched({}, [column.name] * is_whole, basic=False)[statistics.ACCURATE]


def _stored(
    table: Table, holders: Sequence[Table | Partition], column: Field, context: Context
) -> list[ColumnStatistics | None]:
    """Format 1 only marked an analysed column, and stored no figures. Those are computed here."""
    found = [column_statistics.find(holder, column.name) for holder in holders]
    only_marked = {
        place: holder.values if isinstance(holder, Partition) else ()
        for place, holder in enumerate(holders)
        if found[place] is None
        and column.name in statistics.accurate_columns(holder.properties)
        and statistics.figure(holder.properties, "numRows")
    }
    if only_marked and column.type.is_primitive:
        computed = gather(table, [column], {}, context)
        for place, values in only_marked.items():
            found[place] = next(iter(computed(values)), None)
    return found


def _of_partition_column(table: Table, partitions: Sequence[Partition], column: Field) -> ColumnStatistics:
    from hiveplay.planner.statistics.table_statistics import partition_column

    known = partition_column(table, partitions, column)
    if column.type == BOOLEAN:
        return ColumnStatistics(column.name, 0, trues=0, falses=0)
    if column.type.is_text:
        return ColumnStatistics(column.name, 0, known.distinct, None, None, known.length, int(known.length))
    return ColumnStatistics(column.name, 0, known.distinct, *known.range or ())


def figure_texts(found: ColumnStatistics | None, type: HiveType) -> list[str]:
    """Return a text for each of `FIGURES`, empty where there is none."""
    if found is None:
        return [""] * len(FIGURES)
    average = None if found.average_length is None else format_double(float(found.average_length))
    counts = (found.nulls, found.distinct, average, found.max_length, found.trues, found.falses, None)
    return [_end(found.low, type), _end(found.high, type), *["" if c is None else str(c) for c in counts]]


def _end(value: float | str | None, type: HiveType) -> str:
    """The metastore hands out 0 for the missing end of an integer's or a double's range."""
    if type.is_floating:
        return format_double(float(value or 0))
    if type.is_integral or type.name == "timestamp":
        return str(int(value or 0))
    if value is None:
        return ""
    return format_date(int(value)) if type == DATE else format_decimal(Decimal(str(value)))
