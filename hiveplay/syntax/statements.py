"""Statements that create, fill and drop things. `alterations`, `listings` and `inspections` have the rest.

In all four, names are lower-cased and have lost their backticks, and strings their quotes and escapes.
Whatever was not written is None, False or empty. Only the grammar has been checked.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from hiveplay.datatypes.types import Field
from hiveplay.errors import Span
from hiveplay.syntax.storage import StorageClause
from hiveplay.syntax.tree import Expression, Macro, PartitionValue, Query, Statement, TableName

#: The inside of `PARTITION (…)`.
PartitionSpec: TypeAlias = list[PartitionValue]


@dataclass(eq=False, repr=False)
class CreateDatabase(Statement):
    name: str
    if_not_exists: bool = False
    comment: str | None = None
    location: str | None = None
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Owner:
    #: "USER", "GROUP" or "ROLE".
    kind: str
    name: str


@dataclass(eq=False, repr=False)
class AlterDatabase(Statement):
    """Exactly one of the changes is given."""

    name: str
    properties: dict[str, str] = field(default_factory=dict)
    owner: Owner | None = None
    location: str | None = None


@dataclass(eq=False, repr=False)
class DropDatabase(Statement):
    name: str
    if_exists: bool = False
    cascade: bool = False


@dataclass(eq=False, repr=False)
class Use(Statement):
    database: str


@dataclass(eq=False, repr=False)
class ConstraintClause:
    """A constraint on a column or on the table. One on a column has that column in `columns`."""

    #: "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "NOT NULL", "DEFAULT" or "CHECK".
    kind: str
    name: str | None
    columns: list[str]
    #: The default value or the condition. Its span holds the SQL.
    expression: Expression | None = None
    #: What a foreign key references.
    parent: TableName | None = None
    parent_columns: list[str] = field(default_factory=list)
    #: ENABLE or ENFORCED, VALIDATE and RELY, or their opposites.
    enable: bool | None = None
    validate: bool | None = None
    rely: bool | None = None


@dataclass(eq=False, repr=False)
class BucketClause:
    """CLUSTERED BY (columns) [SORTED BY (…)] INTO count BUCKETS."""

    count: int
    columns: list[str]
    #: Each column with whether it ascends.
    sorted_by: list[tuple[str, bool]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class SkewClause:
    """SKEWED BY (columns) ON (values) [STORED AS DIRECTORIES]."""

    columns: list[str]
    values: list[list[str]]
    as_directories: bool = False


@dataclass(eq=False, repr=False)
class CreateTable(Statement):
    """CREATE TABLE with its columns, LIKE another or AS a query."""

    table: TableName
    temporary: bool = False
    external: bool = False
    if_not_exists: bool = False
    columns: list[Field] = field(default_factory=list)
    #: In the order written, those on partition columns included.
    constraints: list[ConstraintClause] = field(default_factory=list)
    comment: str | None = None
    partition_columns: list[Field] = field(default_factory=list)
    buckets: BucketClause | None = None
    skew: SkewClause | None = None
    storage: StorageClause = field(default_factory=StorageClause)
    location: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    like: TableName | None = None
    query: Query | None = None

    @property
    def has_plan(self) -> bool:
        return self.query is not None


@dataclass(eq=False, repr=False)
class CreateMaterializedView(CreateTable):
    #: False after DISABLE REWRITE.
    is_rewriting: bool = True


@dataclass(eq=False, repr=False)
class RebuildView(Statement):
    view: TableName

    has_plan = True


@dataclass(eq=False, repr=False)
class SetRewriting(Statement):
    """ALTER MATERIALIZED VIEW … ENABLE or DISABLE REWRITE."""

    view: TableName
    enabled: bool


@dataclass(eq=False, repr=False)
class DropTable(Statement):
    table: TableName
    if_exists: bool = False
    purge: bool = False


@dataclass(eq=False, repr=False)
class Truncate(Statement):
    table: TableName
    partition: PartitionSpec = field(default_factory=list)
    columns: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class CreateView(Statement):
    """The view's text is `query.span.text`."""

    view: TableName
    query: Query
    or_replace: bool = False
    if_not_exists: bool = False
    #: Each name with its comment.
    columns: list[tuple[str, str | None]] = field(default_factory=list)
    comment: str | None = None
    partitioned_on: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class DropView(Statement):
    view: TableName
    if_exists: bool = False
    materialized: bool = False


@dataclass(eq=False, repr=False)
class AlterViewAs(Statement):
    view: TableName
    query: Query


@dataclass(eq=False, repr=False)
class Msck(Statement):
    table: TableName | None
    repair: bool = False
    #: "ADD", "DROP" or "SYNC" before PARTITIONS.
    action: str = "ADD"


@dataclass(eq=False, repr=False)
class Analyze(Statement):
    table: TableName
    partition: PartitionSpec = field(default_factory=list)
    noscan: bool = False
    #: None without FOR COLUMNS, and empty where that names none.
    columns: list[str] | None = None


@dataclass(eq=False, repr=False)
class Load(Statement):
    path: str
    #: The quoted path, which Hive's errors point at.
    path_span: Span
    table: TableName
    local: bool = False
    overwrite: bool = False
    partition: PartitionSpec = field(default_factory=list)
    #: INPUTFORMAT … SERDE …
    storage: StorageClause | None = None


@dataclass(eq=False, repr=False)
class Export(Statement):
    table: TableName
    partition: PartitionSpec
    path: str


@dataclass(eq=False, repr=False)
class Import(Statement):
    path: str
    table: TableName | None = None
    external: bool = False
    partition: PartitionSpec = field(default_factory=list)
    location: str | None = None


@dataclass(eq=False, repr=False)
class CreateMacro(Statement):
    macro: Macro


@dataclass(eq=False, repr=False)
class DropMacro(Statement):
    name: str
    if_exists: bool = False


@dataclass(eq=False, repr=False)
class CreateFunction(Statement):
    database: str | None
    name: str
    java_class: str
    temporary: bool = False
    #: "JAR", "FILE" or "ARCHIVE", each with its path.
    resources: list[tuple[str, str]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class DropFunction(Statement):
    database: str | None
    name: str
    temporary: bool = False
    if_exists: bool = False


@dataclass(eq=False, repr=False)
class ReloadFunctions(Statement):
    pass
