"""A fragment as map tasks or reduce tasks. An engine decides where and when they run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from hiveplay.executor.context import Environment, SharedValues, TaskContext, TaskOutput
from hiveplay.executor.exchange.shuffle import Delivery, Range, Shuffle, Tagged
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.file_parts import FilePart, FileRun, file_parts, reader_tests
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.bypass import DirectSink
from hiveplay.executor.operators.sinks import Handover
from hiveplay.executor.pipeline import build
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.executor.scheduling.ordering import OrderNeed
from hiveplay.formats.model import FileWarning
from hiveplay.plan.flow import feeders
from hiveplay.plan.operators import IntermediateScan, Join, Operator, ReduceSink, TableScan
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.conditions import Condition

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: What a scan reads at a time. None stands for the one row of a query without FROM.
Part = FilePart | FileRun | Chunk | None


class Mapper(Protocol):
    """Like `map`, but it may work ahead on other threads."""

    def __call__(
        self, function: Callable[[_Item], _Result], items: Iterable[_Item], /
    ) -> Iterator[_Result]: ...


@dataclass
class MapTask:
    #: The ids of its scans, which are closed even if they have nothing to read.
    scans: list[int] = field(default_factory=list)
    parts: list[tuple[int, Part]] = field(default_factory=list)
    #: In bytes.
    size: int = 0


@dataclass
class Job:
    """The work of one fragment."""

    fragment: Fragment
    environment: Environment
    #: What it gets of earlier jobs, by the ids of the sinks that the plan names.
    inputs: TaskOutput
    need: OrderNeed = OrderNeed.STRICT
    #: By the id of a scan, its columns with the keys of the joins that they lead to.
    key_filters: Mapping[int, list[tuple[str, Condition]]] = field(default_factory=dict)
    #: By its sink, each later job that can take rows as they come.
    bypasses: Mapping[Operator, Job] = field(default_factory=dict)

    def __post_init__(self) -> None:
        fragment = self.fragment
        self.shuffle = Shuffle(fragment, self.need, self.environment) if fragment.is_reduce else None
        self._shared = SharedValues()
        #: A guess, until the tasks are known.
        self._task_count = 4

    def _context(self, reducer: int = 0) -> TaskContext:
        kept = {
            sink: rows for job in (self, *self.bypasses.values()) for sink, rows in job.inputs.kept.items()
        }
        bypasses = {
            sink.id: (job._few_rows(self._task_count), partial(job._start_behind, sink))
            for sink, job in self.bypasses.items()
        }
        return TaskContext(self.environment, kept, self._shared, self.key_filters, reducer, bypasses)

    def can_bypass(self, sink: Operator) -> bool:
        """Return whether it had better take the rows of `sink` in the tasks that make them."""
        if self.fragment.needs_one_task:
            return False
        return not self.shuffle or self.shuffle.can_bypass(
            self.shuffle.reducer.parents.index(sink), self._shuffled()
        )

    def _few_rows(self, tasks: int) -> int:
        """Return how many rows each of so many tasks may shuffle, since a join might rather hash those."""
        others = sum([chunk.length for _, chunk in self._shuffled()]) if self.shuffle else 0
        return max(self.environment.limits.range >> 10, others // min(tasks, 8))

    def _start_behind(self, sink: Operator, context: TaskContext) -> Running[Any]:
        """Start this job's operators in a task of an earlier one. Return what stands for `sink` there."""
        root, tag = next(root for root in self.fragment.roots if sink in feeders(root)), 0
        running = build([root], self.fragment, context)[root.id]
        if self.shuffle and isinstance(sink, ReduceSink):
            first: Running[Any] = DirectSink(sink, context)
            self.shuffle.probe = tag = root.parents.index(sink)
            running.stream(tag, partial(self.shuffle.gathered, chunks=self._shuffled()), self._shared)
        else:
            first = Handover(sink, context, root)
        first.children, running.open_parents = [(running, tag)], 1
        return first

    def _shuffled(self) -> Tagged:
        """Return the rows that have reached it so far."""
        assert self.shuffle
        sent = [
            (tag, self.inputs.shuffled.get(each.sink.id, [])) for tag, each in self.shuffle.inputs.items()
        ]
        return [(tag, each.chunk) for tag, parts in sent for each in parts]

    def map_tasks(self) -> list[MapTask]:
        """Pack the splits of each table into tasks, small files together as Hive does."""
        is_one = self.fragment.needs_one_task
        tasks: list[MapTask] = []
        for sources in self._sources():
            if not (is_one and tasks):
                tasks.append(MapTask())
            for scan, parts in sources:
                tasks[-1].scans.append(scan.id)
                for part in parts:
                    if (
                        not is_one
                        and tasks[-1].size
                        and tasks[-1].size + _weight(part) > self.environment.limits.split
                    ):
                        tasks.append(MapTask([scan.id]))
                    tasks[-1].parts.append((scan.id, part))
                    tasks[-1].size += _weight(part)
        self._task_count = len(tasks)
        return tasks

    def _sources(self) -> list[list[tuple[Operator, list[Part]]]]:
        """Return the scans with their parts, those of one table together."""
        by_table: dict[object, list[tuple[Operator, list[Part]]]] = {}
        for scan in self.fragment.roots:
            if not isinstance(scan, TableScan):
                keeper = scan.source if isinstance(scan, IntermediateScan) else scan
                by_table[scan] = [(scan, [*self.inputs.kept.get(keeper.id, [])])]
            elif scan.table is None:
                by_table.setdefault(None, []).append((scan, [None]))
            else:
                key_filters = self.key_filters.get(scan.id, ())
                tests = self._shared.once(scan.id, partial(reader_tests, scan, self.environment, key_filters))
                parts = file_parts(scan, self.environment, key_filters, tests)
                by_table.setdefault(scan.table.qualified_name, []).append((scan, [*parts]))
        sources = list(by_table.values())
        if all(isinstance(scan, TableScan) for scan in self.fragment.roots):
            # Hadoop starts with the largest input, which decides the order of a UNION ALL's rows.
            sources.sort(key=lambda scans: -max([sum(map(_size, parts)) for _, parts in scans]))
        return sources

    def run_map(self, task: MapTask, ahead: Mapper = map) -> TaskOutput:
        context, wanted = self._context(), set(task.scans)
        running = build([scan for scan in self.fragment.roots if scan.id in wanted], self.fragment, context)
        reads_ahead = ahead is not map and not self.environment.is_watched and len(task.parts) > 1

        def read(item: tuple[int, Part]) -> tuple[Any, Part, Iterable[Batch], list[FileWarning]]:
            scan, part = running[item[0]], item[1]
            warnings: list[FileWarning] = []
            batches = scan.read(part, warnings)
            # A file that cannot be split may be too large to hold.
            is_held = reads_ahead and _size(part) <= 2 * self.environment.limits.split
            return scan, part, list(batches) if is_held else batches, warnings

        for scan, part, batches, warnings in ahead(
            read, (p for p in task.parts if not running[p[0]].is_done)
        ):
            if not scan.is_done:
                scan.feed(part, batches)
                context.output.warnings += warnings
        for scan_id in task.scans:
            running[scan_id].finish()
        return context.output

    def take_shuffled(self) -> list[tuple[int, Tagged]]:
        """Hand over each reducer that has rows, with its chunks. Without any rows, one still runs."""
        assert self.shuffle
        by_reducer: dict[int, Tagged] = {}
        for tag, source in self.shuffle.inputs.items():
            for sent in self.inputs.shuffled.get(source.sink.id, []):
                by_reducer.setdefault(sent.reducer, []).append((tag, sent.chunk))
        self.inputs.shuffled.clear()
        return sorted(by_reducer.items()) or [(0, [])]

    @property
    def samples(self) -> Sequence[list[pa.Array]]:
        return [sample for samples in self.inputs.samples.values() for sample in samples]

    def run_reduce(
        self, number: int, delivery: Delivery, ranges: Iterable[Range], ahead: Mapper = map
    ) -> TaskOutput:
        """Run the reducer of this number on some of its ranges."""
        shuffle, environment, context = self.shuffle, self.environment, self._context(number)
        assert shuffle
        context.group_order = shuffle.group_order(delivery)
        reducer = build([shuffle.reducer], self.fragment, context)[shuffle.reducer.id]
        if is_join := isinstance(shuffle.reducer, Join):
            reducer.by_key = delivery.is_sorted
        if delivery.probe is not None:
            reducer.stream(delivery.probe, partial(_broadcast, reducer, shuffle, delivery), self._shared)

        def arrange(part: Range) -> Iterable[tuple[int, Batch]]:
            with reducer.watched():
                batches = shuffle.arrange(part, delivery, drops_nothing=environment.is_watched)
                return list(batches) if delivery.probe is None else batches

        for inputs in ahead(arrange, ranges):
            for tag, rows in inputs:
                is_whole = is_join and delivery.probe is None
                for batch in [rows] if is_whole else rows.slices(environment.limits.batch):
                    if not reducer.is_done:
                        reducer.receive(batch, tag)
            if shuffle.partition_keys and not delivery.splits_partitions:
                reducer.end_group()
            if reducer.is_done:
                break
        reducer.finish()
        return context.output


def _broadcast(reducer: Running[Any], shuffle: Shuffle, delivery: Delivery, tag: int) -> Batch:
    batch = shuffle.gathered(tag, delivery.broadcast)
    with reducer.watched(batch, tag):
        return batch


def _size(part: Part) -> int:
    return 1 if part is None else part.size


def _weight(part: Part) -> int:
    return part.weight if isinstance(part, FilePart | FileRun) else _size(part)
