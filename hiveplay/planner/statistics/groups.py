"""Hive's estimate of a Group By, as its `GroupByStatsRule` makes it."""

from __future__ import annotations

from dataclasses import replace
from math import ceil, prod

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import DecimalType
from hiveplay.plan.operators import Aggregation, GroupBy, GroupByMode, TableScan
from hiveplay.planner.statistics.columns import ColumnEstimate, ColumnEstimates, merged
from hiveplay.planner.statistics.estimate import NONE, Estimate
from hiveplay.planner.statistics.table_statistics import factor
from hiveplay.planner.statistics.upstream import sole_upstream
from hiveplay.planner.statistics.widths import stored_width

_LAST_MODES = (GroupByMode.MERGE_PARTIAL, GroupByMode.COMPLETE, GroupByMode.FINAL)
#: Bytes in a mapper's hash table: for each entry and each aggregate in it, and for a state of unknown size.
_OVERHEAD, _UNKNOWN_STATE = 64, 256
_STATES = {
    "count": 8,
    "min": 8,
    "max": 8,
    "sum": 12,
    "avg": 16,
    "covar_pop": 32,
    "covar_samp": 32,
    "corr": 48,
}


def estimate_groups(group: GroupBy, source: Estimate, keys: ColumnEstimates, settings: Settings) -> Estimate:
    if source.trusts_columns:
        counted = replace(source, columns=keys).with_rows(_count(group, source, keys, settings))
        columns = {name: key._replace(distinct=keys[name].distinct) for name, key in counted.columns.items()}
        estimate = replace(counted, columns=columns)
    else:
        sets = len(group.grouping_sets) or 1
        estimate = source.with_rows(source.rows // 2 if group.mode in _LAST_MODES else source.rows * sets)
    if not group.aggregations:
        return estimate
    slots = group.schema[-len(group.aggregations) :]
    types = (
        [a.bound.partial_type for a in group.aggregations]
        if group.has_stale_schema
        else [s.type for s in slots]
    )
    results = {
        slot.name: ColumnEstimate(type, stored_width(type), estimate.rows)
        for slot, type in zip(slots, types, strict=True)
    }
    estimate = replace(estimate, columns=merged(estimate.columns, results))
    if not group.keys:
        return estimate.with_rows(1, by_columns=True)
    return estimate if estimate.column_state == NONE else estimate.with_rows(estimate.rows, by_columns=True)


def _count(group: GroupBy, source: Estimate, keys: ColumnEstimates, settings: Settings) -> int:
    rows, sets = source.rows, len(group.grouping_sets) or 1
    combinations = prod(key.distinct + bool(key.nulls) for key in keys.values()) or rows // 2
    if group.mode in _LAST_MODES:
        earlier = sole_upstream(group.parent, GroupBy) or group
        return min(rows, combinations * (len(earlier.grouping_sets) or 1))
    if group.mode is GroupByMode.HASH and _fits_in_memory(group, keys, settings):
        return min(rows * sets // 2, combinations * sets * _tasks(group, source, settings))
    return rows * sets


def _tasks(group: GroupBy, source: Estimate, settings: Settings) -> int:
    """Each task finds every group again."""
    size, share = source.size, "hive.exec.reducers.bytes.per.reducer"
    if (scan := sole_upstream(group, TableScan)) and scan.statistics:
        size, share = scan.statistics.size, "mapreduce.input.fileinputformat.split.maxsize"
    return min(ceil(size / max(settings.number(share), 1)), 2**31 - 1)


def _fits_in_memory(group: GroupBy, keys: ColumnEstimates, settings: Settings) -> bool:
    chosen = [settings.number(key) for key in ("hive.tez.container.size", "mapreduce.map.memory.mb")]
    memory = next((megabytes for megabytes in chosen if megabytes > 0), 1024) * 1e6
    memory *= factor(settings, "hive.map.aggr.hash.percentmemory")
    memory *= factor(settings, "hive.map.aggr.hash.force.flush.memory.threshold")
    entry = _OVERHEAD + sum(ceil(key.length) for key in keys.values())
    entry += sum(_OVERHEAD + _state_size(aggregation) for aggregation in group.aggregations)
    return entry * prod(key.distinct for key in keys.values()) < memory


def _state_size(aggregation: Aggregation) -> int:
    name = aggregation.function.shown_name
    if name.startswith(("std", "var")):
        return 24
    if name in ("sum", "avg") and isinstance(aggregation.bound.returns, DecimalType):
        return _UNKNOWN_STATE
    return _STATES.get(name, _UNKNOWN_STATE)
