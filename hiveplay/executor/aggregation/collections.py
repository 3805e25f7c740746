"""The aggregates that pick or gather values: `min`, `max`, `collect_list` and `collect_set`."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType, StructType
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.indexes import (
    ZERO,
    append,
    gather,
    order_of,
    where,
)
from hiveplay.vectors.keys import comparable, groupable, run_offsets
from hiveplay.vectors.nested_keys import nested_key
from hiveplay.vectors.stray_bytes import may_have_strays


def extreme(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    name, type, (column,) = aggregation.function.name, aggregation.bound.returns, arguments
    if type.name == "void":
        return None
    # Arrow passes over NaN, which to Hive is the greatest number.
    has_nan = type.is_floating and pc.is_nan(column).true_count
    if type.is_primitive and not has_nan and not may_have_strays(column):
        return groups.measure(name, column)
    return lambda: column.take(_extreme_rows(name, column, type, groups))


def _extreme_rows(name: str, column: pa.Array, type: HiveType, groups: Groups) -> pa.Array:
    """Keep the rows that are best in the first field, of those the best in the second, and so on."""
    (numbers, count), rows = groups.numbered(), where(column.is_valid())
    for field, field_type in _fields(column, type):
        if not len(rows):
            break
        values = field if len(rows) == len(field) else field.take(rows)
        # Inside a value, `min` avoids NULL as `max` does.
        key = (
            comparable(values, field_type)
            if field_type.is_primitive
            else nested_key(values, field_type, nulls_last=name == "min")
        )
        among = Groups([gather(numbers, rows)], len(rows))
        best = among.measure(name, key)().take(among.numbered()[0])
        rows = rows.filter(pc.coalesce(pc.equal(key, best), best.is_null()))
    # Of equal rows the first one counts, and of several for one place the last is taken.
    rows = rows[::-1]
    return rows.take(pc.inverse_permutation(gather(numbers, rows), max_index=count - 1))


def _fields(column: pa.Array, type: HiveType) -> list[tuple[pa.Array, HiveType]]:
    if not isinstance(type, StructType):
        return [(column, type)]
    return list(zip(column.flatten(), [field.type for field in type.fields], strict=True))


def collect(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    (values,), (numbers, count) = arguments, groups.numbered()
    if aggregation.takes_partial:
        values, numbers = values.flatten(), numbers.take(pc.list_parent_indices(values))
    if values.null_count:
        values, numbers = values.drop_null(), numbers.filter(values.is_valid())
    if aggregation.function.name == "collect_set" and len(values):
        rows = Groups([numbers, groupable(values, aggregation.bound.takes[0])], len(values)).first_rows()
        values, numbers = gather(values, rows), gather(numbers, rows)
    order = order_of(numbers)
    return lambda: lists_by_group(gather(numbers, order), count, gather(values, order))


def group_offsets(numbers: pa.Array, count: int) -> pa.Array:
    """Return where each of `count` groups starts among rows that are sorted by their groups' numbers."""
    if not len(numbers):
        return pa.repeat(ZERO, count + 1)
    runs = run_offsets([numbers], len(numbers))
    starts = pc.scatter(runs, append(numbers.take(runs[:-1]), count), max_index=count)
    return pc.fill_null_backward(starts)


def lists_by_group(numbers: pa.Array, count: int, items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(group_offsets(numbers, count).cast(pa.int32()), items)
