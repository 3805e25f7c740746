"""Arithmetic on arrays of row numbers, which are all int64.

Constants are made as typed scalars, because Arrow takes a hundred times longer to guess a value's type.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan.operators import Order
from hiveplay.vectors.columns import FIXED_TYPES, dates_as_days, offsets_of
from hiveplay.vectors.fixed_point import least_and_greatest
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import from_flags, from_numbers, to_flags, to_numbers
from hiveplay.vectors.radix_sort import LEAST_ROWS, radix_order

INDEX = pa.int64()
#: Row numbers between these lengths are slices of arrays that are kept.
_FEW, _COUNTED = 1 << 9, 1 << 20
TRUE, FALSE = pa.scalar(True, pa.bool_()), pa.scalar(False, pa.bool_())
#: Arrow goes through so many flags in the time that NumPy takes to load.
_LOADING_FLAGS = 60_000_000
_UNCHECKED = pc.TakeOptions(boundscheck=False)


def number(value: int | None) -> pa.Scalar:
    return pa.scalar(value, INDEX)


ZERO, ONE = number(0), number(1)


def count_up(length: int) -> pa.Array:
    if not _FEW < length <= _COUNTED:
        return pa.arange(0, length)
    return _counted((length - 1).bit_length()).slice(0, length)


@cache
def _counted(bits: int) -> pa.Array:
    return pa.arange(0, 1 << bits)


def repeated(value: pa.Scalar, length: int) -> pa.Array:
    """Like `pa.repeat`, which appends one number at a time."""
    if length < _FEW or not value.is_valid or value.type.id not in FIXED_TYPES:
        return pa.repeat(value, length)
    data = pa.repeat(value, 1).buffers()[1].to_pybytes()[: value.type.byte_width]
    return pa.Array.from_buffers(value.type, length, [None, pa.py_buffer(data * length)])


def is_true(condition: pa.Array) -> pa.Array:
    """Return a condition with false in place of NULL."""
    if not condition.null_count:
        return condition
    return pc.and_kleene(condition.cast(pa.bool_()), condition.is_valid())


def where(flags: pa.Array) -> pa.Array:
    """Return the indexes at which `flags` is true."""
    if NUMPY.repays(len(flags), _LOADING_FLAGS):
        return from_numbers(to_flags(is_true(flags)).nonzero()[0], INDEX)
    if _FEW < len(flags) <= _COUNTED:
        # Filtering numbers that are at hand takes less than half the time.
        return count_up(len(flags)).filter(flags)
    return pc.indices_nonzero(flags).view(INDEX)


def gather(column: pa.Array, rows: pa.Array) -> pa.Array:
    """Like `column.take(rows)` in a third of the time, for indexes that surely lie within the column."""
    is_flags = column.type == pa.bool_() and len(column) < 16 * len(rows)
    if is_flags and NUMPY.is_ready(len(rows)) and not (column.null_count or rows.null_count):
        return from_flags(to_flags(column).take(to_numbers(rows)))
    has_nulls = (column.null_count or rows.null_count) and column.type.id in FIXED_TYPES
    if not (has_nulls and NUMPY.is_ready(len(rows)) and 0 < len(column) < 16 * len(rows)):
        return pc.call_function("array_take", [column, rows], _UNCHECKED)
    # Arrow would test and set one bit at a time.
    places, valid = to_numbers(rows), None
    if rows.null_count:
        valid = to_flags(rows.is_valid())
        places = places * valid
    if column.null_count:
        present = to_flags(column.is_valid()).take(places)
        valid = present if valid is None else present & valid
    values = gather(unmasked(column), from_numbers(places, rows.type))
    return from_numbers(to_numbers(values), column.type, valid)


def tabulated(compute: Callable[[pa.Array], pa.Array], values: pa.Array) -> pa.Array:
    """Compute a function of integers or dates once for each between the extremes, if those lie close."""
    numbers = dates_as_days(values)
    low, high = least_and_greatest(numbers)
    if low is None or numbers.type.bit_width < 32 or 4 * (high - low) >= len(values):
        return compute(values)
    table = compute(pc.add(count_up(high - low + 1), number(low)).cast(numbers.type).view(values.type))
    return gather(table, pc.subtract(numbers, pa.scalar(low, numbers.type)))


def unmasked(column: pa.Array) -> pa.Array:
    """Return a column of fixed width with anything in place of NULL."""
    if not column.null_count:
        return column
    return pa.Array.from_buffers(column.type, len(column), [None, column.buffers()[1]], offset=column.offset)


def valid_where(flags: pa.Array, column: pa.Array) -> pa.Array:
    """Return newly computed numbers with NULL where the new `flags` are not true, and nowhere else."""
    assert not flags.offset and not column.offset
    return pa.Array.from_buffers(column.type, len(column), [is_true(flags).buffers()[1], column.buffers()[1]])


def append(indexes: pa.Array, last: int | None) -> pa.Array:
    return pa.concat_arrays([indexes, pa.array([last], INDEX)])


def sizes_of(offsets: pa.Array) -> pa.Array:
    return pc.subtract(offsets[1:], offsets[:-1])


def run_numbers(offsets: pa.Array) -> pa.Array:
    """Return the number of each row's run: [0, 2, 5] gives [0, 0, 1, 1, 1]."""
    if NUMPY.is_ready(len(offsets)):
        import numpy as np

        ends = to_numbers(offsets)[1:] - offsets[0].as_py()
        return from_numbers(np.bincount(ends, minlength=1)[:-1].cumsum(), INDEX)
    runs = pa.LargeListArray.from_arrays(offsets, pa.nulls(offsets[-1].as_py()))
    return pc.list_parent_indices(runs)


def expand(starts: pa.Array, sizes: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Spell out ranges. Return the number of the range and the index, for every index in any of them."""
    offsets = offsets_of(sizes)
    ranges = run_numbers(offsets)
    return ranges, pc.add(count_up(len(ranges)), gather(pc.subtract(starts, offsets[:-1]), ranges))


def order_of(values: pa.Array) -> pa.Array:
    """Return the indexes that sort `values`, ties in their order."""
    if len(values) >= LEAST_ROWS:
        return radix_order([values], [Order(nulls_first=False)])
    return pc.array_sort_indices(values).view(INDEX)
