"""Insert rows that no table has, as LOAD DATA, `.import` and the `hive` fixture do."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.catalog.model import DataFile, Table
from hiveplay.catalog.storage import resolve_storage
from hiveplay.commands.context import Context
from hiveplay.commands.dml.queries import write
from hiveplay.datatypes.types import Field
from hiveplay.formats.model import FileStatistics, Layout
from hiveplay.formats.writing import open_writer
from hiveplay.planner.planning import plan_query
from hiveplay.syntax.parser import parse_query
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.tree import Query

if TYPE_CHECKING:
    import pyarrow as pa


def insert_from(
    source: Table, files: Sequence[DataFile], query: Query, context: Context, changed: Mapping[str, str]
) -> None:
    """Run an insert in which `source` stands for the files, with `changed` settings."""
    catalog = replace(context.query_catalog(), stand_in=source, stand_in_files=files)
    settings = copy.deepcopy(context.settings)
    for key, value in {"hive.exec.dynamic.partition.mode": "nonstrict", **changed}.items():
        settings.set(key, value)
    context = replace(context, settings=settings)
    write(lambda: plan_query(query, replace(context.planning(), catalog=catalog)), context)


def insert_rows(
    table: Table,
    parts: Iterable[tuple[Sequence[Field], Iterable[Sequence[pa.Array]]]],
    context: Context,
    changed: Mapping[str, str],
) -> int:
    """Insert batches, each part of which has some of the table's columns, and return the number of rows.

    They are staged as Parquet, since HiveQL has no literal for a NULL array. The insert sees to partitions,
    buckets and constraints.
    """

    def staged(columns: Sequence[Field]) -> Table:
        name = f"{table.name}__inserted__"
        return Table(table.database, name, tuple(columns), storage=resolve_storage("PARQUET"))

    with context.warehouse.writing() as staging:
        files, rows, given = [], 0, set()
        for number, (columns, batches) in enumerate(parts):
            given |= {column.name for column in columns}
            if staging:
                file = staging / "inserted" / str(number)
                rows += write_file(batches, file, staged(columns)).rows
                files.append(DataFile(file, file.stat().st_size))
        source = staged([c for c in (*table.columns, *table.partition_columns) if c.name in given])
        keys = ", ".join([quoted(key.name) for key in table.partition_columns])
        target = quoted(table.database, table.name) + (f" PARTITION ({keys})" if keys else "")
        names = ", ".join([quoted(column.name) for column in source.columns])
        sql = f"INSERT INTO {target} ({names}) SELECT * FROM {quoted(source.database, source.name)}"
        settings = {"hive.exec.dynamic.partition": "true", **changed}
        insert_from(source, files, parse_query(sql), context, settings)
    return rows


def write_file(batches: Iterable[Sequence[pa.Array]], path: Path, table: Table) -> FileStatistics:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = open_writer(path, Layout.of(table))
    for columns in batches:
        writer.write(columns)
    return writer.close()
