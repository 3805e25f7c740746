"""Computes a window function for sorted rows of many partitions: with Arrow, or partition by partition."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BIGINT, DOUBLE, Value
from hiveplay.errors import DataError
from hiveplay.executor import cancellation
from hiveplay.executor.aggregation.totals import summands
from hiveplay.executor.windows import frame_aggregates
from hiveplay.executor.windows.definitions import Frames, aggregate_frames, sum_frames
from hiveplay.executor.windows.partitions import PEERS, Partitions
from hiveplay.functions.builtin.variances import VARIANCES
from hiveplay.functions.definitions import AggregateFunction, BoundWindow, WindowPartition
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Constant
from hiveplay.plan.operators import PTF, WindowCall, WindowFrame
from hiveplay.vectors.columns import (
    offsets_of,
    to_array,
    to_values,
)
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    number,
    run_numbers,
)


class Window:
    """Whole partitions, given by the values of the PTF's PARTITION BY and ORDER BY expressions."""

    def __init__(self, ptf: PTF, partition_by: list[pa.Array], order_by: list[pa.Array], length: int) -> None:
        self._ptf = ptf
        self._partitions = Partitions(ptf, partition_by, order_by, length)
        self._streams = all(map(_streams, ptf.calls))

    def compute(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        frame, name, partitions = call.frame, _builtin_name(call), self._partitions
        if isinstance(call.function, AggregateFunction) and frame.start is None and frame.end is None:
            return frame_aggregates.aggregated(call, arguments, partitions.offsets).take(partitions.numbers)
        if frame.is_range and (frame.start, frame.end) != (None, None):
            _check_range_key(self._ptf)
        if name == "sum" and call.bound.takes[0].is_text and not call.distinct:
            arguments = [summands(arguments[0], call.bound.takes[0])]
            call = replace(call, bound=replace(call.bound, takes=(DOUBLE,)))
        kernel = self._aggregate if isinstance(call.function, AggregateFunction) else self._positional
        result = kernel(call, arguments) if name else None
        return self.by_definition(call, arguments) if result is None else result

    def _aggregate(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array | None:
        (starts, stops), name = self._partitions.frames(call.frame), call.function.name
        is_running, is_distinct = call.frame.start is None, call.distinct or name == "collect_set"
        if is_distinct and is_running and name in ("count", "collect_set") and len(arguments) == 1:
            firsts = frame_aggregates.first_occurrences(arguments[0], call.bound.takes[0], self._partitions)
            arguments, is_distinct = [firsts], False
        match None if is_distinct else name:
            case "collect_list" | "collect_set":
                return frame_aggregates.collected(arguments[0], starts, stops)
            case _ if name in VARIANCES and is_running and not is_distinct:
                return frame_aggregates.running_spreads(name, arguments[0], self._partitions, stops)
            case "count" if len(arguments) < 2:
                return frame_aggregates.counts(arguments[0] if arguments else starts, starts, stops)
            case "sum" | "avg":
                return frame_aggregates.sums(call, arguments[0], self._partitions, streams=self._streams)
            case "min" | "max":
                if (found := frame_aggregates.extremes(name, arguments[0], starts, stops)) is not None:
                    return found
        return frame_aggregates.spelled_out(call, arguments, starts, stops)

    def _positional(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array | None:
        partitions = self._partitions
        starts = partitions.starts
        match call.function.name:
            case "row_number":
                return _counted(partitions.rows, starts)
            case "rank":
                return _counted(partitions.bounds(PEERS, is_start=True), starts)
            case "dense_rank":
                peers = run_numbers(partitions.peers())
                return _counted(peers, peers.take(starts))
            case "percent_rank" | "cume_dist" as name:
                is_rank = name == "percent_rank"
                before = pc.subtract(partitions.bounds(PEERS, is_start=is_rank), starts).cast(pa.float64())
                others = pc.subtract(pc.subtract(partitions.stops(), starts), number(int(is_rank)))
                return pc.divide(before, pc.max_element_wise(others, ONE).cast(pa.float64()))
            case "ntile" if not arguments[0].null_count and pc.min(arguments[0]).as_py() > 0:
                return self._tiles(arguments[0].take(starts).cast(INDEX))
            case "lag" | "lead":
                return self._neighbours(call, arguments)
            case "first_value" | "last_value":
                return self._frame_ends(call, arguments)
        return None

    def _tiles(self, buckets: pa.Array) -> pa.Array:
        """The first `larger` buckets have one row more than the others' `size`."""
        partitions = self._partitions
        place, rows = [pc.subtract(each, partitions.starts) for each in (partitions.rows, partitions.stops())]
        size = pc.divide(rows, buckets)
        larger = pc.subtract(rows, pc.multiply(size, buckets))
        early = pc.divide(place, pc.add(size, ONE))
        late = pc.divide(pc.subtract(place, larger), pc.max_element_wise(size, ONE))
        return _counted(pc.if_else(pc.less(early, larger), early, late), ZERO)

    def _neighbours(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        partitions, distance = self._partitions, arguments[1][0].as_py() if len(arguments) > 1 else 1
        rows = pc.add(partitions.rows, number(distance if call.function.name == "lead" else -distance))
        exists = pc.and_(pc.greater_equal(rows, partitions.starts), pc.less(rows, partitions.stops()))
        found = arguments[0].take(pc.if_else(exists, rows, number(None)))
        return pc.if_else(exists, found, arguments[2]) if len(arguments) > 2 else found

    def _frame_ends(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array | None:
        values, (starts, stops) = arguments[0], self._partitions.frames(call.frame)
        if (skipping := arguments[1].true_count if len(arguments) > 1 else 0) not in (0, len(values)):
            return None
        if skipping:
            before = offsets_of(values.is_valid().cast(INDEX))
            values, starts, stops = values.drop_null(), before.take(starts), before.take(stops)
        rows = starts if call.function.name == "first_value" else pc.subtract(stops, ONE)
        return values.take(pc.if_else(pc.less(starts, stops), rows, number(None)))

    def by_definition(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        compute, parts = self._definition(call), []
        results: list[Value] = []
        for partition in self._python_partitions(call, arguments):
            results.extend(compute(partition))
            if len(results) > 8192:
                parts.append(to_array(results, call.bound.returns))
                results = []
        return pa.concat_arrays([*parts, to_array(results, call.bound.returns)])

    def _definition(self, call: WindowCall) -> Callable[[WindowPartition], Sequence[Value]]:
        bound, name = call.bound, _builtin_name(call)
        if isinstance(bound, BoundWindow):
            return bound.evaluate
        if name not in ("sum", "avg") or call.distinct:
            return lambda partition: aggregate_frames(
                bound,
                list(cancellation.checked(zip(*partition.arguments, strict=True))) or [()] * partition.size,
                partition.frames,
                distinct=call.distinct,
            )
        return lambda partition: sum_frames(
            bound, partition.arguments[0], partition.frames, averages=name == "avg", streams=self._streams
        )

    def _python_partitions(
        self, call: WindowCall, arguments: Sequence[pa.Array]
    ) -> Iterator[WindowPartition]:
        def ranges(frame: WindowFrame) -> Sequence[range]:
            borders = [pc.subtract(ends, self._partitions.starts) for ends in self._partitions.frames(frame)]
            return Frames(*[memoryview(each.buffers()[1]).cast("q") for each in borders])

        columns = list(map(to_values, arguments, call.bound.takes))
        frames = ranges(call.frame)
        peers = ranges(PEERS) if isinstance(call.bound, BoundWindow) else []
        for start, stop in pairwise(self._partitions.offsets.to_pylist()):
            cancellation.check()
            values = [column[start:stop] for column in columns]
            yield WindowPartition(stop - start, values, peers[start:stop], frames[start:stop])


def _check_range_key(ptf: PTF) -> None:
    """Hive plans a RANGE over a single key of these types, and fails with its first row."""
    if len(ptf.order_by) == 1 and (type := ptf.order_by[0].type).name in ("varchar", "char", "boolean"):
        raise DataError(
            f"Cannot set up a window on a key of the type {type}",
            hint="Hive has no RANGE frame, which is the default, for it. Cast the ORDER BY key to STRING.",
        )


def _builtin_name(call: WindowCall) -> str | None:
    return call.function.name if builtin(call.function.name) is call.function else None


def _counted(places: pa.Array, firsts: pa.Array) -> pa.Array:
    return pc.add(pc.subtract(places, firsts), ONE).cast(pa.int32())


def _streams(call: WindowCall) -> bool:
    """Return whether Hive can compute the call without holding the whole partition."""
    name, frame = call.function.name, call.frame
    if name in ("row_number", "rank", "dense_rank", "lag", "lead"):
        return True
    if frame.is_range or frame.end is None:
        return False
    return frame.start is not None or name in ("sum", "avg", "min", "max", "first_value", "last_value")


def reach(call: WindowCall) -> int | None:
    """Return how many rows away the furthest row is that a call's value depends on, if that has a bound."""
    frame = call.frame
    if _builtin_name(call) in ("lag", "lead"):
        distance = call.arguments[1] if len(call.arguments) > 1 else Constant(1, BIGINT)
        return (
            abs(distance.value)
            if isinstance(distance, Constant) and isinstance(distance.value, int)
            else None
        )
    is_framed = isinstance(call.function, AggregateFunction) or _builtin_name(call) in (
        "first_value",
        "last_value",
    )
    if not is_framed or frame.is_range or frame.start is None or frame.end is None:
        return None
    return max(abs(frame.start), abs(frame.end))
