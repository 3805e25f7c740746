"""Sums of doubles within runs of rows, added in the order of the rows as Hive does.

A running sum of all rows would carry one run's rounding into the next. So long runs are added one by one, and
short ones all at once: first the first row of each, then the second, and so on.
"""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.indexes import ONE, count_up, order_of, sizes_of


def running_sums(values: pa.Array, offsets: pa.Array) -> pa.Array:
    """Return for each value the sum of its run up to it. No value is NULL, and no run is empty."""
    sizes = sizes_of(offsets)
    order = order_of(sizes)
    starts, sizes = offsets.take(order), sizes.take(order)
    # Take as many of the shortest runs together as makes the fewest steps.
    steps = pc.subtract(sizes, count_up(len(sizes)))
    short = pc.index(steps, least).as_py() + 1 if (least := pc.min(steps)).as_py() < 1 else 0
    places, sums = [], []
    for start, size in zip(starts[short:].to_pylist(), sizes[short:].to_pylist(), strict=True):
        places.append(pa.arange(start, start + size))
        sums.append(pc.cumulative_sum(values.slice(start, size)))
    if short:
        rows, totals = starts[:short], pa.repeat(pa.scalar(0.0, pa.float64()), short)
        ended = pc.search_sorted(sizes[:short], count_up(sizes[short - 1].as_py()), side="right")
        for count in ended.to_pylist():
            finished = len(rows) - (short - count)
            rows = rows[finished:]
            totals = pc.add(totals[finished:], values.take(rows))
            places.append(rows)
            sums.append(totals)
            rows = pc.add(rows, ONE)
    return sums[0] if len(offsets) == 2 else pc.scatter(pa.concat_arrays(sums), pa.concat_arrays(places))
