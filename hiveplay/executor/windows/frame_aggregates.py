"""Aggregates over each row's frame, with Arrow. Each function may decline by returning None."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE
from hiveplay.executor import cancellation
from hiveplay.executor.aggregation import aggregate
from hiveplay.executor.aggregation.definitions import EXACT_ROWS
from hiveplay.executor.aggregation.totals import decimal_averages
from hiveplay.executor.grouping import Runs
from hiveplay.executor.windows.partitions import Partitions
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate
from hiveplay.plan.operators import Aggregation, WindowCall
from hiveplay.vectors.columns import (
    arrow_type,
    as_integers,
    null_where,
    offsets_of,
    to_array,
)
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    count_up,
    expand,
    number,
    run_numbers,
    where,
)
from hiveplay.vectors.runs import running_sums
from hiveplay.vectors.stray_bytes import may_have_strays

#: Frames of up to so many rows on average are spelled out, about this many rows at a time.
_NARROW, _PIECE = 100, 1 << 18
_NOTHING = pa.scalar(0.0, pa.float64())


def counts(values: pa.Array, starts: pa.Array, stops: pa.Array) -> pa.Array:
    """Count the values that are not NULL between two rows."""
    stops = pc.max_element_wise(starts, stops)
    if not values.null_count:
        return pc.subtract(stops, starts)
    before = offsets_of(values.is_valid().cast(INDEX))
    return pc.subtract(before.take(stops), before.take(starts))


def sums(call: WindowCall, values: pa.Array, partitions: Partitions, *, streams: bool) -> pa.Array | None:
    """Do `definitions.sum_frames`, whose oddities this has too."""
    (starts, stops), frame, type = partitions.frames(call.frame), call.frame, call.bound.returns
    present = counts(values, starts, stops)
    is_bare = pc.equal(present, ZERO)
    is_null = pc.greater_equal(starts, stops)
    if values.null_count:
        is_null = pc.or_(is_null, pc.equal(counts(values, partitions.starts, stops), ZERO))
    steps_back = frame.is_range and any(pc.less(ends[1:], ends[:-1]).true_count for ends in (starts, stops))
    if steps_back or (not streams and is_bare.true_count > is_null.true_count):
        return None
    if pa.types.is_floating(values.type):
        is_running = frame.start is None and frame.end == 0
        if not (streams or is_running or len(values) > EXACT_ROWS):
            return None
        totals = _double_sums(values, partitions, starts, stops, by_peers=is_running and frame.is_range)
    else:
        totals = _exact_sums(values, starts, stops)
    if totals is None:
        return None
    if call.function.name == "sum":
        return null_where(is_null, totals.view(arrow_type(type)))
    if type == DOUBLE:
        return null_where(
            is_null, pc.if_else(is_bare, math.nan, pc.divide(totals, present.cast(pa.float64())))
        )
    return decimal_averages(totals, present, type)


def _exact_sums(values: pa.Array, starts: pa.Array, stops: pa.Array) -> pa.Array | None:
    if (units := as_integers(values)) is None:
        return None
    is_decimal = pa.types.is_decimal(values.type)
    if is_decimal:
        largest = max([abs(end.as_py() or 0) for end in pc.min_max(units).values()])
        if largest * len(units) >= min(1 << 63, 10 ** (values.type.precision + 10)):
            return None
    before = offsets_of(units.fill_null(ZERO))
    totals = pc.subtract(before.take(stops), before.take(starts))
    return (
        totals.cast(pa.decimal128(38, 0)).view(pa.decimal128(38, values.type.scale)) if is_decimal else totals
    )


def _double_sums(
    values: pa.Array, partitions: Partitions, starts: pa.Array, stops: pa.Array, *, by_peers: bool
) -> pa.Array | None:
    """Subtract running sums that start anew in each partition, which gives Hive's last digits."""
    values = values.fill_null(_NOTHING)
    if by_peers and len(peers := partitions.peers()) <= len(values):
        # Hive adds up the rows that sort equal first.
        steps, firsts = run_numbers(peers), pc.search_sorted(peers, partitions.offsets).view(INDEX)
        return running_sums(Runs(peers).measure("sum", values)(), firsts).take(steps)
    running = running_sums(values, partitions.offsets)
    if starts is not partitions.starts and not pc.all(pc.is_finite(running)).as_py():
        return None

    def before(rows: pa.Array) -> pa.Array:
        earlier = running.take(pc.max_element_wise(pc.subtract(rows, ONE), ZERO))
        return pc.if_else(pc.equal(rows, partitions.starts), _NOTHING, earlier)

    return before(stops) if starts is partitions.starts else pc.subtract(before(stops), before(starts))


def extremes(name: str, values: pa.Array, starts: pa.Array, stops: pa.Array) -> pa.Array | None:
    """Cover each frame with two stretches whose length is a power of two, and whose extremes are known."""
    type = values.type
    if pa.types.is_nested(type) or type in (pa.null(), pa.bool_()) or may_have_strays(values):
        return None
    if pa.types.is_floating(type) and pc.is_nan(values).true_count:
        return None
    better = pc.min_element_wise if name == "min" else pc.max_element_wise
    sizes, width = pc.subtract(stops, starts), 1
    longest, places, found = pc.max(sizes).as_py(), [count_up(0)], [values[:0]]
    while width <= longest:
        cancellation.check()
        rows = where(pc.equal(pc.divide(sizes, number(width)), ONE))
        firsts, lasts = starts.take(rows), pc.subtract(stops.take(rows), number(width))
        places.append(rows)
        found.append(better(values.take(firsts), values.take(lasts)))
        values, width = better(values[:-width], values[width:]), 2 * width
    return pa.concat_arrays(found).take(
        pc.inverse_permutation(pa.concat_arrays(places), max_index=len(sizes) - 1)
    )


def spelled_out(
    call: WindowCall, arguments: Sequence[pa.Array], starts: pa.Array, stops: pa.Array
) -> pa.Array | None:
    """Make a group of each frame's rows."""
    sizes = pc.subtract(stops, starts)
    width = pc.sum(sizes).as_py() // len(sizes) + 1
    if len(sizes) <= EXACT_ROWS or width > _NARROW or not arguments:
        return None
    filled, results = where(pc.greater(sizes, ZERO)), []
    for start in range(0, len(filled), _PIECE // width):
        cancellation.check()
        own = filled.slice(start, _PIECE // width)
        rows = expand(starts.take(own), sizes.take(own))[1]
        results.append(aggregated(call, [each.take(rows) for each in arguments], offsets_of(sizes.take(own))))
    assert isinstance(call.bound, BoundAggregate)
    results.append(to_array([call.bound.start().result()], call.bound.returns))
    places = pc.inverse_permutation(filled, max_index=len(sizes) - 1).fill_null(number(len(filled)))
    return pa.concat_arrays(results).take(places)


def aggregated(call: WindowCall, arguments: Sequence[pa.Array], offsets: pa.Array) -> pa.Array:
    """Return the aggregate of each run of rows."""
    assert isinstance(call.function, AggregateFunction)
    assert isinstance(call.bound, BoundAggregate)
    aggregation = Aggregation(call.function, call.bound, call.arguments, call.distinct)
    return aggregate(aggregation, arguments, Runs(offsets))()
