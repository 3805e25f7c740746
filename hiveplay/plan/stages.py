"""A plan: the operator graph cut into the stages that Hive would run."""

from __future__ import annotations

from dataclasses import dataclass, field

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import Field
from hiveplay.plan.operators import FileSink, IntermediateScan, ListSink, Operator, TableScan


@dataclass(eq=False, repr=False, kw_only=True)
class Stage:
    number: int
    #: The stages that wait for this one.
    children: list[Stage] = field(default_factory=list)
    parents: list[Stage] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Stage-{self.number}"


@dataclass(eq=False, repr=False, kw_only=True)
class MapReduceStage(Stage):
    """Rows flow from the scans to the sinks, through the one shuffle in front of `reducer` if there is one.

    Operators keep their links across that shuffle: the reducer's parents are the `ReduceSink`s.
    """

    scans: list[TableScan | IntermediateScan] = field(default_factory=list)
    reducer: Operator | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class LocalStage(Stage):
    """Scans the small inputs of map joins into their `HashTableSink`s."""

    scans: list[TableScan | IntermediateScan] = field(default_factory=list)
    #: What Hive would run instead if those did not fit into memory.
    backup: Stage | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ConditionalStage(Stage):
    """Hive picks one of `alternatives` when it gets here. hiveplay always takes `chosen`."""

    alternatives: list[Stage]
    chosen: Stage


@dataclass(eq=False, repr=False, kw_only=True)
class MergeStage(Stage):
    """Would merge the small files of `sink`. It is an alternative that hiveplay never chooses."""

    sink: FileSink


@dataclass(eq=False, repr=False, kw_only=True)
class MoveStage(Stage):
    """Puts what `sink` wrote into its place, or only next to it if `is_interim`."""

    sink: FileSink
    is_interim: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class CreateTableStage(Stage):
    sink: FileSink


@dataclass(eq=False, repr=False, kw_only=True)
class StatsStage(Stage):
    sink: FileSink


@dataclass(eq=False, repr=False, kw_only=True)
class FetchStage(Stage):
    """Hands at most `limit` rows to `sink`: those of `source`, or of `scan` where no job is needed.

    With neither, there are no rows.
    """

    sink: ListSink
    source: FileSink | None = None
    scan: TableScan | None = None
    limit: int | None = None


@dataclass(eq=False)
class Plan:
    #: The stages that wait for no other. The fetch is not among them.
    roots: list[Stage]
    #: The last stage of a query that returns rows, and their columns.
    fetch: FetchStage | None = None
    columns: list[Field] = field(default_factory=list)
    #: The sinks that write a table or a directory.
    writes: list[FileSink] = field(default_factory=list)
    #: The tables and views that are read, each with the names of the views that it is reached through.
    tables: list[tuple[Table, tuple[str, ...]]] = field(default_factory=list)
    scans: list[TableScan] = field(default_factory=list)
    #: Whether a stock Hive would plan the statement with its cost-based optimiser.
    is_cost_based: bool = False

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

    def running_order(self) -> list[Stage]:
        """Return the stages that run, each after those it waits for."""

        def successors(stage: Stage) -> list[Stage]:
            return [stage.chosen, *stage.children] if isinstance(stage, ConditionalStage) else stage.children

        finished: dict[Stage, None] = {}

        def visit(stage: Stage) -> None:
            if stage not in finished:
                for successor in reversed(successors(stage)):
                    visit(successor)
                finished[stage] = None

        for root in reversed(self.roots):
            visit(root)
        return [*reversed(finished), *([self.fetch] if self.fetch else [])]
