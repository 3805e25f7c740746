"""The catalog: databases, tables, partitions and functions, kept in SQLite.

Temporary tables lie in the connection's own `temp` schema, so they share a commit with all else.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from hiveplay.catalog.encoding import DamagedRecordError, decode, encode
from hiveplay.catalog.model import ColumnStatistics, Database, Location, Partition, StoredFunction, Table
from hiveplay.catalog.names import partition_name

#: Of the whole warehouse folder. It is the SQLite file's `user_version`.
FORMAT_VERSION = 1

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE warehouse (commits INTEGER NOT NULL, foreign_names TEXT NOT NULL);
    CREATE TABLE databases (name TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE tables (database TEXT, name TEXT, record TEXT NOT NULL, PRIMARY KEY (database, name));
    CREATE TABLE partitions (
        database TEXT, table_name TEXT, name TEXT, layout TEXT NOT NULL, record TEXT NOT NULL,
        PRIMARY KEY (database, table_name, name));
    CREATE TABLE functions (database TEXT, name TEXT, record TEXT NOT NULL, PRIMARY KEY (database, name));
    PRAGMA user_version = {FORMAT_VERSION};
"""


def create_schema(connection: sqlite3.Connection, foreign_names: Sequence[str] = ()) -> None:
    """Make an empty catalog. `foreign_names` were in the folder before it became a warehouse."""
    connection.executescript(_SCHEMA)
    default = Database("default", Location(""), "Default Hive database")
    connection.execute("INSERT INTO warehouse VALUES (0, ?)", [json.dumps(list(foreign_names))])
    connection.execute("INSERT INTO databases VALUES (?, ?)", [default.name, encode(default)])
    connection.execute("COMMIT")


