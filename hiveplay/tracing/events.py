"""What tracing finds out, as plain data: counts, and the lineage of single rows. `reports/` words them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from hiveplay.catalog.model import Partition
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import UDTF, Join, JoinCondition, Operator, TableScan
from hiveplay.plan.origins import Clause


@dataclass(frozen=True)
class Cell:
    """A value under the user's name for it."""

    label: str
    type: HiveType
    value: Value


@dataclass(frozen=True)
class Computed:
    """An expression's value on one row."""

    expression: Expression
    #: The columns that it read, by their names in the plan.
    inputs: Mapping[str, Cell]
    value: Value


@dataclass(frozen=True)
class SourceRow:
    scan: TableScan
    partition: Partition | None
    #: Its place in the table, or in its partition, from 1.
    number: int
    #: The columns of the table that the query or the trace's condition uses.
    cells: Sequence[Cell] = ()
    file: Path | None = None
    #: In ORC and Parquet, its number in the file.
    line: int | None = None
    #: The columns, partition columns among them, whose values must not be shown.
    withheld: Collection[str] = ()


@dataclass(frozen=True)
class Passed:
    """The row went on, and there is nothing to tell."""


@dataclass(frozen=True)
class Kept:
    tests: Sequence[Computed]


@dataclass(frozen=True)
class Dropped:
    """`test` is the first part of a condition that was not true."""

    test: Computed
    #: A NULL that the test read, and where it came from, unless that was the table.
    null: tuple[Cell, Unmatched | Generated | Computed] | None = None
    #: Of a test with IN and a subquery: the values that it was computed from.
    marks: Mapping[Clause, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Sent:
    key: Sequence[Computed]
    #: Whether the key only decides the order, and not the reducer.
    only_sorts: bool


@dataclass(frozen=True)
class Matched:
    join: Join
    #: The row's own input.
    tag: int
    key: Sequence[Computed]
    #: The rows that came of it.
    count: int


@dataclass(frozen=True)
class Unmatched:
    """No row of input `other` was a match."""

    join: Join
    condition: JoinCondition
    other: int
    key: Sequence[Computed]
    #: Whether an outer join kept the row all the same.
    is_padded: bool
    #: How many rows of the other input have that key, and the test that the first of them failed.
    candidates: int = 0
    failed: Computed | None = None


@dataclass(frozen=True)
class Consulted:
    """The row is one that IN, EXISTS or a semijoin looks things up in, and `count` rows found it."""

    condition: JoinCondition
    count: int


@dataclass(frozen=True)
class Merged:
    key: Sequence[Cell]
    #: The rows that went into the group, and the groups that the row went into (several for grouping sets).
    size: int
    groups: int = 1


@dataclass(frozen=True)
class Generated:
    operator: UDTF
    arguments: Sequence[Cell]
    #: Without the row that OUTER adds.
    count: int
    in_view: bool


@dataclass(frozen=True)
class Windowed:
    key: Sequence[Computed]
    results: Sequence[Cell]


@dataclass(frozen=True)
class Cut:
    """A limit left the row out. It came as number `position`, or not at all once the limit was full."""

    count: int
    offset: int = 0
    position: int | None = None


@dataclass(frozen=True)
class Pruned:
    """The row's partition was not read."""

    test: Computed | None


@dataclass(frozen=True)
class NotSampled:
    """TABLESAMPLE left the row unread."""


@dataclass(frozen=True)
class Scripted:
    """The row went into a TRANSFORM script, which does not say what it made of it."""


@dataclass(frozen=True)
class Delivered:
    #: Its place in the result, or among the rows for the table, from 1.
    number: int


Event: TypeAlias = (
    Passed
    | Kept
    | Dropped
    | Sent
    | Matched
    | Unmatched
    | Consulted
    | Merged
    | Generated
    | Windowed
    | Cut
    | Pruned
    | NotSampled
    | Scripted
    | Delivered
)


@dataclass(eq=False)
class Step:
    """One row at one operator."""

    operator: Operator
    event: Event
    #: Rows that end up in one group share that group's `Output`.
    outputs: list[Output] = field(default_factory=list)
    #: How many further rows it made, which are not followed here.
    omitted: int = 0


@dataclass(eq=False)
class Output:
    """A row that a step made, and its steps at the operators that got it."""

    cells: Sequence[Cell]
    next: list[Step] = field(default_factory=list)
    #: At a join, the other inputs' rows in it: a table's row, or the key of a row that was made on the way.
    partners: Sequence[SourceRow | Sequence[Cell]] = ()
    #: At a join, why some input has no row in it.
    padding: Unmatched | None = None


@dataclass(frozen=True)
class Arrival:
    """The rows of one sink in which a source row has a part."""

    sink: Operator
    numbers: Sequence[int]


@dataclass(frozen=True)
class ForwardTrace:
    source: SourceRow
    first: Step
    #: Complete, whatever the steps omit.
    arrivals: Sequence[Arrival]


@dataclass(frozen=True)
class Contribution:
    """The rows of one scan behind a result row: the first few, each with how often it was used."""

    scan: TableScan
    count: int
    rows: Sequence[tuple[SourceRow, int]]


@dataclass(frozen=True)
class DeadEnd:
    """An operator that gave no row: a scan that found none, or one that dropped all of its `rows_in`."""

    operator: Operator
    rows_in: int


@dataclass(frozen=True)
class BackwardTrace:
    """Where one row of a result came from."""

    sink: Operator
    number: int
    cells: Sequence[Cell]
    #: What the joins, groups and table functions did to make it, the last one first.
    making: Sequence[Step]
    sources: Sequence[Contribution]
    #: If it has no sources, where the rows ran out.
    dead_ends: Sequence[DeadEnd] = ()


@dataclass
class Activity:
    """What one operator did in a run."""

    rows_in: int = 0
    rows_out: int = 0
    #: Without the time of the operators that it fed.
    seconds: float = 0.0
    #: Of a shuffle: the keys with the most rows, and how many each had.
    heaviest: Sequence[tuple[Sequence[Cell], int]] = ()
    #: Of a shuffle to several reducers: the rows that went to each, by its number.
    reducers: Counter[int] = field(default_factory=Counter)
