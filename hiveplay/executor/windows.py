"""Computes a window function for sorted rows of many partitions: with Arrow, or partition by partition."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, VOID, Value
from hiveplay.executor import cancellation
from hiveplay.executor.aggregation import Groups, aggregate, summands
from hiveplay.executor.frames import aggregate_frames, range_frames, row_frames, sum_frames
from hiveplay.executor.indexes import ONE, count_up, number, run_numbers, sizes_of
from hiveplay.executor.keys import ASCENDING, groupable, run_offsets
from hiveplay.formats.columns import nulls, to_array, to_values
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate, BoundWindow, WindowPartition
from hiveplay.functions.registry import builtin
from hiveplay.plan.operators import PTF, Aggregation, WindowCall


class Window:
    """Whole partitions, given by the values of the PTF's PARTITION BY and ORDER BY expressions."""

    def __init__(self, ptf: PTF, partition_by: list[pa.Array], order_by: list[pa.Array], length: int) -> None:
        self._ptf = ptf
        self._partition_keys = [
            groupable(c, e.type) for c, e in zip(partition_by, ptf.partition_by, strict=True)
        ]
        self._order_by = order_by
        self._length = length
        self._offsets = run_offsets(self._partition_keys, length)
        #: For each row, the number of its partition and that partition's first row.
        self._partitions = run_numbers(self._offsets)
        self._starts = self._offsets.take(self._partitions)

    def compute(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        if (
            isinstance(call.function, AggregateFunction)
            and call.frame.start is None
            and call.frame.end is None
        ):
            assert isinstance(call.bound, BoundAggregate)
            aggregation = Aggregation(call.function, call.bound, call.arguments, call.distinct)
            groups = Groups([self._partitions], self._length)
            return aggregate(aggregation, arguments, groups)().take(self._partitions)
        match _builtin_name(call):
            case "row_number":
                return self._counted_from_start(count_up(self._length), self._starts)
            case "rank":
                peers = self._peer_offsets()
                return self._counted_from_start(peers.take(run_numbers(peers)), self._starts)
            case "dense_rank":
                peers = run_numbers(self._peer_offsets())
                return self._counted_from_start(peers, peers.take(self._starts))
            case "lag" | "lead" if call.bound.returns.is_primitive:
                return self._neighbours(call, arguments)
            case "sum" if call.bound.takes[0].is_text and not call.distinct:
                numbers = summands(arguments[0], call.bound.takes[0])
                return self.by_definition(
                    replace(call, bound=replace(call.bound, takes=(DOUBLE,))), [numbers]
                )
        return self.by_definition(call, arguments)

    def _peer_offsets(self) -> pa.Array:
        """Return where each run of rows that sort equal starts."""
        order_keys = [groupable(c, e.type) for c, e in zip(self._order_by, self._ptf.order_by, strict=True)]
        return run_offsets(self._partition_keys + order_keys, self._length)

    @staticmethod
    def _counted_from_start(places: pa.Array, starts: pa.Array) -> pa.Array:
        return pc.add(pc.subtract(places, starts), ONE).cast(pa.int32())

    def _neighbours(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        distance = arguments[1][0].as_py() if len(arguments) > 1 else 1
        rows = pc.add(count_up(self._length), number(distance if call.function.name == "lead" else -distance))
        stops = self._offsets[1:].take(self._partitions)
        exists = pc.and_(pc.greater_equal(rows, self._starts), pc.less(rows, stops))
        found = arguments[0].take(pc.if_else(exists, rows, number(None)))
        return pc.if_else(exists, found, arguments[2]) if len(arguments) > 2 else found

    def by_definition(self, call: WindowCall, arguments: Sequence[pa.Array]) -> pa.Array:
        compute, parts = self._definition(call), [nulls(0, call.bound.returns)]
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
                list(zip(*partition.arguments, strict=True)) or [()] * partition.size,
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
        frame, ptf = call.frame, self._ptf
        key_type, order = (ptf.order_by[0].type, ptf.orders[0]) if ptf.order_by else (VOID, ASCENDING)
        columns = [to_values(column, type) for column, type in zip(arguments, call.bound.takes, strict=True)]
        keys = to_values(self._order_by[0], key_type) if frame.is_range and (frame.start or frame.end) else []
        peer_sizes = iter(sizes_of(self._peer_offsets()).to_pylist())
        for start, stop in pairwise(self._offsets.to_pylist()):
            cancellation.check()
            size = stop - start
            peers: list[range] = []
            while len(peers) < size:
                count = next(peer_sizes)
                peers += [range(len(peers), len(peers) + count)] * count
            if frame.is_range:
                frames = range_frames(frame, peers, keys[start:stop], key_type, order)
            else:
                frames = row_frames(frame, size)
            yield WindowPartition(size, [column[start:stop] for column in columns], peers, frames)


def _builtin_name(call: WindowCall) -> str | None:
    return call.function.name if builtin(call.function.name) is call.function else None


def _streams(call: WindowCall) -> bool:
    """Return whether Hive can compute the call without holding the whole partition."""
    name, frame = call.function.name, call.frame
    if name in ("row_number", "rank", "dense_rank", "lag", "lead"):
        return True
    if frame.is_range or frame.end is None:
        return False
    return frame.start is not None or name in ("sum", "avg", "min", "max", "first_value", "last_value")
