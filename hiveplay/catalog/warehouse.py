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
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.connection import WarehouseError, connect, damaged, explained, read_only, result_code
from hiveplay.catalog.disk import Reserve, flush
from hiveplay.catalog.journal import PRIVATE_MODE, Journal
from hiveplay.catalog.model import DataFile, Location, Partition, Table
from hiveplay.catalog.names import folder_name, is_hidden
from hiveplay.catalog.ownership import Ledger, Owner
from hiveplay.catalog.paths import PRIVATE_FOLDER, Paths
from hiveplay.catalog.scratch import ScratchFolder, sweep
from hiveplay.catalog.statistics import with_files
from hiveplay.catalog.store import FORMAT_VERSION, Catalog, create_schema
from hiveplay.errors import HiveError

_T = TypeVar("_T")
_CATALOG = "catalog.db"
_WRITER_LOCK = "writer.lock"
_DURABLE = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"


class Warehouse:
    """One session's view of a warehouse, with that session's temporary tables. It is a `CatalogReader`.

    One thread at a time may use it, which `Session` sees to.
    """

    _commit_class = Commit

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        """Open or create the warehouse in `folder`. Without one, make one that lasts until `close`."""
        self.is_temporary = folder is None
        #: Told again and again how many seconds a lock has been waited for. It may give up, by raising.
        self.on_wait: Callable[[float], None] = lambda seconds: None
        self.warn: Callable[[str], None] = lambda message: None
        #: By this object. It tells whether an interrupted statement has taken effect.
        self.commits_made = 0
        self._session_folders: list[ScratchFolder] = []
        self._connections: list[sqlite3.Connection] = []
        self._cleanup = weakref.finalize(self, _release, self._connections, self._session_folders)
        self._is_writing = False
        #: Whether no write has left anything behind. Only where no other session writes can that be known.
        self._is_tidy = self.is_temporary
        self._noted: set[Path] | None = None
        self.root = self._session_folder() if folder is None else _root_of(folder)
        self._private = self.root / PRIVATE_FOLDER
        #: Where a run may make a folder of its own for what passes between its stages.
        self.scratch_folder = self._private / "scratch"
        self._reserve = Reserve(self._private / "reserve", self._private / _CATALOG)
        with explained(self.root):
            try:
                self._connection = self._open_catalog()
                self.catalog = self._patiently(lambda: Catalog(self._connection))
            except PermissionError as error:
                raise read_only(self.root, "permission denied") from error
            except UnicodeDecodeError as error:
                raise damaged(self.root, "its catalog's schema is not text") from error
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
        files = data_files(self.paths.path(location)) if location else []
        if self._noted is not None:
            self._noted.update([file.path for file in files])
        return files

    @contextmanager
    def noting_files(self) -> Iterator[set[Path]]:
        """Yield a set, which gathers all that `files` lists inside the block."""
        self._noted = set()
        try:
            yield self._noted
        finally:
            self._noted = None

    def is_missing(self, location: Location) -> bool:
        return not self.paths.path(location).exists()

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
        return Location((self._session_folder() / os.urandom(6).hex()).as_posix())

    def add_samples(self, samples: Iterable[tuple[Table, Path]]) -> None:
        """Register sample tables of `default`, as if each had been created and its file loaded."""
        with self.commit() as commit:
            for table, file in samples:
                location = Location(folder_name(table.name))
                commit.add_files({self.paths.path(location): {file.name: commit.hold_copy(file)}})
                properties = {"numRows": "0", "rawDataSize": "0", "bucketing_version": "2"} | table.properties
                sample = replace(table, location=location, is_sample=True)
                self.catalog.put_table(replace(sample, properties=with_files(properties, self.files(sample))))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep every other process from changing the catalog or the files."""
        if self._connection.in_transaction:
            yield
            return
        with explained(self.root):
            while True:
                with self._transaction("DEFERRED"):
                    if not self._is_interrupted():
                        yield
                        return
                self._undo_interrupted()

    @contextmanager
    def writing(self) -> Iterator[Path | None]:
        """Be the only writer. Yield a folder to stage files in, or None if no file is to be written.

        The folder goes away afterwards.
        """
        staging = self._private / "staging"
        with self._turn_to_write():
            staging.mkdir(PRIVATE_MODE, parents=True, exist_ok=True)
            yield staging

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if self._is_writing:
            yield
            return
        with explained(self.root), self._writer_lock():
            self._is_writing = True
            try:
                if not self._is_tidy:
                    self._tidy()
                self._is_tidy = False
                yield
            finally:
                self._is_writing = False
                self._tidy()
                self._is_tidy = self.is_temporary
                self._reserve.fill()

    @contextmanager
    def commit(self) -> Iterator[Commit]:
        """Change the catalog and the files as one: when the block ends, or not at all if it raises."""
        with self._turn_to_write(), self._transaction("EXCLUSIVE"):
            with closing(self._journal(self.catalog.commits() + 1)) as journal:
                yield (commit := self._new_commit(journal))
                journal.flush()
            self.catalog.count_commit()
            try:
                self._connection.execute("COMMIT")
            finally:
                # Ctrl-C during the flush is raised as soon as that returns.
                self.commits_made += not self._connection.in_transaction
        if commit.trashed:
            first, *others = commit.trashed
            more = f" and {len(others):,} more" if others else ""
            self.warn(
                f"Moved {first}{more} to the trash, {commit.trash}. "
                "hiveplay deletes only files that it knows it wrote, and never empties the trash."
            )

    def _new_commit(self, journal: Journal) -> Commit:
        lock = self._private / _WRITER_LOCK
        owner = Owner(self.root, lock.stat() if lock.exists() else None)
        return self._commit_class(
            journal, self.paths, Ledger(self._connection, self.root), owner, self._reserve
        )

    def _journal(self, number: int) -> Journal:
        return Journal(self._private / "commits" / str(number), self.root, durable=not self.is_temporary)

    def _is_interrupted(self) -> bool:
        """Tell, under the catalog's lock, whether a commit has taken steps and was never counted."""
        return not self._is_tidy and self._journal(self._patiently(self.catalog.commits) + 1).folder.exists()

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
            raise read_only(self.root, "permission denied")
        with closing(connect(self._private / _WRITER_LOCK)) as lock:
            self._patiently(lambda: lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE"))
            yield

    def _patiently(self, action: Callable[[], _T]) -> _T:
        """Wait for a lock as long as it takes, but in short spells, between which Ctrl-C is heard."""
        start = time.monotonic()
        while True:
            try:
                return action()
            except sqlite3.OperationalError as error:
                if result_code(error) != sqlite3.SQLITE_BUSY:
                    raise
            self.on_wait(time.monotonic() - start)

    def _session_folder(self) -> Path:
        if not self._session_folders:
            self._session_folders.append(ScratchFolder())
        return self._session_folders[0].path

    def _open_catalog(self) -> sqlite3.Connection:
        if self.is_temporary:
            return self._empty_catalog()
        if not self._private.exists():
            self._create()
        connection = self._stored_catalog()
        # Keeping SQLite's own journal file saves making and deleting it in every commit.
        self._patiently(lambda: connection.executescript(f"PRAGMA journal_mode = PERSIST; {_DURABLE}"))
        sweep()
        sweep(self.scratch_folder)
        return connection

    def _empty_catalog(self) -> sqlite3.Connection:
        self._connections.append(memory := connect(None))
        create_schema(memory)
        return memory

    def _stored_catalog(self) -> sqlite3.Connection:
        if not (self._private / _CATALOG).exists():
            raise damaged(self.root, f"{PRIVATE_FOLDER}/{_CATALOG} is missing")
        self._connections.append(connection := connect(self._private / _CATALOG))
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
            with closing(connect(draft / _CATALOG)) as connection:
                create_schema(connection, foreign_names)
            flush([draft])
            draft.rename(self._private)
            flush([self.root, self.root.parent])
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
            raise damaged(self.root, f"{PRIVATE_FOLDER}/{_CATALOG} holds no catalog")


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


def _release(connections: list[sqlite3.Connection], folders: list[ScratchFolder]) -> None:
    for connection in connections:
        connection.close()
    for folder in folders:
        folder.remove()
