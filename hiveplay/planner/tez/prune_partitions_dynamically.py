"""Dynamic partition pruning: the keys of one input of a join tell Tez which partitions of another to read.

    days → Reduce Sink                       days → Reduce Sink
                                   becomes        ↘ Select(day) → Group By(day) → Event(sales.day)
    sales → Filter(day IN (days))            sales

Hive does this in `DynamicPartitionPruningOptimization`. For a key that is no partition column it would
send a Bloom filter instead (semijoin reduction), but only under `hive.optimize.index.filter`, which is off.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

from hiveplay.conf.settings import Settings
from hiveplay.plan.expressions import Column, conjuncts
from hiveplay.plan.operators import (
    Filter,
    GroupBy,
    GroupByMode,
    Operator,
    PruningEvent,
    Select,
    Slot,
    TableScan,
)
from hiveplay.planner.calls import conjunction
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.rules.add_key_matches import KeyMatch


def add_pruning_events(graph: OperatorGraph, settings: Settings) -> None:
    """Take every `KeyMatch` out of the Filters, and make an event of each that tests a partition column."""
    for scan in graph.scans:
        for where in [child for child in scan.children if isinstance(child, Filter)]:
            for test in conjuncts(where.predicate):
                if isinstance(test, KeyMatch) and _is_on_partitions(test, scan):
                    _add_event(graph, test, scan)
    for where in graph.find(Filter):
        tests = conjuncts(where.predicate)
        if not (kept := [test for test in tests if not isinstance(test, KeyMatch)]):
            graph.remove(where)
        elif len(kept) < len(tests):
            where.predicate, where.origin = conjunction(kept), kept[0].origin or where.origin


def _is_on_partitions(test: KeyMatch, scan: TableScan) -> bool:
    columns = [part.name for part in test.walk() if isinstance(part, Column)]
    fields = scan.table.partition_columns if scan.table and scan.inputs else ()
    return any(columns == [field.name] for field in fields)


def _add_event(graph: OperatorGraph, test: KeyMatch, scan: TableScan) -> None:
    key = test.sink.keys[test.index]
    schema = [Slot("_col0", key.type)]
    select = graph.add(Select(expressions=[key], schema=schema), test.sink.parent)
    group = GroupBy(mode=GroupByMode.HASH, keys=[schema[0].column], aggregations=[], schema=schema)
    graph.add(PruningEvent(target=scan, key=test.operands[0], schema=schema), graph.add(group, select))


def events_from(operator: Operator) -> list[PruningEvent]:
    """Return the events that send this operator's keys."""
    ends = [end for select in operator.children for group in select.children for end in group.children]
    return [end for end in ends if isinstance(end, PruningEvent)]


def drop_unfit_events(graph: OperatorGraph, settings: Settings) -> None:
    """Drop the events with too many keys, and then the smallest of any that would wait for each other."""
    for event in graph.find(PruningEvent):
        if _size(event) > settings.number("hive.tez.dynamic.partition.pruning.max.data.size"):
            graph.remove_branch(event)
    while graph.find(PruningEvent) and (cycle := next(_cycles(graph), None)):
        graph.remove_branch(min([each for each in cycle if isinstance(each, PruningEvent)], key=_size))


def _size(event: PruningEvent) -> int:
    assert event.statistics
    return event.statistics.size


def _cycles(graph: OperatorGraph) -> Iterator[list[Operator]]:
    """Yield the strongly connected components, by Tarjan's algorithm. An event leads to its scan."""
    lowest: dict[Operator, int] = {}
    stack: list[Operator] = []
    components: list[list[Operator]] = []

    def visit(operator: Operator) -> None:
        depth = lowest[operator] = len(stack)
        stack.append(operator)
        for child in [operator.target] if isinstance(operator, PruningEvent) else operator.children:
            if child not in lowest:
                visit(child)
            lowest[operator] = min(lowest[operator], lowest[child])
        if lowest[operator] == depth:
            components.append(stack[depth:][::-1])
            lowest.update(dict.fromkeys(stack[depth:], sys.maxsize))
            del stack[depth:]

    for scan in graph.scans:
        if scan not in lowest:
            visit(scan)
    return (component for component in components if len(component) > 1)
