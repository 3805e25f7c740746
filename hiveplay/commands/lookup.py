"""Finds the databases, tables and places that a statement names, or fails as Hive's DDL does."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hiveplay.catalog.avro_schemas import following_url
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Database, Location, Partition, Table
from hiveplay.catalog.paths import CLUSTER_FOLDER, scheme_of
from hiveplay.commands.context import Context
from hiveplay.errors import ExecutionError, HiveError, SemanticError, did_you_mean
from hiveplay.syntax.tree import TableName

#: What has columns, a storage, buckets, properties and a folder of its own.
Stored = TypeVar("Stored", Table, Partition)


class DdlError(ExecutionError):
    """A failure that Hive meets only when it carries the DDL out, and so not under EXPLAIN."""

    def __init__(self, detail: str, *, hint: str | None = None) -> None:
        super().__init__("DDLTask", detail, hint=hint)


class WrappedError(SemanticError):
    """An error that Hive catches and throws again inside another, which loses its number."""

    def __init__(self, message: str) -> None:
        super().__init__(f"org.apache.hadoop.hive.ql.parse.SemanticException: {message}")


def qualify(name: TableName, context: Context) -> tuple[str, str]:
    """Return the database and the table's own name. Hive also takes both in one pair of backticks."""
    parts = (f"{name.database}.{name.name}" if name.database else name.name).split(".")
    if len(parts) > 2:
        raise SemanticError(f"Invalid table name {written(name)}", 10255, span=name.span)
    return (parts[0], parts[1]) if len(parts) == 2 else (context.database, parts[0])


def written(name: TableName) -> str:
    """Return the name in the user's letter case, as Hive's messages repeat it."""
    normal = f"{name.database}.{name.name}" if name.database else name.name
    text = name.span.text.replace("`", "")
    return text if text.lower() == normal else normal


def written_in_full(name: TableName, context: Context) -> str:
    text = written(name)
    return text if "." in text else f"{context.database}.{text}"


def find_table(name: TableName, context: Context) -> Table | None:
    table = context.catalog.find_table(*qualify(name, context))
    return table and following_url(table, context.warehouse.paths)


def require_table(name: TableName, context: Context, shown: str | None = None) -> Table:
    """`shown` is how the error spells the name, where that is not as it was written."""
    table = find_table(name, context)
    if table is None:
        raise missing_table(f"Table not found {shown or written(name)}", name, context)
    return table


def require_source_table(name: TableName, context: Context) -> Table:
    """Like `require_table`, with the error that a query's FROM gets."""
    table = find_table(name, context)
    if table is None:
        message = f"Line {name.span.position} Table not found '{written(name).rpartition('.')[2]}'"
        raise missing_table(message, name, context)
    return table


def missing_table(message: str, name: TableName, context: Context) -> SemanticError:
    database, table = qualify(name, context)
    return SemanticError(
        message, 10001, span=name.span, hint=did_you_mean(table, context.catalog.table_names(database))
    )


def require_database(name: str, context: Context) -> Database:
    database = context.catalog.find_database(name)
    if database is None:
        hint = did_you_mean(name, context.catalog.database_names())
        raise SemanticError(f"Database does not exist: {name}", 10072, hint=hint)
    return database


def locate(text: str, context: Context, *, local: bool = False) -> Location:
    """Settle what a path means, and say so where the user may have meant this machine."""
    if not text:
        raise HiveError("IllegalArgumentException Can not create a Path from an empty string")
    paths = context.warehouse.paths
    location = paths.locate(text, user=context.user, local=local)
    if location.written and scheme_of(text) is None and location.path.startswith(CLUSTER_FOLDER):
        context.note_once(
            f"{text} is not on this machine, so it is taken as a path on the cluster, "
            f"which is {paths.path(location)} here. Write file:{text} for this machine."
        )
    return location


def folder_of(stored: Table | Partition, context: Context) -> Path:
    assert stored.location, "a view has no folder"
    return context.warehouse.paths.path(stored.location)


def make_folder(location: Location, context: Context, commit: Commit) -> None:
    folder = context.warehouse.paths.path(location)
    if folder.is_file():
        raise DdlError(
            "MetaException(message:Got exception: org.apache.hadoop.fs.FileAlreadyExistsException "
            f"Destination exists and is not a directory: {folder})",
            hint="LOCATION names a folder, whose files are all read. For one file, use LOAD or .import.",
        )
    commit.make_folder(folder)


def now() -> int:
    return int(time.time())


def touched(stored: Stored, properties: Mapping[str, str] | None = None) -> Stored:
    """Stamp a table or a partition as changed just now, and give it these properties if there are any."""
    changed = dict(stored.properties if properties is None else properties)
    if not (isinstance(stored, Table) and stored.is_temporary):
        changed["transient_lastDdlTime"] = str(now())
    return replace(stored, properties=changed)