class Catalog:
    """Names are lower-case. Whatever changes the catalog must be called inside `Warehouse.commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._execute_many = connection.executemany
        self._execute("PRAGMA temp_store = MEMORY")
        self._execute("CREATE TEMP TABLE tables (database, name, record, PRIMARY KEY (database, name))")

    def _column(self, query: str, *parameters: str) -> list[Any]:
        values = [row[0] for row in self._execute(query, parameters).fetchall()]
        if None in values:
            raise DamagedRecordError(None)
        return values

    def _records(self, query: str, *parameters: str) -> list[Any]:
        records = [decode(text) for text in self._column(query, *parameters)]
        if not all(isinstance(record, Database | Table | StoredFunction) for record in records):
            raise DamagedRecordError(records)
        return records

    def _fact(self, name: str) -> Any:
        found = self._column(f"SELECT {name} FROM warehouse")
        if len(found) != 1:
            raise DamagedRecordError(found)
        return found[0]

    def commits(self) -> int:
        """Return how many commits the warehouse has seen."""
        return int(self._fact("commits"))

    def count_commit(self) -> None:
        self._execute("UPDATE warehouse SET commits = commits + 1")

    def foreign_names(self) -> list[str]:
        return list(decode(self._fact("foreign_names")))

    def database_names(self) -> list[str]:
        return self._column("SELECT name FROM databases ORDER BY name")

    def find_database(self, name: str) -> Database | None:
        return next(iter(self._records("SELECT record FROM databases WHERE name = ?", name)), None)

    def put_database(self, database: Database) -> None:
        self._execute("REPLACE INTO databases VALUES (?, ?)", [database.name, encode(database)])

    def remove_database(self, name: str) -> None:
        self._execute("DELETE FROM databases WHERE name = ?", [name])
        self._execute("DELETE FROM functions WHERE database = ?", [name])

    def table_names(self, database: str) -> list[str]:
        names = "SELECT name FROM {}.tables WHERE database = ?"
        query = f"{names.format('temp')} UNION {names.format('main')} ORDER BY name"
        return self._column(query, database, database)

    def find_table(self, database: str, name: str, *, temporary: bool | None = None) -> Table | None:
        """Return a table or a view. A temporary table hides another, unless `temporary` chooses."""
        for is_temporary in (True, False) if temporary is None else (temporary,):
            query = f"SELECT record FROM {_tables(is_temporary)} WHERE database = ? AND name = ?"
            found: list[Table] = self._records(query, database, name)
            if found:
                return found[0]
        return None

    def tables(self, database: str) -> list[Table]:
        """Return all tables and views of a database, hidden ones too."""
        query = "SELECT record FROM {} WHERE database = ? ORDER BY name"
        return self._records(query.format(_tables(True)), database) + self._records(
            query.format(_tables(False)), database
        )

    def tables_with_foreign_keys(self) -> list[Table]:
        return self._records("""SELECT record FROM main.tables WHERE instr(record, '"FOREIGN KEY"')""")

    def materialized_views(self) -> list[Table]:
        return self._records("""SELECT record FROM main.tables WHERE instr(record, '"MATERIALIZED_VIEW"')""")

    def put_table(self, table: Table) -> None:
        statement = f"REPLACE INTO {_tables(table.is_temporary)} VALUES (?, ?, ?)"
        self._execute(statement, [table.database, table.name, encode(table)])

    def remove_table(self, table: Table) -> None:
        """Forget a table and its partitions."""
        key = [table.database, table.name]
        self._execute(f"DELETE FROM {_tables(table.is_temporary)} WHERE database = ? AND name = ?", key)
        if not table.is_temporary:
            self._execute("DELETE FROM partitions WHERE database = ? AND table_name = ?", key)

    def partitions(self, table: Table) -> list[Partition]:
        """Return the partitions in the order of their names."""
        if not table.partition_columns:
            return []
        query = "SELECT layout, record FROM partitions WHERE database = ? AND table_name = ? ORDER BY name"
        return [_partition(*row) for row in self._execute(query, [table.database, table.name]).fetchall()]

    def find_partition(self, table: Table, values: Sequence[str]) -> Partition | None:
        query = "SELECT layout, record FROM partitions WHERE database = ? AND table_name = ? AND name = ?"
        rows = self._execute(query, _partition_key(table, values)).fetchall()
        return _partition(*rows[0]) if rows else None

    def put_partitions(self, table: Table, partitions: Iterable[Partition]) -> None:
        rows = []
        layout, encoded_layout = None, ""
        for partition in partitions:
            # Most partitions share their layout, so it is a text of its own, made and read only once.
            if layout != (partition.columns, partition.storage, partition.buckets):
                layout = (partition.columns, partition.storage, partition.buckets)
                encoded_layout = encode(layout)
            location = partition.location and [partition.location.path, partition.location.written]
            facts = [partition.values, partition.properties, location, partition.created]
            columns = [list(column) for column in partition.column_statistics]
            record = json.dumps([*facts, partition.counted_on, columns])
            rows.append([*_partition_key(table, partition.values), encoded_layout, record])
        self._execute_many("REPLACE INTO partitions VALUES (?, ?, ?, ?, ?)", rows)

    def remove_partitions(self, table: Table, partitions: Iterable[Partition]) -> None:
        keys = [_partition_key(table, partition.values) for partition in partitions]
        self._execute_many("DELETE FROM partitions WHERE database = ? AND table_name = ? AND name = ?", keys)

    def functions(self) -> list[StoredFunction]:
        return self._records("SELECT record FROM functions ORDER BY database, name")

    def find_function(self, database: str, name: str) -> StoredFunction | None:
        query = "SELECT record FROM functions WHERE database = ? AND name = ?"
        return next(iter(self._records(query, database, name)), None)

    def put_function(self, function: StoredFunction) -> None:
        self._execute(
            "REPLACE INTO functions VALUES (?, ?, ?)", [function.database, function.name, encode(function)]
        )

    def remove_function(self, database: str, name: str) -> None:
        self._execute("DELETE FROM functions WHERE database = ? AND name = ?", [database, name])


def _tables(temporary: bool) -> str:
    return "temp.tables" if temporary else "main.tables"


def _partition_key(table: Table, values: Sequence[str]) -> list[str]:
    return [table.database, table.name, partition_name(table, values)]


def _partition(layout: str, record: str) -> Partition:
    columns, storage, buckets = decode(layout)
    try:
        # Format 1 has only the first four.
        values, properties, location, created, *later = json.loads(record)
        counted_on, figures = later or (None, ())
        measured = tuple([ColumnStatistics(*column) for column in figures])
    except (ValueError, TypeError) as error:
        raise DamagedRecordError(record) from error
    place = location and Location(*location)
    return Partition(
        tuple(values), columns, storage, properties, place, buckets, created, measured, counted_on
    )
