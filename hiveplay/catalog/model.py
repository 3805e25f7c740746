"""Tables and partitions as plain data, and what a planner may ask of a catalog."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Protocol

from hiveplay.datatypes.types import Field
from hiveplay.storage import Storage

#: The folder name of a partition whose value is NULL or empty.
DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class TableKind(Enum):
    MANAGED = "MANAGED_TABLE"
    EXTERNAL = "EXTERNAL_TABLE"
    VIEW = "VIRTUAL_VIEW"


@dataclass(frozen=True)
class Buckets:
    count: int
    columns: tuple[str, ...]
    #: Each column of SORTED BY, with whether it ascends.
    sorted_by: tuple[tuple[str, bool], ...] = ()


@dataclass(frozen=True)
class Constraint:
    #: "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "NOT NULL", "DEFAULT" or "CHECK".
    kind: str
    name: str
    columns: tuple[str, ...]
    enabled: bool = False
    #: The SQL of a default value or a check.
    expression: str | None = None


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    columns: tuple[Field, ...]
    partition_columns: tuple[Field, ...] = ()
    kind: TableKind = TableKind.MANAGED
    storage: Storage = field(default_factory=Storage)
    buckets: Buckets | None = None
    #: TBLPROPERTIES, with Hive's statistics: "numRows", "rawDataSize", "totalSize", "numFiles".
    properties: dict[str, str] = field(default_factory=dict)
    constraints: tuple[Constraint, ...] = ()
    is_temporary: bool = False
    #: A view's query as it was written, and with every name qualified and every `*` spelled out.
    view_text: str | None = None
    expanded_text: str | None = None

    @property
    def qualified_name(self) -> str:
        return f"{self.database}.{self.name}"


@dataclass(frozen=True)
class Partition:
    #: As text, in the order of the table's partition columns.
    values: tuple[str, ...]
    #: A partition keeps the columns and the storage that it was made with.
    columns: tuple[Field, ...]
    storage: Storage
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DataFile:
    path: Path
    size: int


class CatalogReader(Protocol):
    """What planning needs of a catalog. Names are lower-case."""

    def has_database(self, name: str) -> bool: ...

    def find_table(self, database: str, name: str) -> Table | None: ...

    def table_names(self, database: str) -> list[str]: ...

    def partitions(self, table: Table) -> list[Partition]:
        """Return the partitions in the order of their names."""

    def files(self, table: Table, partition: Partition | None = None) -> list[DataFile]:
        """Return the data files in the order of their names, without hidden ones."""
