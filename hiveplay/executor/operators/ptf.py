"""The operator that computes window functions."""

from __future__ import annotations

from hiveplay.executor.operators.base import Running
from hiveplay.executor.windows import Window
from hiveplay.plan.operators import PTF
from hiveplay.vectors.batch import Batch


class RunningPTF(Running[PTF]):
    def open(self) -> None:
        plan, compiler = self.plan, self.context.compiler
        self._partition_by = [compiler.column(key) for key in plan.partition_by]
        self._order_by = [compiler.column(key) for key in plan.order_by]
        self._arguments = [compiler.columns(call.arguments, call.bound.takes) for call in plan.calls]
        self._offset_arguments = [compiler.columns(call.arguments, call.bound.takes) for call in plan.offsets]
        self._held: list[Batch] = []

    def process(self, batch: Batch, tag: int) -> None:
        self._held.append(batch)

    def flush(self) -> None:
        if not self._held:
            return
        rows, self._held = Batch.concat(self._held), []
        partition_by = [compute(rows) for compute in self._partition_by]
        window = Window(self.plan, partition_by, [compute(rows) for compute in self._order_by], rows.length)
        for call, arguments in zip(self.plan.offsets, self._offset_arguments, strict=True):
            neighbours = window.compute(call, [compute(rows) for compute in arguments])
            rows = rows.with_columns({**rows.columns, call.name: neighbours})
        results = [
            window.compute(call, [compute(rows) for compute in arguments])
            for call, arguments in zip(self.plan.calls, self._arguments, strict=True)
        ]
        columns = results + rows.arrays(self.plan.schema[len(results) :])
        self.forward_in_slices(rows.with_columns(dict(zip(self.plan.names, columns, strict=True))))
