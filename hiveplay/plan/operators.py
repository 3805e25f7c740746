"""Hive's operators as plain data, linked into a graph that rows flow down.

An operator's expressions name the columns in its parent's `schema`. Operators that only pass rows on
(Filter, Limit, Forward…) forward whatever columns they get, of which their `schema` lists those still needed.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from hiveplay.catalog.model import DataFile, Partition, Table
from hiveplay.catalog.storage import Storage
from hiveplay.datatypes.types import ROW_ID_TYPE, Field, HiveType, StructType
from hiveplay.functions.definitions import (
    AggregateFunction,
    BoundAggregate,
    BoundTable,
    BoundWindow,
    TableFunction,
    WindowFunction,
)
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.origins import Origin
from hiveplay.syntax.tree import WriteType

if TYPE_CHECKING:
    from hiveplay.plan.stages import Vertex

#: What every scan offers beside its table's columns. ROW__ID is NULL unless the table is full ACID.
BLOCK_OFFSET, INPUT_FILE_NAME, ROW_ID = "BLOCK__OFFSET__INSIDE__FILE", "INPUT__FILE__NAME", "ROW__ID"
#: A MERGE's cardinality check inserts into a table of this name, which is in no catalog.
CARDINALITY_TABLE = "merge_tmp_table"

#: Nearly every operator has a `_col0`, and every rule asks for it.
_column = lru_cache(maxsize=1 << 16)(Column)


class Slot(NamedTuple):
    """One column of an operator's output."""

    name: str
    type: HiveType
    #: What the user calls it: `o.amount`, `total`, `count(*)`.
    label: str = ""
    #: The alias that qualifies it here. Hive pushes down only conditions on a single alias.
    table: str | None = None
    #: Whether it is a partition column or a virtual one, or is passed on from one by `*` or a join.
    is_virtual: bool = False

    @property
    def column(self) -> Column:
        # Structs that are spelled differently compare equal, and must not share a column.
        return (_column if self.type.is_primitive else Column)(self.name, self.type)

    def renamed(self, name: str) -> Slot:
        return Slot(name, self.type, self.label, self.table, self.is_virtual)


class Statistics(NamedTuple):
    """Hive's estimate of an operator's output."""

    rows: int
    size: int
    #: How far Hive trusts its figures for the rows, and for the columns: "NONE", "PARTIAL" or "COMPLETE".
    basic_state: str
    column_state: str


@dataclass(eq=False, repr=False, kw_only=True)
class Operator:
    #: Unique in a plan, in the order of creation.
    id: int = -1
    schema: list[Slot] = field(default_factory=list)
    #: A batch's tag is the index here of the operator that sent it.
    parents: list[Operator] = field(default_factory=list)
    children: list[Operator] = field(default_factory=list)
    origin: Origin | None = None
    statistics: Statistics | None = None
    #: Where it runs, on Tez.
    vertex: Vertex | None = None

    @property
    def parent(self) -> Operator:
        return self.parents[0]

    @property
    def names(self) -> list[str]:
        return [slot.name for slot in self.schema]

    def __repr__(self) -> str:
        return f"{type(self).__name__}[{self.id}]"


class ScanInput(NamedTuple):
    """The files of one partition, or of a table that has none."""

    partition: Partition | None
    files: tuple[DataFile, ...]


@dataclass(eq=False, repr=False, kw_only=True)
class TableScan(Operator):
    """Reads a table. Without FROM, `table` is None and there is one row without columns."""

    alias: str
    #: The alias after those of the subqueries around it: `outer:inner:t`.
    path: str
    table: Table | None
    #: On Tez, those of the scans whose work it has taken over.
    other_aliases: list[str] = field(default_factory=list)
    #: The columns of `schema` to read, partition columns and virtual ones among them.
    needed: list[str] = field(default_factory=list)
    #: Those of them that are in its files, in the order in which Hive lists them.
    listed: list[str] = field(default_factory=list)
    inputs: list[ScanInput] = field(default_factory=list)
    #: The partitions that are not read, and the condition on the scan's columns that ruled them out.
    pruned: list[Partition] = field(default_factory=list)
    pruned_by: Expression | None = None
    #: Whether Hive believes that pruning leaves nothing of the Filter below to test.
    is_settled: bool = False
    #: TABLESAMPLE (n ROWS): at most so many rows of each split.
    row_limit: int | None = None
    #: Whether a TABLESAMPLE applies to it.
    is_sampled: bool = False
    #: Whether the cost-based optimiser has marked it as part of a view.
    is_in_view: bool = False
    #: The columns that the Filter below sets equal to a constant, for Hive's estimate of a row's width.
    constants: dict[str, Constant] = field(default_factory=dict)
    #: The fields that are read of struct columns that are not needed whole: `home.city`.
    nested_paths: list[str] = field(default_factory=list)


