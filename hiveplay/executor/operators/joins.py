"""The join behind a shuffle, and the map join."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import holds_null
from hiveplay.datatypes.types import BOOLEAN, HiveType
from hiveplay.executor.merge_join import JoinedRows, Side, match
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.sinks import named_for
from hiveplay.plan.expressions import columns_in
from hiveplay.plan.operators import Join, MapJoin
from hiveplay.vectors.batch import Batch, rows_that_fit
from hiveplay.vectors.columns import null_where, to_values
from hiveplay.vectors.indexes import TRUE, count_up, is_true, order_of
from hiveplay.vectors.keys import comparable

_Join = TypeVar("_Join", bound=Join)


class _Joining(Running[_Join]):
    def open(self) -> None:
        plan, column = self.plan, self.context.compiler.column
        self._keys = [[(column(key), key.type) for key in keys] for keys in plan.keys]
        self._filters = [[(index, column(test, BOOLEAN)) for index, test in tests] for tests in plan.filters]
        self._residual = [column(test, BOOLEAN) for test in plan.residual]
        self._outputs = {
            slot.name: (tag, column(value, slot.type))
            for slot, (tag, value) in zip(plan.schema, plan.outputs, strict=True)
        }

    def _side(self, tag: int, batch: Batch) -> Side:
        passes: dict[int, pa.Array] = {}
        for index, test in self._filters[tag]:
            passes[index] = pc.and_(passes.get(index, TRUE), is_true(test(batch)))
        keys = [self._key(index, key(batch), type) for index, (key, type) in enumerate(self._keys[tag])]
        return Side(batch.length, keys, passes)

    def _key(self, index: int, column: pa.Array, type: HiveType) -> pa.Array:
        if type.is_primitive or self.plan.null_safe[index] or isinstance(self.plan, MapJoin):
            return comparable(column, type)
        # Behind a shuffle, a key with a NULL inside it matches nothing.
        spoilt = pa.array(list(map(holds_null, to_values(column, type))), pa.bool_())
        return null_where(spoilt, comparable(column, type))

    def _join(self, inputs: Sequence[Batch], sides: Sequence[Side]) -> None:
        values = {name: (tag, compute(inputs[tag])) for name, (tag, compute) in self._outputs.items()}

        def assemble(rows: JoinedRows, names: Iterable[str]) -> Batch:
            return Batch({name: values[name][1].take(rows[values[name][0]]) for name in names}, len(rows[0]))

        def passes_residual(rows: JoinedRows) -> pa.Array:
            batch, kept = assemble(rows, columns_in(self.plan.residual)), TRUE
            for test in self._residual:
                kept = pc.and_(kept, is_true(test(batch)))
            return kept

        is_empty, size = True, min(self.context.environment.limits.batch, rows_that_fit(inputs))
        for piece in match(self.plan, sides, passes_residual if self._residual else None):
            is_empty, piece = False, self._ordered(piece)
            for start in range(0, len(piece[0]), size):
                rows = [indexes.slice(start, size) for indexes in piece]
                if self.observer:
                    self.observer.joined(self.plan, inputs, rows)
                self.forward(assemble(rows, values))
                if self.is_done:
                    return
        if is_empty and self.observer:
            self.observer.joined(self.plan, inputs, [count_up(0)] * len(inputs))

    def _ordered(self, rows: JoinedRows) -> JoinedRows:
        return rows


class RunningJoin(_Joining[Join]):
    def open(self) -> None:
        super().open()
        self._held: dict[int, list[Batch]] = {}

    def process(self, batch: Batch, tag: int) -> None:
        self._held.setdefault(tag, []).append(batch)

    def flush(self) -> None:
        if self._held:
            inputs = [
                Batch.concat(self._held.pop(tag)) if tag in self._held else Batch.empty(parent.schema)
                for tag, parent in enumerate(self.plan.parents)
            ]
            self._join(inputs, [self._side(tag, batch) for tag, batch in enumerate(inputs)])


class RunningMapJoin(_Joining[MapJoin]):
    def open(self) -> None:
        super().open()
        self._inputs = []
        for tag, parent in enumerate(self.plan.parents):
            chunks = [] if tag == self.plan.big else self.context.earlier.get(parent.id, [])
            batches = [named_for(parent.schema, chunk.load()) for chunk in chunks]
            self._inputs.append(Batch.concat(batches or [Batch.empty(parent.schema)]))
        self._sides = [self._side(tag, batch) for tag, batch in enumerate(self._inputs)]

    def process(self, batch: Batch, tag: int) -> None:
        self._inputs[tag], self._sides[tag] = batch, self._side(tag, batch)
        self._join(list(self._inputs), self._sides)

    def _ordered(self, rows: JoinedRows) -> JoinedRows:
        order = order_of(rows[self.plan.big])
        return [indexes.take(order) for indexes in rows]
