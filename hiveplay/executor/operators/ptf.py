"""The operator that computes window functions."""

from __future__ import annotations

import pyarrow as pa

from hiveplay.executor.operators.base import Running
from hiveplay.executor.windows.window import Window, reach
from hiveplay.plan.operators import PTF
from hiveplay.vectors.batch import Batch, Buffer
from hiveplay.vectors.indexes import where


class RunningPTF(Running[PTF]):
    def open(self) -> None:
        plan, compiler = self.plan, self.context.compiler
        self._partition_by = [compiler.column(key) for key in plan.partition_by]
        self._order_by = [compiler.column(key) for key in plan.order_by]
        self._arguments = [compiler.columns(call.arguments, call.bound.takes) for call in plan.calls]
        self._offset_arguments = [compiler.columns(call.arguments, call.bound.takes) for call in plan.offsets]
        is_repeatable = all(each.is_deterministic for call in plan.calls for each in call.arguments)
        reaches = [reach(call) if is_repeatable and not plan.offsets else None for call in plan.calls]
        #: How many rows on either side the functions look at, where a partition can be done in pieces.
        self._reach = None if None in reaches else max([each or 0 for each in reaches], default=0)
        piece = max(self.context.environment.limits.range >> 6, 8 * (self._reach or 1))
        self._buffer = Buffer(None if self._reach is None else piece)
        #: The last rows of the previous piece, and how many of them are forwarded already.
        self._overlap: list[Batch] = []
        self._done = 0

    def process(self, batch: Batch, tag: int) -> None:
        for piece in self._buffer.add(batch):
            rows, margin = Batch.concat([*self._overlap, piece]), self._reach or 0
            stop = max(rows.length - margin, self._done)
            self.forward_in_slices(self._computed(rows).slice(self._done, stop - self._done))
            start = max(stop - margin, 0)
            self._overlap = [*self._last_values(rows.slice(0, start)), rows.slice(start)]
            self._done = sum([part.length for part in self._overlap]) - (rows.length - stop)

    def _last_values(self, rows: Batch) -> list[Batch]:
        """Return the last row with a value for each call. Hive's sum of only NULLs is 0 after such a one."""
        filled = [where(arguments[0](rows).is_valid())[-1:] for arguments in self._arguments if arguments]
        return [rows.take(pa.concat_arrays(filled).unique().sort())] if filled else []

    def flush(self) -> None:
        parts, done = [*self._overlap, *self._buffer.drain()], self._done
        self._overlap, self._done = [], 0
        if parts and (rows := Batch.concat(parts)).length > done:
            self.forward_in_slices(self._computed(rows).slice(done))

    def _computed(self, rows: Batch) -> Batch:
        partition_by = [compute(rows) for compute in self._partition_by]
        window = Window(self.plan, partition_by, [compute(rows) for compute in self._order_by], rows.length)
        for call, arguments in zip(self.plan.offsets, self._offset_arguments, strict=True):
            neighbours = window.compute(call, [compute(rows) for compute in arguments])
            rows = rows.with_columns({**rows.stored, call.name: neighbours})
        results = [
            window.compute(call, [compute(rows) for compute in arguments])
            for call, arguments in zip(self.plan.calls, self._arguments, strict=True)
        ]
        columns = results + [rows.stored[slot.name] for slot in self.plan.schema[len(results) :]]
        return rows.with_columns(dict(zip(self.plan.names, columns, strict=True)))
