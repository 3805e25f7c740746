"""What an engine is, and the one that runs tasks on this machine's threads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import pyarrow as pa

from hiveplay.executor.context import Environment, Sent, TaskOutput
from hiveplay.executor.exchange.shuffle import Range, Shuffle
from hiveplay.executor.exchange.spool import Chunk, pack
from hiveplay.executor.jobs import Job, Mapper
from hiveplay.vectors.batch import Batch

if TYPE_CHECKING:
    from hiveplay.executor.engines.threads import Threads

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Progress:
    stage: int
    #: "map" or "reduce".
    phase: str
    #: Splits, or ranges of the shuffle.
    done: int
    total: int


class Engine(Protocol):
    def run(self, job: Job) -> TaskOutput:
        """Run the job's tasks, and return what their sinks got, in the order of the tasks.

        What they shuffle stays with the engine, until the job that it is for runs.
        """

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Call `function` on each item. It may be called again for an item whose call was lost."""

    def close(self) -> None:
        """Cancel whatever still runs."""


class LocalEngine:
    """Arrow lets go of Python's lock while it computes, so threads use every core. Small work gets none."""

    def __init__(self, environment: Environment, report: Callable[[Progress], None]) -> None:
        self._environment = environment
        self._report = report
        self._threads = 1 if environment.is_watched else environment.limits.threads
        self._pool: Threads | None = None
        #: What waits in shuffles, by the ids of the Reduce Sinks.
        self._shuffled: defaultdict[int, list[Sent]] = defaultdict(list)
        self._samples: dict[int, list[list[pa.Array]]] = {}

    def run(self, job: Job) -> TaskOutput:
        output = TaskOutput()
        for done in self._reduce(job, job.shuffle) if job.shuffle else self._map(job):
            output.add(done)
        for sent in output.shuffled:
            self._shuffled[sent.sink].append(sent)
        self._samples |= output.samples
        output.shuffled = []
        output.samples.clear()
        return output

    def _map(self, job: Job) -> Iterable[TaskOutput]:
        tasks = job.map_tasks()
        mapper = self._mapper(sum([task.size for task in tasks]) > self._environment.limits.split)
        counted = self._counting(mapper, job, "map", len(tasks[0].parts) if len(tasks) == 1 else len(tasks))
        # A task that is alone gets help with its reading instead.
        return [job.run_map(tasks[0], counted)] if len(tasks) == 1 else counted(job.run_map, tasks)

    def _reduce(self, job: Job, shuffle: Shuffle) -> Iterator[TaskOutput]:
        samples = [sample for sink in shuffle.tags for sample in self._samples.pop(sink, [])]
        for reducer, shuffled in self._take_shuffled(shuffle):
            ranges = self._ranges(shuffle, shuffled, samples)
            counted = self._counting(self._mapper(len(ranges) > 1), job, "reduce", len(ranges))
            if len(ranges) == 1 or job.needs_one_reducer:
                yield job.run_reduce(reducer, ranges, counted)
            else:
                yield from counted(partial(job.run_reduce, reducer), [[part] for part in ranges])
            self._environment.spool.release([chunk for part in ranges for _, chunk in part.chunks])

    def _take_shuffled(self, shuffle: Shuffle) -> list[tuple[int, list[tuple[int, Chunk]]]]:
        """Return each reducer that has rows, with its tagged chunks. Without any rows, one still runs."""
        by_reducer: dict[int, list[tuple[int, Chunk]]] = {}
        for sink, tag in shuffle.tags.items():
            for sent in self._shuffled.pop(sink, []):
                by_reducer.setdefault(sent.reducer, []).append((tag, sent.chunk))
        return sorted(by_reducer.items()) or [(0, [])]

    def _ranges(
        self, shuffle: Shuffle, shuffled: list[tuple[int, Chunk]], samples: list[list[pa.Array]]
    ) -> list[Range]:
        """Take one reducer's rows out of `shuffled`, and return them in ranges."""
        spool = self._environment.spool
        size = sum([chunk.size for _, chunk in shuffled])
        if (count := shuffle.range_count(size)) == 1:
            return list(shuffle.uncut(shuffled, size))
        borders = shuffle.borders(samples, count)

        def cut(item: tuple[int, list[Chunk]]) -> tuple[int, dict[int, Chunk]]:
            tag, chunks = item
            parts = shuffle.cut(tag, Batch.concat([chunk.load() for chunk in chunks]), borders)
            spool.release(chunks)
            return tag, dict(zip(parts, spool.keep_together(list(parts.values())), strict=True))

        # With many ranges, chunks are cut together, or their pieces would be tiny.
        size = min(count << 18, self._environment.limits.range)
        work = [(tag, c) for tag in shuffle.inputs for c in pack([c for t, c in shuffled if t == tag], size)]
        # Each chunk is let go as it is cut, or the shuffle would be in memory twice.
        shuffled.clear()
        work.reverse()
        ranges = [Range([]) for _ in range(count)]
        for tag, parts in self._mapper(True)(cut, (work.pop() for _ in range(len(work)))):
            for index, chunk in parts.items():
                ranges[index].chunks.append((tag, chunk))
        return [part for part in ranges if part.chunks]

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        return list(self._mapper(len(items) > 1)(function, items))

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _mapper(self, is_large: bool) -> Mapper:
        if not is_large or self._threads == 1:
            return map
        from hiveplay.executor.engines.threads import Threads

        self._pool = self._pool or Threads(self._threads)
        return self._pool.map

    def _counting(self, mapper: Mapper, job: Job, phase: str, total: int) -> Mapper:
        def counted(function: Callable[[_Item], _Result], items: Iterable[_Item], /) -> Iterator[_Result]:
            self._report(Progress(job.stage, phase, 0, total))
            for done, result in enumerate(mapper(function, items), 1):
                yield result
                self._report(Progress(job.stage, phase, done, total))

        return counted
