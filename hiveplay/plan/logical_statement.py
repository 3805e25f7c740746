"""A whole statement as logical plans: one for each place that its rows go to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import Field
from hiveplay.errors import HiveError, Span
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Node
from hiveplay.plan.operators import Destination, ToTable
from hiveplay.plan.origins import Origin

#: For CREATE TABLE … AS: gets the query's columns, and returns the table that they go into.
TableCreation: TypeAlias = Callable[[tuple[Field, ...]], ToTable]


class RowCheck(NamedTuple):
    """A table's NOT NULL and CHECK constraints, as one condition on attributes that stand for its columns."""

    columns: tuple[Attribute, ...]
    condition: Expression


@dataclass(eq=False, repr=False)
class Sink:
    """It refers to the query's columns by position, since the optimiser may replace them."""

    query: Node
    destination: Destination | TableCreation
    origin: Origin
    #: What the result's header, or the new table, calls each column.
    names: tuple[str, ...] = ()
    #: After `INSERT INTO t (b, a)`: for each of the table's columns, a position in the query or a default.
    placement: tuple[int | Expression, ...] = ()
    check: RowCheck | None = None
    #: The second of two columns with one name under `SELECT *`, which the cost-based optimiser leaves out.
    twins: frozenset[int] = frozenset()


@dataclass(eq=False, repr=False)
class LogicalStatement:
    #: In Hive's order. The sinks of one group aggregate by the same keys, and share a shuffle.
    groups: tuple[tuple[Sink, ...], ...]
    #: The FROM of a multi-insert, which each `SharedSource` stands for.
    source: Node | None = None
    #: As `Plan.tables`.
    tables: list[tuple[Table, tuple[str, ...]]] = field(default_factory=list)
    #: The error with which the rule-based planner meets the first form that only the optimiser can plan.
    refusal: HiveError | None = None
    #: For an equality, by its place: a number for how each side is written. The rule-based planner lets two
    #: joins share a shuffle only if their keys are written alike.
    spellings: Mapping[Span, tuple[int, int]] = field(default_factory=dict)
    #: Whether it is the cost-based optimiser's result.
    is_optimised: bool = False
    #: Whether the optimiser ordered the joins, so that none may overtake another to share a shuffle.
    keeps_join_order: bool = False

    @property
    def sinks(self) -> list[Sink]:
        return [sink for group in self.groups for sink in group]

    @property
    def roots(self) -> list[Node]:
        return [*([self.source] if self.source else []), *[sink.query for sink in self.sinks]]
