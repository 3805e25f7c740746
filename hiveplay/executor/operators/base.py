"""What all running operators share: how batches, the end of a group and the end of input flow down."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from hiveplay.executor import cancellation
from hiveplay.executor.context import TaskContext
from hiveplay.plan.operators import Operator
from hiveplay.vectors.batch import Batch

_Planned = TypeVar("_Planned", bound=Operator)


class Running(Generic[_Planned]):
    """One task's instance of the operator `plan`. Subclasses fill in `open`, `process`, `flush`, `close`."""

    def __init__(self, plan: _Planned, context: TaskContext) -> None:
        self.plan = plan
        self.context = context
        self.observer = context.environment.observer
        #: Each with the tag under which it knows this operator.
        self.children: list[tuple[Running[Any], int]] = []
        #: How many operators of this task may still send it rows.
        self.open_parents = 0
        #: Set once more rows would change nothing, as behind a full Limit.
        self.is_done = False
        #: The observer, if it sees everything.
        self.watcher = self.observer if context.environment.is_watched else None
        self.open()

    def open(self) -> None:
        """Get ready for the first batch."""

    def process(self, batch: Batch, tag: int) -> None:
        """Take one or more rows from the parent at index `tag`."""
        self.forward(batch)

    def flush(self) -> None:
        """Forward what is held back. No later row shares the shuffle's partition keys with an earlier one."""

    def close(self) -> None:
        """Forward what is left. No more rows will come."""
        self.flush()

    def forward(self, batch: Batch) -> None:
        if not batch.length:
            return
        cancellation.check()
        batch = self.announce(batch)
        for child, tag in self.children:
            if not child.is_done:
                child.receive(batch, tag)
        self.is_done = self.is_done or all(child.is_done for child, _ in self.children)

    def forward_in_slices(self, batch: Batch) -> None:
        for part in batch.slices(self.context.environment.limits.batch):
            if not self.is_done:
                self.forward(part)

    def announce(self, batch: Batch) -> Batch:
        """Show the observer rows that this operator has made."""
        return self.watcher.forwarding(self.plan, batch) if self.watcher else batch

    def receive(self, batch: Batch, tag: int) -> None:
        if not self.watcher:
            return self.process(batch, tag)
        with self.watched(batch, tag):
            self.process(batch, tag)

    def end_group(self) -> None:
        with self.watched():
            self.flush()
        for child, _ in self.children:
            child.end_group()

    def finish(self) -> None:
        """Close this operator, and then each child that has no other parent left."""
        with self.watched():
            self.close()
        for child, _ in self.children:
            child.open_parents -= 1
            if not child.open_parents:
                child.finish()

    @contextmanager
    def watched(self, batch: Batch | None = None, tag: int = 0) -> Iterator[None]:
        if self.watcher:
            self.watcher.entering(self.plan, batch, tag)
        yield
        if self.watcher:
            self.watcher.leaving(self.plan)