@dataclass(eq=False, repr=False, kw_only=True)
class IntermediateScan(Operator):
    """Reads what `source` wrote in an earlier stage. Plans print it as a bare TableScan."""

    source: FileSink
    #: How a map join names it: `$INTNAME`.
    path: str = ""


@dataclass(eq=False, repr=False, kw_only=True)
class Filter(Operator):
    predicate: Expression
    #: Whether it is the test of a TABLESAMPLE.
    is_sampling: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class Select(Operator):
    """Computes one expression for each slot of its schema."""

    expressions: list[Expression]
    #: Whether it stands for `*`.
    is_star: bool = False


class GroupByMode(Enum):
    HASH = "hash"
    PARTIAL1 = "partial1"
    PARTIAL2 = "partial2"
    PARTIALS = "partials"
    MERGE_PARTIAL = "mergepartial"
    FINAL = "final"
    COMPLETE = "complete"


@dataclass(frozen=True)
class PartialSum(StructType):
    """The state of an aggregate that a plan prints, and estimates, as a sum of the type `shown`."""

    shown: HiveType

    def __str__(self) -> str:
        return str(self.shown)


@dataclass(frozen=True)
class Aggregation:
    function: AggregateFunction
    bound: BoundAggregate
    arguments: tuple[Expression, ...]
    #: Whether equal arguments count once in a group. In hash mode, see `GroupBy.settles_distinct`.
    distinct: bool = False
    #: Whether the one argument is another Group By's partial result, to be merged.
    takes_partial: bool = False
    gives_partial: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class GroupBy(Operator):
    """Its schema is the keys, then the aggregations.

    Outside hash mode, groups come out in the order of their first rows (which a shuffle has sorted), and
    without keys there is always one group, even of no rows, in hash mode too.
    """

    mode: GroupByMode
    keys: list[Expression]
    aggregations: list[Aggregation]
    #: If not empty, each row is grouped once for each of these ids. The key at `grouping_id_position` becomes
    #: the id, and of the n keys before it, key i becomes NULL where bit n - 1 - i of the id is set. On no
    #: rows, the id with all n bits set (the grand total) still gives a group.
    grouping_sets: list[int] = field(default_factory=list)
    grouping_id_position: int | None = None
    #: Whether the key at `grouping_id_position` is left out of the schema.
    prunes_grouping_id: bool = False
    #: Whether it took over from a hash Group By with other columns, which Hive goes on believing that it has.
    has_stale_schema: bool = False
    #: Whether each file that it reads is sorted by its keys.
    is_bucket_group: bool = False
    #: Whether it works out its DISTINCT aggregates although it is in hash mode.
    settles_distinct: bool = False

    @property
    def needs_whole_groups(self) -> bool:
        return self.mode is not GroupByMode.HASH or self.settles_distinct


class Order(NamedTuple):
    """The direction of one sort key."""

    descending: bool = False
    nulls_first: bool = True


@dataclass(eq=False, repr=False, kw_only=True)
class ReduceSink(Operator):
    """Sends rows into a shuffle, which hands them to the child sorted by `keys`.

    The child sees `schema`, whose columns are computed by `outputs`: the keys again, and the values.
    Rows with equal `partition_by` go to the same reducer.
    """

    keys: list[Expression]
    orders: list[Order]
    partition_by: list[Expression]
    outputs: list[Expression]
    #: 1 where all rows must meet, as for ORDER BY; a table's number of buckets; None where Hive is free.
    reducers: int | None = None
    #: How many of the last keys are arguments of DISTINCT aggregates.
    distinct_keys: int = 0
    #: If set, only rows under the first `top_n` different keys are needed (in each partition, for a window).
    top_n: int | None = None
    #: Whether its rows already are at the right reducer and in order, so that Tez only hands them on.
    is_forwarding: bool = False
    #: How many reducers Tez would start, judging by its estimates. They do not change the rows.
    estimated_reducers: int = 1
    #: Whether that number is tied to another vertex's, by a one-to-one edge.
    is_tied: bool = False
    #: Whether it took over a later shuffle's keys that its own did not settle. Hive never sorts by those.
    has_added_keys: bool = False

    @property
    def is_in_place(self) -> bool:
        """Whether it feeds a sort-merge join, and so is missing from Hive's plan."""
        return any(isinstance(child, MergeJoin) and child.big is not None for child in self.children)

    @property
    def values(self) -> list[Expression]:
        outputs = zip(self.schema, self.outputs, strict=True)
        return [output for slot, output in outputs if slot.name.startswith("VALUE.")]


