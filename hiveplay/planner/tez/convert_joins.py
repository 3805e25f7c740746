"""Chooses how each join runs on Tez, by the estimates. Hive does this in `ConvertJoinMapJoin`.

map join           all inputs but one fit into memory, and are broadcast to the tasks of that one
bucket map join    one bucket of each fits, and the big input is bucketed already
sort-merge join    all inputs are bucketed and sorted by the keys, so nothing is shuffled
merge join         any other: all inputs are shuffled
"""

from __future__ import annotations

from math import ceil, log2

from hiveplay.catalog.model import TableKind
from hiveplay.conf.settings import Settings
from hiveplay.plan.flow import operator_order
from hiveplay.plan.operators import Join, MapJoin, MergeJoin, Operator, ReduceSink, TableScan
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.stages import joins
from hiveplay.planner.tez.distribution import Distribution, Distributions
from hiveplay.planner.tez.prune_partitions_dynamically import events_from

#: What a hash table takes for each row and each slot, in bytes, and how full it gets.
_ROW_OVERHEAD, _SLOT_SIZE, _LOAD_FACTOR = 12, 8, 0.75


def convert_joins(graph: OperatorGraph, settings: Settings) -> None:
    if found := graph.find(Join):
        converter = _Converter(graph, settings)
        for join in found:
            converter.convert(join)


def is_cartesian(join: Join, settings: Settings) -> bool:
    """Whether Tez would share out the pairs of a cross product among many tasks."""
    return not join.has_keys and not join.is_outer and settings.flag("hive.tez.cartesian-product.enabled")


