"""Sorting and grouping by keys of any Hive type."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType
from hiveplay.plan.operators import Order
from hiveplay.vectors.indexes import (
    FALSE,
    INDEX,
    TRUE,
    ZERO,
    append,
    count_up,
    is_true,
    number,
    repeated,
    where,
)
from hiveplay.vectors.nested_keys import nested_key, primitive_key
from hiveplay.vectors.radix_sort import LEAST_ROWS, radix_order

ASCENDING = Order()


def comparable(column: pa.Array, type: HiveType) -> pa.Array:
    """Return a column that Arrow sorts, groups and compares as Hive's shuffle does `column`.

    The functions below take such columns.
    """
    return primitive_key(column, type) if type.is_primitive else nested_key(column, type)


def groupable(column: pa.Array, type: HiveType) -> pa.Array:
    """Like `comparable`, but -0.0 is 0.0, as it is to Hive's operators though not to its shuffle."""
    return comparable(pc.add(column, pa.scalar(0, column.type)) if type.is_floating else column, type)


def _sortable(keys: Sequence[pa.Array], orders: Sequence[Order]) -> tuple[list[pa.Array], list[str]]:
    """Arrow has one place for the NULLs of all keys, so a key that has any gets a flag in front of it."""
    columns, directions = [], []
    for key, order in zip(keys, orders, strict=True):
        if key.null_count:
            columns.append(key.is_valid())
            directions.append("ascending" if order.nulls_first else "descending")
        columns.append(key)
        directions.append("descending" if order.descending else "ascending")
    return columns, directions


def _by(columns: list[pa.Array], directions: list[str]) -> tuple[pa.RecordBatch, list[tuple[str, str]]]:
    names = [str(index) for index in range(len(columns))]
    return pa.RecordBatch.from_arrays(columns, names), list(zip(names, directions, strict=True))


def sort_order(keys: Sequence[pa.Array], orders: Sequence[Order], length: int) -> pa.Array:
    """Return the indexes of the rows in sorted order, ties in the order that they have now."""
    if not keys or length < 2:
        return count_up(length)
    if length >= LEAST_ROWS:
        return radix_order(keys, orders)
    table, sort_keys = _by(*_sortable(keys, orders))
    return pc.sort_indices(table, sort_keys=sort_keys).view(INDEX)


def first_rows(keys: Sequence[pa.Array], orders: Sequence[Order], length: int, count: int) -> pa.Array:
    """Return the first `count` of `sort_order`, without sorting the rest."""
    rows = None
    if length > 16 * count:
        # The last of the best `count` in a sample is a bound that no row after it in the first key can beat.
        sample = keys[0].take(pa.arange(0, length, math.isqrt(length // count) if count else 1))
        bound = sample[sort_order([sample], orders[:1], len(sample))[max(count - 1, 0)].as_py()]
        backwards = Order(not orders[0].descending, not orders[0].nulls_first)
        rows = where(pc.invert(sorts_before(keys[:1], [bound], [backwards])))
        keys, length = [key.take(rows) for key in keys], len(rows)
    order = sort_order(keys, orders, length)[:count]
    return order if rows is None else rows.take(order)


def run_starts(keys: Sequence[pa.Array], length: int) -> pa.Array:
    """Return whether each of one or more rows differs from the row before it, as the first one does."""
    changes = pa.repeat(FALSE, length - 1)
    for key in keys:
        changes = pc.or_(changes, _differ(key[1:], key[:-1]))
    return pa.concat_arrays([pa.repeat(TRUE, 1), changes])


def run_offsets(keys: Sequence[pa.Array], length: int) -> pa.Array:
    """Return where each run of rows with equal keys starts, and lastly `length`."""
    return append(where(run_starts(keys, length)), length)


def _differ(left: pa.Array, right: pa.Array) -> pa.Array:
    differ = pc.not_equal(left, right)
    return pc.or_(is_true(differ), pc.xor(left.is_valid(), right.is_valid())) if differ.null_count else differ


def sorts_before(keys: Sequence[pa.Array], border: Sequence[pa.Scalar], orders: Sequence[Order]) -> pa.Array:
    """Return whether each row sorts before the one row `border`."""
    answer = None
    for key, value, order in reversed(list(zip(keys, border, orders, strict=True))):
        if value.is_valid:
            before = pc.greater(key, value) if order.descending else pc.less(key, value)
            before = pc.or_kleene(before, key.is_null()) if order.nulls_first else is_true(before)
        else:
            before = pa.repeat(FALSE, len(key)) if order.nulls_first else key.is_valid()
        if answer is not None:
            ties = is_true(pc.equal(key, value)) if value.is_valid else key.is_null()
            before = pc.or_(before, pc.and_(ties, answer))
        answer = before
    return answer


def group_numbers(keys: Sequence[pa.Array], length: int) -> tuple[pa.Array, int]:
    """Number the different keys in the order of their first rows. Return each row's, and their count."""
    if not keys:
        return repeated(ZERO, length), 1
    numbers, count = _numbered(keys[0])
    for key in keys[1:]:
        if count == length:
            break
        digits, base = _numbered(key)
        numbers, count = _numbered(pc.add(pc.multiply(numbers, number(base)), digits))
    return numbers, count


def _numbered(key: pa.Array) -> tuple[pa.Array, int]:
    encoded = pc.dictionary_encode(key, null_encoding="encode")
    return encoded.indices.cast(INDEX), len(encoded.dictionary)
