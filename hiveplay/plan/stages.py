"""A plan: the operator graph cut into vertices, which edges join and stages group."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import Field
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import (
    FileSink,
    IntermediateScan,
    ListSink,
    MergeJoin,
    Operator,
    ReduceSink,
    TableScan,
    Union,
)


class EdgeType(Enum):
    """How rows get from one vertex to another, by Tez's names."""

    #: Shuffles: sorted, unsorted, from each task to its one partner, and from all to all of a cross product.
    SIMPLE = "SIMPLE_EDGE"
    CUSTOM_SIMPLE = "CUSTOM_SIMPLE_EDGE"
    ONE_TO_ONE = "ONE_TO_ONE_EDGE"
    XPROD = "XPROD_EDGE"
    #: Into a map join: all rows to every task, or to each task those of its bucket.
    BROADCAST = "BROADCAST_EDGE"
    CUSTOM = "CUSTOM_EDGE"
    #: Into a Union. Hive runs the Union's operators within the source's own tasks.
    CONTAINS = "CONTAINS"
    #: Into a sort-merge join. To Hive both ends are one vertex, so they have one name.
    IN_PLACE = "IN_PLACE"


@dataclass(eq=False, repr=False)
class Edge:
    """The rows of `sender`, an operator of `source`, go to `receiver` in the vertex that has this input."""

    type: EdgeType
    source: Vertex
    sender: Operator
    receiver: Operator


class Vectorization(NamedTuple):
    #: Why the vertex runs row by row, in Hive's words. None if it is vectorised.
    obstacle: str | None = None
    #: Whether each operator has vectorised code of its own, and whether some function has none.
    is_native: bool = False
    uses_adaptor: bool = False
    #: Whether its input can be read into batches at all.
    is_readable: bool = True


@dataclass(eq=False, repr=False, kw_only=True)
class Vertex:
    """The operators that run together in each of some tasks. No operator is in two vertices.

    Operators keep their links across an edge: the parents of a reducer are the `ReduceSink`s.
    """

    #: "Map 1", "Reducer 2" or "Union 3" on Tez. On MapReduce "map", "reduce" or "local", and the stage.
    name: str
    #: Where its rows begin: scans, or the one operator behind a shuffle, or Unions.
    roots: list[Operator]
    #: From the vertices of the same stage.
    inputs: list[Edge] = field(default_factory=list)
    #: Among how many reducers Hive's partitioning shares its rows. With 1 they come as from a single reducer.
    reducers: int = 1
    #: Whether Hive would run it with its vectorised operators. None if Hive does not even try.
    vectorization: Vectorization | None = None

    @property
    def shuffles(self) -> list[Edge]:
        """The inputs that reach its root through a shuffle."""
        return [
            edge
            for edge in self.inputs
            if isinstance(edge.sender, ReduceSink) and edge.receiver in self.roots
        ]

    @property
    def feeds_union(self) -> bool:
        children = [child for operator in self.operators() for child in operator.children]
        return any(isinstance(child, Union) and child.is_vertex for child in children)

    def operators(self) -> list[Operator]:
        """Return its operators, each after one that feeds it."""
        is_union = isinstance(self.roots[0], Union)
        found: dict[Operator, None] = {}
        pending = self.roots[::-1]
        while pending:
            if (operator := pending.pop()) not in found:
                found[operator] = None
                if not isinstance(operator, ReduceSink):
                    children = operator.children[::-1]
                    pending += [c for c in children if is_union or not (isinstance(c, Union) and c.is_vertex)]
        return list(found)

    def __repr__(self) -> str:
        return self.name


def task_children(operator: Operator) -> list[Operator]:
    """Return the operators that get its rows within the same task of Hive's.

    On Tez each input of a Union has a copy of what follows that, and a sort-merge join follows its big input.
    """
    children: list[Operator] = []
    for child in [] if isinstance(operator, ReduceSink) else operator.children:
        match child:
            case Union(is_vertex=True):
                children += task_children(child)
            case ReduceSink(children=[MergeJoin(big=int(big)) as join]):
                children += [join] * (join.parents[big] is child)
            case _:
                children.append(child)
    return children


@dataclass(eq=False, repr=False, kw_only=True)
class Stage:
    number: int
    #: The stages that wait for this one.
    children: list[Stage] = field(default_factory=list)
    parents: list[Stage] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Stage-{self.number}"


@dataclass(eq=False, repr=False, kw_only=True)
class JobStage(Stage):
    """A stage that runs operators."""

    #: Each after those that feed it.
    vertices: list[Vertex] = field(default_factory=list)


