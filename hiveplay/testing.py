"""What the `hive` fixture is: an empty warehouse, and short ways to fill it, run scripts and read rows."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Any, Self

from hiveplay.api.dbapi import Connection, DataError, ProgrammingError, Row, translated_errors
from hiveplay.api.parameters import Parameters
from hiveplay.api.python_values import from_python, row_from_python
from hiveplay.api.scripts import Quit, ScriptRunner
from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import resolve_storage
from hiveplay.datatypes.temporal import format_timestamp
from hiveplay.datatypes.types import TIMESTAMP, Field, Value
from hiveplay.formats.model import Layout
from hiveplay.formats.writing import open_writer
from hiveplay.session import Session
from hiveplay.syntax.quoting import quoted
from hiveplay.vectors.columns import to_array

if TYPE_CHECKING:
    from hiveplay.api.user_functions import UserFunction

__all__ = ["Hive"]

#: The temporary table through which `insert` passes its rows.
_STAGED = "hiveplay_staged_rows"
_ANY_PARTITION = {"hive.exec.dynamic.partition": "true", "hive.exec.dynamic.partition.mode": "nonstrict"}


class Hive:
    """An empty, temporary warehouse. Its methods raise `hiveplay.Error` when a statement fails."""

    def __init__(self) -> None:
        self._session = Session()
        #: For code under test that takes a DB-API connection.
        self.connection = Connection(self._session)

    def run(self, script: str, /, **variables: object) -> None:
        """Run a script's text. A variable is there as `${name}`, `${hivevar:name}` and `${hiveconf:name}`."""
        __tracebackhide__ = True
        with self._running(variables) as runner:
            runner.run_script(script, "<script>")

    def run_file(self, path: str | os.PathLike[str], /, **variables: object) -> None:
        """Run a script as `hive -f` would, with variables as for `run`."""
        __tracebackhide__ = True
        with self._running(variables) as runner:
            runner.run_file(runner.script_path(os.fspath(path)))

    def query(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        """Run a statement and return its rows."""
        __tracebackhide__ = True
        cursor = self.connection.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, rows: Any) -> None:
        """Append rows: tuples with the partition columns last, dicts by column, or a data frame."""
        __tracebackhide__ = True
        target = self._find_table(table)
        columns = [*target.columns, *target.partition_columns]
        try:
            values = [row_from_python(row, columns) for row in _rows_of(rows)]
        except ValueError as error:
            raise DataError(f"Cannot insert into {table}: {error}") from None
        if values:
            with translated_errors(), self._staged(columns, values):
                self._copy_staged_rows(target)

    def freeze(self, moment: date | str) -> None:
        """Stop the clock that `current_date`, `current_timestamp` and `unix_timestamp()` read."""
        self._session.settings.set(
            "hive.test.currenttimestamp", format_timestamp(from_python(moment, TIMESTAMP)), initial=True
        )

    def register(self, function: UserFunction) -> None:
        """Let SQL call a function that `udf`, `udtf` or `udaf` decorates."""
        self.connection.register(function)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _running(self, variables: Mapping[str, object]) -> Iterator[ScriptRunner]:
        """Variables last for one script, so that the next one cannot pass by accident."""
        texts = {name: str(value) for name, value in variables.items()}
        settings = self._session.settings
        with translated_errors(), _overlaid(settings.variables, texts), _overlaid(settings.changed, texts):
            try:
                yield ScriptRunner(self._session)
            except Quit:
                return

    def _find_table(self, name: str) -> Table:
        database, _, bare_name = name.lower().replace("`", "").rpartition(".")
        context = self._session.context
        table = context.warehouse.find_table(database or context.database, bare_name)
        if table is None:
            raise ProgrammingError(f"Cannot insert into {name}: there is no such table")
        return table

    @contextmanager
    def _staged(self, columns: Sequence[Field], rows: Sequence[tuple[Value, ...]]) -> Iterator[None]:
        """Put the rows into a table. SQL's literals would not do: Hive cannot write a NULL array or map."""
        context = self._session.context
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
            with warehouse.commit():
                warehouse.catalog.remove_table(staged)

    def _copy_staged_rows(self, target: Table) -> None:
        keys = ", ".join(quoted(column.name) for column in target.partition_columns)
        into = quoted(target.database, target.name) + (f" PARTITION ({keys})" if keys else "")
        with _overlaid(self._session.settings.changed, _ANY_PARTITION):
            self._session.execute(f"INSERT INTO TABLE {into} SELECT * FROM {_STAGED}")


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


@contextmanager
def _overlaid(values: dict[str, str], overlay: Mapping[str, str]) -> Iterator[None]:
    hidden = {key: values[key] for key in overlay if key in values}
    values.update(overlay)
    try:
        yield
    finally:
        for key in overlay:
            values.pop(key, None)
        values.update(hidden)
