"""Connects to a warehouse's SQLite files, and turns SQLite's complaints into messages for the user."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hiveplay.catalog.encoding import DamagedRecordError
from hiveplay.errors import HiveError

#: The last is what a missing table or column gives.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class WarehouseError(HiveError):
    """A warehouse that cannot be opened, read or changed."""

    def __init__(self, root: Path, problem: str, *, hint: str | None = None) -> None:
        super().__init__(f"WarehouseException The warehouse {root} {problem}", hint=hint)


def connect(path: Path | None) -> sqlite3.Connection:
    """Any thread may use the connection, but only one at a time. Without a path it is in memory."""
    return sqlite3.connect(path or ":memory:", timeout=0.5, isolation_level=None, check_same_thread=False)


def result_code(error: sqlite3.Error) -> int:
    """Return SQLite's primary result code, or 0 for an error that Python's own module raised."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def read_only(root: Path, detail: str) -> WarehouseError:
    hint = "Check its permissions, or work on a copy."
    return WarehouseError(root, f"is read-only or unreadable: {detail}", hint=hint)


def damaged(root: Path, detail: str) -> WarehouseError:
    return WarehouseError(
        root,
        f"is damaged: {detail}",
        hint="The tables' files are untouched. Restore the catalog from a copy, or declare the tables "
        "again in a new warehouse, with LOCATION naming their folders.",
    )


@contextmanager
def explained(root: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = result_code(error)
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            raise read_only(root, str(error)) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise WarehouseError(root, f"was not changed: {error}", hint="Is the disk full?") from error
        is_undecodable = not code and isinstance(error, sqlite3.OperationalError)
        if is_undecodable or code in _DAMAGE:
            raise damaged(root, str(error)) from error
        raise
    except DamagedRecordError as error:
        raise damaged(root, str(error)) from error
