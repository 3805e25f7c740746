"""Where each row's partition, peers and frame begin and end."""

from __future__ import annotations

from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DATE, TIMESTAMP, DecimalType, HiveType
from hiveplay.executor import cancellation
from hiveplay.executor.windows.definitions import distant_bounds
from hiveplay.plan.operators import PTF, WindowFrame
from hiveplay.vectors.columns import (
    ticks_of,
    to_values,
)
from hiveplay.vectors.fixed_point import least_and_greatest, unscaled
from hiveplay.vectors.indexes import (
    INDEX,
    count_up,
    gather,
    number,
    run_numbers,
    sizes_of,
)
from hiveplay.vectors.keys import groupable, run_offsets
from hiveplay.vectors.text_conversion import is_finite

PEERS = WindowFrame(is_range=True, start=0, end=0)


class Partitions:
    """Sorted rows of whole partitions, given by the values of a PTF's PARTITION BY and ORDER BY."""

    def __init__(self, ptf: PTF, partition_by: list[pa.Array], order_by: list[pa.Array], length: int) -> None:
        self._ptf = ptf
        self._keys = list(map(groupable, partition_by, [key.type for key in ptf.partition_by]))
        self._order_by = order_by
        self.rows = count_up(length)
        self.offsets = run_offsets(self._keys, length)
        #: For each row, the number of its partition and that partition's first row.
        self.numbers = run_numbers(self.offsets)
        self.starts = self.offsets.take(self.numbers)
        self._peer_offsets: pa.Array | None = None
        self._frames: dict[WindowFrame, tuple[pa.Array, pa.Array]] = {}

    def peers(self) -> pa.Array:
        """Return where each run of rows that sort equal starts."""
        if self._peer_offsets is None:
            order_keys = list(map(groupable, self._order_by, [key.type for key in self._ptf.order_by]))
            self._peer_offsets = run_offsets(self._keys + order_keys, len(self.rows))
        return self._peer_offsets

    def stops(self) -> pa.Array:
        return self.offsets[1:].take(self.numbers)

    def frames(self, frame: WindowFrame) -> tuple[pa.Array, pa.Array]:
        """Return the first row of each row's frame, and the row after its last."""
        if frame not in self._frames:
            self._frames[frame] = self.bounds(frame, is_start=True), self.bounds(frame, is_start=False)
        return self._frames[frame]

    def bounds(self, frame: WindowFrame, *, is_start: bool) -> pa.Array:
        offset = frame.start if is_start else frame.end
        if offset is None:
            return self.starts if is_start else self.stops()
        if not frame.is_range:
            shift = offset if is_start else offset + 1
            rows = pc.add(self.rows, number(shift))
            if shift < 0:
                return pc.max_element_wise(rows, self.starts)
            return pc.min_element_wise(rows, self.stops()) if shift > 1 else rows
        if offset == 0:
            return self.peers()[0 if is_start else 1 :].take(run_numbers(self.peers()))
        searched = self._searched_bounds(offset, is_start=is_start)
        return self.distant_bounds(offset, is_start=is_start) if searched is None else searched

    def distant_bounds(self, offset: int, *, is_start: bool) -> pa.Array:
        type, order = self._ptf.order_by[0].type, self._ptf.orders[0]
        keys = to_values(self._order_by[0], type)
        bounds: list[int] = []
        for start, stop in pairwise(self.offsets.to_pylist()):
            cancellation.check()
            bounds += distant_bounds(keys[start:stop], type, order, offset, is_start=is_start)
        return pc.add(pa.array(bounds, INDEX), self.starts)

    def _searched_bounds(self, offset: int, *, is_start: bool) -> pa.Array | None:
        """Do `distant_bounds` for whole numbers, on a line where each partition has its own stretch."""
        type, order = self._ptf.order_by[0].type, self._ptf.orders[0]
        if type.is_floating:
            return self._bisected_bounds(offset)
        if (whole := _whole_numbers(self._order_by[0], type, offset)) is None:
            return None
        keys, offset = whole
        if keys.null_count == len(keys):
            return None
        low, high = least_and_greatest(keys)
        # The two ends of a stretch are for NULL, and out of every value's reach.
        margin = abs(offset) + 1
        stretch = high - low + 2 * margin + 1
        if stretch * len(self.offsets) >> 62:
            return None
        steps = pc.subtract(number(high), keys) if order.descending else pc.subtract(keys, number(low))
        steps = pc.add(steps, number(margin)).fill_null(number(0 if order.nulls_first else stretch - 1))
        line = pc.add(pc.multiply(self.numbers, number(stretch)), steps)
        side = "right" if offset > 0 else "left"
        bounds = pc.search_sorted(line, pc.add(line, number(offset)), side=side).view(INDEX)
        if not keys.null_count:
            return bounds
        if order.descending:
            reaches_nulls, side, otherwise = is_start and offset < 0, "left", self.stops()
        else:
            reaches_nulls, side, otherwise = offset > 0, "right", self.starts
        for_null = pc.search_sorted(line, line, side=side).view(INDEX) if reaches_nulls else otherwise
        return pc.if_else(keys.is_null(), for_null, bounds)

    def _bisected_bounds(self, offset: int) -> pa.Array | None:
        """A difference of doubles is rounded, so it takes a test of each candidate to find the border."""
        keys = self._order_by[0].cast(pa.float64())
        if keys.null_count or not is_finite(keys) or abs(offset) >> 53:
            return None
        keys = pc.negate(keys) if self._ptf.orders[0].descending else keys
        is_within = pc.less_equal if offset > 0 else pc.less
        borders, stops = self.starts, self.stops()
        for bit in reversed(range(pc.max(sizes_of(self.offsets)).as_py().bit_length())):
            further = pc.min_element_wise(pc.add(borders, number(1 << bit)), stops)
            distances = pc.subtract(gather(keys, pc.subtract(further, number(1))), keys)
            borders = pc.if_else(is_within(distances, float(offset)), further, borders)
        return borders


def _whole_numbers(keys: pa.Array, type: HiveType, offset: int) -> tuple[pa.Array, int] | None:
    """Return the keys and a distance between them in a unit in which both are whole."""
    if type == TIMESTAMP:
        for unit, per_second in (("s", 1), ("ms", 10**3), ("us", 10**6)):
            if (ticks := ticks_of(keys, unit)) is not None:
                return ticks.view(INDEX), offset * per_second
    if isinstance(type, DecimalType) and (units := unscaled(keys)) is not None:
        # Hive drops the fraction of a distance between decimals.
        reach = (abs(offset) + 1) * 10**type.scale - 1
        return units, reach if offset > 0 else -reach
    if type.is_integral or type == DATE:
        return (keys.view(pa.int32()) if type == DATE else keys).cast(INDEX), offset
    return None
