"""What the `hive` fixture is: an empty warehouse, and short ways to fill it, run scripts and read rows."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hiveplay.api.dbapi import Connection, Row
from hiveplay.api.exceptions import Warning, translated_errors
from hiveplay.api.inserting import insert_rows
from hiveplay.api.operation import Remark
from hiveplay.api.parameters import Parameters
from hiveplay.api.python_values import from_python
from hiveplay.api.scripts import Quit
from hiveplay.commands.session.configuration import overlaid
from hiveplay.datatypes.temporal import format_timestamp
from hiveplay.datatypes.types import TIMESTAMP
from hiveplay.errors import HiveError
from hiveplay.session import Session
from hiveplay.shell.embedded import EmbeddedShell
from hiveplay.syntax.script import ScriptStatement

if TYPE_CHECKING:
    from hiveplay.api.user_functions import UserFunction

__all__ = ["Hive"]

_PACKAGE = Path(__file__).parent


class Hive:
    """An empty, temporary warehouse.

    A statement that fails raises `hiveplay.Error`, and its warnings are issued as `hiveplay.Warning`.
    """

    def __init__(self) -> None:
        self._session = Session()
        #: For code under test that takes a DB-API connection.
        self.connection = Connection(self._session)
        self.connection._on_warning = _warn

    def run(self, script: str, /, **variables: object) -> None:
        """Run a script's text. A variable is there as `${name}`, `${hivevar:name}` and `${hiveconf:name}`."""
        __tracebackhide__ = True
        with self._running(variables) as shell:
            shell.run_script(script, "<script>")

    def run_file(self, path: str | os.PathLike[str], /, **variables: object) -> None:
        """Run a script as `hive -f` would, with variables as for `run`."""
        __tracebackhide__ = True
        with self._running(variables) as shell:
            shell.run_file(shell.script_path(os.fspath(path)))

    def query(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        """Run a statement and return its rows."""
        __tracebackhide__ = True
        cursor = self.connection.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, rows: Any) -> None:
        """Append rows: tuples with the partition columns last, dicts by column, or a data frame."""
        __tracebackhide__ = True
        insert_rows(self.connection, table, rows)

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
    def _running(self, variables: Mapping[str, object]) -> Iterator[_TestShell]:
        """Variables last for one script, so that the next one cannot pass by accident."""
        texts = {name: str(value) for name, value in variables.items()}
        with translated_errors(), overlaid(self._session.settings, texts, texts), suppress(Quit):
            yield _TestShell(self._session)


class _TestShell(EmbeddedShell):
    """Prints nothing, raises failures and issues warnings."""

    def write(self, lines: Iterable[str]) -> None:
        if self.export:
            super().write(lines)

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        error.add_note(f"at {statement.locate(error.span)}")
        raise error

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        if remark.is_warning:
            _warn(f"{remark.text} (at {statement.locate()})")


def _warn(text: str) -> None:
    """Blame the line that called into hiveplay."""
    __tracebackhide__ = True
    level, frame = 1, sys._getframe()
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, Warning, stacklevel=level)
