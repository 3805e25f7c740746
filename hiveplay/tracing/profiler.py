"""Counts and times each operator, and weighs the keys of each shuffle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from time import perf_counter

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.errors import UnsupportedError
from hiveplay.executor.observer import Observer
from hiveplay.plan.operators import FileSink, HashTableSink, ListSink, Operator, ReduceSink, Slot
from hiveplay.tracing.events import Activity, Cell
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.keys import comparable, group_numbers

#: These keep the rows that they get, and forward nothing.
SINKS = (FileSink, HashTableSink, ListSink)

_HEAVIEST = 3


def cells_at(batch: Batch, index: int, slots: Sequence[Slot]) -> list[Cell]:
    return [
        Cell(
            slot.label or slot.name,
            slot.type,
            to_values(batch.columns[slot.name].slice(index, 1), slot.type)[0],
        )
        for slot in slots
    ]


class Profiler(Observer):
    sees_everything = True

    def __init__(self, memory: int) -> None:
        """`memory` is how many bytes of the run's rows it may keep."""
        self._memory = memory
        #: The buffers that are kept, by their addresses. Batches share most of theirs.
        self._kept: dict[int, pa.Buffer] = {}
        self._kept_size = 0
        self._activities: defaultdict[Operator, Activity] = defaultdict(Activity)
        self._keys: defaultdict[ReduceSink, list[Batch]] = defaultdict(list)
        #: The operators at work. The last one is, and the others wait for it.
        self._busy: list[Operator] = []
        self._since = perf_counter()

    def keep(self, arrays: Iterable[pa.Array]) -> None:
        """Count arrays that stay in memory until the run is over."""
        for buffer in [buffer for array in arrays for buffer in array.buffers() if buffer is not None]:
            if buffer.address not in self._kept:
                self._kept[buffer.address] = buffer
                self._kept_size += buffer.size
        if self._kept_size > self._memory:
            raise UnsupportedError(
                f"tracing a run that keeps more than {self._memory / 2**20:,.0f} MB of rows in memory",
                hint="Read fewer rows, such as one partition, or raise hiveplay.memory.",
            )

    def _charge(self) -> None:
        now = perf_counter()
        if self._busy:
            self._activities[self._busy[-1]].seconds += now - self._since
        self._since = now

    def entering(self, operator: Operator, batch: Batch | None = None, tag: int = 0) -> None:
        self._charge()
        self._busy.append(operator)
        if batch is not None:
            self._activities[operator].rows_in += batch.length
            self._activities[operator].rows_out += batch.length if isinstance(operator, SINKS) else 0

    def leaving(self, operator: Operator) -> None:
        self._charge()
        self._busy.pop()

    def forwarding(self, operator: Operator, batch: Batch) -> Batch:
        self._activities[operator].rows_out += batch.length
        if isinstance(operator, ReduceSink) and (slots := _spreading_slots(operator)):
            self._keys[operator].append(keys := batch.only([slot.name for slot in slots]))
            self.keep(keys.columns.values())
        return batch

    def partitioned(self, sink: ReduceSink, reducer: int, rows: int) -> None:
        self._activities[sink].reducers[reducer] += rows

    def activities(self) -> defaultdict[Operator, Activity]:
        """Return what each operator did, once the run is over."""
        while self._keys:
            sink, batches = self._keys.popitem()
            self._activities[sink].heaviest = _heaviest(Batch.concat(batches), _spreading_slots(sink))
        return self._activities


def _spreading_slots(sink: ReduceSink) -> list[Slot]:
    """Return the columns that choose a row's reducer, or none unless all of them cross the shuffle."""
    slots = dict(zip(sink.outputs, sink.schema, strict=True))
    keys = [key for key in sink.partition_by if not key.is_constant]
    return [slots[key] for key in keys] if all(key in slots for key in keys) else []


def _heaviest(keys: Batch, slots: Sequence[Slot]) -> list[tuple[list[Cell], int]]:
    numbers, _ = group_numbers([comparable(keys.columns[s.name], s.type) for s in slots], keys.length)
    commonest: pa.StructArray = pc.mode(numbers, n=_HEAVIEST)
    return [
        (cells_at(keys, numbers.index(key["mode"]).as_py(), slots), key["count"].as_py()) for key in commonest
    ]