class JoinType(Enum):
    INNER = "Inner Join"
    LEFT = "Left Outer Join"
    RIGHT = "Right Outer Join"
    FULL = "Outer Join"
    SEMI = "Left Semi Join"
    UNIQUE = "Unique Join"

    @property
    def is_outer(self) -> bool:
        return self in (JoinType.LEFT, JoinType.RIGHT, JoinType.FULL)


class Narrowing(NamedTuple):
    """Why the optimiser made an inner join of an outer one: no row that it pads could pass `test`."""

    test: Expression
    #: Those of the scans on the side that it would have padded.
    padded: frozenset[Origin | None]


class JoinCondition(NamedTuple):
    """Joins input `right` to all the inputs before it, by comparing its keys with those of input `left`."""

    type: JoinType
    left: int
    right: int
    origin: Origin | None = None
    narrowing: Narrowing | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Join(Operator):
    """Joins inputs that a shuffle has brought together, so its rows come out in the order of their keys.

    `keys`, `filters` and `preserved` have an entry for each input, and name that parent's columns.
    """

    conditions: list[JoinCondition]
    keys: list[list[Expression]]
    #: The keys as Hive prints them: on the columns that enter each shuffle, and untouched by later rules.
    planned_keys: list[list[Expression]] = field(default_factory=list)
    #: For each key, whether NULL matches NULL.
    null_safe: list[bool]
    #: Parts of ON that test one input. A row that fails one matches nothing in the condition of that index.
    filters: list[list[tuple[int, Expression]]]
    #: Parts of the last condition's ON that test several inputs. They name the slots of `schema`.
    residual: list[Expression] = field(default_factory=list)
    #: For each slot of the schema, the input that it comes from and its value there.
    outputs: list[tuple[int, Expression]]
    #: In a unique join, whether a key of that input is kept even though another input lacks it.
    preserved: list[bool] = field(default_factory=list)
    #: The input named by a STREAMTABLE hint, which Hive reads last.
    streamed: int | None = None
    #: Whether Hive's reducers would set aside the keys with too many rows, for a later map join.
    handles_skew: bool = False
    #: The aliases of the subqueries around it, as in `TableScan.path`.
    path: str = ""

    @property
    def has_keys(self) -> bool:
        return bool(self.null_safe)

    @property
    def is_outer(self) -> bool:
        return any(condition.type.is_outer for condition in self.conditions)


@dataclass(eq=False, repr=False, kw_only=True)
class MergeJoin(Join):
    """Tez's join of sorted inputs."""

    #: For a sort-merge join, the input in whose tasks Hive merges in the others. It takes them all to lie
    #: bucketed and sorted, where a run keeps their `ReduceSink`s, and so is right even if they do not.
    big: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class MapJoin(Join):
    """Streams input `big` past the others, which earlier vertices have gathered.

    On Tez a `ReduceSink` broadcasts each of those. On MapReduce a `HashTableSink` keeps it, which stands in
    `parents` but does not list the join among its children.
    """

    big: int
    #: Whether each task needs only one bucket of the other inputs.
    is_bucketed: bool = False
    #: Whether Hive's hash tables may spill to disk: its hybrid grace hash join.
    may_spill: bool = False
    #: The bytes that Tez expects one task's hash tables to take.
    memory: int = 0


@dataclass(eq=False, repr=False, kw_only=True)
class HashTableSink(Operator):
    """Keeps its input for a map join."""

    join: MapJoin | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class PruningEvent(Operator):
    """Tells Tez which partitions `target` has to read: those where `key` has one of the values it gets.

    The join that these values come from drops the other partitions' rows anyway, so a run may ignore it.
    """

    target: TableScan
    #: On one partition column.
    key: Expression


@dataclass(eq=False, repr=False, kw_only=True)
class Limit(Operator):
    count: int
    offset: int = 0


class Forward(Operator):
    """Hands a shuffle's rows to several Group Bys."""


