"""Gathers column statistics with `compute_stats`, whose rows come from ANALYZE's query or from a write."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from hiveplay.catalog.model import DEFAULT_PARTITION, ColumnStatistics, Table
from hiveplay.commands.context import Context
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import STRING, Field, HiveType, StructType, Value
from hiveplay.java.to_string import escape_java
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.tree import Query

if TYPE_CHECKING:
    from hiveplay.plan.operators import FileSink, ToTable

#: Finds the statistics of a partition by its values, and those of a table without any by `()`.
Gathered = Callable[[Sequence[str]], list[ColumnStatistics]]


def gathering_query(table: Table, columns: Sequence[Field], spec: Mapping[str, str | None]) -> Query:
    """Return the query that Hive makes of ANALYZE … FOR COLUMNS on the partitions that match `spec`."""
    from hiveplay.syntax.parser import parse_query

    keys = [quoted(key.name) for key in table.partition_columns]
    items = [f"compute_stats({quoted(column.name)}, 'hll')" for column in columns]
    conditions = [
        _equality(key, value) for key in table.partition_columns if (value := spec.get(key.name)) is not None
    ]
    text = f"SELECT {', '.join(items + keys)} FROM {quoted(table.database, table.name)}"
    text += f" WHERE {' AND '.join(conditions)}" if conditions else ""
    return parse_query(f"{text} GROUP BY {', '.join(keys)}" if keys else text)


def _equality(key: Field, value: str) -> str:
    if value == DEFAULT_PARTITION and not key.type.is_text:
        return f"{quoted(key.name)} IS NULL"
    return f'{quoted(key.name)} = CAST("{escape_java(value)}" AS {key.type})'


def gather(
    table: Table, columns: Sequence[Field], spec: Mapping[str, str | None], context: Context
) -> Gathered:
    from hiveplay.commands.dml.queries import run_query

    result = run_query(gathering_query(table, columns, spec), context)
    return gathered(table, columns, [column.type for column in result.columns], list(result.rows))


def gathered_by_write(rows: Mapping[FileSink, Sequence[Sequence[Value]]]) -> dict[ToTable, Gathered]:
    """Read what the branches of `hive.stats.column.autogather` have computed."""
    from hiveplay.plan.operators import ToStatistics

    return {
        write: gathered(write.table, write.table.columns, [slot.type for slot in sink.parent.schema], own)
        for sink, own in rows.items()
        if isinstance(sink.destination, ToStatistics) and (write := sink.destination.write)
    }


def gathered(
    table: Table, columns: Sequence[Field], types: Sequence[HiveType], rows: Sequence[Sequence[Value]]
) -> Gathered:
    """Each row has a struct for each of `columns`, and then a partition's values. `types` are the row's."""
    by_partition = {tuple(row[len(columns) :]): row for row in rows}
    readers = [converter(STRING, column.type) for column in table.partition_columns]

    def of(values: Sequence[str]) -> list[ColumnStatistics]:
        pairs = zip(readers, values, strict=True)
        texts = tuple([read(text) for read, text in pairs])
        nulled = tuple([None if v == DEFAULT_PARTITION else t for v, t in zip(values, texts, strict=True)])
        row = by_partition.get(texts) or by_partition.get(nulled) or ()
        return [_statistics(*each) for each in zip(columns, types, row, strict=False)]

    return of


def _statistics(column: Field, type: HiveType, struct: Sequence[Value]) -> ColumnStatistics:
    assert isinstance(type, StructType)
    found = {field.name: value for field, value in zip(type.fields, struct, strict=True)}
    return ColumnStatistics(
        column.name,
        found["countnulls"],
        found.get("numdistinctvalues"),
        _end(found.get("min")),
        _end(found.get("max")),
        found.get("avglength"),
        found.get("maxlength"),
        found.get("counttrues"),
        found.get("countfalses"),
    )


def _end(value: Value) -> Value:
    return str(value) if isinstance(value, Decimal) else value