class _Converter:
    def __init__(self, graph: OperatorGraph, settings: Settings) -> None:
        self.graph = graph
        self.settings = settings
        self.memory = settings.number("hive.auto.convert.join.noconditionaltask.size")
        self.distributions = Distributions(graph)

    def convert(self, join: Join) -> None:
        sinks, flag = joins.sinks_of(join), self.settings.flag
        if flag("hive.auto.convert.join") and not is_cartesian(join, self.settings):
            buckets = self._buckets(sinks) if flag("hive.convert.join.bucket.mapjoin.tez") else 1
            if (big := _big_input(join, self.memory, buckets)) is not None:
                if buckets > 1 and self._suits_buckets(sinks, big):
                    return self._as_bucket_map_join(join, big, buckets)
                if (big := _big_input(join, self.memory, 1)) is not None:
                    return self.distributions.reset(self._as_map_join(join, big, 1), Distribution())
                return self._as_merge_join(join, None)
        return self._as_merge_join(join, self._sort_merge_input(join))

    def _buckets(self, sinks: list[ReduceSink]) -> int:
        of_tables = max(self.distributions[sink].buckets for sink in sinks)
        return of_tables or max(sink.estimated_reducers for sink in sinks)

    def _suits_buckets(self, sinks: list[ReduceSink], big: int) -> bool:
        return bool(self.distributions.bucket_columns(sinks[big])) and not any(map(self._is_external, sinks))

    def _is_external(self, sink: ReduceSink) -> bool:
        """Hive does not trust the buckets of an external table."""
        match _above(sink, TableScan):
            case [TableScan(table=table)] if table and table.kind is TableKind.EXTERNAL:
                return self.settings.flag("hive.disable.unsafe.external.table.operations")
        return False

    def _as_map_join(self, join: Join, big: int, buckets: int) -> MapJoin:
        # The small inputs are read first, so the big one's keys would come too late to prune them.
        for event in events_from(join.parents[big].parent):
            self.graph.remove_branch(event)
        small = [_hash_table_size(parent) for tag, parent in enumerate(join.parents) if tag != big]
        may_spill = join.has_keys and self.settings.flag("hive.mapjoin.hybridgrace.hashtable")
        converted = joins.converted(join, MapJoin, big=big, may_spill=may_spill, memory=sum(small) // buckets)
        joins.bypass_sinks(converted, [big])
        siblings = converted.parents[big].children
        siblings.sort(key=lambda child: child is converted)
        self.distributions[converted] = self.distributions[join]
        return converted

    def _as_bucket_map_join(self, join: Join, big: int, buckets: int) -> None:
        streamed = joins.sinks_of(join)[big]
        columns = self.distributions.bucket_columns(streamed) or []
        own = self.distributions[streamed.parent].buckets or streamed.estimated_reducers
        converted = self._as_map_join(join, big, buckets)
        converted.is_bucketed = True
        self.distributions.set_buckets(converted, own)
        if len(columns) != len(streamed.partition_by):
            for sink in joins.sinks_of(converted):
                sink.partition_by = sink.partition_by[: sum(key in columns for key in streamed.partition_by)]

    def _as_merge_join(self, join: Join, streamed: int | None) -> None:
        converted = joins.converted(join, MergeJoin, big=streamed)
        self.distributions[converted] = self.distributions[join]

    def _sort_merge_input(self, join: Join) -> int | None:
        """Return the input in whose tasks the join can run without a shuffle: that of the largest table."""
        sinks = joins.sinks_of(join)
        if not self.settings.flag("hive.auto.convert.sortmerge.join"):
            return None
        if not all(map(self.distributions.is_sorted_by_keys, sinks)) or any(map(self._is_external, sinks)):
            return None
        on_reduce_side = {bool(_above(sink, ReduceSink)) for sink in sinks}
        if len(on_reduce_side) > 1 or _above(join, Join):
            return None
        scans = [scan for scan in _above(join, TableScan) if isinstance(scan, TableScan)]
        if True in on_reduce_side:
            if not self.settings.flag("hive.auto.convert.sortmerge.join.reduce.side"):
                return None
        elif len({scan.table.properties.get("bucketing_version", "1") for scan in scans if scan.table}) > 1:
            return None
        return max(joins.may_be_big(join), key=lambda tag: _weight(scans[tag]), default=None)


def _above(operator: Operator, kind: type[Operator]) -> list[Operator]:
    return [each for each in operator_order(operator.parents) if isinstance(each, kind)]


def _weight(scan: TableScan) -> tuple[int, int]:
    """The average size of its partitions, and among equals the fewer of them."""
    size = sum(file.size for each in scan.inputs for file in each.files)
    return size // max(len(scan.inputs), 1), -len(scan.inputs)


def _hash_table_size(operator: Operator) -> int:
    """Return the bytes that the operator's rows would take in a map join's memory."""
    assert operator.statistics
    rows, size = operator.statistics.rows, operator.statistics.size
    return size + _ROW_OVERHEAD * rows + (_SLOT_SIZE << ceil(log2(max(rows, 1) / _LOAD_FACTOR)))


def _big_input(join: Join, memory: int, buckets: int) -> int | None:
    """Return the input to stream, if one bucket of all the others fits into memory."""
    candidates = joins.may_be_big(join)
    if not candidates or (len(join.conditions) > 1 and join.conditions[-1].type.is_outer):
        return None
    sizes = [_hash_table_size(parent) for parent in join.parents]
    # One that does not fit must be streamed. Else it is the one that took the most rows to compute.
    big = max(
        candidates,
        key=lambda tag: (sizes[tag] // buckets > memory, _rows_behind(join.parents[tag]), sizes[tag]),
    )
    return big if (sum(sizes) - sizes[big]) // buckets <= memory else None


def _rows_behind(operator: Operator) -> int:
    """Add up the rows of the operator and all above it, but only those of a join's costliest input."""
    rows: dict[Operator, int] = {}
    for each in operator_order([operator]):
        assert each.statistics
        above = [rows[parent] for parent in each.parents]
        rows[each] = each.statistics.rows + (max(above) if isinstance(each, Join) else sum(above))
    return rows[operator]
