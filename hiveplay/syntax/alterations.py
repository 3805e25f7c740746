"""ALTER TABLE and ALTER VIEW, and each change that they can make."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from hiveplay.datatypes.types import Field
from hiveplay.syntax.statements import BucketClause, ConstraintClause, Owner, PartitionSpec, SkewClause
from hiveplay.syntax.storage import StorageClause
from hiveplay.syntax.tree import Expression, Name, Statement, TableName


@dataclass(eq=False, repr=False)
class Rename:
    target: TableName


@dataclass(eq=False, repr=False)
class SetProperties:
    properties: dict[str, str]


@dataclass(eq=False, repr=False)
class UnsetProperties:
    keys: list[str]
    if_exists: bool = False


@dataclass(eq=False, repr=False)
class SetOwner:
    owner: Owner


@dataclass(eq=False, repr=False)
class AddColumns:
    """ADD COLUMNS, or REPLACE COLUMNS."""

    columns: list[Field]
    replace: bool = False
    cascade: bool = False


@dataclass(eq=False, repr=False)
class ChangeColumn:
    old_name: str
    column: Field
    constraint: ConstraintClause | None = None
    first: bool = False
    after: str | None = None
    cascade: bool = False


@dataclass(eq=False, repr=False)
class ChangePartitionColumn:
    """PARTITION COLUMN (name type)."""

    column: Field


@dataclass(eq=False, repr=False)
class UpdateColumns:
    cascade: bool = False


@dataclass(eq=False, repr=False)
class AddConstraint:
    constraint: ConstraintClause


@dataclass(eq=False, repr=False)
class DropConstraint:
    name: str


@dataclass(eq=False, repr=False)
class SetSerde:
    """SET SERDE, or SET SERDEPROPERTIES, where `serde` is None."""

    serde: str | None
    properties: dict[str, str]


@dataclass(eq=False, repr=False)
class SetFileFormat:
    storage: StorageClause


@dataclass(eq=False, repr=False)
class SetLocation:
    location: str


@dataclass(eq=False, repr=False)
class SetBuckets:
    """CLUSTERED BY …, or NOT CLUSTERED, where `buckets` is None."""

    buckets: BucketClause | None


@dataclass(eq=False, repr=False)
class SetBucketCount:
    """INTO count BUCKETS."""

    count: int


@dataclass(eq=False, repr=False)
class NotSorted:
    pass


@dataclass(eq=False, repr=False)
class SetSkew:
    """SKEWED BY …, or NOT SKEWED, where `skew` is None."""

    skew: SkewClause | None


@dataclass(eq=False, repr=False)
class NotStoredAsDirectories:
    pass


@dataclass(eq=False, repr=False)
class NewPartition:
    spec: PartitionSpec
    location: str | None = None


@dataclass(eq=False, repr=False)
class AddPartitions:
    partitions: list[NewPartition]
    if_not_exists: bool = False


@dataclass(eq=False, repr=False)
class PartitionComparison:
    name: Name
    #: "=", "==", "<>", "!=", "<", "<=", ">" or ">=".
    operator: str
    value: Expression


@dataclass(eq=False, repr=False)
class DropPartitions:
    #: One list for each `PARTITION (…)`.
    filters: list[list[PartitionComparison]]
    if_exists: bool = False
    purge: bool = False


@dataclass(eq=False, repr=False)
class RenamePartition:
    target: PartitionSpec


@dataclass(eq=False, repr=False)
class ExchangePartition:
    """Moves a partition out of `source` into the altered table."""

    spec: PartitionSpec
    source: TableName


@dataclass(eq=False, repr=False)
class Touch:
    partitions: list[PartitionSpec]


@dataclass(eq=False, repr=False)
class Concatenate:
    pass


@dataclass(eq=False, repr=False)
class Compact:
    #: As written: "major" or "minor", if it is valid.
    kind: str


@dataclass(eq=False, repr=False)
class UpdateStatistics:
    """UPDATE STATISTICS [FOR COLUMN column] SET (…)."""

    column: str | None
    properties: dict[str, str]


Alteration: TypeAlias = (
    Rename
    | SetProperties
    | UnsetProperties
    | SetOwner
    | AddColumns
    | ChangeColumn
    | ChangePartitionColumn
    | UpdateColumns
    | AddConstraint
    | DropConstraint
    | SetSerde
    | SetFileFormat
    | SetLocation
    | SetBuckets
    | SetBucketCount
    | NotSorted
    | SetSkew
    | NotStoredAsDirectories
    | AddPartitions
    | DropPartitions
    | RenamePartition
    | ExchangePartition
    | Touch
    | Concatenate
    | Compact
    | UpdateStatistics
)


@dataclass(eq=False, repr=False)
class AlterTable(Statement):
    """ALTER TABLE or ALTER VIEW. `partition` is a PARTITION clause between the name and the change."""

    table: TableName
    change: Alteration
    partition: PartitionSpec = field(default_factory=list)
    is_view: bool = False
