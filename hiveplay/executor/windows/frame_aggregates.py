"""Aggregates over each row's frame, with Arrow. Each function may decline by returning None."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, HiveType
from hiveplay.executor import cancellation
from hiveplay.executor.aggregation import aggregate
from hiveplay.executor.aggregation.definitions import EXACT_ROWS
from hiveplay.executor.aggregation.moments import spread_from
from hiveplay.executor.aggregation.totals import decimal_averages
from hiveplay.executor.grouping import Groups, Runs
from hiveplay.executor.windows.partitions import Partitions
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate
from hiveplay.plan.operators import Aggregation, WindowCall
from hiveplay.vectors.columns import (
    arrow_type,
    null_where,
    offsets_of,
    size_of,
    to_array,
)
from hiveplay.vectors.fixed_point import DIGITS, magnitude, narrowed, scaled, unscaled
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    count_up,
    expand,
    gather,
    number,
    run_numbers,
    where,
)
from hiveplay.vectors.keys import groupable
from hiveplay.vectors.runs import running_sums
from hiveplay.vectors.stray_bytes import may_have_strays
from hiveplay.vectors.text_conversion import is_finite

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
    if frame.is_range and any(pc.less(ends[1:], ends[:-1]).true_count for ends in (starts, stops)):
        return None
    is_null = pc.greater_equal(starts, stops)
    if values.null_count and streams:
        is_null = pc.or_(is_null, pc.equal(counts(values, partitions.starts, stops), ZERO))
    elif values.null_count:
        is_null = _still_null(is_bare, partitions, starts, stops) if call.function.name == "sum" else is_bare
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


def _still_null(is_bare: pa.Array, partitions: Partitions, starts: pa.Array, stops: pa.Array) -> pa.Array:
    """A sum of no values is NULL where Hive adds its frame up anew, and else where the sum before it is."""
    moves = pc.pairwise_diff(pc.add(starts, stops)).fill_null(ZERO)
    is_anew = pc.or_(
        pc.less_equal(pc.subtract(stops, starts), moves), pc.equal(partitions.rows, partitions.starts)
    )
    return pc.fill_null_forward(null_where(pc.and_not(is_bare, is_anew), is_bare))


def _exact_sums(values: pa.Array, starts: pa.Array, stops: pa.Array) -> pa.Array | None:
    def add_up(numbers: pa.Array) -> pa.Array:
        before = offsets_of(numbers.cast(INDEX).fill_null(ZERO))
        return pc.subtract(gather(before, stops), gather(before, starts))

    if not pa.types.is_decimal(type := values.type):
        return add_up(values)
    units, result_type = unscaled(values), pa.decimal128(38, type.scale)
    largest = 10 ** narrowed(values).type.precision if units is None else magnitude(units)
    if largest * len(values) >= 10 ** min(type.precision + 10, 38):
        return None
    if units is not None and largest * len(values) < 1 << 63:
        return scaled(add_up(units), result_type)
    # Each 32 bits are added by themselves. A view that claims fewer digits keeps the arithmetic to 128 bits.
    narrow, filled = pa.decimal128(DIGITS, 0), values.fill_null(pa.scalar(0, type))
    words = pa.Array.from_buffers(
        pa.uint32(), 4 * len(filled), [None, filled.buffers()[1]], offset=4 * filled.offset
    )
    places = pc.multiply(count_up(len(filled)), 4)
    totals = scaled(add_up(gather(words[3:], places).view(pa.int32())), narrow)
    for word in (2, 1, 0):
        shifted = pc.multiply(totals, pa.scalar(1 << 32, narrow)).view(narrow)
        totals = pc.add(shifted, scaled(add_up(gather(words[word:], places)), narrow)).view(narrow)
    return totals.view(result_type)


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
    if type == pa.bool_():
        numbers = extremes(name, values.cast(pa.int8()), starts, stops)
        return None if numbers is None else numbers.cast(type)
    if pa.types.is_nested(type) or type == pa.null() or may_have_strays(values):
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


def first_occurrences(values: pa.Array, type: HiveType, partitions: Partitions) -> pa.Array:
    """Return NULL in place of each value that has occurred before in its partition."""
    rows = Groups([partitions.numbers, groupable(values, type)], len(values)).first_rows()
    return values.take(pc.scatter(rows, rows, max_index=len(values) - 1))


def collected(values: pa.Array, starts: pa.Array, stops: pa.Array) -> pa.Array | None:
    """Return a list of each frame's values that are not NULL."""
    sizes = counts(values, starts, stops)
    if pc.sum(sizes).as_py() * (size_of(values) // len(values) + 8) >= 1 << 30:
        return None
    firsts = counts(values, pa.repeat(ZERO, len(starts)), starts)
    items = gather(values.drop_null(), expand(firsts, sizes)[1])
    return pa.ListArray.from_arrays(offsets_of(sizes).cast(pa.int32()), items)


def running_spreads(name: str, values: pa.Array, partitions: Partitions, stops: pa.Array) -> pa.Array | None:
    """Follow Hive's running formula, for frames that start where their partitions do."""
    sizes = counts(values, partitions.starts, pc.add(partitions.rows, ONE)).cast(pa.float64())
    gaps = sizes * values - running_sums(values.fill_null(_NOTHING), partitions.offsets)
    terms = gaps * gaps / null_where(pc.less(sizes, 2.0), sizes * (sizes - 1.0))
    distances = running_sums(terms.fill_null(_NOTHING), partitions.offsets)
    if not is_finite(values) or not is_finite(distances):
        return None
    lasts = pc.max_element_wise(pc.subtract(stops, ONE), ZERO)
    return spread_from(name, counts(values, partitions.starts, stops), gather(distances, lasts))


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
        results.append(
            aggregated(call, [gather(each, rows) for each in arguments], offsets_of(sizes.take(own)))
        )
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
