"""SHOW DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, TBLPROPERTIES and TABLE EXTENDED."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from hiveplay.catalog import names
from hiveplay.catalog.model import Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.lookup import (
    DdlError,
    folder_of,
    require_database,
    require_table,
    written,
    written_in_full,
)
from hiveplay.commands.partitions import specs
from hiveplay.commands.result import Result, ResultKind
from hiveplay.commands.show.descriptions import column_lines, fetched, shown_columns
from hiveplay.commands.show.patterns import names_like
from hiveplay.datatypes.types import STRING, Field
from hiveplay.errors import SemanticError
from hiveplay.syntax import listings as s

_THRIFT_TYPES = {
    "boolean": "bool",
    "tinyint": "byte",
    "smallint": "i16",
    "int": "i32",
    "bigint": "i64",
    "array": "list",
}


def _listing(name: str, values: Iterable[str]) -> Result:
    return Result(ResultKind.ROWS, [Field(name, STRING)], [(value,) for value in values])


@reads(s.ShowDatabases)
def show_databases(statement: s.ShowDatabases, context: Context) -> Result:
    return _listing("database_name", names_like(context.catalog.database_names(), statement.pattern, context))


@reads(s.ShowTables, s.ShowViews)
def show_tables(statement: s.ShowTables | s.ShowViews, context: Context) -> Result:
    database = require_database(statement.database or context.database, context).name
    if isinstance(statement, s.ShowViews):
        kind = TableKind.MATERIALIZED_VIEW if statement.materialized else TableKind.VIEW
        found = [table.name for table in context.catalog.tables(database) if table.kind is kind]
    else:
        found = context.catalog.table_names(database)
    return _listing("tab_name", names_like(found, statement.pattern, context))


@reads(s.ShowColumns)
def show_columns(statement: s.ShowColumns, context: Context) -> Result:
    table = require_table(statement.table, context)
    columns = {column.name: column for column in (*shown_columns(table), *table.partition_columns)}
    lines = column_lines([columns[name] for name in names_like(sorted(columns), statement.pattern, context)])
    return fetched([line.partition("\t")[0] for line in lines], ["field"], context)


@reads(s.ShowPartitions)
def show_partitions(statement: s.ShowPartitions, context: Context) -> Result:
    table = require_table(statement.table, context)
    spec = specs.checked_spec(table, statement.partition)
    if not table.partition_columns:
        raise DdlError(f"Table {written(statement.table)} is not a partitioned table")
    found = [
        names.partition_name(table, part.values) for part in specs.matching_partitions(table, spec, context)
    ]
    decodes = context.settings.flag("hive.decode.partition.name")
    return _listing("partition", [names.unescape(name) for name in found] if decodes else found)


@reads(s.ShowProperties)
def show_properties(statement: s.ShowProperties, context: Context) -> Result:
    name = written_in_full(statement.table, context)
    properties = require_table(statement.table, context, name).properties
    if statement.key is None:
        text = "\n".join([f"{key}\t{value}" for key, value in sorted(properties.items())])
    else:
        text = properties.get(statement.key, f"Table {name} does not have property: {statement.key}")
    return fetched(text.splitlines(), ["prpt_name", "prpt_value"], context)


@reads(s.ShowTableExtended)
def show_table_extended(statement: s.ShowTableExtended, context: Context) -> Result:
    database = statement.database or context.database
    if not statement.partition:
        found = names_like(context.catalog.table_names(database), statement.pattern, context)
        tables = [table for name in found if (table := context.catalog.find_table(database, name))]
        lines = [line for table in tables for line in _status(table, None, context)]
        return Result.of_lines(lines, name="tab_name")
    table = context.catalog.find_table(database, statement.pattern.lower())
    if table is None:
        raise SemanticError(f"Table not found {statement.pattern}", 10001)
    spec = specs.checked_spec(table, statement.partition)
    partition = specs.find_partition(table, spec, context)
    if partition is None:
        raise specs.not_found(spec)
    return Result.of_lines(_status(table, partition, context), name="tab_name")


def _status(table: Table, partition: Partition | None, context: Context) -> list[str]:
    stored, keys = partition or table, table.partition_columns
    facts: dict[str, object] = {
        "tableName": table.name,
        "owner": table.owner,
        "location": context.warehouse.paths.display(stored.location) if stored.location else "null",
        "inputformat": stored.storage.input_format,
        "outputformat": stored.storage.output_format,
        "columns": _thrift_struct("columns", table.columns),
        "partitioned": "true" if keys else "false",
        "partitionColumns": _thrift_struct("partition_columns", keys) if keys else "",
    }
    parts: Sequence[Partition | None] = (
        context.catalog.partitions(table) if keys and not partition else [partition]
    )
    if parts and table.location:
        files = [file for part in parts for file in context.warehouse.files(table, part)]
        sizes = [file.size for file in files]
        times = [
            path.stat() for path in (folder_of(table, context), *[f.path for f in files]) if path.exists()
        ]
        facts |= {
            "totalNumberFiles": len(files),
            "totalFileSize": sum(sizes),
            "maxFileSize": max(sizes, default=0),
            "minFileSize": min(sizes, default=0),
            "lastAccessTime": 0,
            "lastUpdateTime": max([stat.st_mtime_ns // 1_000_000 for stat in times], default=0),
        }
    return [*[f"{name}:{value}" for name, value in facts.items()], ""]


def _thrift_struct(name: str, columns: Sequence[Field]) -> str:
    def thrift(column: Field) -> str:
        return re.sub(r"\w+", lambda word: _THRIFT_TYPES.get(word[0], word[0]), str(column.type))

    return f"struct {name} {{ {', '.join([f'{thrift(column)} {column.name}' for column in columns])}}}"
