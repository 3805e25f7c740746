"""Which files hiveplay wrote, and so may delete: those that it has a record of, and that still match it.

Inside the warehouse the record is the `Ledger`, in the catalog. Outside it is a hidden marker in each folder,
which outlasts a temporary warehouse. Both go by a file's size and time, so that no file need be read.
"""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

MARKER = ".hiveplay-files.json"
_AT_OR_BELOW = "path = ?1 OR (path >= ?2 AND path < ?3)"


def stamp(file: Path) -> None:
    """Date a new file by the exact clock. The file system's is too coarse to show a prompt edit."""
    now = time.time_ns()
    os.utime(file, ns=(now, now))


def fingerprint(file: Path) -> str:
    status = file.lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def all_files(top: Path) -> Iterator[Path]:
    """Yield all but folders at or below a path, hidden files and links too."""
    if top.is_symlink() or not top.is_dir():
        yield top
    else:
        for child in sorted(top.iterdir()):
            yield from all_files(child)


class Ledger:
    """The files that hiveplay wrote inside the warehouse. It changes with the catalog's transaction."""

    def __init__(self, connection: sqlite3.Connection, root: Path) -> None:
        self._connection = connection
        self._root = root
        self._real = cache(os.path.realpath)

    @cached_property
    def _catalog(self) -> sqlite3.Connection:
        # A warehouse of release 0.1.0 has no ledger yet. Its files all count as someone else's.
        self._connection.execute(
            "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, fingerprint TEXT) WITHOUT ROWID"
        )
        return self._connection

    def name(self, path: Path) -> Path:
        """Return where a path lies in the warehouse, whatever links lead to its folder."""
        return Path(self._real(path.parent), path.name).relative_to(self._root)

    def add(self, files: Iterable[Path]) -> None:
        rows = [(self._key(file), fingerprint(file)) for file in files]
        self._catalog.executemany("REPLACE INTO files VALUES (?, ?)", rows)

    def has(self, file: Path) -> bool:
        found = self._catalog.execute("SELECT fingerprint FROM files WHERE path = ?", [self._key(file)])
        return found.fetchall() == [(fingerprint(file),)]

    def forget(self, paths: Iterable[Path]) -> None:
        self._catalog.executemany(f"DELETE FROM files WHERE {_AT_OR_BELOW}", map(self._bounds, paths))

    def move(self, source: Path, target: Path) -> None:
        self._catalog.execute(
            "UPDATE OR REPLACE files SET path = CAST(?4 || substr(path, length(?1) + 1) AS BLOB) "
            f"WHERE {_AT_OR_BELOW}",
            [*self._bounds(source), self._key(target)],
        )

    def _key(self, path: Path) -> bytes:
        return os.fsencode(self.name(path).as_posix())

    def _bounds(self, path: Path) -> tuple[bytes, bytes, bytes]:
        key = self._key(path)
        # "0" is the character after "/".
        return key, key + b"/", key + b"0"


class Mark(NamedTuple):
    """What a marker holds of one file. Release 0.1.0 kept only the digest."""

    #: It still identifies the file after a copy or a checkout has changed its time.
    digest: str
    fingerprint: str = ""
    #: The folder and the inode of the warehouse whose table it is part of. An export has neither.
    root: str = ""
    inode: int = 0

    def fits(self, file: Path) -> bool:
        if file.is_symlink() or not file.is_file():
            return False
        return self.fingerprint == fingerprint(file) or self.digest == _digest(file)


def read_marker(folder: Path) -> dict[str, Mark]:
    """A damaged marker lists no file."""
    try:
        marks = dict(json.loads((folder / MARKER).read_bytes()))
        return {name: Mark(mark) if isinstance(mark, str) else Mark(*mark) for name, mark in marks.items()}
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return {}


class Owner(NamedTuple):
    """A warehouse as the owner of files outside it. Moved or made anew it is the same; a copy is not."""

    root: Path
    #: A file that is made with the warehouse and never changes. A temporary warehouse has none.
    birthmark: os.stat_result | None

    def mark(self, file: Path, *, export: bool) -> Mark:
        mark = Mark(_digest(file), fingerprint(file))
        if export or self.birthmark is None:
            return mark
        return mark._replace(root=str(self.root), inode=self.birthmark.st_ino)

    def may_delete(self, file: Path, mark: Mark | None, *, export: bool) -> bool:
        """`export` tells that the file is to be replaced by an export, which any warehouse may run again."""
        if mark is None or not mark.fits(file):
            return False
        if Path(os.path.realpath(file)).is_relative_to(self.root):
            # It lies in a folder that is older than the warehouse, and a copy has a file of its own.
            return True
        if mark.root:
            return mark.root == str(self.root) or bool(self.birthmark and mark.inode == self.birthmark.st_ino)
        # A file that is older than this warehouse may belong to the one that it was copied from.
        return export or self.birthmark is None or self.birthmark.st_ctime_ns <= file.stat().st_mtime_ns


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
