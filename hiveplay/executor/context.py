"""What the operators of one task share, and what the task leaves behind."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from hiveplay.conf.settings import Settings
from hiveplay.executor.evaluation import Compiler
from hiveplay.executor.exchange.spool import Chunk, Spool
from hiveplay.executor.observer import Observer
from hiveplay.formats.model import FileWarning


@dataclass(frozen=True)
class Limits:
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
            settings.number("hiveplay.threads") or os.cpu_count() or 1,
        )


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

    @property
    def is_watched(self) -> bool:
        return self.observer is not None and self.observer.sees_everything


#: The values of the dynamic partition columns, and the bucket or else the reducer.
Target = tuple[tuple[str, ...], int]


class Sent(NamedTuple):
    """Rows on their way through a shuffle."""

    #: The id of their Reduce Sink, and the number of their reducer.
    sink: int
    reducer: int
    chunk: Chunk


@dataclass
class TaskOutput:
    """The rows that reached the ends of a task's operators. Sinks are known by their ids."""

    shuffled: list[Sent] = field(default_factory=list)
    #: For each Reduce Sink, the keys of a few of its rows, from which the borders of ranges are chosen.
    samples: defaultdict[int, list[list[pa.Array]]] = field(default_factory=lambda: defaultdict(list))
    #: For a map join, a Union, a later stage or the user. The columns are named by position.
    kept: defaultdict[int, list[Chunk]] = field(default_factory=lambda: defaultdict(list))
    #: For a table or a directory.
    written: defaultdict[int, list[tuple[Target, Chunk]]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[FileWarning] = field(default_factory=list)

    def add(self, later: TaskOutput) -> None:
        self.shuffled += later.shuffled
        self.warnings += later.warnings
        for sink, samples in later.samples.items():
            self.samples[sink] += samples
        for sink, chunks in later.kept.items():
            self.kept[sink] += chunks
        for sink, targets in later.written.items():
            self.written[sink] += targets


class TaskContext:
    def __init__(
        self, environment: Environment, earlier: Mapping[int, list[Chunk]], reducer: int = 0
    ) -> None:
        self.environment = environment
        #: What the sinks of earlier vertices kept.
        self.earlier = earlier
        #: The number of the reducer that this task is, or is a part of.
        self.reducer = reducer
        self.compiler = Compiler(environment.observer)
        self.output = TaskOutput()
