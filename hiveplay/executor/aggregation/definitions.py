"""Aggregates by their Python definitions, which every kernel falls back on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

import pyarrow as pa

from hiveplay.datatypes.types import HiveType
from hiveplay.executor import cancellation
from hiveplay.executor.grouping import Groups
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.columns import (
    arrow_type,
    to_array,
    to_values,
)
from hiveplay.vectors.indexes import (
    count_up,
)

#: Up to so many rows, no kernel is used whose last digits differ from those of Hive's running formulas.
EXACT_ROWS = 20_000


def argument_types(aggregation: Aggregation) -> tuple[HiveType, ...]:
    return (aggregation.bound.partial_type,) if aggregation.takes_partial else aggregation.bound.takes


def result_type(aggregation: Aggregation) -> HiveType:
    return aggregation.bound.partial_type if aggregation.gives_partial else aggregation.bound.returns


def by_definition(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> pa.Array:
    group_of_row, count = groups.numbered()
    accumulators = [aggregation.bound.start() for _ in range(count)]
    feeds = [a.merge if aggregation.takes_partial else a.add for a in accumulators]
    types, stride = argument_types(aggregation), 8192
    for start in range(0, groups.length, stride):
        cancellation.check()
        numbers = group_of_row.slice(start, stride).to_pylist()
        columns = [to_values(a.slice(start, stride), t) for a, t in zip(arguments, types, strict=True)]
        for number, row in zip(numbers, zip(*columns, strict=True) if columns else repeat(()), strict=False):
            feeds[number](*row)
    results = [a.partial() if aggregation.gives_partial else a.result() for a in accumulators]
    return to_array(results, result_type(aggregation))


def finished(aggregation: Aggregation, partials: pa.Array) -> pa.Array:
    """Return what an aggregation gives, from one partial result for each group."""
    if aggregation.gives_partial:
        return partials
    merge = Aggregation(aggregation.function, aggregation.bound, (), takes_partial=True)
    return by_definition(merge, [partials], Groups([count_up(len(partials))], len(partials)))


def partial_of(aggregation: Aggregation, fields: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(fields, fields=list(arrow_type(aggregation.bound.partial_type)))
