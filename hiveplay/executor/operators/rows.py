"""The operators that treat each row alone: Filter, Select, Limit and Union."""

from __future__ import annotations

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.executor.operators.base import Running
from hiveplay.executor.projection import project, projector
from hiveplay.plan.operators import Filter, Limit, Select, Union
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.dictionaries import decoded
from hiveplay.vectors.indexes import is_true


class RunningFilter(Running[Filter]):
    def open(self) -> None:
        self._predicate = projector(self.context.compiler, self.plan.predicate, BOOLEAN)
        self._needed = set(self.plan.names)

    def process(self, batch: Batch, tag: int) -> None:
        kept = is_true(decoded(self._predicate(batch)))
        if self.observer:
            self.observer.filtered(self.plan, batch, kept)
        needed = {name: column for name, column in batch.stored.items() if name in self._needed}
        self.forward(batch.with_columns(needed).filter(kept))


class RunningSelect(Running[Select]):
    def open(self) -> None:
        pairs = zip(self.plan.schema, self.plan.expressions, strict=True)
        self._columns = {slot.name: projector(self.context.compiler, e, slot.type) for slot, e in pairs}

    def process(self, batch: Batch, tag: int) -> None:
        self.forward(project(batch, self._columns))


class RunningLimit(Running[Limit]):
    def open(self) -> None:
        self._seen = 0

    def process(self, batch: Batch, tag: int) -> None:
        start, stop = self.plan.offset - self._seen, self.plan.offset + self.plan.count - self._seen
        self._seen += batch.length
        self.forward(batch.slice(max(start, 0), stop - max(start, 0)))
        self.is_done = self.is_done or stop <= batch.length


class RunningUnion(Running[Union]):
    def process(self, batch: Batch, tag: int) -> None:
        pairs = zip(self.plan.schema, self.plan.parents[tag].schema, strict=False)
        convert = self.context.compiler.column
        columns = {
            mine.name: batch.stored[theirs.name]
            if mine.type == theirs.type
            else convert(theirs.column, mine.type)(batch)
            for mine, theirs in pairs
        }
        self.forward(batch.with_columns(columns))
