"""The syntax tree of a query: all that the planner needs, and nothing of sqlglot.

Names are lower-cased and have lost their backticks; a node's `span` still shows what was written.
Parentheses leave no node. Nodes compare by identity.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from hiveplay.datatypes.types import Field, HiveType, Value
from hiveplay.errors import Span
from hiveplay.syntax.storage import StorageClause


@dataclass(eq=False, repr=False)
class Literal:
    """A constant with Hive's type for it. A leading minus is a call of `-`."""

    span: Span
    value: Value
    type: HiveType


@dataclass(eq=False, repr=False)
class Name:
    """A bare name: a column, or a table's alias to the left of a dot."""

    span: Span
    name: str


@dataclass(eq=False, repr=False)
class Dot:
    """`base.field`: a table's column or a struct's field."""

    span: Span
    base: Expression
    field: Name


@dataclass(eq=False, repr=False)
class Star:
    """`*` or `alias.*`, in a select list or among a call's arguments (`count(*)` too)."""

    span: Span
    qualifier: str | None = None


@dataclass(eq=False, repr=False)
class Call:
    """A function call or an operator, under the name that the function registry knows.

    Operators go by their spelling (`+`, `==`, `!=`, `div`, `like`, `regexp`, `not`, `!`), with these forms:

        a AND b AND c                  and(a, b, c), however it is parenthesised; likewise `or`
        a || b || c                    concat(concat(a, b), c)
        a IS [NOT] NULL, TRUE, FALSE   isnull(a), isnotnull(a), istrue(a), isnottrue(a)…
        a IS NOT DISTINCT FROM b       <=>(a, b); without NOT, not(<=>(a, b))
        a IN (b, c)                    in(a, b, c)
        a BETWEEN b AND c              between(false, a, b, c)
        a NOT IN, NOT LIKE, …          not(…)
        a LIKE ANY (b, c)              likeany(a, b, c); likewise `likeall`
        a[b]                           index(a, b)
        (a, b)                         struct(a, b)
        CASE a WHEN b THEN c ELSE d    case(a, b, c, d)
        CASE WHEN a THEN b ELSE c      when(a, b, c)
        EXTRACT(DAY FROM a)            day(a), and FLOOR(a TO DAY) is floor_day(a)
        INTERVAL (a) DAY               internal_interval('day', a)
        CURRENT_DATE                   current_date()
    """

    span: Span
    name: str
    #: The function's name or the operator's symbol.
    token: Span
    arguments: list[Expression]
    #: Whether Hive's grammar takes it as an operator (`+`, `and`, `like`, `[`), which its messages show.
    is_operator: bool = False
    distinct: bool = False
    over: Window | None = None


@dataclass(eq=False, repr=False)
class Cast:
    """`CAST(a AS type)`, or `int(a)` and the like."""

    span: Span
    operand: Expression
    type: HiveType


class SubqueryKind(Enum):
    SCALAR = "scalar"
    EXISTS = "EXISTS"
    IN = "IN"


@dataclass(eq=False, repr=False)
class Subquery:
    """A query inside an expression. `operand` is the left side of IN. NOT is a call around it."""

    span: Span
    kind: SubqueryKind
    query: Query
    operand: Expression | None = None


Expression: TypeAlias = Literal | Name | Dot | Star | Call | Cast | Subquery


@dataclass(eq=False, repr=False)
class SortKey:
    expression: Expression
    descending: bool = False
    #: None unless NULLS FIRST or NULLS LAST was written.
    nulls_first: bool | None = None


@dataclass(eq=False)
class Boundary:
    """One end of a frame. `amount` is None for UNBOUNDED, and 0 for CURRENT ROW."""

    #: -1 for PRECEDING, 0 for CURRENT ROW, 1 for FOLLOWING.
    direction: int
    amount: int | None


@dataclass(eq=False)
class Frame:
    is_range: bool
    start: Boundary
    #: None in the short form without BETWEEN.
    end: Boundary | None


@dataclass(eq=False, repr=False)
class Window:
    """What follows OVER or `WINDOW w AS`. DISTRIBUTE, SORT and CLUSTER BY land in the same two lists."""

    span: Span
    base: str | None = None
    partition_by: list[Expression] = field(default_factory=list)
    order_by: list[SortKey] = field(default_factory=list)
    frame: Frame | None = None


@dataclass(eq=False, repr=False)
class TableName:
    span: Span
    database: str | None
    name: str


@dataclass(eq=False, repr=False)
class BucketSample:
    """TABLESAMPLE (BUCKET numerator OUT OF denominator [ON expressions])."""

    numerator: int
    denominator: int
    on: list[Expression]


@dataclass(eq=False, repr=False)
class SplitSample:
    """TABLESAMPLE (n PERCENT), (n ROWS) or (100M). `unit` is "percent", "rows" or "bytes"."""

    span: Span
    amount: float
    unit: str


@dataclass(eq=False, repr=False)
class TableSource:
    table: TableName
    alias: Name | None = None
    sample: BucketSample | SplitSample | None = None


@dataclass(eq=False, repr=False)
class DerivedTable:
    """`(query) alias`."""

    query: Query
    alias: Name


