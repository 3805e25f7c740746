"""SHOW CREATE TABLE and SHOW CREATE DATABASE, with Hive's own line breaks and trailing spaces."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from hiveplay.catalog import statistics
from hiveplay.catalog.model import Buckets, Skew, Table, TableKind
from hiveplay.catalog.storage import Storage
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.lookup import require_database, require_table, written
from hiveplay.commands.result import Result
from hiveplay.commands.show.descriptions import shown_columns
from hiveplay.datatypes.types import Field
from hiveplay.syntax.listings import ShowCreateDatabase, ShowCreateTable

#: Other clauses say these, or they describe the data.
_UNSHOWN = {
    "comment",
    "EXTERNAL",
    "SORTBUCKETCOLSPREFIX",
    "numPartitions",
    statistics.ACCURATE,
    *statistics.FIGURES,
}
_ESCAPES = {
    "'": "\\'",
    ";": "\\;",
    "\\": "\\\\",
    "\b": "\\b",
    "\n": "\\n",
    "\t": "\\t",
    "\f": "\\f",
    "\r": "\\r",
}


@reads(ShowCreateTable)
def show_create_table(statement: ShowCreateTable, context: Context) -> Result:
    text = table_definition(require_table(statement.table, context), written(statement.table), context)
    return Result.of_lines(text.split("\n"), name="createtab_stmt")


@reads(ShowCreateDatabase)
def show_create_database(statement: ShowCreateDatabase, context: Context) -> Result:
    database = require_database(statement.database, context)
    clauses = [
        f"CREATE DATABASE `{database.name}`",
        database.comment is not None and f"COMMENT\n  {_quoted(database.comment)}",
        f"LOCATION\n  {_quoted(context.warehouse.paths.display(database.location))}",
        database.properties and f"WITH DBPROPERTIES (\n{_properties(database.properties)})",
    ]
    return Result.of_lines(_joined(clauses).split("\n"), name="createdb_stmt")


def table_definition(table: Table, name: str, context: Context) -> str:
    if table.location is None:
        return f"CREATE VIEW `{name}` AS {table.expanded_text}"
    kind = ("TEMPORARY " if table.is_temporary else "") + (
        "EXTERNAL " if table.kind is TableKind.EXTERNAL else ""
    )
    properties = {key: value for key, value in table.properties.items() if key not in _UNSHOWN}
    clauses = [
        f"CREATE {kind}TABLE `{name}`(\n{_columns(shown_columns(table))})",
        "comment" in table.properties and f"COMMENT {_quoted(table.properties['comment'])}",
        table.partition_columns and f"PARTITIONED BY ( \n{_columns(table.partition_columns)})",
        table.buckets and _buckets(table.buckets),
        table.skew and _skew(table.skew),
        _storage(table.storage),
        f"LOCATION\n  {_quoted(context.warehouse.paths.display(table.location))}",
        f"TBLPROPERTIES (\n{_properties(properties)})",
    ]
    return _joined(clauses)


def _joined(clauses: Sequence[object]) -> str:
    return "\n".join([clause for clause in clauses if isinstance(clause, str)])


def _quoted(text: str) -> str:
    return "'" + re.sub(r"[';\\\b\n\t\f\r]", lambda match: _ESCAPES[match[0]], text) + "'"


def _indented(items: Sequence[str]) -> str:
    return ", \n".join([f"  {item}" for item in items])


def _properties(properties: Mapping[str, str]) -> str:
    return _indented([f"'{key}'={_quoted(value)}" for key, value in sorted(properties.items())])


def _columns(columns: Sequence[Field]) -> str:
    return _indented(
        [
            f"`{column.name}` {column.type}"
            + ("" if column.comment is None else f" COMMENT {_quoted(column.comment)}")
            for column in columns
        ]
    )


def _buckets(buckets: Buckets) -> str:
    keys = [f"{name} {'ASC' if ascends else 'DESC'}" for name, ascends in buckets.sorted_by]
    sorted_by = f"SORTED BY ( \n{_indented(keys)}) \n" if keys else ""
    return f"CLUSTERED BY ( \n{_indented(buckets.columns)}) \n{sorted_by}INTO {buckets.count} BUCKETS"


def _skew(skew: Skew) -> str:
    values = ",".join(["('" + "','".join(row) + "')" for row in skew.values])
    directories = "\n  STORED AS DIRECTORIES" if skew.as_directories else ""
    return f"SKEWED BY ({','.join(skew.columns)})\n  ON ({values}){directories}"


def _storage(storage: Storage) -> str:
    properties = dict(storage.serde_properties.items() - {("serialization.format", "1")})
    return _joined(
        [
            f"ROW FORMAT SERDE \n  {_quoted(storage.serde)} ",
            properties and f"WITH SERDEPROPERTIES ( \n{_properties(properties)}) ",
            f"STORED AS INPUTFORMAT \n  {_quoted(storage.input_format)} ",
            f"OUTPUTFORMAT \n  {_quoted(storage.output_format)}",
        ]
    )
