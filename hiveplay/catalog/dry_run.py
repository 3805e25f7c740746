"""The warehouse of `--check` and of EXPLAIN: a copy of the catalog in memory, which sees and changes no file.

This is the only place that knows of a dry run. Its tables look empty, its commits change only its catalog,
and a statement that cannot go on without data ends there, with `NoData`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import DataFile, Location, Partition, Table
from hiveplay.catalog.warehouse import Warehouse


class NoData(Exception):
    """Ends a statement of a dry run, without an error, at the first point where it needs data."""


class _DryCommit(Commit):
    def make_folder(self, folder: Path, *, like: Path | None = None) -> None:
        pass

    def move(self, source: Path, target: Path) -> None:
        pass

    def hold_copy(self, file: Path) -> Path:
        return file

    def add_files(self, folders: Mapping[Path, Mapping[str, Path]], *, export: bool = False) -> None:
        pass

    def remove(self, paths: Collection[Path], *, export: bool = False) -> list[Path]:
        return []

    def clear(self, folders: Collection[Path], *, task: str = "MoveTask", export: bool = False) -> None:
        pass


class DryWarehouse(Warehouse):
    _commit_class = _DryCommit

    @staticmethod
    def copy_of(warehouse: Warehouse) -> DryWarehouse:
        """Return one with the catalog of an open warehouse, temporary tables included."""
        copy = DryWarehouse()
        copy.paths = warehouse.paths
        with warehouse.reading():
            warehouse._connection.backup(copy._connection)
            for database in warehouse.catalog.database_names():
                for table in warehouse.catalog.tables(database):
                    copy.catalog.put_table(table)
        return copy

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Put the catalog back after the block, but for its temporary tables."""
        with closing(sqlite3.connect(":memory:")) as saved:
            self._connection.backup(saved)
            try:
                yield
            finally:
                saved.backup(self._connection)

    def require_data(self) -> None:
        raise NoData

    def files(self, table: Table | Partition, partition: Partition | None = None) -> list[DataFile]:
        return []

    def is_missing(self, location: Location) -> bool:
        return False

    def sources(self, pattern: Path) -> list[Path]:
        return []

    @contextmanager
    def writing(self) -> Iterator[None]:
        yield

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        yield

    def _is_interrupted(self) -> bool:
        return False

    def _open_catalog(self) -> sqlite3.Connection:
        memory = self._empty_catalog()
        if self._private.exists():
            self._stored_catalog().backup(memory)
        return memory
