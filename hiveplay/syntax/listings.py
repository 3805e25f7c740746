"""The SHOW and DESCRIBE statements."""

from __future__ import annotations

from dataclasses import dataclass, field

from hiveplay.syntax.statements import PartitionSpec
from hiveplay.syntax.tree import Statement, TableName


@dataclass(eq=False, repr=False)
class ShowDatabases(Statement):
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowTables(Statement):
    database: str | None = None
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowViews(Statement):
    database: str | None = None
    pattern: str | None = None
    materialized: bool = False


@dataclass(eq=False, repr=False)
class ShowActivity(Statement):
    #: "LOCKS", "TRANSACTIONS" or "COMPACTIONS".
    kind: str


@dataclass(eq=False, repr=False)
class ShowColumns(Statement):
    """A database after a second FROM is in `table`."""

    table: TableName
    pattern: str | None = None


@dataclass(eq=False, repr=False)
class ShowFunctions(Statement):
    pattern: str | None = None
    #: With LIKE the pattern has `*` and `|`. Without, it is a regex.
    like: bool = False


@dataclass(eq=False, repr=False)
class ShowPartitions(Statement):
    table: TableName
    partition: PartitionSpec = field(default_factory=list)


@dataclass(eq=False, repr=False)
class ShowCreateDatabase(Statement):
    database: str


@dataclass(eq=False, repr=False)
class ShowCreateTable(Statement):
    table: TableName


@dataclass(eq=False, repr=False)
class ShowTableExtended(Statement):
    database: str | None
    pattern: str
    partition: PartitionSpec = field(default_factory=list)


@dataclass(eq=False, repr=False)
class ShowProperties(Statement):
    """SHOW TBLPROPERTIES."""

    table: TableName
    key: str | None = None


@dataclass(eq=False, repr=False)
class ShowConf(Statement):
    key: str


@dataclass(eq=False, repr=False)
class DescribeDatabase(Statement):
    database: str
    extended: bool = False


@dataclass(eq=False, repr=False)
class DescribeFunction(Statement):
    """`name` is as written, and may be an operator or `database.function`."""

    name: str
    extended: bool = False


@dataclass(eq=False, repr=False)
class DescribeTable(Statement):
    table: TableName
    extended: bool = False
    formatted: bool = False
    partition: PartitionSpec = field(default_factory=list)
    #: A column and the way into it: fields, "$elem$", "$key$" and "$value$".
    column_path: list[str] = field(default_factory=list)
