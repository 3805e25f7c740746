"""Finds the last key of an ORDER BY ... LIMIT before its scan reads the other columns.

    SELECT * FROM events WHERE kind = 'pay' ORDER BY time DESC LIMIT 10

A first job reads only `kind` and `time`. The tenth time then filters the real scan, as a join's keys would.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from hiveplay.catalog.storage import ORC_SERDE, PARQUET_SERDE
from hiveplay.executor.exchange.shuffle_input import ShuffleInput
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.plan.expressions import Column, calls_only_built_ins
from hiveplay.plan.operators import Filter, Operator, ReduceSink, Select, TableScan
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.conditions import Condition
from hiveplay.vectors.stray_bytes import may_have_strays

#: More rows than this lie in too many row groups for the scan to skip any.
_FEW_ROWS = 1000
#: The types whose values Arrow and a file's statistics order as Hive does, NaN aside.
_ORDERED = ("tinyint", "smallint", "int", "bigint", "decimal", "double", "string", "date", "timestamp")


class KeyScan(NamedTuple):
    """A copy of a fragment that sends only the first sort key, which is the `column` of its scan."""

    fragment: Fragment
    column: str
    sink: ReduceSink

    def bound(self, sent: Sequence[Batch]) -> Condition | None:
        """Return a condition that all rows under the limit pass."""
        source = ShuffleInput(self.sink)
        if not source.limit or sum([batch.length for batch in sent]) < source.limit:
            return None
        (keys,) = source.top(Batch.concat(sent)).columns.values()
        has_nan = self.sink.keys[0].type.is_floating and pc.is_nan(keys).true_count
        if keys.null_count or has_nan or may_have_strays(keys):
            return None
        return Condition(low=keys[-1]) if self.sink.orders[0].descending else Condition(high=keys[-1])


def key_scan(fragment: Fragment) -> KeyScan | None:
    match fragment.operators:
        case [
            TableScan() as scan,
            *filters,
            Select() as select,
            ReduceSink(keys=[Column() as key, *_]) as sink,
        ]:
            value, tests = select.expressions[select.names.index(key.name)], filters[:1]
        case _:
            return None
    predicates = [each.predicate for each in tests if isinstance(each, Filter)]
    if len(predicates) < len(filters) or not isinstance(value, Column) or not _may_skip(scan, value):
        return None
    is_pure = all(e.is_deterministic and calls_only_built_ins(e) for e in [*predicates, *select.expressions])
    early = {value.name, *[name for each in predicates for name in each.column_names]}
    is_few = 0 < (ShuffleInput(sink).limit or 0) <= _FEW_ROWS and sink.reducers == 1
    if not is_pure or not is_few or key.type != value.type or len(scan.needed) < 2 * len(early) + 2:
        return None
    schema = [slot for slot in scan.schema if slot.name == value.name]
    sink = replace(
        sink, keys=[value], orders=sink.orders[:1], partition_by=[], outputs=[value], schema=schema
    )
    operators: list[Operator] = [replace(scan, needed=sorted(early)), *map(replace, tests), sink]
    for parent, child in pairwise(operators):
        parent.children, child.parents = [child], [parent]
    return KeyScan(Fragment(fragment.stage, operators[:1], operators), value.name, sink)


def _may_skip(scan: TableScan, key: Column) -> bool:
    if (
        not scan.table
        or scan.table.storage.serde not in (ORC_SERDE, PARQUET_SERDE)
        or scan.row_limit is not None
    ):
        return False
    return key.type.name in _ORDERED and any(column.name == key.name for column in scan.table.columns)
