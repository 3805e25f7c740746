"""Puts a plan's fragments in an order in which they can run.

A run that reads little, or that is watched, follows the printed plan vertex by vertex. A large one runs each
fragment when the rows and the key filters that it needs are there, and twins only once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from hiveplay.executor.context import Environment
from hiveplay.executor.file_parts import bytes_read, scan_weight
from hiveplay.executor.scheduling.fragments import Fragment, consumers_in, fused, separated
from hiveplay.executor.scheduling.key_filters import KeyFilter, key_filters
from hiveplay.executor.scheduling.ordering import OrderNeed, order_needs
from hiveplay.plan.flow import feeders
from hiveplay.plan.operators import IntermediateScan, Join, Operator
from hiveplay.plan.stages import Plan


class Schedule:
    def __init__(self, plan: Plan, environment: Environment) -> None:
        self.fragments = [Fragment.of(stage.number, vertex) for stage, vertex in plan.vertices()]
        self.filters: defaultdict[Fragment, list[KeyFilter]] = defaultdict(list)
        self._limits = limits = environment.limits
        self._needs: dict[Operator, OrderNeed] = {}
        self._twins: dict[Operator, Operator] = {}
        self._waits: dict[Fragment, list[Fragment]] = {}
        self._owners: dict[Operator, Fragment] = {}
        #: The bytes that the scans above each operator read.
        self._sizes: dict[Operator, int] = {}
        scans = [root for fragment in self.fragments for root in fragment.roots]
        if sum(map(bytes_read, scans)) > limits.small:
            consumers = consumers_in(self.fragments)
            for operator in consumers:
                self._sizes[operator] = bytes_read(operator) + sum(
                    [self._sizes[f] for f in feeders(operator)]
                )
            self._needs = order_needs(consumers)
            if not environment.is_watched:
                self._optimise(consumers, environment)

    def order_need(self, fragment: Fragment) -> OrderNeed:
        """Return how much the order of a reducer's rows matters. That of small tables is always Hive's."""
        root = fragment.roots[0]
        is_free = self._sizes.get(root, 0) > self._limits.small and fragment.reducers == 1
        return self._needs[root] if is_free else OrderNeed.STRICT

    def may_skip_rows(self, fragment: Fragment) -> bool:
        """Return whether a fragment scans more than a task's worth, and nobody counts its rows."""
        return bool(self._waits) and bytes_read(fragment.roots[0]) > self._limits.split

    def source_of(self, sink: Operator) -> Operator:
        """Return the operator that computes the rows of `sink`: itself, or its twin."""
        return self._twins.get(sink, sink)

    def reads(self, fragment: Fragment) -> list[Operator]:
        """Return the sinks whose rows must be there for a fragment to start."""
        sinks = [*[each.source.sink for each in self.filters[fragment]], *fragment.inputs]
        return list(dict.fromkeys(map(self.source_of, sinks)))

    def only_reader(self, fragment: Fragment, done: Container[Fragment]) -> tuple[Operator, Fragment] | None:
        """Return a fragment's sink and its one reader, if that could start on those rows in any order."""
        readers = [each for each in self.fragments if fragment in self._waits.get(each, ())]
        if len(readers) != 1 or self._waits[reader := readers[0]].count(fragment) != 1:
            return None
        sink = next(each for each in self.reads(reader) if each in fragment.operators)
        roots = [root for root in reader.roots if sink in feeders(root)]
        if len(roots) != 1 or sink in self._twins.values() or self._needs[roots[0]] > OrderNeed.NONE:
            return None
        # The branches of a UNION ALL do not wait for one another.
        branches = [root.source for root in reader.roots if isinstance(root, IntermediateScan)]
        others = {
            self._owners[each] for each in self.reads(reader) if each is not sink and each not in branches
        }
        is_plain = reader.reducers == 1 and (reader.is_reduce or sink in branches)
        return (sink, reader) if is_plain and all(each in done for each in others) else None

    def waves(self, is_light: Callable[[Fragment], bool]) -> Iterator[list[Fragment]]:
        """Yield each next fragment, with the light ones that can run beside it."""
        pending, done = list(self.fragments), set[Fragment]()
        while pending:
            ready = [f for f in pending[1:] if self._waits and done.issuperset(self._waits[f])]
            wave = [pending[0], *filter(is_light, ready)]
            yield wave
            done.update(wave)
            pending = [fragment for fragment in pending if fragment not in done]

    def _optimise(self, consumers: dict[Operator, list[Operator]], environment: Environment) -> None:
        from hiveplay.executor.scheduling.twins import twin_sinks

        weights: dict[Operator, int] = {}
        for operator in consumers if any(isinstance(each, Join) for each in consumers) else ():
            weights[operator] = scan_weight(operator, environment) + sum(
                [weights[f] for f in feeders(operator)]
            )
        fragments = [part for fragment in self.fragments for part in separated(fragment)]
        if all(fragment.reducers == 1 for fragment in fragments):
            fragments = fused(fragments)
            self._twins = twin_sinks(consumers, self._needs)
        self._owners = owners = {
            operator: fragment for fragment in fragments for operator in fragment.operators
        }
        # The largest input comes last, so that it can stream past the others.
        self._waits = {
            each: [
                owners[sink] for sink in sorted(self.reads(each), key=(weights or self._sizes).__getitem__)
            ]
            for each in fragments
        }
        last = [each for each in fragments if not all(consumers[operator] for operator in each.operators)]
        live = set(self._after_their_waits(last))
        for each in key_filters(consumers, weights, {*self._twins, *self._twins.values()}):
            source, target = owners[self.source_of(each.source.sink)], owners[each.scan]
            is_worthwhile = self._sizes[each.scan] > self._limits.small and target in live
            if is_worthwhile and target not in self._after_their_waits([source]):
                self.filters[target].append(each)
                self._waits[target].append(source)
        self.fragments = self._after_their_waits(last)

    def _after_their_waits(self, last: Sequence[Fragment]) -> list[Fragment]:
        """Return these fragments and all that they wait for, one branch at a time."""
        done: dict[Fragment, None] = {}
        pending = [(fragment, False) for fragment in reversed(last)]
        while pending:
            fragment, is_ready = pending.pop()
            if is_ready:
                done[fragment] = None
            elif fragment not in done:
                pending += [(fragment, True), *[(each, False) for each in reversed(self._waits[fragment])]]
        return list(done)
