"""Cuts a plan's vertices into fragments, which are what an engine runs.

A fragment's operators run together in each of its tasks. It is a whole vertex, or else a part of a map vertex
that has no operator in common with the rest, such as the scan of one input of a join.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hiveplay.executor.scheduling.ordering import counts_rows
from hiveplay.plan.flow import feeders, operator_order
from hiveplay.plan.operators import (
    FileSink,
    GroupBy,
    IntermediateScan,
    Operator,
    PruningEvent,
    ReduceSink,
    Select,
    TableScan,
)
from hiveplay.plan.stages import EdgeType, Vertex


@dataclass(eq=False)
class Fragment:
    stage: int
    #: Where its rows begin: scans, the one operator behind a shuffle, or the operators of earlier fragments
    #: whose rows a Union vertex reads back.
    roots: list[Operator]
    operators: list[Operator]
    is_reduce: bool = False
    #: Among how many reducers Hive's partitioning shares its rows.
    reducers: int = 1
    #: The scan of a later stage that it runs itself, by the File Output whose rows that would read back.
    handovers: dict[Operator, Operator] = field(default_factory=dict)

    @staticmethod
    def of(stage: int, vertex: Vertex) -> Fragment:
        senders = [edge.sender for edge in vertex.inputs if edge.type is EdgeType.CONTAINS]
        operators = [operator for operator in vertex.operators() if not _only_prunes(operator)]
        roots = list(dict.fromkeys(senders)) or vertex.roots
        return Fragment(stage, roots, operators, bool(vertex.shuffles), vertex.reducers)

    @property
    def inputs(self) -> list[Operator]:
        """The operators of other fragments whose rows it gets."""
        own = set(self.operators)
        return list(dict.fromkeys([f for each in self.operators for f in feeders(each) if f not in own]))

    @property
    def needs_one_task(self) -> bool:
        """Whether the answer would depend on how the rows are shared out among tasks."""
        return any(
            counts_rows(each)
            or (isinstance(each, TableScan) and each.row_limit is not None)
            or (isinstance(each, GroupBy) and each.needs_whole_groups and not self.is_reduce)
            for each in self.operators
        )


def _only_prunes(operator: Operator) -> bool:
    while len(operator.children) == 1 and isinstance(operator, Select | GroupBy):
        operator = operator.children[0]
    return isinstance(operator, PruningEvent)


def consumers_in(fragments: Iterable[Fragment]) -> dict[Operator, list[Operator]]:
    """Return for each operator those that get its rows, once for each such input. Feeders come first."""
    operators = operator_order([operator for fragment in fragments for operator in fragment.operators])
    consumers: dict[Operator, list[Operator]] = {operator: [] for operator in operators}
    for operator in operators:
        for feeder in feeders(operator):
            consumers[feeder].append(operator)
    return consumers


def separated(fragment: Fragment) -> Iterator[Fragment]:
    """Yield the parts of a fragment that share no operator, so that each can run when it is best."""
    if len(fragment.roots) == 1 or not set(fragment.roots).issubset(fragment.operators):
        yield fragment
        return
    parts: list[set[Operator]] = []
    for root in fragment.roots:
        reached = set(Vertex(name="", roots=[root]).operators())
        linked = [part for part in parts if part & reached]
        parts = [part for part in parts if part not in linked] + [reached.union(*linked)]
    for part in parts:
        roots = [root for root in fragment.roots if root in part]
        yield Fragment(fragment.stage, roots, [each for each in fragment.operators if each in part])


def fused(fragments: Sequence[Fragment]) -> list[Fragment]:
    """Let a fragment shuffle its rows itself, where the next stage would only read them back to do that."""
    consumers = consumers_in(fragments)
    owners = {operator: fragment for fragment in fragments for operator in fragment.operators}
    kept = []
    for fragment in fragments:
        match fragment.operators:
            case [IntermediateScan(source=FileSink() as sink) as scan, ReduceSink()] if consumers[sink] == [
                scan
            ]:
                owners[sink].operators += fragment.operators
                owners[sink].handovers[sink] = scan
            case _:
                kept.append(fragment)
    return kept
