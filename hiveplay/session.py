"""One statement in, one Result out: the only door for the shell, the DB-API and the tests."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Self, TypeVar

from hiveplay.catalog.dry_run import DryWarehouse, NoData
from hiveplay.catalog.warehouse import Warehouse
from hiveplay.commands import dispatch
from hiveplay.commands.context import Context
from hiveplay.commands.result import LazyRows, Result
from hiveplay.commands.session.configuration import expand_variables, run_reset, run_set
from hiveplay.commands.session.functions import SessionFunctions
from hiveplay.conf.limits import PYTHON_FRAMES
from hiveplay.conf.secrets import secret_reference
from hiveplay.errors import CommandError, FileError, HiveError, InternalError, UnsupportedError
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.script import BLANKS, command_name
from hiveplay.syntax.variables import REFERENCE, flag_for

_Rows = TypeVar("_Rows")


class Session:
    """A warehouse, with the settings, the variables and the temporary objects of one user.

    Threads may share it: their statements take turns. Several sessions on one warehouse run side by side.
    """

    def __init__(self, warehouse: str | os.PathLike[str] | None = None, *, check_only: bool = False) -> None:
        """Without a folder, tables last until `close`. With `check_only` nothing runs, and nothing lasts."""
        #: Held while a statement runs. Hold it too while changing `context` for the next one.
        self.lock = threading.RLock()
        self._is_closed = False
        with as_hive_errors():
            self.context = Context(DryWarehouse(warehouse) if check_only else Warehouse(warehouse))
        self.settings = self.context.settings
        self.functions = self.context.functions = SessionFunctions(self.context)

    def execute(self, text: str) -> Result:
        """Run one statement, given without its semicolon. Every failure is a `HiveError`."""
        return self.call(lambda context: self._run(text.strip(BLANKS)))

    def call(self, command: Callable[[Context], Result]) -> Result:
        """Run a command that has no statement, such as `.import`, with the same care."""
        with self.lock, _deep_recursion, as_hive_errors():
            if self._is_closed:
                raise CommandError("The session is closed")
            try:
                result = command(self.context)
            except NoData:
                return Result()
        if isinstance(result.rows, Sequence):
            return result
        read = result.batches
        batches = None if read is None else lambda: _guarded(read(), self.context)
        return replace(result, rows=LazyRows(lambda: _guarded(result.rows, self.context)), batches=batches)

    def expand(self, text: str) -> str:
        """Replace the variables in `text`."""
        return expand_variables(text, self.settings)

    def use(self, database: str) -> None:
        self.execute(f"USE {quoted(database)}")

    def close(self) -> None:
        with self.lock:
            self._is_closed = True
            self.context.warehouse.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, text: str) -> Result:
        name = command_name(text) or ""
        arguments = text[len(name) :].strip()
        match name:
            case "set":
                return run_set(arguments, self.settings)
            case "reset":
                return run_reset(arguments, self.settings)
            case "dfs":
                from hiveplay.commands.dfs.running import run_dfs

                return run_dfs(self.expand(arguments), self.context)
            case "add" | "list" | "delete":
                from hiveplay.commands.session.resources import run_resource_command

                return run_resource_command(name, self.expand(arguments), self.context)
            case "reload":
                return Result()
            case "compile":
                raise UnsupportedError("COMPILE", hint="Write the function in Python: see docs/python.md.")
        return self._run_sql(text)

    def _run_sql(self, text: str) -> Result:
        from hiveplay.syntax.parser import parse_statement

        sql = self.expand(text)
        if unknown := REFERENCE.search(sql):
            self._warn_of_unknown_variable(unknown[0])
        quoted_identifiers = self.settings.get("hive.support.quoted.identifiers") != "none"
        try:
            return dispatch.run(parse_statement(sql, quoted_identifiers=quoted_identifiers), self.context)
        except HiveError as error:
            from hiveplay.commands.advice import advise

            if not secret_reference(text, self.settings):
                advise(error, sql, self.context)
            raise

    def _warn_of_unknown_variable(self, reference: str) -> None:
        if self.settings.flag("hive.variable.substitute"):
            advice = f" Give it one with {flag}." if (flag := flag_for(reference)) else ""
            self.context.warn(f"{reference} has no value, so it stays as it is.{advice}")


@contextmanager
def as_hive_errors() -> Iterator[None]:
    """Turn whatever goes wrong into an error that a user can read."""
    try:
        yield
    except (HiveError, BrokenPipeError):
        raise
    except RecursionError:
        raise UnsupportedError("a statement that is nested this deeply") from None
    except MemoryError:
        raise UnsupportedError("a statement that needs more memory than this machine has") from None
    except OSError as error:
        raise FileError(error) from error
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and (encoding := sys.getfilesystemencoding()) != "utf-8":
            problem = f"The locale's encoding, {encoding}, cannot spell {error.object!r}"
            hint = "Choose a UTF-8 locale, or put PYTHONUTF8=1 in the environment."
            raise HiveError(f"IOException {problem}", hint=hint) from error
        raise InternalError(error) from error


def _guarded(rows: Iterable[_Rows], context: Context) -> Iterator[_Rows]:
    """A query that streams is still running while its rows are read."""
    with _deep_recursion if context.streams else nullcontext(), as_hive_errors():
        yield from rows


class _DeepRecursion:
    """Raises the process's recursion limit while any thread runs a statement, and no longer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running = 0
        self._usual_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._running:
                self._usual_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._usual_limit, PYTHON_FRAMES))
            self._running += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                sys.setrecursionlimit(self._usual_limit)


_deep_recursion = _DeepRecursion()
