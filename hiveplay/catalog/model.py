"""Tables and partitions as plain data, and what a planner may ask of a catalog."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple, Protocol

from hiveplay.catalog.storage import Storage
from hiveplay.datatypes.types import Field

#: The folder name of a partition whose value is NULL or empty.
DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class TableKind(Enum):
    MANAGED = "MANAGED_TABLE"
    EXTERNAL = "EXTERNAL_TABLE"
    VIEW = "VIRTUAL_VIEW"
    MATERIALIZED_VIEW = "MATERIALIZED_VIEW"


class Location(NamedTuple):
    """Where a folder lies. `catalog.paths.Paths` turns it into a path and into what Hive prints."""

    #: Relative to the warehouse, which can therefore be moved, or absolute on this machine.
    path: str
    #: The cluster path that it stands for, as the user wrote it.
    written: str | None = None

    def child(self, name: str) -> Location:
        written = self.written and f"{self.written.rstrip('/')}/{name}"
        return Location(f"{self.path}/{name}" if self.path else name, written)


@dataclass(frozen=True)
class Database:
    name: str
    location: Location
    comment: str | None = None
    owner: str = "public"
    owner_kind: str = "ROLE"
    properties: dict[str, str] = field(default_factory=dict)


class Skew(NamedTuple):
    """SKEWED BY, which is recorded and changes no result."""

    columns: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    as_directories: bool = False


@dataclass(frozen=True)
class Buckets:
    count: int
    columns: tuple[str, ...]
    #: Each column of SORTED BY, with whether it ascends.
    sorted_by: tuple[tuple[str, bool], ...] = ()


class Constraint(NamedTuple):
    #: "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "NOT NULL", "DEFAULT" or "CHECK".
    kind: str
    name: str
    columns: tuple[str, ...]
    enabled: bool = False
    #: The SQL of a default value or a check.
    expression: str | None = None
    rely: bool = False
    #: The qualified name of the table that a foreign key refers to, and its columns.
    parent: str | None = None
    parent_columns: tuple[str, ...] = ()


class ColumnStatistics(NamedTuple):
    """What the metastore keeps about one column. A figure that its type does not have is None."""

    name: str
    nulls: int
    distinct: int | None = None
    #: Days since 1970 for a date, seconds for a timestamp, and the digits of a decimal.
    low: float | str | None = None
    high: float | str | None = None
    average_length: float | None = None
    max_length: int | None = None
    trues: int | None = None
    falses: int | None = None
    #: The `statistics.fingerprint` of the data that the figures are true of. None if a user typed any.
    measured_on: str | None = None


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
    #: None for a view.
    location: Location | None = None
    skew: Skew | None = None
    owner: str = ""
    owner_kind: str = "USER"
    #: In seconds since 1970.
    created: int = 0
    #: Whether it is one of a temporary warehouse's samples, which a CREATE of its name replaces.
    is_sample: bool = False
    #: As in Hive they outlive a write, which only takes their mark out of the properties.
    column_statistics: tuple[ColumnStatistics, ...] = ()
    #: The `statistics.fingerprint` of the data whose rows "numRows" counts.
    counted_on: str | None = None
    #: What the file at `avro.schema.url` held when it was last read.
    avro_schema: str | None = None
    #: The DDL's columns of an Avro table, which count again where its schema no longer does.
    declared_columns: tuple[Field, ...] = ()
    #: Of a materialized view: the qualified names of the tables that it reads, and ENABLE REWRITE.
    base_tables: tuple[str, ...] = ()
    is_rewriting: bool = False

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
    #: None for a partition of a view.
    location: Location | None = None
    buckets: Buckets | None = None
    created: int = 0
    #: These two are as in a `Table`.
    column_statistics: tuple[ColumnStatistics, ...] = ()
    counted_on: str | None = None


class StoredFunction(NamedTuple):
    """What CREATE FUNCTION records."""

    database: str
    name: str
    java_class: str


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
