"""Arithmetic on arrays of row numbers, which are all int64.

Constants are made as typed scalars, because Arrow takes a hundred times longer to guess a value's type.
"""

from __future__ import annotations

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan.operators import Order
from hiveplay.vectors.columns import offsets_of
from hiveplay.vectors.radix_sort import LEAST_ROWS, radix_order

INDEX = pa.int64()
#: Row numbers between these lengths are slices of one array.
_FEW, _COUNTED = 1 << 14, 1 << 19
TRUE, FALSE = pa.scalar(True, pa.bool_()), pa.scalar(False, pa.bool_())


def number(value: int | None) -> pa.Scalar:
    return pa.scalar(value, INDEX)


ZERO, ONE = number(0), number(1)


def count_up(length: int) -> pa.Array:
    return _counted().slice(0, length) if _FEW < length <= _COUNTED else pa.arange(0, length)


@cache
def _counted() -> pa.Array:
    return pa.arange(0, _COUNTED)


def is_true(condition: pa.Array) -> pa.Array:
    """Return a condition with false in place of NULL."""
    return pc.coalesce(condition.cast(pa.bool_()), FALSE) if condition.null_count else condition


def where(flags: pa.Array) -> pa.Array:
    """Return the indexes at which `flags` is true."""
    return pc.indices_nonzero(flags).view(INDEX)


def append(indexes: pa.Array, last: int | None) -> pa.Array:
    return pa.concat_arrays([indexes, pa.array([last], INDEX)])


def sizes_of(offsets: pa.Array) -> pa.Array:
    return pc.subtract(offsets[1:], offsets[:-1])


def run_numbers(offsets: pa.Array) -> pa.Array:
    """Return the number of each row's run: [0, 2, 5] gives [0, 0, 1, 1, 1]."""
    runs = pa.LargeListArray.from_arrays(offsets, pa.nulls(offsets[-1].as_py()))
    return pc.list_parent_indices(runs)


def expand(starts: pa.Array, sizes: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Spell out ranges. Return the number of the range and the index, for every index in any of them."""
    offsets = offsets_of(sizes)
    ranges = run_numbers(offsets)
    return ranges, pc.add(count_up(len(ranges)), pc.subtract(starts, offsets[:-1]).take(ranges))


def order_of(values: pa.Array) -> pa.Array:
    """Return the indexes that sort `values`, ties in their order."""
    if len(values) >= LEAST_ROWS:
        return radix_order([values], [Order(nulls_first=False)])
    return pc.array_sort_indices(values).view(INDEX)
