"""A vertex as map tasks or reduce tasks. An engine decides where and when they run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

from hiveplay.executor.context import Environment, TaskContext, TaskOutput
from hiveplay.executor.exchange.shuffle import Range, Shuffle
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.operators.scans import FilePart, file_parts
from hiveplay.executor.pipeline import build, running_operators
from hiveplay.formats.model import FileWarning
from hiveplay.plan.expressions import Call, Expression
from hiveplay.plan.operators import (
    GroupBy,
    IntermediateScan,
    Join,
    Limit,
    Operator,
    Script,
    Select,
    TableScan,
)
from hiveplay.plan.stages import EdgeType, Vertex
from hiveplay.vectors.batch import Batch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: What a scan reads at a time. None stands for the one row of a query without FROM.
Part = FilePart | Chunk | None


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
    """The work of one vertex."""

    stage: int
    vertex: Vertex
    environment: Environment
    #: What the sinks of earlier vertices kept, by their ids.
    earlier: Mapping[int, list[Chunk]]

    @cached_property
    def shuffle(self) -> Shuffle | None:
        return Shuffle(self.vertex.roots[0], self.environment.limits.range) if self.vertex.shuffles else None

    @cached_property
    def operators(self) -> set[Operator]:
        return set(running_operators(self.vertex))

    @cached_property
    def scans(self) -> list[Operator]:
        """Where a map task's rows come from. For a Union vertex, these are operators of earlier ones."""
        senders = [edge.sender for edge in self.vertex.inputs if edge.type is EdgeType.CONTAINS]
        return list(dict.fromkeys(senders)) or self.vertex.roots

    def map_tasks(self) -> list[MapTask]:
        """Pack the splits of each table into tasks, small files together as Hive does."""
        is_one = _needs_one_task(self.operators, on_map_side=True)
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
                        and tasks[-1].size + _size(part) > self.environment.limits.split
                    ):
                        tasks.append(MapTask([scan.id]))
                    tasks[-1].parts.append((scan.id, part))
                    tasks[-1].size += _size(part)
        return tasks

    def _sources(self) -> list[list[tuple[Operator, list[Part]]]]:
        """Return the scans with their parts, those of one table together."""
        by_table: dict[object, list[tuple[Operator, list[Part]]]] = {}
        for scan in self.scans:
            if not isinstance(scan, TableScan):
                keeper = scan.source if isinstance(scan, IntermediateScan) else scan
                by_table[scan] = [(scan, [*self.earlier.get(keeper.id, [])])]
            elif scan.table is None:
                by_table.setdefault(None, []).append((scan, [None]))
            else:
                parts = file_parts(scan, self.environment.settings)
                by_table.setdefault(scan.table.qualified_name, []).append((scan, [*parts]))
        sources = list(by_table.values())
        if all(isinstance(scan, TableScan) for scan in self.scans):
            # Hadoop starts with the largest input, which decides the order of a UNION ALL's rows.
            sources.sort(key=lambda scans: -max([sum(map(_size, parts)) for _, parts in scans]))
        return sources

    def run_map(self, task: MapTask, ahead: Mapper = map) -> TaskOutput:
        context, wanted = TaskContext(self.environment, self.earlier), set(task.scans)
        running = build([scan for scan in self.scans if scan.id in wanted], self.operators, context)

        def read(item: tuple[int, Part]) -> tuple[Any, Part, Iterable[Batch], list[FileWarning]]:
            scan, part = running[item[0]], item[1]
            warnings: list[FileWarning] = []
            batches = scan.read(part, warnings)
            # A file that cannot be split may be too large to hold.
            is_held = not self.environment.is_watched and _size(part) <= 2 * self.environment.limits.split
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

    @property
    def needs_one_reducer(self) -> bool:
        """Whether one task must get all the ranges of a reducer."""
        assert self.shuffle
        return not self.shuffle.partition_keys or _needs_one_task(self.operators, on_map_side=False)

    def run_reduce(self, number: int, ranges: Iterable[Range], ahead: Mapper = map) -> TaskOutput:
        """Run the reducer of this number on some of its ranges."""
        shuffle, environment = self.shuffle, self.environment
        assert shuffle
        context = TaskContext(environment, self.earlier, number)
        reducer = build([shuffle.reducer], self.operators, context)[shuffle.reducer.id]

        def arrange(part: Range) -> list[tuple[int, Batch]]:
            with reducer.watched():
                return shuffle.arrange(part, drops_nothing=environment.is_watched)

        for inputs in ahead(arrange, ranges):
            for tag, rows in inputs:
                for batch in (
                    [rows] if isinstance(shuffle.reducer, Join) else rows.slices(environment.limits.batch)
                ):
                    if not reducer.is_done:
                        reducer.receive(batch, tag)
            if shuffle.partition_keys:
                reducer.end_group()
            if reducer.is_done:
                break
        reducer.finish()
        return context.output


def _size(part: Part) -> int:
    return 1 if part is None else part.size


def _needs_one_task(operators: Iterable[Operator], *, on_map_side: bool) -> bool:
    """Return whether the answer would depend on how the rows are shared out."""
    for operator in operators:
        match operator:
            case Limit() | Script():
                return True
            case Select() if any(map(_is_stateful, operator.expressions)):
                return True
            case TableScan() if operator.row_limit is not None:
                return True
            case GroupBy() if on_map_side and operator.needs_whole_groups:
                return True
    return False


def _is_stateful(expression: Expression) -> bool:
    return not expression.is_deterministic and any(
        isinstance(part, Call) and part.function.is_stateful for part in expression.walk()
    )
