"""Every statement but queries and inserts, which are a `tree.Query`.

Names are lower-cased and have lost their backticks, and strings their quotes and escapes. Whatever was not
written is None, False or empty. Only the grammar has been checked.

The classes go without `==` and `repr`, since generating those would slow every start.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from hiveplay.datatypes.types import Field
from hiveplay.errors import Span
from hiveplay.syntax.storage import StorageClause
from hiveplay.syntax.tree import Expression, Macro, Name, PartitionValue, Query, TableName

#: The inside of `PARTITION (…)`.
PartitionSpec: TypeAlias = list[PartitionValue]


@dataclass(eq=False, repr=False)
class CreateDatabase:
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
class AlterDatabase:
    """Exactly one of the changes is given."""

    name: str
    properties: dict[str, str] = field(default_factory=dict)
    owner: Owner | None = None
    location: str | None = None


@dataclass(eq=False, repr=False)
class DropDatabase:
    name: str
    if_exists: bool = False
    cascade: bool = False


@dataclass(eq=False, repr=False)
class Use:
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
class CreateTable:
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


@dataclass(eq=False, repr=False)
class DropTable:
    table: TableName
    if_exists: bool = False
    purge: bool = False


@dataclass(eq=False, repr=False)
class Truncate:
    table: TableName
    partition: PartitionSpec = field(default_factory=list)
    columns: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class CreateView:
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
class DropView:
    view: TableName
    if_exists: bool = False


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
    | UpdateStatistics
)


@dataclass(eq=False, repr=False)
class AlterTable:
    """ALTER TABLE or ALTER VIEW. `partition` is a PARTITION clause between the name and the change."""

    table: TableName
    change: Alteration
    partition: PartitionSpec = field(default_factory=list)
    is_view: bool = False


@dataclass(eq=False, repr=False)
class AlterViewAs:
    view: TableName
    query: Query


@dataclass(eq=False, repr=False)
class Msck:
    table: TableName | None
    repair: bool = False
    #: "ADD", "DROP" or "SYNC" before PARTITIONS.
    action: str = "ADD"


@dataclass(eq=False, repr=False)
class Analyze:
    table: TableName
    partition: PartitionSpec = field(default_factory=list)
    noscan: bool = False
    #: None without FOR COLUMNS, and empty where that names none.
    columns: list[str] | None = None


@dataclass(eq=False, repr=False)
class Load:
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
class ShowDatabases:
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowTables:
    database: str | None = None
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowViews:
    database: str | None = None
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowColumns:
    """A database after a second FROM is in `table`."""

    table: TableName
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowFunctions:
    pattern: str | None = None
    #: With LIKE the pattern has `*` and `|`. Without, it is a regex.
    like: bool = False


@dataclass(eq=False, repr=False)
class ShowPartitions:
    table: TableName
    partition: PartitionSpec = field(default_factory=list)


@dataclass(eq=False, repr=False)
class ShowCreateDatabase:
    database: str


@dataclass(eq=False, repr=False)
class ShowCreateTable:
    table: TableName


@dataclass(eq=False, repr=False)
class ShowTableExtended:
    database: str | None
    pattern: str
    partition: PartitionSpec = field(default_factory=list)


@dataclass(eq=False, repr=False)
class ShowProperties:
    """SHOW TBLPROPERTIES."""

    table: TableName
    key: str | None = None


@dataclass(eq=False, repr=False)
class ShowConf:
    key: str


@dataclass(eq=False, repr=False)
class DescribeDatabase:
    database: str
    extended: bool = False


@dataclass(eq=False, repr=False)
class DescribeFunction:
    """`name` is as written, and may be an operator or `database.function`."""

    name: str
    extended: bool = False


@dataclass(eq=False, repr=False)
class DescribeTable:
    table: TableName
    extended: bool = False
    formatted: bool = False
    partition: PartitionSpec = field(default_factory=list)
    #: A column and the way into it: fields, "$elem$", "$key$" and "$value$".
    column_path: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class CreateMacro:
    macro: Macro


@dataclass(eq=False, repr=False)
class DropMacro:
    name: str
    if_exists: bool = False


@dataclass(eq=False, repr=False)
class CreateFunction:
    database: str | None
    name: str
    java_class: str
    temporary: bool = False
    #: "JAR", "FILE" or "ARCHIVE", each with its path.
    resources: list[tuple[str, str]] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class DropFunction:
    database: str | None
    name: str
    temporary: bool = False
    if_exists: bool = False


@dataclass(eq=False, repr=False)
class ReloadFunctions:
    pass


class ExplainOption(Enum):
    EXTENDED = "EXTENDED"
    FORMATTED = "FORMATTED"
    DEPENDENCY = "DEPENDENCY"
    LOGICAL = "LOGICAL"
    AUTHORIZATION = "AUTHORIZATION"
    ANALYZE = "ANALYZE"
    REOPTIMIZATION = "REOPTIMIZATION"
    VECTORIZATION = "VECTORIZATION"


@dataclass(eq=False, repr=False)
class Explain:
    """Hive's EXPLAIN."""

    statement: Statement
    options: frozenset[ExplainOption] = frozenset()


@dataclass(eq=False, repr=False)
class ExplainTree:
    statement: Statement


@dataclass(eq=False, repr=False)
class ExplainSteps:
    statement: Statement


@dataclass(eq=False, repr=False)
class ExplainMermaid:
    statement: Statement


@dataclass(eq=False, repr=False)
class Profile:
    statement: Statement


@dataclass(eq=False, repr=False)
class Trace:
    """TRACE, TRACE WHERE (a condition on a source table) or TRACE RESULT WHERE (one on the result)."""

    statement: Statement
    condition: Expression | None = None
    on_result: bool = False


Statement: TypeAlias = (
    Query
    | CreateDatabase
    | AlterDatabase
    | DropDatabase
    | Use
    | CreateTable
    | DropTable
    | Truncate
    | CreateView
    | DropView
    | AlterTable
    | AlterViewAs
    | Msck
    | Analyze
    | Load
    | ShowDatabases
    | ShowTables
    | ShowViews
    | ShowColumns
    | ShowFunctions
    | ShowPartitions
    | ShowCreateDatabase
    | ShowCreateTable
    | ShowTableExtended
    | ShowProperties
    | ShowConf
    | DescribeDatabase
    | DescribeFunction
    | DescribeTable
    | CreateMacro
    | DropMacro
    | CreateFunction
    | DropFunction
    | ReloadFunctions
    | Explain
    | ExplainTree
    | ExplainSteps
    | ExplainMermaid
    | Profile
    | Trace
)
