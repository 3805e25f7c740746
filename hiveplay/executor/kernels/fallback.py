"""Runs a function's Python definition on columns, where there is no kernel or the kernel leaves rows over."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import repeat, starmap

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType, Value
from hiveplay.executor import cancellation
from hiveplay.executor.kernels.registry import Datum
from hiveplay.functions.definitions import BoundScalar
from hiveplay.vectors.columns import null_where, to_array, to_values
from hiveplay.vectors.fixed_point import least_and_greatest
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.key_index import KeySet

#: How many rows Python works through between two looks at whether the task is cancelled.
_STRIDE = 4096
_SAMPLE_ROWS = 2048
#: A memo starts anew when it holds so many bytes.
_MEMO_BYTES = 1 << 20
_BITS = {pa.float32(): pa.int32(), pa.float64(): pa.int64()}


def row_by_row(bound: BoundScalar, arguments: Sequence[Datum], length: int) -> pa.Array:
    function, parts = bound.evaluate, []
    skips_nulls = not bound.accepts_nulls and any(_has_nulls(argument) for argument in arguments)
    for start in range(0, length, _STRIDE):
        cancellation.check()
        count = min(_STRIDE, length - start)
        columns = [values_of(a, type, start, count) for a, type in zip(arguments, bound.takes, strict=True)]
        if skips_nulls:
            results = [None if None in row else function(*row) for row in zip(*columns, strict=True)]
        else:
            results = list(map(function, *columns) if columns else starmap(function, repeat((), count)))
        parts.append(to_array(results, bound.returns))
    return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)


def _has_nulls(argument: Datum) -> bool:
    return not argument.is_valid if isinstance(argument, pa.Scalar) else bool(argument.null_count)


def values_of(argument: Datum, type: HiveType, start: int, count: int) -> list[Value]:
    if isinstance(argument, pa.Scalar):
        return to_values(pa.repeat(argument, 1), type) * count
    return to_values(argument.slice(start, count), type)


def share_distinct(values: pa.Array) -> float:
    """Return the share of distinct values among the first rows."""
    sample = values[:_SAMPLE_ROWS]
    return len(sample.unique()) / max(len(sample), 1)


class Memo:
    """A pure function of one column, which remembers its results. Threads may share it.

    Days, codes and categories repeat so much that this beats most kernels that could be written for them.
    """

    def __init__(self) -> None:
        self._known: tuple[KeySet, pa.Array] | None = None

    def apply(self, values: pa.Array, compute: Callable[[pa.Array], pa.Array]) -> pa.Array:
        # Arrow's hashing may take -0.0 for 0.0.
        keys = values.view(_BITS[values.type]) if values.type in _BITS else values
        known = self._known
        places = known[0].codes(keys) if known else pa.nulls(len(keys), pa.int32())
        if not known or places.null_count > keys.null_count:
            new = keys.filter(places.is_null()).drop_null().unique()
            results = compute(new.view(values.type)) if len(new) else compute(values[:1])[:0]
            if known:
                new = pa.concat_arrays([known[0].values.view(new.type), new])
                results = pa.concat_arrays([known[1], results])
            known = KeySet(new), results
            self._known = known if new.nbytes + results.nbytes < _MEMO_BYTES else None
            places = known[0].codes(keys)
        if not keys.null_count:
            return gather(known[1], places)
        results = pa.concat_arrays([known[1], compute(pa.nulls(1, values.type))])
        return gather(results, places.fill_null(len(known[1])))


@lru_cache(maxsize=32)
def memo_of(function: Hashable) -> Memo:
    """Return the memo that all tasks share for a function, which its key must describe in full."""
    return Memo()


def remembered(
    function: Callable[..., Value], source: HiveType, target: HiveType, *fixed: Hashable
) -> Callable[[pa.Array], pa.Array]:
    """Return what calls `function(value, *fixed)` once for each distinct value. NULL stays NULL."""
    bound = BoundScalar((source,), target, lambda value: function(value, *fixed))
    memo = memo_of((function, source, target, fixed))
    return lambda values: memo.apply(values, lambda new: row_by_row(bound, [new], len(new)))


def by_definition(bound: BoundScalar, arguments: Sequence[Datum], memo: Memo) -> pa.Array:
    """Compute a deterministic call. `memo` is for its results where only one argument varies."""
    place, *others = [place for place, argument in enumerate(arguments) if isinstance(argument, pa.Array)]
    values = arguments[place]
    # A few repeats in the sample mean that there are only some ten thousand values in all.
    if others or not bound.takes[place].is_primitive or share_distinct(values) > 0.97:
        return row_by_row(bound, arguments, len(values))
    before, after = arguments[:place], arguments[place + 1 :]
    return memo.apply(values, lambda new: row_by_row(bound, [*before, new, *after], len(new)))


def within(numbers: pa.Array, least: int, most: int) -> tuple[pa.Array, pa.Array | None]:
    """Return the numbers with NULL for those outside a range, and flags for those if there are any."""
    low, high = least_and_greatest(numbers)
    if low is None or least <= low <= high <= most:
        return numbers, None
    is_odd = pc.or_(pc.less(numbers, least), pc.greater(numbers, most))
    return null_where(is_odd, numbers), is_odd
