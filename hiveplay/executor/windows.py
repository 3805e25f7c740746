"""Computes a window function for sorted rows of many partitions: with Arrow, or partition by partition."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import localcontext
from itertools import accumulate, chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import EXACT
from hiveplay.datatypes.types import BIGINT, DOUBLE, DecimalType, Value
from hiveplay.errors import DataError
from hiveplay.executor import cancellation
from hiveplay.executor.aggregation import aggregate, summands
from hiveplay.executor.frames import Frames, aggregate_frames, distant_bounds, sum_frames
from hiveplay.executor.grouping import Groups
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate, BoundWindow, WindowPartition
from hiveplay.functions.registry import builtin
from hiveplay.plan.operators import PTF, Aggregation, WindowCall, WindowFrame
from hiveplay.vectors.columns import arrow_type, nulls, offsets_of, to_array, to_values
from hiveplay.vectors.indexes import INDEX, ONE, count_up, number, run_numbers
from hiveplay.vectors.keys import groupable, run_offsets

_PEERS = WindowFrame(is_range=True, start=0, end=0)
_WHOLE = pa.decimal128(38, 0)


class Window:
    """Whole partitions, given by the values of the PTF's PARTITION BY and ORDER BY expressions."""

    def __init__(self, ptf: PTF, partition_by: list[pa.Array], order_by: list[pa.Array], length: int) -> None:
        self._ptf = ptf
        self._partition_keys = list(map(groupable, partition_by, [key.type for key in ptf.partition_by]))
        self._order_by = order_by
        self._rows = count_up(length)
        self._offsets = run_offsets(self._partition_keys, length)
        #: For each row, the number of its partition and that partition's first row.
        self._partitions = run_numbers(self._offsets)
        self._starts = self._offsets.take(self._partitions)
        self._peer_offsets: pa.Array | None = None

    def compute(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        frame, name = call.frame, None if call.distinct else _builtin_name(call)
        if isinstance(call.function, AggregateFunction) and frame.start is None and frame.end is None:
            return _aggregated(call, arguments, self._partitions).take(self._partitions)
        if frame.is_range and (frame.start, frame.end) != (None, None):
            _check_range_key(self._ptf)
        if name == "sum" and call.bound.takes[0].is_text:
            arguments = [summands(arguments[0], call.bound.takes[0])]
            call = replace(call, bound=replace(call.bound, takes=(DOUBLE,)))
        match name:
            case "row_number":
                return _counted(self._rows, self._starts)
            case "rank":
                return _counted(self._bounds(_PEERS, is_start=True), self._starts)
            case "dense_rank":
                peers = run_numbers(self._peers())
                return _counted(peers, peers.take(self._starts))
            case "lag" | "lead" if call.bound.returns.is_primitive:
                return self._neighbours(call, arguments)
            case "first_value" | "last_value" if len(arguments) == 1:
                starts, stops = self._frames(frame)
                rows = starts if name == "first_value" else pc.subtract(stops, ONE)
                return arguments[0].take(pc.if_else(pc.less(starts, stops), rows, number(None)))
            case "count" if len(arguments) < 2:
                return self._count(frame, arguments[0] if arguments else self._rows)
            case "sum" if frame.start is None and frame.end == 0 and _cannot_overflow(call):
                return self._running_total(call, arguments[0])
        return self.by_definition(call, arguments)

    def _peers(self) -> pa.Array:
        """Return where each run of rows that sort equal starts."""
        if self._peer_offsets is None:
            order_keys = list(map(groupable, self._order_by, [key.type for key in self._ptf.order_by]))
            self._peer_offsets = run_offsets(self._partition_keys + order_keys, len(self._rows))
        return self._peer_offsets

    def _stops(self) -> pa.Array:
        return self._offsets[1:].take(self._partitions)

    def _frames(self, frame: WindowFrame) -> tuple[pa.Array, pa.Array]:
        return self._bounds(frame, is_start=True), self._bounds(frame, is_start=False)

    def _bounds(self, frame: WindowFrame, *, is_start: bool) -> pa.Array:
        """Return the first row of each row's frame, or else the row after its last."""
        offset = frame.start if is_start else frame.end
        if offset is None:
            return self._starts if is_start else self._stops()
        if not frame.is_range:
            rows = pc.add(self._rows, number(offset if is_start else offset + 1))
            return pc.min_element_wise(pc.max_element_wise(rows, self._starts), self._stops())
        if offset == 0:
            return self._peers()[0 if is_start else 1 :].take(run_numbers(self._peers()))
        type, order = self._ptf.order_by[0].type, self._ptf.orders[0]
        keys = to_values(self._order_by[0], type)
        bounds: list[int] = []
        for start, stop in pairwise(self._offsets.to_pylist()):
            cancellation.check()
            bounds += distant_bounds(keys[start:stop], type, order, offset, is_start=is_start)
        return pc.add(pa.array(bounds, INDEX), self._starts)

    def _neighbours(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        distance = arguments[1][0].as_py() if len(arguments) > 1 else 1
        rows = pc.add(self._rows, number(distance if call.function.name == "lead" else -distance))
        exists = pc.and_(pc.greater_equal(rows, self._starts), pc.less(rows, self._stops()))
        found = arguments[0].take(pc.if_else(exists, rows, number(None)))
        return pc.if_else(exists, found, arguments[2]) if len(arguments) > 2 else found

    def _count(self, frame: WindowFrame, values: pa.Array) -> pa.Array:
        starts, stops = self._frames(frame)
        before = offsets_of(values.is_valid().cast(INDEX))
        return pc.subtract(before.take(pc.max_element_wise(starts, stops)), before.take(starts))

    def _running_total(self, call: WindowCall, values: pa.Array) -> pa.Array:
        type = call.bound.returns
        if type == BIGINT:
            totals = self._sums_so_far(call.frame, values)
        elif isinstance(type, DecimalType) and (units := _small_units(values)) is not None:
            totals = self._sums_so_far(call.frame, units).cast(_WHOLE).view(arrow_type(type))
        else:
            totals = self._totals_by_step(call, values)
        return pc.if_else(self._count(call.frame, values).cast(pa.bool_()), totals, nulls(len(totals), type))

    def _sums_so_far(self, frame: WindowFrame, integers: pa.Array) -> pa.Array:
        before = offsets_of(integers.fill_null(0))
        return pc.subtract(before.take(self._bounds(frame, is_start=False)), before.take(self._starts))

    def _totals_by_step(self, call: WindowCall, values: pa.Array) -> pa.Array:
        """Add up step by step, where a step is a row, or in a RANGE frame all rows that sort equal."""
        type, steps = call.bound.returns, run_numbers(self._peers()) if call.frame.is_range else self._rows
        sums = _aggregated(call, [values], steps) if call.frame.is_range else values
        amounts = to_values(sums.fill_null(0), type)
        spans = pairwise([*steps.take(self._offsets[:-1]).to_pylist(), len(amounts)])
        running = chain.from_iterable(accumulate(amounts[start:stop]) for start, stop in spans)
        with localcontext(EXACT):
            return to_array(list(cancellation.checked(running)), type).take(steps)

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
        streams = all(map(_streams, self._ptf.calls))
        return lambda partition: sum_frames(
            bound, partition.arguments[0], partition.frames, averages=name == "avg", streams=streams
        )

    def _python_partitions(
        self, call: WindowCall, arguments: Sequence[pa.Array]
    ) -> Iterator[WindowPartition]:
        def ranges(frame: WindowFrame) -> Sequence[range]:
            borders = [pc.subtract(ends, self._starts) for ends in self._frames(frame)]
            return Frames(*[memoryview(each.buffers()[1]).cast("q") for each in borders])

        columns = list(map(to_values, arguments, call.bound.takes))
        frames = ranges(call.frame)
        peers = ranges(_PEERS) if isinstance(call.bound, BoundWindow) else []
        for start, stop in pairwise(self._offsets.to_pylist()):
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


def _aggregated(call: WindowCall, arguments: Sequence[pa.Array], groups: pa.Array) -> pa.Array:
    assert isinstance(call.function, AggregateFunction)
    assert isinstance(call.bound, BoundAggregate)
    aggregation = Aggregation(call.function, call.bound, call.arguments, call.distinct)
    return aggregate(aggregation, arguments, Groups([groups], len(groups)))()


def _small_units(decimals: pa.Array) -> pa.Array | None:
    """Return decimals as counts of their last place, if every sum of them surely fits in 64 bits."""
    units = decimals.view(_WHOLE)
    largest = max(abs(int(end.as_py() or 0)) for end in pc.min_max(units).values())
    return units.cast(pa.int64()) if largest * len(units) < 1 << 63 else None


def _cannot_overflow(call: WindowCall) -> bool:
    (taken,), returned = call.bound.takes, call.bound.returns
    if isinstance(taken, DecimalType) and isinstance(returned, DecimalType):
        return returned.precision >= taken.precision + 10
    return True


def _streams(call: WindowCall) -> bool:
    """Return whether Hive can compute the call without holding the whole partition."""
    name, frame = call.function.name, call.frame
    if name in ("row_number", "rank", "dense_rank", "lag", "lead"):
        return True
    if frame.is_range or frame.end is None:
        return False
    return frame.start is not None or name in ("sum", "avg", "min", "max", "first_value", "last_value")