class TezStage(JobStage):
    """A whole query, as one graph of vertices."""


@dataclass(eq=False, repr=False, kw_only=True)
class MapReduceStage(JobStage):
    """A map vertex with `scans`, and a reduce vertex if there is a `reducer`."""

    scans: list[TableScan | IntermediateScan] = field(default_factory=list)
    reducer: Operator | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class LocalStage(JobStage):
    """Scans the small inputs of map joins into their `HashTableSink`s."""

    scans: list[TableScan | IntermediateScan] = field(default_factory=list)
    #: What Hive would run instead if those did not fit into memory.
    backup: Stage | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ConditionalStage(Stage):
    """Hive picks among `alternatives` when it gets here. hiveplay always takes those `chosen`."""

    alternatives: list[Stage]
    chosen: list[Stage]


@dataclass(eq=False, repr=False, kw_only=True)
class MergeStage(Stage):
    """Would merge the small files of `sink`. It is an alternative that hiveplay never chooses."""

    sink: FileSink


@dataclass(eq=False, repr=False, kw_only=True)
class MoveStage(Stage):
    """Puts what `sink` wrote into its place, or only next to it if `is_interim`."""

    sink: FileSink
    is_interim: bool = False


class DependencyStage(Stage):
    """Does nothing. On Tez, the moves into tables wait for it."""


@dataclass(eq=False, repr=False, kw_only=True)
class CreateTableStage(Stage):
    sink: FileSink


@dataclass(eq=False, repr=False, kw_only=True)
class StatsStage(Stage):
    sink: FileSink
    #: Whether it stores the statistics of the columns too.
    has_columns: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class FetchStage(Stage):
    """Hands at most `limit` rows to `sink`: those of `source`, or of `scan` where no job is needed.

    With neither, there are no rows.
    """

    sink: ListSink
    source: FileSink | None = None
    scan: TableScan | None = None
    limit: int | None = None
    #: Whether the planner found the one row in a table's statistics. Hive then prints no operators.
    is_from_statistics: bool = False

    @property
    def printed_scan(self) -> TableScan | None:
        return None if self.is_from_statistics else self.scan


@dataclass(eq=False)
class Plan:
    #: The stages that wait for no other. The fetch is not among them.
    roots: list[Stage]
    #: The last stage of a query that returns rows, and their columns.
    fetch: FetchStage | None = None
    columns: list[Field] = field(default_factory=list)
    #: The sinks that write a table or a directory.
    writes: list[FileSink] = field(default_factory=list)
    #: The sinks that get the statistics of the columns which those write.
    gathering: list[FileSink] = field(default_factory=list)
    #: The tables and views that are read, each with the names of the views that it is reached through.
    tables: list[tuple[Table, tuple[str, ...]]] = field(default_factory=list)
    scans: list[TableScan] = field(default_factory=list)
    #: Whether a stock Hive would plan the statement with its cost-based optimiser.
    is_cost_based: bool = False
    #: Otherwise what that lacks, if Hive has a name for it.
    missing_feature: str | None = None
    #: Each WHERE and HAVING as it was written, before anything in it was folded.
    conditions: list[Expression] = field(default_factory=list)

    def stages(self) -> list[Stage]:
        """Return every stage, in the order in which Hive prints them."""
        seen: dict[Stage, None] = {}
        pending = self.roots[::-1]
        while pending:
            stage = pending.pop()
            if stage not in seen:
                seen[stage] = None
                branches = stage.alternatives if isinstance(stage, ConditionalStage) else []
                pending.extend(reversed(branches + stage.children))
        return [*seen, *([self.fetch] if self.fetch else [])]

    def vertices(self) -> list[tuple[Stage, Vertex]]:
        """Return the vertices that run, each after those it waits for."""
        jobs = [stage for stage in self.running_order() if isinstance(stage, JobStage)]
        return [(stage, vertex) for stage in jobs for vertex in stage.vertices]

    def running_order(self) -> list[Stage]:
        """Return the stages that run, each after those it waits for."""

        def successors(stage: Stage) -> list[Stage]:
            return [*stage.chosen, *stage.children] if isinstance(stage, ConditionalStage) else stage.children

        finished: dict[Stage, None] = {}

        def visit(stage: Stage) -> None:
            if stage not in finished:
                for successor in reversed(successors(stage)):
                    visit(successor)
                finished[stage] = None

        for root in reversed(self.roots):
            visit(root)
        return [*reversed(finished), *([self.fetch] if self.fetch else [])]
