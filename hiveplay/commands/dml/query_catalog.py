"""The catalog as one query sees it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hiveplay.catalog.acid import is_layer, is_transactional, live_files, unconfirmed_writes
from hiveplay.catalog.model import DataFile, Location, Partition, Table
from hiveplay.catalog.storage import AVRO_SERDE, ORC_INPUT
from hiveplay.catalog.warehouse import Warehouse
from hiveplay.conf.settings import Settings
from hiveplay.datatypes.instants import holds_instants, in_zone
from hiveplay.datatypes.types import Field
from hiveplay.errors import DataError

_RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"


@dataclass(eq=False, repr=False)
class QueryCatalog:
    """A `CatalogReader`, which like Hive on MapReduce passes over folders inside a table's own."""

    warehouse: Warehouse
    settings: Settings
    warn: Callable[[str], None]
    #: Gives the session's time zone.
    zone: Callable[[], str]
    #: The tables of whose unconfirmed writes the session has been warned.
    unconfirmed: set[str] = field(default_factory=set)
    #: A table that only this statement sees, and its files if it has no location.
    stand_in: Table | None = None
    stand_in_files: Sequence[DataFile] = ()
    #: The tables whose missing folder has been warned of.
    _gone: set[str] = field(default_factory=set, init=False)
    _listed: dict[Location, list[DataFile]] = field(default_factory=dict, init=False)

    def has_database(self, name: str) -> bool:
        return self.warehouse.has_database(name)

    def find_table(self, database: str, name: str) -> Table | None:
        is_stand_in = self.stand_in and self.stand_in.qualified_name == f"{database}.{name}"
        table = self.stand_in if is_stand_in else self.warehouse.find_table(database, name)
        if table and table.storage.serde == AVRO_SERDE:
            from hiveplay.catalog.avro_schemas import following_url

            table = following_url(table, self.warehouse.paths)
        if table and any(holds_instants(column.type) for column in table.columns + table.partition_columns):
            columns, keys = map(self._zoned, (table.columns, table.partition_columns))
            return replace(table, columns=columns, partition_columns=keys)
        return table

    def _zoned(self, columns: Sequence[Field]) -> tuple[Field, ...]:
        return tuple([replace(column, type=in_zone(column.type, self.zone())) for column in columns])

    def table_names(self, database: str) -> list[str]:
        return self.warehouse.table_names(database)

    def partitions(self, table: Table) -> list[Partition]:
        return self.warehouse.partitions(table)

    def files(self, table: Table, partition: Partition | None = None) -> list[DataFile]:
        location = (partition or table).location
        if location is None:
            return list(self.stand_in_files)
        if location not in self._listed:
            self._listed[location] = self.warehouse.files(table, partition)
        files = list(self._listed[location])
        if not files:
            self._warn_if_gone(table, partition or table, location)
        folder = self.warehouse.paths.path(location)
        if is_transactional(table):
            self._warn_of_unconfirmed_writes(table, folder)
            return live_files(table, folder, files)
        _refuse_layers(table, folder, files)
        # ORC's input format looks into folders by itself, such as the HIVE_UNION_SUBDIR_1 that Tez writes.
        if (partition or table).storage.input_format == ORC_INPUT:
            return files
        return self.reachable(files, folder)

    def _warn_of_unconfirmed_writes(self, table: Table, folder: Path) -> None:
        if table.qualified_name not in self.unconfirmed and (names := unconfirmed_writes(folder)):
            self.unconfirmed.add(table.qualified_name)
            self.warn(
                f"{table.qualified_name} may show writes that were aborted or still open. Only the cluster's "
                f"metastore knows, so all count as committed, such as {folder / names[-1]}. To be sure, "
                "EXPORT the table there, or copy it after a major compaction."
            )

    def _warn_if_gone(self, table: Table, stored: Table | Partition, location: Location) -> None:
        paths = self.warehouse.paths
        folder = paths.path(location)
        # Archives and version control drop empty folders.
        was_empty = stored.properties.get("numFiles") == "0" and paths.owns(folder)
        if table.qualified_name not in self._gone and not was_empty and self.warehouse.is_missing(location):
            self._gone.add(table.qualified_name)
            cure = "SET LOCATION" if stored is table else "PARTITION (…) SET LOCATION, or DROP PARTITION"
            self.warn(
                f"The folder {folder} of {table.qualified_name} is gone, so as in Hive it gives no rows. "
                f"Bring it back, or use ALTER TABLE {table.name} {cure}."
            )

    def reachable(self, files: list[DataFile], top: Path) -> list[DataFile]:
        """Return those of the files at or below `top` that Hive would read."""
        near = [file for file in files if top in (file.path, file.path.parent)]
        is_recursive = any(map(self.settings.flag, (_RECURSIVE, "mapred.input.dir.recursive")))
        if len(near) == len(files) or is_recursive or self.settings.get("hive.execution.engine") == "tez":
            return files
        self.warn(
            f"The files in the folders inside {top} are not read, and a Hive that only fetches rows fails on "
            f"them. Declare the folders as partitions, or SET {_RECURSIVE}=true."
        )
        return near


def _refuse_layers(table: Table, folder: Path, files: Sequence[DataFile]) -> None:
    """Read as ordinary files, a base and its deltas would show deleted and overwritten rows."""
    for inner in sorted({file.path.parent for file in files}):
        # A folder such as base_20240131 is more likely named for a day.
        if inner.parent == folder and is_layer(inner.name) and not re.fullmatch(r"base_\d{8}", inner.name):
            properties = "'transactional'='true'"
            if table.storage.input_format != ORC_INPUT:
                properties += ", 'transactional_properties'='insert_only'"
            raise DataError(
                f"Found unexpected deltas: {inner} belongs to a transactional table",
                hint=f"Create {table.name} without EXTERNAL, and with TBLPROPERTIES ({properties}).",
            )
