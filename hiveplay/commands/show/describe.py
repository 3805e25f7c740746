"""DESCRIBE of a table, a partition, a column and a database."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog.model import Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.lookup import DdlError, require_database, require_table
from hiveplay.commands.partitions import specs
from hiveplay.commands.result import Result
from hiveplay.commands.show import descriptions, extended_descriptions
from hiveplay.commands.show.column_statistics import FIGURES, described_statistics, figure_texts
from hiveplay.commands.show.descriptions import COLUMN_HEADER, FROM_DESERIALIZER, column_lines, fetched
from hiveplay.datatypes.types import (
    TIMESTAMP_LOCAL_TZ,
    ArrayType,
    Field,
    HiveType,
    MapType,
    SimpleType,
    StructType,
)
from hiveplay.errors import SemanticError
from hiveplay.java.to_string import escape_java, java_hash_map, java_list
from hiveplay.syntax.listings import DescribeDatabase, DescribeTable


@reads(DescribeTable)
def describe_table(statement: DescribeTable, context: Context) -> Result:
    if statement.table.database:
        require_database(statement.table.database, context)
    table = require_table(statement.table, context)
    partition = _partition(statement, table, context)
    if statement.column_path:
        return _describe_column(statement, table, partition, context)
    columns = _with_zones(descriptions.shown_columns(table, partition), context)
    keys = _with_zones(table.partition_columns, context)
    lines = column_lines(columns, header=True) if statement.formatted else column_lines([*columns, *keys])
    if keys and context.settings.flag("hive.display.partition.cols.separately"):
        lines += ["", "# Partition Information", *column_lines(keys, header=True)]
    if statement.formatted or statement.extended:
        lines += _details(statement, table, partition, context)
    return replace(fetched(lines, COLUMN_HEADER, context), is_description=True)


def _with_zones(columns: Sequence[Field], context: Context) -> list[Field]:
    """Hive prints a zone after TIMESTAMP WITH LOCAL TIME ZONE. Here it is the session's."""
    bare, zone = str(TIMESTAMP_LOCAL_TZ), context.zone()
    return [
        replace(column, type=SimpleType(str(column.type).replace(bare, f"{bare}('{zone}')")))
        for column in columns
    ]


def _partition(statement: DescribeTable, table: Table, context: Context) -> Partition | None:
    if not statement.partition:
        return None
    try:
        spec = specs.checked_spec(table, statement.partition, full=True)
    except specs.SpecError as error:
        # Hive goes on to take the clause for a column's name.
        raise DdlError(_no_such_field("null", table.columns), hint=error.message.partition(" ")[2]) from None
    partition = specs.find_partition(table, spec, context)
    if partition is None:
        raise specs.not_found(spec)
    return partition


def _details(
    statement: DescribeTable, table: Table, partition: Partition | None, context: Context
) -> list[str]:
    if table.partition_columns and partition is None:
        table = _with_partition_totals(table, context)
    if statement.formatted:
        if partition:
            return descriptions.partition_details(
                table, partition, context
            ) + descriptions.constraint_details(table)
        return descriptions.table_details(table, context) + descriptions.constraint_details(table)
    if partition:
        lines = extended_descriptions.partition_record(table, partition, context)
    else:
        lines = extended_descriptions.table_record(table, context)
    return lines + extended_descriptions.constraint_records(table)


def _with_partition_totals(table: Table, context: Context) -> Table:
    parts = [partition.properties for partition in context.catalog.partitions(table)]
    totals = {name: str(sum(statistics.figure(part, name) for part in parts)) for name in statistics.FIGURES}
    properties = table.properties | totals | {"numPartitions": str(len(parts))}
    mark = statistics.vouched if all(map(statistics.are_accurate, parts)) else statistics.doubted
    return replace(table, properties=mark(properties))


def _describe_column(
    statement: DescribeTable, table: Table, partition: Partition | None, context: Context
) -> Result:
    path = statement.column_path
    keys = [column for column in table.partition_columns if [column.name] == path and statement.formatted]
    columns = keys or _columns_at(path, table)
    found, state = None, table.properties.get(statistics.ACCURATE)
    if statement.formatted:
        if len(path) > 1:
            raise SemanticError("DESCRIBE FORMATTED takes a whole column, and no part of one")
        whole = next(c for c in (*table.columns, *table.partition_columns) if c.name == path[0].lower())
        found, state = described_statistics(table, partition, whole, context)
    names = ("col_name", "data_type", *FIGURES, "comment") if statement.formatted else COLUMN_HEADER
    if statement.formatted and (found or partition is None):
        cells = [[c.name, str(c.type), *figure_texts(found, c.type), c.comment or ""] for c in columns]
        lines = [line for row in zip(names, *cells, strict=True) for line in descriptions.padded(*row)]
    else:
        lines = column_lines(columns, header=statement.formatted)
    if state:
        lines += descriptions.labelled(
            statistics.ACCURATE, escape_java(state, ascii_only=statement.formatted)
        )
    return replace(fetched(lines, names, context), is_description=True)


def _columns_at(path: Sequence[str], table: Table) -> list[Field]:
    """Follow a path into the table's row. A struct at its end shows as its fields."""
    found: HiveType = StructType(table.columns)
    for step in path:
        match found, step.lower():
            case ArrayType(element=inner), "$elem$":
                found = inner
            case MapType(key=inner), "$key$":
                found = inner
            case MapType(value=inner), "$value$":
                found = inner
            case StructType(fields=fields), name:
                types = {field.name.lower(): field.type for field in fields}
                if name not in types:
                    raise DdlError(_no_such_field(step, fields))
                found = types[name]
            case _:
                raise DdlError(f"Error in getting fields from serde.Unknown type for {step}")
    shown = found.fields if isinstance(found, StructType) else [Field(path[-1], found)]
    return [Field(field.name.lower(), field.type, FROM_DESERIALIZER) for field in shown]


def _no_such_field(name: str, fields: Sequence[Field]) -> str:
    numbered = java_list(f"{index}:{field.name.lower()}" for index, field in enumerate(fields))
    return f"cannot find field {name} from {numbered}"


@reads(DescribeDatabase)
def describe_database(statement: DescribeDatabase, context: Context) -> Result:
    database = require_database(statement.database, context)
    cells = [
        database.name,
        escape_java(database.comment or ""),
        context.warehouse.paths.display(database.location),
        database.owner,
        database.owner_kind,
        java_hash_map(database.properties) if statement.extended and database.properties else "",
    ]
    names = ("db_name", "comment", "location", "owner_name", "owner_type", "parameters")
    return fetched(["\t".join(cells)], names, context)
