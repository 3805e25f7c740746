"""What an engine is, and the one that runs tasks on this machine's threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from hiveplay.executor.context import Environment, TaskOutput
from hiveplay.executor.exchange.ranges import Borders
from hiveplay.executor.exchange.shuffle import Range, Shuffle, Tagged
from hiveplay.executor.exchange.spool import Chunk, pack
from hiveplay.executor.jobs import Job, Mapper, MapTask
from hiveplay.vectors.batch import Batch

if TYPE_CHECKING:
    from hiveplay.executor.engines.threads import Threads

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: Gives the mapper for work that is large, or is not, and that may get so far ahead.
_Mappers = Callable[[bool, int], Mapper]
#: How many results a thread may have waiting, if they are held in memory or else are in the spool. With
#: more, no thread is idle while another works on a long task.
_HELD, _SPOOLED = 1, 8


class Progress(NamedTuple):
    stage: int
    #: "map" or "reduce".
    phase: str
    #: Splits, or ranges of the shuffle.
    done: int
    total: int


class Engine(Protocol):
    #: Whether all its tasks see this process's memory.
    shares_memory: bool

    def run(self, jobs: Sequence[Job]) -> list[TaskOutput]:
        """Run jobs that do not wait for one another, of which only the first may be large.

        Return what the sinks of each got, in the order of its tasks.
        """

    def fetch(self, chunks: Sequence[Chunk]) -> Sequence[Chunk]:
        """Return shuffled chunks that this process can load."""

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Call `function` on each item. It may be called again for an item whose call was lost."""

    def close(self) -> None:
        """Cancel whatever still runs."""


class LocalEngine:
    """Arrow lets go of Python's lock while it computes, so threads use every core. Small work gets none."""

    shares_memory = True

    def __init__(self, environment: Environment, report: Callable[[Progress], None]) -> None:
        self._environment = environment
        self._report = report
        self._threads = 1 if environment.is_watched else environment.limits.threads
        self._pool: Threads | None = None

    def run(self, jobs: Sequence[Job]) -> list[TaskOutput]:
        if len(jobs) == 1 or self._threads == 1:
            return [self._run(job, self._mapper) for job in jobs]
        beside = [self._threaded().submit(self._run_alone, job) for job in jobs[1:]]
        return [self._run(jobs[0], self._mapper), *[result() for result in beside]]

    def fetch(self, chunks: Sequence[Chunk]) -> Sequence[Chunk]:
        return chunks

    def one_by_one(self, job: Job) -> Iterator[tuple[MapTask, TaskOutput]]:
        """Yield what each map task gives. Only a few run before that is asked for."""
        tasks = job.map_tasks()
        return zip(tasks, self._mapper(True, _HELD)(job.run_map, tasks), strict=True)

    def _run_alone(self, job: Job) -> TaskOutput:
        return LocalEngine(self._environment, lambda progress: None)._run(job, lambda is_large, ahead: map)

    def _run(self, job: Job, mappers: _Mappers) -> TaskOutput:
        output = TaskOutput()
        for done in self._reduce(job, mappers) if job.shuffle else self._map(job, mappers):
            output.add(done)
        return output

    def _map(self, job: Job, mappers: _Mappers) -> Iterable[TaskOutput]:
        tasks = job.map_tasks()
        is_large = sum([task.size for task in tasks]) > self._environment.limits.split
        mapper = mappers(is_large, _HELD if len(tasks) == 1 else _SPOOLED)
        counted = self._counting(mapper, job, "map", len(tasks[0].parts) if len(tasks) == 1 else len(tasks))
        # A task that is alone gets help with its reading instead.
        return [job.run_map(tasks[0], counted)] if len(tasks) == 1 else counted(job.run_map, tasks)

    def _reduce(self, job: Job, mappers: _Mappers) -> Iterator[TaskOutput]:
        assert job.shuffle
        for reducer, shuffled in job.take_shuffled():
            delivery, ranges = job.shuffle.divide(shuffled, job.samples)
            if isinstance(ranges, Borders):
                ranges = self._cut(job.shuffle, shuffled, ranges, mappers(True, _SPOOLED))
            shuffled.clear()
            mapper = mappers(len(ranges) > 1, _HELD if delivery.is_serial else _SPOOLED)
            counted = self._counting(mapper, job, "reduce", len(ranges))
            run = partial(job.run_reduce, reducer, delivery)
            if len(ranges) == 1 or delivery.is_serial:
                yield run(_drained(ranges), counted)
            else:
                yield from counted(run, ([part] for part in _drained(ranges)))

    def _cut(self, shuffle: Shuffle, shuffled: Tagged, borders: Borders, mapper: Mapper) -> list[Range]:
        """Take one reducer's rows out of `shuffled`, and return them in ranges."""
        spool = self._environment.spool

        def cut(item: tuple[int, list[Chunk]]) -> tuple[int, dict[int, Chunk]]:
            tag, chunks = item
            parts = shuffle.cut(tag, Batch.concat([chunk.load() for chunk in chunks]), borders)
            chunks.clear()
            return tag, dict(zip(parts, spool.keep_together(list(parts.values())), strict=True))

        # With many ranges, chunks are cut together, or their pieces would be tiny.
        size = min(borders.count << 18, self._environment.limits.range)
        work = [(tag, c) for tag in shuffle.inputs for c in pack([c for t, c in shuffled if t == tag], size)]
        shuffled.clear()
        ranges = [Range([]) for _ in range(borders.count)]
        for tag, parts in mapper(cut, _drained(work)):
            for index, chunk in parts.items():
                ranges[index].chunks.append((tag, chunk))
        return [part for part in ranges if part.chunks]

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        return list(self._mapper(len(items) > 1, _SPOOLED)(function, items))

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _mapper(self, is_large: bool, ahead: int) -> Mapper:
        return partial(self._threaded().map, ahead=ahead) if is_large and self._threads > 1 else map

    def _threaded(self) -> Threads:
        from hiveplay.executor.engines.threads import Threads

        self._pool = self._pool or Threads(self._threads)
        return self._pool

    def _counting(self, mapper: Mapper, job: Job, phase: str, total: int) -> Mapper:
        def counted(function: Callable[[_Item], _Result], items: Iterable[_Item], /) -> Iterator[_Result]:
            self._report(Progress(job.fragment.stage, phase, 0, total))
            for done, result in enumerate(mapper(function, items), 1):
                yield result
                self._report(Progress(job.fragment.stage, phase, done, total))

        return counted


def _drained(items: list[_Item]) -> Iterator[_Item]:
    """Yield the items and let each go, so that its rows are freed once they have been used."""
    items.reverse()
    while items:
        yield items.pop()
