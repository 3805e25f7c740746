"""The way of the rows through a plan, across the cuts between its stages."""

from __future__ import annotations

from collections.abc import Iterable

from hiveplay.plan.operators import (
    UDTF,
    Filter,
    GroupBy,
    GroupByMode,
    IntermediateScan,
    Join,
    LateralViewJoin,
    Operator,
    ReduceSink,
    TableScan,
    Union,
)
from hiveplay.plan.stages import Plan


def feeders(operator: Operator) -> list[Operator]:
    """Return the operators whose rows this one gets. A `ListSink` that reads a job's result has none."""
    return [operator.source] if isinstance(operator, IntermediateScan) else operator.parents


def operator_order(last: Iterable[Operator]) -> list[Operator]:
    """Return these operators and all that feed them, each after its feeders, one branch at a time."""
    done: dict[Operator, None] = {}
    pending = [(operator, False) for operator in reversed(list(last))]
    while pending:
        operator, is_ready = pending.pop()
        if is_ready:
            done[operator] = None
        elif operator not in done:
            pending.append((operator, True))
            pending.extend([(feeder, False) for feeder in reversed(feeders(operator))])
    return list(done)


def merges_partials(group_by: GroupBy) -> bool:
    """Return whether its input is what another Group By has made of the same groups."""
    first_modes = (GroupByMode.HASH, GroupByMode.PARTIAL1, GroupByMode.COMPLETE)
    return group_by.mode not in first_modes and isinstance(group_by.parent, ReduceSink)


def hashes_with_murmur(operator: Operator) -> bool:
    """A table's `bucketing_version` holds as far down as the first join or Union."""
    while not isinstance(operator, TableScan | Join | Union):
        operator = feeders(operator)[0]
    table = operator.table if isinstance(operator, TableScan) else None
    return table is not None and table.properties.get("bucketing_version") == "2"


def view_join(function: UDTF) -> LateralViewJoin | None:
    """Return the join that a table function feeds, unless it stands in a select list."""
    below = function.children[0]
    while isinstance(below, Filter):
        below = below.children[0]
    return below if isinstance(below, LateralViewJoin) else None


class Flow:
    """The operators that run, in order, with the links between them in both directions."""

    def __init__(self, plan: Plan) -> None:
        fetch = plan.fetch
        #: Where rows end: the result, tables and directories.
        self.sinks: list[Operator] = [*plan.writes, *([fetch.sink] if fetch else [])]
        source = [fetch.source] if fetch and fetch.source else []
        self.operators = operator_order([*source, *self.sinks, *plan.gathering])
        self.feeders = {operator: feeders(operator) for operator in self.operators}
        if fetch and source:
            self.feeders[fetch.sink] = [*source]
        self.consumers: dict[Operator, list[Operator]] = {operator: [] for operator in self.operators}
        for operator, sources in self.feeders.items():
            for feeder in dict.fromkeys(sources):
                self.consumers[feeder].append(operator)
