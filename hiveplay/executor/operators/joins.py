"""The join behind a shuffle, and the map join."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import holds_null
from hiveplay.datatypes.types import BOOLEAN, HiveType
from hiveplay.executor.band_join import Bounds, inequalities
from hiveplay.executor.context import SharedValues
from hiveplay.executor.hash_join import JoinedRows, Side, Step, build, length_of, match, steps_from
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.sinks import named_for
from hiveplay.executor.projection import project, projector
from hiveplay.plan.expressions import columns_in
from hiveplay.plan.operators import Join, MapJoin
from hiveplay.vectors.batch import Batch, rows_that_fit
from hiveplay.vectors.columns import null_where, size_of, to_values
from hiveplay.vectors.dictionaries import Dictionary, Encoded, Stored, rearranged
from hiveplay.vectors.indexes import TRUE, count_up, gather, is_true, order_of
from hiveplay.vectors.keys import comparable

_Join = TypeVar("_Join", bound=Join)
#: Wider values are copied at once, so that the batches which hold them know their size.
_WIDEST_ENCODED = 256


@dataclass
class _Input:
    batch: Batch
    side: Side
    #: The columns that it adds to the joined rows. A build side that serves many batches has dictionaries.
    outputs: dict[str, Stored]
    dictionaries: dict[str, Dictionary]

    def at(self, rows: pa.Array, names: Iterable[str]) -> dict[str, Stored]:
        columns = {name: self.outputs[name] for name in names if name in self.outputs}
        if rows is not self.side.rows:
            columns = rearranged(columns, lambda column: gather(column, rows))
        if encoded := [name for name in names if name in self.dictionaries]:
            indexes = rows.cast(pa.int32(), safe=False)
            columns |= {name: Encoded(self.dictionaries[name], indexes) for name in encoded}
        return columns

    def shared(self) -> _Input:
        for name, column in list(self.outputs.items()):
            if not isinstance(column, Encoded) and size_of(column) <= _WIDEST_ENCODED * len(column):
                self.dictionaries[name] = Dictionary(self.outputs.pop(name), is_shared=True)
        return self


class _Joining(Running[_Join]):
    def open(self) -> None:
        plan, compiler = self.plan, self.context.compiler
        column = compiler.column
        self._keys = [[(column(key), key.type) for key in keys] for keys in plan.keys]
        self._filters = [[(index, column(test, BOOLEAN)) for index, test in tests] for tests in plan.filters]
        self._residual = [column(test, BOOLEAN) for test in plan.residual]
        self._outputs = [
            {
                slot.name: projector(compiler, value, slot.type)
                for slot, (source, value) in zip(plan.schema, plan.outputs, strict=True)
                if source == tag
            }
            for tag in range(len(plan.parents))
        ]
        # Whoever watches sees every pair of the printed plan.
        self._inequalities = [] if self.watcher else inequalities(plan)
        #: While one input streams past the others: its tag, and all inputs.
        self._streaming: tuple[int, list[_Input]] | None = None

    def _input(self, tag: int, batch: Batch) -> _Input:
        passes: dict[int, pa.Array] = {}
        for index, test in self._filters[tag]:
            passes[index] = pc.and_(passes.get(index, TRUE), is_true(test(batch)))
        keys = [self._key(index, key(batch), type) for index, (key, type) in enumerate(self._keys[tag])]
        outputs = project(batch, self._outputs[tag])

        def bounds() -> Bounds:
            return [(each.bounds(tag, outputs), each.lesser == tag) for each in self._inequalities]

        return _Input(batch, Side(batch.length, keys, passes, bounds), dict(outputs.stored), {})

    def _key(self, index: int, column: pa.Array, type: HiveType) -> pa.Array:
        if type.is_primitive or self.plan.null_safe[index] or isinstance(self.plan, MapJoin):
            return comparable(column, type)
        # Behind a shuffle, a key with a NULL inside it matches nothing.
        spoilt = pa.array(list(map(holds_null, to_values(column, type))), pa.bool_())
        return null_where(spoilt, comparable(column, type))

    def stream(self, probe: int, load: Callable[[int], Batch], shared: SharedValues) -> None:
        """From now on join each batch of the input `probe` to all rows of the others, which `load` gives."""

        def prepare() -> list[_Input]:
            inputs = [
                self._input(tag, Batch.empty(parent.schema) if tag == probe else load(tag)).shared()
                for tag, parent in enumerate(self.plan.parents)
            ]
            build(self.plan, steps_from(self.plan, probe) or [], [each.side for each in inputs])
            return inputs

        self._streaming = probe, shared.once((self.plan.id, self.context.reducer), prepare)

    def process(self, batch: Batch, tag: int) -> None:
        assert self._streaming
        probe, inputs = self._streaming
        inputs = [self._input(tag, batch) if tag == probe else each for tag, each in enumerate(inputs)]
        if steps := steps_from(self.plan, probe):
            self._emit(inputs, self._match(steps, inputs))
            return
        # A map join that streams the last input of a chain of outer joins.
        pieces = self._match(steps_from(self.plan, 0) or [], inputs)
        orders = ((piece, order_of(piece[probe])) for piece in pieces)
        self._emit(inputs, ({tag: rows.take(order) for tag, rows in p.items()} for p, order in orders))

    def _match(
        self, steps: Sequence[Step], inputs: Sequence[_Input], *, by_key: bool = False
    ) -> Iterable[JoinedRows]:
        def passes_residual(rows: JoinedRows) -> pa.Array:
            batch, kept = _assembled(inputs, rows, columns_in(self.plan.residual)), TRUE
            for test in self._residual:
                kept = pc.and_(kept, is_true(test(batch)))
            return kept

        residual = passes_residual if self._residual else None
        return match(self.plan, steps, [each.side for each in inputs], residual, by_key=by_key)

    def _emit(self, inputs: Sequence[_Input], pieces: Iterable[JoinedRows]) -> None:
        batches, names, is_empty = [each.batch for each in inputs], self.plan.names, True
        copied = [Batch(each.outputs, each.batch.length) for each in inputs]
        size = min(self.context.environment.limits.batch, rows_that_fit(copied))
        for piece in pieces:
            is_empty, length = False, length_of(piece)
            for start in range(0, length, size):
                rows = piece if length <= size else {t: r.slice(start, size) for t, r in piece.items()}
                if self.observer:
                    tables = [each.side.table for each in inputs if each.side.table]
                    may_multiply = any(table.offsets is not None for table in tables)
                    in_order = [rows[tag] for tag in range(len(inputs))]
                    self.observer.joined(self.plan, batches, in_order, may_multiply=may_multiply)
                self.forward(_assembled(inputs, rows, names))
                if self.is_done:
                    return
        if is_empty and self.observer:
            self.observer.joined(self.plan, batches, [count_up(0)] * len(inputs), may_multiply=False)


def _assembled(inputs: Sequence[_Input], rows: JoinedRows, names: Sequence[str]) -> Batch:
    columns: dict[str, Stored] = {}
    for tag, indexes in rows.items():
        columns |= inputs[tag].at(indexes, names)
    return Batch({name: columns[name] for name in names}, length_of(rows))


class RunningJoin(_Joining[Join]):
    """Unless it is told to `stream`, it joins a range of the shuffle at a time."""

    def open(self) -> None:
        super().open()
        self._held: dict[int, list[Batch]] = {}
        #: Whether the first input comes sorted, and the rows are wanted in the order of their keys.
        self.by_key = True

    def process(self, batch: Batch, tag: int) -> None:
        if not self._streaming:
            self._held.setdefault(tag, []).append(batch)
        else:
            super().process(batch, tag)

    def flush(self) -> None:
        if not self._held:
            return
        inputs = [
            self._input(tag, Batch.concat(self._held.pop(tag, []) or [Batch.empty(parent.schema)]))
            for tag, parent in enumerate(self.plan.parents)
        ]
        longest = max(range(len(inputs)), key=lambda tag: inputs[tag].batch.length)
        steps = steps_from(self.plan, 0 if self.by_key else longest) or steps_from(self.plan, 0)
        self._emit(inputs, self._match(steps or [], inputs, by_key=self.by_key))


class RunningMapJoin(_Joining[MapJoin]):
    def process(self, batch: Batch, tag: int) -> None:
        if not self._streaming:
            self.stream(self.plan.big, self._gathered, self.context.shared)
        super().process(batch, tag)

    def _gathered(self, tag: int) -> Batch:
        parent = self.plan.parents[tag]
        batches = [
            named_for(parent.schema, chunk.load()) for chunk in self.context.earlier.get(parent.id, [])
        ]
        return Batch.concat(batches or [Batch.empty(parent.schema)])
