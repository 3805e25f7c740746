"""Appends Python's rows to a table, in one statement."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from hiveplay.api.dbapi import Connection
from hiveplay.api.exceptions import DataError, ProgrammingError, translated_errors
from hiveplay.api.python_values import row_from_python
from hiveplay.catalog.model import Table
from hiveplay.commands.context import Context
from hiveplay.commands.dml import inserting
from hiveplay.commands.result import Result
from hiveplay.datatypes.types import Value
from hiveplay.vectors.columns import to_array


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
        connection._operate(lambda session: session.call(partial(_insert, target, values)))


def _insert(target: Table, rows: Sequence[tuple[Value, ...]], context: Context) -> Result:
    columns = [*target.columns, *target.partition_columns]
    batch = [to_array([row[index] for row in rows], column.type) for index, column in enumerate(columns)]
    inserting.insert_rows(target, [(columns, [batch])], context, {})
    return Result()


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
