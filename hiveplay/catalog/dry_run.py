"""The warehouse of `--check` and of EXPLAIN: a copy of the catalog in memory, which sees and changes no file.

This is the only place that knows of a dry run. Its tables look empty, its commits change only its catalog,
and a statement that cannot go on without data ends there, with `NoData`.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.journal import Journal
from hiveplay.catalog.model import DataFile, Partition, Table
from hiveplay.catalog.warehouse import Warehouse


class NoData(Exception):
    """Ends a statement of a dry run, without an error, at the first point where it needs data."""


class DryWarehouse(Warehouse):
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

    def require_data(self) -> None:
        raise NoData

    def files(self, table: Table | Partition, partition: Partition | None = None) -> list[DataFile]:
        return []

    def sources(self, pattern: Path) -> list[Path]:
        return []

    @contextmanager
    def writing(self) -> Iterator[None]:
        yield

    def _new_commit(self, journal: Journal) -> Commit:
        return _DryCommit(journal, self.paths)

    def _is_interrupted(self) -> bool:
        return False

    def _open_catalog(self) -> sqlite3.Connection:
        memory = self._empty_catalog()
        if self._private.exists():
            self._stored_catalog().backup(memory)
        return memory


class _DryCommit(Commit):
    def make_folder(self, folder: Path) -> None:
        pass

    def move(self, source: Path, target: Path) -> None:
        pass

    def hold(self, file: Path, *, copy: bool) -> Path:
        return file

    def add_files(self, folder: Path, files: Mapping[str, Path]) -> None:
        pass

    def remove(self, path: Path) -> Path | None:
        return None

    def clear(self, folder: Path, *, task: str = "MoveTask") -> None:
        pass
