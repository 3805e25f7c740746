"""Percentiles and histograms, from each group's different values in order and how often each occurs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BIGINT, DOUBLE, ArrayType, HiveType
from hiveplay.executor.aggregation.collections import group_offsets, lists_by_group
from hiveplay.executor.aggregation.definitions import (
    EXACT_ROWS,
    finished,
    partial_of,
)
from hiveplay.executor.grouping import Groups, Pending, Runs
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.columns import (
    arrow_type,
    null_where,
    offsets_of,
)
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    count_up,
    expand,
    gather,
    number,
    run_numbers,
    sizes_of,
    where,
)
from hiveplay.vectors.keys import ASCENDING, groupable, run_offsets, sort_order

#: Below so many rows, the definition is as quick.
_FEW = 200
#: How many times more bins than were asked for go into Hive's own merging of a histogram.
_FINENESS = 8


class _Bins(NamedTuple):
    """Values with their weights, sorted by the number of their group and then by themselves."""

    numbers: pa.Array
    values: pa.Array
    weights: pa.Array

    @staticmethod
    def of(numbers: pa.Array, values: pa.Array, weights: pa.Array | None, type: HiveType) -> _Bins:
        """Without `weights`, each value counts once. There must be a value, and no NULL."""
        keys = [numbers, groupable(values, type)]
        order = sort_order(keys, [ASCENDING] * 2, len(values))
        runs = run_offsets([gather(key, order) for key in keys], len(values))
        firsts = order.take(runs[:-1])
        sums = sizes_of(runs) if weights is None else sizes_of(offsets_of(gather(weights, order)).take(runs))
        return _Bins(gather(numbers, firsts), gather(values, firsts), sums)


def exact(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    if groups.length < _FEW and not aggregation.takes_partial:
        return None
    numbers, count = groups.numbered()
    if aggregation.takes_partial:
        entries, wanted = arguments[0].flatten()
        rows, (values, weights) = pc.list_parent_indices(entries), entries.flatten().flatten()
        wanted = wanted.drop_null()
    else:
        rows, weights = where(arguments[0].is_valid()), None
        values, wanted = arguments[0].drop_null(), arguments[1]
    if not len(values) or not _is_constant(wanted):
        return None
    shares = wanted[0].as_py() if pa.types.is_list(wanted.type) else [wanted[0].as_py()]
    if not shares or not all(share is not None and 0 <= share <= 1 for share in shares):
        return None
    bins = _Bins.of(gather(numbers, rows), values, weights, BIGINT)
    offsets = group_offsets(bins.numbers, count)
    is_empty = pc.equal(sizes_of(offsets), ZERO)
    if aggregation.gives_partial:
        counts, doubles = [field.type for field in arrow_type(aggregation.bound.partial_type)]
        pairs = pa.StructArray.from_arrays([bins.values, bins.weights], fields=list(counts.value_type))
        wanted = null_where(is_empty, pa.repeat(pa.scalar(shares, doubles), count))
        return lambda: partial_of(aggregation, [lists_by_group(bins.numbers, count, pairs), wanted])
    ends = offsets_of(bins.weights)
    before, last = ends.take(offsets[:-1]), pc.subtract(sizes_of(ends.take(offsets)), ONE)

    def value_at(rank: pa.Array) -> pa.Array:
        places = pc.search_sorted(ends[1:], pc.add(before, rank.cast(INDEX)), side="right")
        return bins.values.take(null_where(is_empty, places))

    def at(share: float) -> pa.Array:
        position = pc.multiply(last.cast(pa.float64()), share)
        low, high = pc.floor(position), pc.ceil(position)
        integers = value_at(low), value_at(high)
        below, above = [each.cast(pa.float64(), safe=False) for each in integers]
        parts = (
            pc.multiply(pc.subtract(high, position), below),
            pc.multiply(pc.subtract(position, low), above),
        )
        return pc.if_else(pc.equal(*integers), below, pc.add(*parts))

    return lambda: _as_result([at(share) for share in shares], aggregation.bound.returns)


def _is_constant(shares: pa.Array) -> bool:
    step = 1
    if pa.types.is_list(shares.type):
        if not _is_constant(shares.value_lengths()):
            return False
        step, shares = len(shares[0]), shares.flatten()
    return not shares.null_count and bool(shares[step:].equals(shares[: len(shares) - step]))


def _as_result(columns: Sequence[pa.Array], type: HiveType) -> pa.Array:
    """Return the only percentile of each group, or a list of its several."""
    if not isinstance(type, ArrayType):
        return columns[0]
    count, width = len(columns[0]), len(columns)
    offsets = pa.arange(0, count * width + 1, width)
    rows = run_numbers(offsets)
    places = pc.subtract(count_up(count * width), pc.multiply(rows, number(width)))
    items = pa.concat_arrays(columns).take(pc.add(pc.multiply(places, number(count)), rows))
    return pa.ListArray.from_arrays(offsets.cast(pa.int32()), items, mask=columns[0].is_null())


def approximate(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    """Hive merges the two closest bins, by lot, whenever a row adds one too many. Here many merge at once."""
    numbers, count = groups.numbered()
    if aggregation.takes_partial:
        rows, limits, values, weights = _unpacked(arguments[0])
    else:
        rows, values, weights = where(arguments[0].is_valid()), arguments[0].drop_null(), None
        limits = arguments[1] if aggregation.function.name == "histogram_numeric" else None
    if (
        len(values) <= (EXACT_ROWS // 8 if len(arguments[0]) > count and weights else EXACT_ROWS)
        or not pc.all(pc.is_finite(values)).as_py()
    ):
        return None
    accumulator: Any = aggregation.bound.start()
    limit = accumulator.limit or int(limits[0].as_py() or 0)
    if not accumulator.limit and (limit < 2 or limits.null_count or len(limits.unique()) > 1):
        return None
    bins = _Bins.of(gather(numbers, rows), values, weights, DOUBLE)
    is_histogram = not accumulator.limit
    bins = _merged(bins, count, limit * _FINENESS if is_histogram else limit, by_width=is_histogram)
    if is_histogram or aggregation.gives_partial:
        return lambda: finished(aggregation, _packed(bins, count, limit))
    return lambda: _as_result(
        [_at(bins, count, share) for share in accumulator.shares], aggregation.bound.returns
    )


def _unpacked(partials: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array, pa.Array]:
    """Return each bin's row, the limits, and the bins. A partial result is a limit, a centre, a height…"""
    lengths, items = partials.value_lengths().fill_null(0).cast(INDEX), partials.flatten()
    starts, bins = offsets_of(lengths)[:-1], pc.divide(lengths, number(2))
    rows, places = expand(pa.repeat(ZERO, len(bins)), bins)
    centres = pc.add(pc.add(places, places), pc.add(starts, ONE).take(rows))
    limits = items.take(starts.filter(pc.greater(bins, ZERO)))
    return rows, limits, items.take(centres), items.take(pc.add(centres, ONE))