@dataclass(eq=False, repr=False, kw_only=True)
class Union(Operator):
    """Passes on the rows of all its parents, whose first columns match its schema by position."""

    #: Whether it is in a Union vertex, apart from its parents, as on Tez.
    is_vertex: bool = False

    @property
    def widens(self) -> bool:
        """Whether it converts some parent's numbers to a wider type."""
        pairs = (pair for parent in self.parents for pair in zip(self.schema, parent.schema, strict=False))
        return any(own.type != given.type for own, given in pairs)


class LateralViewForward(Operator):
    """Hands each row to two branches: Select, and Select → UDTF."""


@dataclass(eq=False, repr=False, kw_only=True)
class UDTF(Operator):
    """Calls a table function on its parent's columns, in order."""

    function: TableFunction
    bound: BoundTable
    #: Whether a row of NULLs stands in where the function gives none.
    outer: bool = False


class LateralViewJoin(Operator):
    """Pairs each row of parent 0 with the rows that parent 1 (a UDTF, or a Filter below one) made of it.

    Its schema is the columns of the one, then those of the other, by position.
    """


class WindowFrame(NamedTuple):
    """Offsets from the current row: negative before it, 0 at it, None without bound."""

    is_range: bool
    start: int | None
    end: int | None


@dataclass(frozen=True)
class WindowCall:
    #: The name of its column: `rank_window_0`.
    name: str
    function: WindowFunction | AggregateFunction
    bound: BoundWindow | BoundAggregate
    arguments: tuple[Expression, ...]
    frame: WindowFrame
    #: The Java class that a plan names.
    evaluator: str
    distinct: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class PTF(Operator):
    """Computes window functions over sorted rows. Its schema is the calls, then some input columns."""

    partition_by: list[Expression]
    order_by: list[Expression]
    orders: list[Order]
    calls: list[WindowCall]
    #: lead and lag without OVER, innermost first. The arguments of later calls read them by name.
    offsets: list[WindowCall] = field(default_factory=list)


@dataclass(eq=False, repr=False, kw_only=True)
class Script(Operator):
    """TRANSFORM: writes its parent's columns to a child process, and reads its own schema back."""

    command: str
    input_storage: Storage
    output_storage: Storage


@dataclass(frozen=True)
class ToResult:
    """The rows are the statement's result."""

    #: That of the file in which Hive would keep them.
    storage: Storage = field(default_factory=Storage)


@dataclass(frozen=True)
class ToNextStage:
    """The rows wait for an `IntermediateScan`."""


@dataclass(eq=False, repr=False)
class ToTable:
    """The sink's input is its `columns`, then the dynamic partition columns."""

    table: Table
    overwrite: bool
    #: A value for each partition column, or None where it is dynamic.
    partition: dict[str, str | None] = field(default_factory=dict)
    #: Whether the statement creates the table.
    creates: bool = False
    #: INSERT OVERWRITE … IF NOT EXISTS.
    if_not_exists: bool = False
    #: What EXPLAIN says of a table that the statement creates.
    facts: Mapping[str, object] = field(default_factory=dict)
    #: Set where it stands for an UPDATE, a DELETE or a clause of a MERGE.
    write_type: WriteType | None = None

    @property
    def changes_rows(self) -> bool:
        """Whether each row comes with the ROW__ID of one that it deletes or replaces."""
        return self.write_type in (WriteType.UPDATE, WriteType.DELETE)

    @property
    def columns(self) -> tuple[Field, ...]:
        row = () if self.write_type is WriteType.DELETE else self.table.columns
        return (Field(ROW_ID, ROW_ID_TYPE), *row) if self.changes_rows else row

    @property
    def is_cardinality_check(self) -> bool:
        return self.table.name == CARDINALITY_TABLE and self.table.location is None


@dataclass(eq=False, repr=False)
class ToDirectory:
    path: str
    local: bool
    storage: Storage
    columns: tuple[Field, ...]


@dataclass(eq=False, repr=False)
class ToStatistics:
    """Each row has the statistics of every column that `write` gets, and then a partition's values."""

    write: ToTable
    storage: Storage = field(default_factory=Storage)


Destination: TypeAlias = ToResult | ToNextStage | ToTable | ToDirectory | ToStatistics


@dataclass(eq=False, repr=False, kw_only=True)
class FileSink(Operator):
    """Writes the columns of its parent's schema, in order."""

    destination: Destination
    #: Whether Hive's settings ask for compression.
    is_compressed: bool = False


class ListSink(Operator):
    """Hands the columns of its parent's schema to the user."""
