"""A warehouse: a folder of tables with its catalog, shared by any number of processes.

SQLite's locks, which work everywhere and die with their process, guard the files as well as the catalog:

    readers     share the catalog's lock while they plan and run
    a writer    holds `writer.lock` for its whole statement, and stages its files beside the readers
    a commit    holds the catalog's lock alone while it renames

docs/warehouse.md has the layout and the reasoning.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.encoding import DamagedRecordError
from hiveplay.catalog.journal import Journal
from hiveplay.catalog.model import DataFile, Location, Partition, Table
from hiveplay.catalog.names import folder_name, is_hidden
from hiveplay.catalog.paths import PRIVATE_FOLDER, Paths
from hiveplay.catalog.statistics import with_files
from hiveplay.catalog.store import FORMAT_VERSION, Catalog, create_schema
from hiveplay.errors import HiveError

_T = TypeVar("_T")
_CATALOG = "catalog.db"
#: The last is what a missing table or column gives.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class WarehouseError(HiveError):
    """A warehouse that cannot be opened, read or changed."""

    def __init__(self, root: Path, problem: str, *, hint: str | None = None) -> None:
        super().__init__(f"WarehouseException The warehouse {root} {problem}", hint=hint)


class Warehouse:
    """One session's view of a warehouse, with that session's temporary tables. It is a `CatalogReader`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        """Open or create the warehouse in `folder`. Without one, make one that lasts until `close`."""
        self.is_temporary = folder is None
        #: Called before waiting for another process.
        self.on_wait: Callable[[], None] = lambda: None
        self._session_folders: list[Path] = []
        self._connections: list[sqlite3.Connection] = []
        self._cleanup = weakref.finalize(self, _release, self._connections, self._session_folders)
        self._is_writing = False
        self.root = self._session_folder() if folder is None else _root_of(folder)
        self._private = self.root / PRIVATE_FOLDER
        #: Where a run may make a folder of its own for what passes between its stages.
        self.scratch_folder = self._private / "scratch"
        with self._explained():
            try:
                self._connection = self._open_catalog()
                self.catalog = self._patiently(lambda: Catalog(self._connection))
            except PermissionError as error:
                raise self._read_only("permission denied") from error
            except UnicodeDecodeError as error:
                raise self._damaged("its catalog's schema is not text") from error
            self.paths = Paths(self.root, self._patiently(self.catalog.foreign_names))
        with self.reading():
            pass

    def close(self) -> None:
        """Drop the temporary tables, and the whole warehouse if it is temporary."""
        self._cleanup()

    def require_data(self) -> None:
        """Say that the statement cannot go on without reading files. A dry run ends it here."""

    def has_database(self, name: str) -> bool:
        with self.reading():
            return self.catalog.find_database(name) is not None

    def database_names(self) -> list[str]:
        with self.reading():
            return self.catalog.database_names()

    def find_table(self, database: str, name: str) -> Table | None:
        with self.reading():
            return self.catalog.find_table(database, name)

    def table_names(self, database: str) -> list[str]:
        with self.reading():
            return self.catalog.table_names(database)

    def partitions(self, table: Table) -> list[Partition]:
        with self.reading():
            return self.catalog.partitions(table)

    def files(self, table: Table | Partition, partition: Partition | None = None) -> list[DataFile]:
        location = (partition or table).location
        return data_files(self.paths.path(location)) if location else []

    def sources(self, pattern: Path) -> list[Path]:
        """Return what LOAD takes: all that a path names, or all in the one folder that it names."""
        found = [path for path in self.paths.matches(pattern) if not is_hidden(path.name)]
        if len(found) == 1 and found[0].is_dir():
            found = sorted(path for path in found[0].iterdir() if not is_hidden(path.name))
        if not found:
            raise FileNotFoundError(pattern)
        return found

    def temporary_location(self) -> Location:
        """Return a new place for a temporary table."""
        if self.is_temporary:
            return Location(f"temporary.tables/{os.urandom(6).hex()}")
        home = self._session_folders[0] if self._session_folders else self._session_folder()
        return Location((home / os.urandom(6).hex()).as_posix())

    def add_sample(self, table: Table, file: Path) -> None:
        """Register a sample table of `default`, as if it had been created and its file loaded."""
        location = Location(folder_name(table.name))
        with self.commit() as commit:
            commit.add_files(self.paths.path(location), {file.name: commit.hold(file, copy=True)})
            properties = {"numRows": "0", "rawDataSize": "0", "bucketing_version": "2"} | table.properties
            table = replace(table, location=location, is_sample=True)
            self.catalog.put_table(replace(table, properties=with_files(properties, self.files(table))))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep every other process from changing the catalog or the files."""
        if self._connection.in_transaction:
            yield
            return
        with self._explained():
            while True:
                with self._transaction("DEFERRED"):
                    if not self._is_interrupted():
                        yield
                        return
                self._undo_interrupted()

    @contextmanager
    def writing(self) -> Iterator[Path | None]:
        """Be the only writer. Yield a folder to stage files in, or None if no file is to be written.

        The folder is not yet made, and goes away afterwards.
        """
        staging = self._private / "staging"
        if self._is_writing:
            yield staging
            return
        with self._explained(), self._writer_lock():
            self._is_writing = True
            try:
                self._tidy()
                yield staging
            finally:
                self._is_writing = False
                self._tidy()

    @contextmanager
    def commit(self) -> Iterator[Commit]:
        """Change the catalog and the files as one: when the block ends, or not at all if it raises."""
        with self.writing(), self._transaction("EXCLUSIVE"):
            with closing(self._journal(self.catalog.commits() + 1)) as journal:
                self.catalog.count_commit()
                yield self._new_commit(journal)
            self._connection.execute("COMMIT")

    def _new_commit(self, journal: Journal) -> Commit:
        return Commit(journal, self.paths)

    def _journal(self, number: int) -> Journal:
        return Journal(self._private / "commits" / str(number), self.root)

    def _is_interrupted(self) -> bool:
        """Tell, under the catalog's lock, whether a commit has taken steps and was never counted."""
        return self._journal(self._patiently(self.catalog.commits) + 1).folder.exists()

    def _undo_interrupted(self) -> None:
        with self._transaction("EXCLUSIVE"):
            if self._is_interrupted():
                self._journal(self.catalog.commits() + 1).undo()

    def _tidy(self) -> None:
        """As the only writer, undo a commit that failed and remove what earlier ones left."""
        with self.reading():
            commits = self._private / "commits"
            for name in os.listdir(commits) if commits.exists() else ():
                if name.isdigit():
                    self._journal(int(name)).finish()
        shutil.rmtree(self._private / "staging", ignore_errors=True)

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        try:
            self._patiently(lambda: self._connection.execute(f"BEGIN {mode}"))
            yield
        finally:
            self._connection.rollback()

    @contextmanager
    def _writer_lock(self) -> Iterator[None]:
        if self.is_temporary:
            yield
            return
        if not os.access(self._private, os.W_OK):
            raise self._read_only("permission denied")
        with closing(_connect(self._private / "writer.lock")) as lock:
            self._patiently(lambda: lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE"))
            yield

    def _patiently(self, action: Callable[[], _T]) -> _T:
        """Wait for a lock as long as it takes, but in short spells, between which Ctrl-C is heard."""
        spells = 0
        while True:
            try:
                return action()
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
            spells += 1
            if spells == 4:
                self.on_wait()

    def _session_folder(self) -> Path:
        self._session_folders.append(Path(os.path.realpath(tempfile.mkdtemp(prefix="hiveplay-"))))
        return self._session_folders[-1]

    def _open_catalog(self) -> sqlite3.Connection:
        if self.is_temporary:
            return self._empty_catalog()
        if not self._private.exists():
            self._create()
        connection = self._stored_catalog()
        # Keeping SQLite's own journal file saves making and deleting it in every commit.
        self._patiently(lambda: connection.execute("PRAGMA journal_mode = PERSIST").fetchall())
        return connection

    def _empty_catalog(self) -> sqlite3.Connection:
        self._connections.append(memory := _connect(None))
        create_schema(memory)
        return memory

    def _stored_catalog(self) -> sqlite3.Connection:
        if not (self._private / _CATALOG).exists():
            raise self._damaged(f"{PRIVATE_FOLDER}/{_CATALOG} is missing")
        self._connections.append(connection := _connect(self._private / _CATALOG))
        self._check_version(
            self._patiently(lambda: connection.execute("PRAGMA user_version").fetchall())[0][0]
        )
        return connection

    def _create(self) -> None:
        """Make the private folder appear whole, even if another process does the same just now."""
        if self.root.is_file():
            raise WarehouseError(self.root, "is not a folder")
        self.root.mkdir(parents=True, exist_ok=True)
        foreign_names = os.listdir(self.root)
        draft = self.root / f"{PRIVATE_FOLDER}-{os.urandom(6).hex()}"
        draft.mkdir()
        try:
            with closing(_connect(draft / _CATALOG)) as connection:
                create_schema(connection, foreign_names)
            draft.rename(self._private)
        except OSError:
            if not self._private.exists():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _check_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise WarehouseError(
                self.root,
                f"has format version {version}, and this hiveplay knows only up to {FORMAT_VERSION}",
                hint="A newer hiveplay wrote it. Upgrade to open it.",
            )
        if version < 1:
            raise self._damaged(f"{PRIVATE_FOLDER}/{_CATALOG} holds no catalog")

    def _read_only(self, detail: str) -> WarehouseError:
        hint = "Check its permissions, or work on a copy."
        return WarehouseError(self.root, f"is read-only or unreadable: {detail}", hint=hint)

    def _damaged(self, detail: str) -> WarehouseError:
        return WarehouseError(
            self.root,
            f"is damaged: {detail}",
            hint="The tables' files are untouched. Restore the catalog from a copy, or declare the tables "
            "again in a new warehouse, with LOCATION naming their folders.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn SQLite's complaints into messages for the user."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = _code(error)
            if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
                raise self._read_only(str(error)) from error
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise WarehouseError(
                    self.root, f"was not changed: {error}", hint="Is the disk full?"
                ) from error
            is_undecodable = not code and isinstance(error, sqlite3.OperationalError)
            if is_undecodable or code in _DAMAGE:
                raise self._damaged(str(error)) from error
            raise
        except DamagedRecordError as error:
            raise self._damaged(str(error)) from error


def data_files(path: Path) -> list[DataFile]:
    """Return the files in and below a folder in the order of their names, without hidden ones."""
    try:
        with os.scandir(path) as scan:
            entries = sorted((entry for entry in scan if not is_hidden(entry.name)), key=lambda e: e.name)
    except FileNotFoundError:
        return []
    except NotADirectoryError:
        return [DataFile(path, path.stat().st_size)]
    files = []
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            files += data_files(Path(entry.path))
        elif entry.is_file():
            files.append(DataFile(Path(entry.path), entry.stat().st_size))
    return files


def _root_of(folder: str | os.PathLike[str]) -> Path:
    if not os.fspath(folder):
        # An unset variable must not make a warehouse of the current folder.
        raise HiveError("WarehouseException The name of the warehouse's folder is empty")
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _code(error: sqlite3.Error) -> int:
    """Return SQLite's primary result code, or 0 for an error that Python's own module raised."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _connect(path: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(path or ":memory:", timeout=0.5, isolation_level=None, check_same_thread=False)


def _release(connections: list[sqlite3.Connection], folders: list[Path]) -> None:
    for connection in connections:
        connection.close()
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
