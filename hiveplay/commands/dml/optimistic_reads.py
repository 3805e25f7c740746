"""Lets a query run without the catalog's lock, so that a slow one holds up no other session.

With the lock, a commit would wait for the query, and later queries behind that commit. Instead the query
notes which files it planned on, and checks afterwards that they are untouched. If so, its rows are those of
the moment of planning. If a commit has moved one meanwhile, it runs once more, under the lock.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.commands.context import Context
from hiveplay.commands.result import Result
from hiveplay.errors import DataError

if TYPE_CHECKING:
    from hiveplay.plan.stages import Plan


def read(make_plan: Callable[[], Plan], run: Callable[[Plan], Result], context: Context) -> Result:
    warehouse = context.warehouse
    # No other session sees a temporary warehouse. On Windows no commit could move a file that is open.
    if not warehouse.is_temporary and sys.platform != "win32":
        with _held_warnings(context) as warnings:
            with warehouse.reading(), warehouse.noting_files() as files:
                plan = make_plan()
                before = _identities(files)
            try:
                result = run(plan)
                if _identities(files) == before:
                    return result
                del result
            except Exception:
                if _identities(files) == before:
                    raise
            warnings.clear()
    with warehouse.reading():
        return run(make_plan())


def watching(files: Sequence[Path]) -> Callable[[Iterable[Path]], None]:
    """Return a check that some of these files are as now, for a query whose rows cannot be taken back."""
    before = dict(zip(files, _identities(files), strict=True))

    def check(used: Iterable[Path]) -> None:
        for file in used:
            if _identity(file) != before.get(file):
                raise DataError(f"{file} changed while its rows were printed", hint="Run the query again.")

    return check


def _identities(files: Iterable[Path]) -> list[tuple[int, int, int] | None]:
    return [_identity(file) for file in files]


def _identity(file: Path) -> tuple[int, int, int] | None:
    """The time of the last change of status also tells of a file that was moved away and back."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


@contextmanager
def _held_warnings(context: Context) -> Iterator[list[str]]:
    """Pass on, at the end, those warnings that are still in the list."""
    held: list[str] = []
    warn, context.warn = context.warn, held.append
    try:
        yield held
    finally:
        context.warn = warn
        for text in held:
            warn(text)
