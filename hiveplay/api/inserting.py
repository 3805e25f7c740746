"""Appends Python's rows to a table, in one statement."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hiveplay.api.dbapi import Connection
from hiveplay.api.exceptions import DataError, ProgrammingError, translated_errors
from hiveplay.api.python_values import row_from_python
from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import resolve_storage
from hiveplay.commands.context import Context
from hiveplay.commands.result import Result
from hiveplay.commands.session.configuration import overlaid
from hiveplay.datatypes.types import Field, Value
from hiveplay.formats.model import Layout
from hiveplay.formats.writing import open_writer
from hiveplay.session import Session
from hiveplay.syntax.quoting import quoted
from hiveplay.vectors.columns import to_array

#: The temporary table through which the rows pass.
_STAGED = "hiveplay_staged_rows"
_ANY_PARTITION = {"hive.exec.dynamic.partition": "true", "hive.exec.dynamic.partition.mode": "nonstrict"}


def find_table(context: Context, name: str) -> Table | None:
    database, _, bare_name = name.lower().replace("`", "").rpartition(".")
    return context.warehouse.find_table(database or context.database, bare_name)


def insert_rows(connection: Connection, name: str, rows: Any) -> None:
    """Take tuples with the partition columns last, dicts by column, or a data frame."""
    session = connection._open_session()
    with session.lock, translated_errors():
        target = find_table(session.context, name)
    if target is None:
        raise ProgrammingError(f"Cannot insert into {name}: there is no such table")
    columns = [*target.columns, *target.partition_columns]
    try:
        values = [row_from_python(row, columns) for row in _rows_of(rows)]
    except ValueError as error:
        raise DataError(f"Cannot insert into {name}: {error}") from None
    if values:
        connection._operate(lambda session: _insert(session, target, values))


def _insert(session: Session, target: Table, values: Sequence[tuple[Value, ...]]) -> Result:
    columns = [*target.columns, *target.partition_columns]
    keys = ", ".join(quoted(column.name) for column in target.partition_columns)
    into = quoted(target.database, target.name) + (f" PARTITION ({keys})" if keys else "")
    with _staged(session.context, columns, values), overlaid(session.settings, _ANY_PARTITION):
        return session.execute(f"INSERT INTO TABLE {into} SELECT * FROM {_STAGED}")


@contextmanager
def _staged(context: Context, columns: Sequence[Field], rows: Sequence[tuple[Value, ...]]) -> Iterator[None]:
    """Put the rows into a table. SQL's literals would not do: Hive cannot write a NULL array or map."""
    warehouse, location = context.warehouse, context.warehouse.temporary_location()
    storage = resolve_storage("PARQUET")
    staged = Table(
        context.database, _STAGED, tuple(columns), storage=storage, is_temporary=True, location=location
    )
    folder = warehouse.paths.path(location)
    folder.mkdir(parents=True)
    writer = open_writer(folder / "rows", Layout.of(staged))
    writer.write([to_array([row[index] for row in rows], c.type) for index, c in enumerate(columns)])
    writer.close()
    with warehouse.commit():
        warehouse.catalog.put_table(staged)
    try:
        yield
    finally:
        (folder / "rows").unlink()
        with warehouse.commit():
            warehouse.catalog.remove_table(staged)


def _rows_of(rows: Any) -> Iterable[Any]:
    if hasattr(rows, "to_pylist"):  # Arrow
        return list(rows.to_pylist())
    if hasattr(rows, "to_dicts"):  # Polars
        return list(rows.to_dicts())
    if hasattr(rows, "to_dict"):  # pandas, whose NaN means NULL
        return [
            {name: None if isinstance(v, float) and math.isnan(v) else v for name, v in record.items()}
            for record in rows.to_dict("records")
        ]
    return list(rows)
