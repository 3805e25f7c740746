"""Lets many rows go straight on to the operators of a later job, so that they need not wait in memory."""

from __future__ import annotations

from typing import Any

from hiveplay.executor.context import TaskContext
from hiveplay.executor.operators.base import Running
from hiveplay.executor.projection import project, projector
from hiveplay.plan.operators import Operator, ReduceSink
from hiveplay.vectors.batch import Batch


class Bypass(Running[Operator]):
    """Stands before a sink, which gets a task's rows only if they are few."""

    def __init__(self, sink: Running[Any], context: TaskContext) -> None:
        super().__init__(sink.plan, context)
        self._target, self._held = sink, list[Batch]()
        self._room, self._start = context.bypasses[sink.plan.id]

    def process(self, batch: Batch, tag: int) -> None:
        if self._room < 0:
            self._target.receive(batch, 0)
            return
        self._held.append(batch)
        self._room -= batch.length
        if self._room < 0:
            self._target = self._start(self.context)
            self._release()

    def close(self) -> None:
        self._release()
        self._target.finish()

    def _release(self) -> None:
        if self._held:
            self._target.receive(Batch.concat(self._held), 0)
            self._held = []


class DirectSink(Running[ReduceSink]):
    """A Reduce Sink whose reducer runs in the same task."""

    def open(self) -> None:
        pairs = zip(self.plan.names, self.plan.outputs, strict=True)
        self._columns = {name: projector(self.context.compiler, output) for name, output in pairs}

    def process(self, batch: Batch, tag: int) -> None:
        self.forward(project(batch, self._columns))