@dataclass(eq=False, repr=False)
class LateralView:
    """`source LATERAL VIEW [OUTER] call alias [AS columns]`.

    `t, LATERAL TABLE(VALUES …) a(x)` is a view of `inline(array(struct(…)…))`. `TABLE(VALUES …) a(x)` on its
    own is a derived table that selects that call. `source` is None in a branch of a multi-insert.
    """

    span: Span
    source: Source | None
    call: Call
    alias: Name
    columns: list[Name]
    outer: bool = False


class JoinKind(Enum):
    INNER = "JOIN"
    LEFT = "LEFT JOIN"
    RIGHT = "RIGHT JOIN"
    FULL = "FULL JOIN"
    SEMI = "LEFT SEMI JOIN"


@dataclass(eq=False, repr=False)
class Join:
    """Joins nest to the left. A comma or CROSS JOIN is an inner join, which may have a condition."""

    #: From the join's first keyword (or comma) to the end of its condition.
    span: Span
    kind: JoinKind
    left: Source
    right: Source
    condition: Expression | None = None
    using: list[Name] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class UniqueJoinInput:
    source: TableSource
    keys: list[Expression]
    preserve: bool


@dataclass(eq=False, repr=False)
class UniqueJoin:
    """`FROM UNIQUEJOIN [PRESERVE] t a (a.key), …`."""

    span: Span
    inputs: list[UniqueJoinInput]


class SetKind(Enum):
    UNION = "UNION"
    INTERSECT = "INTERSECT"
    EXCEPT = "EXCEPT"


@dataclass(eq=False, repr=False)
class SetOperation:
    """`left UNION right` and its like, nested to the left.

    As in Hive it is only ever a source: the query around it is `SELECT *`, and holds the ORDER BY, LIMIT or
    INSERT that apply to the whole. `left` is a `SetOperation` where the chain goes on without parentheses.
    """

    #: The keywords.
    span: Span
    kind: SetKind
    distinct: bool
    left: Query | SetOperation
    right: Query


Source: TypeAlias = TableSource | DerivedTable | LateralView | Join | UniqueJoin | SetOperation


@dataclass(eq=False, repr=False)
class SelectItem:
    expression: Expression
    #: One alias, or several in `AS (a, b)` after a table function.
    aliases: list[Name] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Transform:
    """`TRANSFORM (…) USING command`, `MAP …` or `REDUCE …`. Its arguments are the branch's `items`."""

    span: Span
    command: str
    #: None without AS. A column without a type is a string.
    columns: list[Field] | None = None
    input_format: StorageClause | None = None
    output_format: StorageClause | None = None


@dataclass(eq=False, repr=False)
class GroupBy:
    span: Span
    keys: list[Expression]
    rollup: bool = False
    cube: bool = False
    grouping_sets: list[list[Expression]] | None = None


@dataclass(eq=False, repr=False)
class PartitionValue:
    """`name = value` in a PARTITION clause. `value` is None for a dynamic column."""

    name: Name
    value: Expression | None


class WriteType(Enum):
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


@dataclass(eq=False, repr=False)
class InsertTable:
    table: TableName
    overwrite: bool
    partition: list[PartitionValue] = field(default_factory=list)
    columns: list[Name] | None = None
    if_not_exists: bool = False
    #: Set where it stands for an UPDATE, a DELETE or a clause of a MERGE.
    write_type: WriteType | None = None


@dataclass(eq=False, repr=False)
class InsertDirectory:
    span: Span
    path: str
    local: bool
    storage: StorageClause


@dataclass(eq=False, repr=False)
class Hint:
    """`MAPJOIN(a, b)` or `STREAMTABLE(a)` inside `/*+ … */`."""

    name: str
    aliases: list[str]


@dataclass(eq=False, repr=False)
class Branch:
    """Everything in a query but its FROM. A multi-insert has several."""

    span: Span
    items: list[SelectItem]
    destination: InsertTable | InsertDirectory | None = None
    distinct: bool = False
    hints: list[Hint] = field(default_factory=list)
    transform: Transform | None = None
    lateral_view: LateralView | None = None
    where: Expression | None = None
    group_by: GroupBy | None = None
    having: Expression | None = None
    windows: dict[str, Window] = field(default_factory=dict)
    order_by: list[SortKey] = field(default_factory=list)
    sort_by: list[SortKey] = field(default_factory=list)
    distribute_by: list[Expression] = field(default_factory=list)
    cluster_by: list[Expression] = field(default_factory=list)
    limit: int | None = None
    offset: int = 0
    #: The rows of INSERT … VALUES, in which case `items` is empty. `DEFAULT` is a `Name`.
    values: list[list[Expression]] | None = None


@dataclass(eq=False, repr=False)
class CommonTable:
    """`name AS (query)` in a WITH clause."""

    name: Name
    query: Query


class Statement:
    """What the parser makes of a whole statement. `commands.dispatch` has a command for each subclass."""

    @property
    def has_plan(self) -> bool:
        """Whether it is, holds or stands for a query, and so runs as a plan of operators."""
        return False


@dataclass(eq=False, repr=False)
class Query(Statement):
    """A SELECT or an INSERT. `source` is None without FROM."""

    span: Span
    source: Source | None
    branches: list[Branch]
    common_tables: list[CommonTable] = field(default_factory=list)

    has_plan = True


@dataclass(eq=False, repr=False)
class Macro:
    """What CREATE TEMPORARY MACRO defines."""

    name: str
    parameters: list[Field]
    body: Expression
    #: The macros that its body calls, as they were when it was made.
    earlier: dict[str, Macro] = field(default_factory=dict)
