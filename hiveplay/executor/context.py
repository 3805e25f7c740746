"""What the operators of one task share, and what the task leaves behind."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from hiveplay.conf.settings import Settings
from hiveplay.executor.evaluation import Compiler
from hiveplay.executor.exchange.spool import Chunk, Spool
from hiveplay.executor.observer import Observer
from hiveplay.formats.model import FileWarning
from hiveplay.plan.operators import Order
from hiveplay.vectors.conditions import Condition

_Value = TypeVar("_Value")

_CORES = os.cpu_count() or 1


class Limits(NamedTuple):
    """The `hiveplay.*` settings that size the work."""

    #: In rows.
    batch: int
    #: In bytes: what one map task reads, one range of a shuffle, and what the whole run may hold.
    split: int
    range: int
    memory: int
    threads: int

    @staticmethod
    def of(settings: Settings) -> Limits:
        return Limits(
            max(1, settings.number("hiveplay.batch.size")),
            settings.size("hiveplay.split.size"),
            settings.size("hiveplay.shuffle.range.size"),
            settings.size("hiveplay.memory"),
            settings.number("hiveplay.threads") or _CORES,
        )

    @property
    def small(self) -> int:
        """Tables of up to so many bytes are run step by step as Hive would, since nothing else is quicker."""
        return self.split // 8


class SharedValues:
    """What several tasks compute once between them, such as the hash table of a join."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return SharedValues, ()

    def once(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        with self._lock:
            if key not in self._values:
                self._values[key] = compute()
            value: _Value = self._values[key]
            return value


@dataclass(frozen=True)
class Environment:
    """What all tasks of a run have in common."""

    settings: Settings
    limits: Limits
    spool: Spool
    observer: Observer | None = None
    resources: Sequence[Path] = ()
    #: Whether anyone wants to hear of files that seem to be misread.
    warns: bool = False
    #: For each Reduce Sink that feeds several reducers, by its id, how many.
    reducers: Mapping[int, int] = field(default_factory=dict)
    #: Those of each file, so that its footer is read once however many scans there are.
    splits: SharedValues = field(default_factory=SharedValues)

    @property
    def is_watched(self) -> bool:
        return self.observer is not None and self.observer.sees_everything


#: The values of the dynamic partition columns, and the bucket or else the reducer.
Target = tuple[tuple[str, ...], int]


class Sent(NamedTuple):
    """Rows on their way through a shuffle."""

    reducer: int
    chunk: Chunk


@dataclass
class TaskOutput:
    """The rows that reached the ends of a task's operators. Sinks are known by their ids."""

    shuffled: defaultdict[int, list[Sent]] = field(default_factory=lambda: defaultdict(list))
    #: For each Reduce Sink, the keys of a few of its rows, from which the borders of ranges are chosen.
    samples: defaultdict[int, list[list[pa.Array]]] = field(default_factory=lambda: defaultdict(list))
    #: For a map join, a Union, a later stage or the user. The columns are named by position.
    kept: defaultdict[int, list[Chunk]] = field(default_factory=lambda: defaultdict(list))
    #: For a table or a directory.
    written: defaultdict[int, list[tuple[Target, Chunk]]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[FileWarning] = field(default_factory=list)

    def add(self, later: TaskOutput) -> None:
        self.warnings += later.warnings
        for sink, sent in later.shuffled.items():
            self.shuffled[sink] += sent
        for sink, samples in later.samples.items():
            self.samples[sink] += samples
        for sink, chunks in later.kept.items():
            self.kept[sink] += chunks
        for sink, targets in later.written.items():
            self.written[sink] += targets

    def of_sinks(self, sinks: Mapping[int, int]) -> TaskOutput:
        """Return what some sinks got, under other ids: those that `sinks` maps to theirs."""
        part = TaskOutput()
        for own, other in zip(part._between_jobs, self._between_jobs, strict=True):
            own.update({new: list(other[old]) for new, old in sinks.items() if old in other})
        return part

    def forget(self, sink: int) -> None:
        for each in self._between_jobs:
            each.pop(sink, None)

    @property
    def _between_jobs(self) -> list[dict[int, list[Any]]]:
        return [self.shuffled, self.samples, self.kept]


class GroupOrder(NamedTuple):
    """How a reducer's Group By sorts its groups, where the shuffle has not sorted its rows."""

    #: Indexes into its keys.
    keys: Sequence[int]
    orders: Sequence[Order]
    #: If set, more groups than this stay unsorted.
    most: int | None


class TaskContext:
    def __init__(
        self,
        environment: Environment,
        earlier: Mapping[int, list[Chunk]],
        shared: SharedValues,
        key_filters: Mapping[int, list[tuple[str, Condition]]],
        reducer: int,
        bypasses: Mapping[int, tuple[int, Callable[[TaskContext], Any]]],
    ) -> None:
        self.environment = environment
        #: What the sinks of earlier jobs kept.
        self.earlier = earlier
        self.shared = shared
        self.key_filters = key_filters
        #: The number of the reducer that this task is, or is a part of.
        self.reducer = reducer
        #: By the id of a sink, how many rows it may keep, and what starts its reader's operators for more.
        self.bypasses = bypasses
        self.group_order: GroupOrder | None = None
        self.compiler = Compiler(environment.observer)
        self.output = TaskOutput()
