"""Computes equal branches once: those that start at scans of one table, then those behind equal shuffles.

    t → Filter(a > 1) → Select(a) → …                                     ↗ Select(a) → …
                                          becomes     t → Filter(a > 1)
    t → Filter(a > 1) → Select(b) → …                                     ↘ Select(b) → …

Tez allows one edge between two vertices, and no cycle, so not all that is equal can be shared. Hive does this
in `SharedWorkOptimizer`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from hiveplay.conf.settings import Settings
from hiveplay.plan.flow import operator_order
from hiveplay.plan.operators import (
    UDTF,
    FileSink,
    Filter,
    Limit,
    MapJoin,
    Operator,
    PruningEvent,
    ReduceSink,
    Script,
    Slot,
    TableScan,
    Union,
)
from hiveplay.planner.graph import OperatorGraph, replace
from hiveplay.planner.tez.equivalence import is_same, is_same_branch, tests_the_same

#: The operators that will be one vertex.
_Work = frozenset[Operator]


def share_work(graph: OperatorGraph, settings: Settings) -> None:
    if len(graph.scans) > 1:
        sharer = _Sharer(graph, settings.number("hive.auto.convert.join.noconditionaltask.size"))
        sharer.share_scans()
        if settings.flag("hive.optimize.shared.work.extended"):
            sharer.share_shuffles()


@dataclass
class _Twins:
    """Two equal chains of operators, of which the first stays."""

    kept: list[Operator] = field(default_factory=list)
    dropped: list[Operator] = field(default_factory=list)
    #: Whether the hash tables of both vertices must fit into memory together.
    is_weighed: bool = True

    def add(self, kept: Operator, dropped: Operator) -> bool:
        """Take another pair, and return whether the chains may go on below it."""
        self.kept.append(kept)
        self.dropped.append(dropped)
        return len(kept.children) == len(dropped.children) == 1

    def extend(self, first: Operator, second: Operator) -> None:
        """Follow two chains from these operators down to their first difference, or a shuffle."""
        while not isinstance(first, ReduceSink) and is_same(first, second) and self._fed_alike(first, second):
            if not self.add(first, second):
                return
            first, second = first.children[0], second.children[0]

    def _fed_alike(self, first: Operator, second: Operator) -> bool:
        return all(
            ([a] == self.kept[-1:] and [b] == self.dropped[-1:]) or is_same_branch(a, b)
            for a, b in zip(first.parents, second.parents, strict=True)
        )


class _Sharer:
    def __init__(self, graph: OperatorGraph, memory: int) -> None:
        self.graph = graph
        self.memory = memory
        self._works: dict[Operator, _Work] = {}
        self._events = graph.find(PruningEvent)

    def share_scans(self) -> None:
        by_table: defaultdict[str, list[TableScan]] = defaultdict(list)
        for scan in sorted(self.graph.scans, key=lambda scan: scan.path):
            if scan.table:
                by_table[scan.table.qualified_name].append(scan)
        for scans in sorted(by_table.values(), key=lambda scans: -sum(map(_size, scans))):
            kept: list[TableScan] = []
            for scan in scans:
                if not scan.children or self._has_union(scan):
                    continue
                if not any(other.children and self._share_scan(other, scan) for other in kept):
                    kept.append(scan)

    def _share_scan(self, first: TableScan, second: TableScan) -> bool:
        if not is_same(first, second) or not self._pruned_alike(first, second):
            return False
        twins = _Twins(is_weighed=False)
        goes_on = twins.add(first, second)
        if goes_on and isinstance(first.children[0], Filter) and isinstance(second.children[0], Filter):
            below = first.children[0], second.children[0]
            goes_on = tests_the_same(*below) and twins.add(*below)
        if goes_on:
            twins.is_weighed = True
            twins.extend(twins.kept[-1].children[0], twins.dropped[-1].children[0])
        return self._merge(twins)

    def _pruned_alike(self, first: TableScan, second: TableScan) -> bool:
        own, others = [[event for event in self._events if event.target is scan] for scan in (first, second)]
        for event in own:
            if not (twin := next((other for other in others if is_same_branch(event, other)), None)):
                return False
            others.remove(twin)
        return not others

    def share_shuffles(self) -> None:
        """Share what follows equal shuffles of one operator, and then look further down from those."""
        starts: Sequence[Operator] = self.graph.scans
        while forks := {each for start in starts for each in self._work(start) if len(_shuffles(each)) > 1}:
            onward: list[ReduceSink] = []
            for fork in sorted(forks, key=lambda fork: (-len(fork.children) * _size(fork), -fork.id)):
                kept: list[ReduceSink] = []
                for sink in _shuffles(fork):
                    if sink.children and not any(self._share_shuffle(other, sink) for other in kept):
                        kept.append(sink)
                onward += kept
            starts = [child for sink in onward for child in sink.children]

    def _share_shuffle(self, first: ReduceSink, second: ReduceSink) -> bool:
        if not first.children or not is_same(first, second):
            return False
        twins = _Twins()
        twins.extend(first.children[0], second.children[0])
        return bool(twins.kept) and self._merge(twins)

    def _merge(self, twins: _Twins) -> bool:
        last, spare = twins.kept[-1], twins.dropped[-1]
        if not self._may_merge(twins) or not _may_widen(last, spare):
            return False
        for kept, dropped in zip(twins.kept, twins.dropped, strict=True):
            _widen(kept, dropped)
        for child in spare.children:
            replace(child.parents, spare, last)
        last.children, spare.children = [*last.children, *spare.children], []
        for operator in self._leftovers(twins):
            for parent in operator.parents:
                if operator in parent.children:
                    parent.children.remove(operator)
        self.graph.scans = [scan for scan in self.graph.scans if scan.children]
        self._works, self._events = {}, self.graph.find(PruningEvent)
        return True

    def _leftovers(self, twins: _Twins) -> set[Operator]:
        """Return the dropped chain, and all that only it needs: other inputs, and events for those scans."""
        found = set(twins.dropped)
        while True:
            ends = [*twins.dropped, *[event for event in self._events if event.target in found]]
            size = len(found)
            for operator in reversed(operator_order(ends)):
                if found.issuperset(operator.children):
                    found.add(operator)
            if len(found) == size:
                return found

    def _may_merge(self, twins: _Twins) -> bool:
        first, second = twins.kept[0], twins.dropped[0]
        if self._has_union(first) or self._has_union(second):
            return False
        one, other, leftovers = self._work(first), self._work(second), self._leftovers(twins)
        tables = [each for each in [*one, *other.difference(twins.dropped)] if isinstance(each, MapJoin)]
        if twins.is_weighed and sum(join.memory for join in tables) > self.memory:
            return False
        if all(any(isinstance(each, ReduceSink) and each.is_in_place for each in w) for w in (one, other)):
            return False
        return (
            self._readers([one]).isdisjoint(self._readers([other]))
            and self._senders(one, first.parents).isdisjoint(
                self._senders(other, {*second.parents, *leftovers})
            )
            and other not in self._descendants(one, leftovers)
            and one not in self._descendants(other, leftovers)
        )

    def _has_union(self, operator: Operator) -> bool:
        return any(isinstance(each, Union) for each in self._work(operator))

    def _work(self, start: Operator) -> _Work:
        if start not in self._works:
            found, pending = set(), [start]
            while pending:
                if (operator := pending.pop()) not in found:
                    found.add(operator)
                    pending += [parent for parent in operator.parents if not _sends(parent)]
                    pending += [] if _sends(operator) else operator.children
            self._works |= dict.fromkeys(found, frozenset(found))
        return self._works[start]

    def _senders(self, work: _Work, ignored: Collection[Operator]) -> set[_Work]:
        parents = [parent for operator in work for parent in operator.parents]
        return {self._work(parent) for parent in parents if _sends(parent) and parent not in ignored}

    def _readers(self, works: Iterable[_Work], ignored: Collection[Operator] = ()) -> set[_Work]:
        operators = [operator for work in works for operator in work if operator not in ignored]
        pruned = [event.target for event in operators if isinstance(event, PruningEvent)]
        return {*map(self._work, [*pruned, *[each.children[0] for each in operators if _sends(each)]])}

    def _descendants(self, work: _Work, ignored: Collection[Operator]) -> set[_Work]:
        found: set[_Work] = set()
        latest = {work}
        while latest := self._readers(latest, ignored) - found:
            found |= latest
        return found


def _sends(operator: Operator) -> bool:
    return isinstance(operator, ReduceSink) and not operator.is_in_place


def _shuffles(operator: Operator) -> list[ReduceSink]:
    return [child for child in operator.children if isinstance(child, ReduceSink) and not child.is_in_place]


def _size(operator: Operator) -> int:
    return operator.statistics.size if operator.statistics else 0


def _may_widen(kept: Operator, dropped: Operator) -> bool:
    """Some operators take all their parent's columns by position, so those must not change."""
    readers = [*kept.children, *dropped.children]
    return kept.names == dropped.names or not any(isinstance(c, FileSink | UDTF | Script) for c in readers)


def _widen(kept: Operator, dropped: Operator) -> None:
    """Let an operator stand for its twin too. One that only passes rows on keeps the columns of both."""
    if isinstance(kept, TableScan | Filter | Limit):
        kept.schema = [*kept.schema, *[slot for slot in dropped.schema if slot.name not in kept.names]]
    if isinstance(kept, TableScan) and isinstance(dropped, TableScan):
        kept.needed = kept.names
        kept.other_aliases = [*kept.other_aliases, dropped.alias, *dropped.other_aliases]
    # A column that now stands for both `a.id` and `b.id` is called `id`.
    twins = {slot.name: slot for slot in dropped.schema}
    kept.schema = [
        slot if slot.label == twins.get(slot.name, slot).label else _unqualified(slot) for slot in kept.schema
    ]


def _unqualified(slot: Slot) -> Slot:
    return slot._replace(label=slot.label.removeprefix(f"{slot.table}."))