def _packed(bins: _Bins, count: int, limit: int) -> pa.Array:
    offsets, length = group_offsets(bins.numbers, count), len(bins.values)
    starts = pc.add(pc.add(offsets, offsets), count_up(count + 1))
    centres = pc.add(pc.add(pa.arange(0, 2 * length, 2), bins.numbers), ONE)
    places = pa.concat_arrays([starts[:-1], centres, pc.add(centres, ONE)])
    items = [pa.repeat(pa.scalar(limit, pa.float64()), count), bins.values, bins.weights.cast(pa.float64())]
    return pa.ListArray.from_arrays(starts.cast(pa.int32()), pc.scatter(pa.concat_arrays(items), places))


def _merged(bins: _Bins, count: int, limit: int, *, by_width: bool) -> _Bins:
    """Merge neighbours into `limit` bins for each group. `by_width` adds as many more as gaps need."""
    offsets = group_offsets(bins.numbers, count)
    if pc.max(sizes_of(offsets)).as_py() <= limit:
        return bins
    starts, sizes = offsets.take(bins.numbers), sizes_of(offsets).take(bins.numbers)
    ranks = pc.subtract(count_up(len(starts)), starts)
    keys = [bins.numbers, pc.divide(pc.multiply(ranks, number(limit)), sizes)]
    if by_width:
        least, greatest = bins.values.take(starts), bins.values.take(pc.subtract(pc.add(starts, sizes), ONE))
        width = pc.max_element_wise(pc.divide(pc.subtract(greatest, least), float(limit)), 1e-300)
        keys.append(pc.floor(pc.divide(pc.subtract(bins.values, least), width)))
    runs = run_offsets(keys, len(starts))
    merging, weights = Runs(runs), bins.weights.cast(pa.float64())
    masses, heights = (
        merging.measure("sum", pc.multiply(bins.values, weights)),
        merging.measure("sum", weights),
    )
    centres = pc.if_else(
        pc.equal(sizes_of(runs), ONE), bins.values.take(runs[:-1]), pc.divide(masses(), heights())
    )
    return _Bins(bins.numbers.take(runs[:-1]), centres, heights())


def _at(bins: _Bins, count: int, share: float) -> pa.Array:
    """Interpolate between the centres of the bin in which a share is reached and of the one before it."""
    offsets, heights = group_offsets(bins.numbers, count), bins.weights.cast(pa.float64())
    sums, starts = offsets_of(heights), offsets[:-1]
    before, totals = sums.take(starts), sizes_of(sums.take(offsets))
    ends = pc.subtract(sums[1:], before.take(bins.numbers))
    short = offsets_of(pc.less(pc.divide(ends, totals.take(bins.numbers)), share).cast(INDEX))
    places = null_where(pc.equal(sizes_of(offsets), ZERO), pc.add(starts, sizes_of(short.take(offsets))))
    earlier = pc.max_element_wise(pc.subtract(places, ONE), starts, skip_nulls=False)
    below, above = bins.values.take(earlier), bins.values.take(places)
    rise = pc.multiply(pc.subtract(pc.multiply(totals, share), ends.take(earlier)), pc.subtract(above, below))
    return pc.add(below, pc.divide(rise, heights.take(places)))
