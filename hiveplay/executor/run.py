"""Runs a plan: its vertices in order, then the writing of its files, then the fetch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import Field, Value
from hiveplay.errors import DataError, HiveError, UnsupportedError
from hiveplay.executor.context import Environment, Limits, TaskOutput
from hiveplay.executor.driver import failures_as_in_hive, run_jobs
from hiveplay.executor.engines.local import Engine, LocalEngine, Progress
from hiveplay.executor.exchange.spool import Chunk, Spool
from hiveplay.executor.file_parts import FilePart, FileRun, bytes_read
from hiveplay.executor.file_writer import StagedPartition, stage
from hiveplay.executor.jobs import Job
from hiveplay.executor.observer import Observer
from hiveplay.executor.operators.sinks import named_for
from hiveplay.executor.result_file import read_back
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.formats.model import FileWarning
from hiveplay.plan.operators import FileSink, TableScan, ToTable
from hiveplay.plan.stages import FetchStage, Plan, Vertex
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.stray_bytes import without_strays

if TYPE_CHECKING:
    from hiveplay.executor.row_changes import Rewrite

__all__ = ["FetchError", "Options", "Outcome", "Progress", "StagedPartition", "execute"]


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    #: An existing folder in the warehouse, which the caller removes. Without one, nothing is written.
    staging: Path | None = None
    #: A folder that Spark's workers see too, under which a run keeps what passes between its stages.
    scratch: Path | None = None
    observer: Observer | None = None
    #: Folders and files that ADD FILE named, which the child process of a TRANSFORM finds beside it.
    resources: Sequence[Path] = ()
    #: Told of a file that reads as in Hive, but surely not as its owner meant.
    warn: Callable[[str], None] | None = None
    #: Called on the caller's thread, whenever a part of a stage is done.
    progress: Callable[[Progress], None] | None = None


class FetchError(HiveError):
    """A `DataError` in a query that needs no job, where Hive reports it as a failure to fetch."""

    exit_code = 1

    def __init__(self, cause: DataError) -> None:
        message = f"java.io.IOException: org.apache.hadoop.hive.ql.metadata.HiveException: {cause.detail}"
        super().__init__(message, hint=cause.hint)


@dataclass(frozen=True)
class Outcome:
    """A finished run, which no longer reads the warehouse."""

    #: For each sink in `plan.writes`. One without dynamic partitions has exactly one entry, even of no rows.
    staged: dict[FileSink, list[StagedPartition]]
    #: The files from which an UPDATE, a DELETE or a MERGE took rows, and how many each clause got.
    rewrites: list[Rewrite]
    changed: dict[str, int]
    #: The rows of each sink in `plan.gathering`.
    gathered: dict[FileSink, list[tuple[Value, ...]]]
    _plan: Plan
    _chunks: Sequence[Chunk]
    #: Its files last as long as it does.
    _spool: Spool

    def batches(self) -> Iterator[list[pa.Array]]:
        """Yield the result as Hive hands it over, with an array for each column."""
        # As a generator it keeps `self`, and so the spool's files, for as long as it is read.
        yield from _as_fetched(self._chunks, self._plan)

    def rows(self) -> Iterator[tuple[Value, ...]]:
        return rows_of(self.batches(), self._plan.columns)


def _as_fetched(chunks: Iterable[Chunk], plan: Plan) -> Iterator[list[pa.Array]]:
    is_from_job, types = plan.fetch and plan.fetch.source, [column.type for column in plan.columns]
    for chunk in chunks:
        for batch in chunk.load().slices(1 << 15):
            arrays = list(map(without_strays, batch.columns.values()))
            yield list(map(read_back, arrays, types)) if is_from_job else arrays


def rows_of(batches: Iterable[list[pa.Array]], columns: Sequence[Field]) -> Iterator[tuple[Value, ...]]:
    for arrays in batches:
        for start in range(0, len(arrays[0]), 4096):
            pairs = zip(arrays, columns, strict=True)
            yield from zip(*[to_values(array.slice(start, 4096), c.type) for array, c in pairs], strict=True)


def _only_fragment(plan: Plan) -> Fragment | None:
    """Return the fragment that is all of a query's work, if there is one."""
    match plan.vertices(), plan.fetch:
        case [], FetchStage(scan=TableScan() as scan) as fetch:
            return Fragment.of(fetch.number, Vertex(name="fetch", roots=[scan]))
        case [(step, vertex)], FetchStage(scan=None):
            return Fragment.of(step.number, vertex)
    return None


def is_streamable(plan: Plan, settings: Settings) -> bool:
    """Return whether a query only maps many splits to rows, so that its first rows need not wait."""
    fragment, is_local = _only_fragment(plan), (settings.get("hiveplay.engine") or "").lower() != "spark"
    if not (
        fragment and is_local and plan.fetch and plan.fetch.limit is None and not fragment.needs_one_task
    ):
        return False
    return sum(map(bytes_read, fragment.roots)) > 2 * Limits.of(settings).split


def stream(plan: Plan, options: Options, check: Callable[[Iterable[Path]], None]) -> Iterator[list[pa.Array]]:
    """Yield the result of a plan that `is_streamable`, task by task. `check` sees the files of each."""
    limits, fragment, fetch = Limits.of(options.settings), _only_fragment(plan), plan.fetch
    assert fragment
    assert fetch
    spool, warnings = Spool(limits.memory // 2), []
    environment = Environment(options.settings, limits, spool, options.observer, (), bool(options.warn))
    job = Job(fragment, environment, TaskOutput())
    engine, failures = (
        LocalEngine(environment, lambda _: None),
        _fetching if fetch.scan else failures_as_in_hive,
    )
    with spool.emptied_on_failure(), closing(engine), failures():
        for task, output in engine.one_by_one(job):
            check([path for _, p in task.parts if isinstance(p, FilePart | FileRun) for path in p.paths])
            warnings += output.warnings
            yield from _as_fetched(output.kept[(fetch.source or fetch.sink).id], plan)
    if options.warn:
        _warn_once_for_each_cause(warnings, options.warn)


@contextmanager
def _fetching() -> Iterator[None]:
    try:
        with failures_as_in_hive():
            yield
    except DataError as error:
        raise FetchError(error) from error


def execute(plan: Plan, options: Options) -> Outcome:
    limits = Limits.of(options.settings)
    vertices = plan.vertices()
    shared = [vertex for _, vertex in vertices if vertex.reducers > 1]
    reducers = {edge.sender.id: vertex.reducers for vertex in shared for edge in vertex.shuffles}
    files = {operator: vertex.reducers for vertex in shared for operator in vertex.operators()}
    spark = _uses_spark(options) and bool(vertices)
    # The rest of the memory is for the tasks at work.
    spool = Spool(limits.memory // 2, options.scratch if spark else None)
    environment = Environment(
        options.settings, limits, spool, options.observer, options.resources, bool(options.warn), reducers
    )
    output, staged, rewrites, changed = TaskOutput(), {}, [], {}
    with spool.emptied_on_failure(), _engine(environment, options, spark=spark) as engine:
        run_jobs(plan, environment, engine, output)
        if options.staging:
            written = {sink: output.written[sink.id] for sink in plan.writes}
            if any(isinstance(s.destination, ToTable) and s.destination.write_type for s in written):
                from hiveplay.executor.row_changes import ChangedRows

                rows = ChangedRows(plan)
                written = {sink: rows.take(sink, parts) for sink, parts in written.items()}
                rewrites, changed = rows.rewrite(options.staging, options.settings, engine), rows.counts
            for sink, parts in written.items():
                staged[sink] = stage(
                    sink, parts, options.staging, options.settings, engine, files.get(sink, 1)
                )
        chunks = _fetch(plan.fetch, environment, engine, output) if plan.fetch else []
    if options.warn:
        losses = [warning for parts in staged.values() for part in parts for warning in part.warnings]
        _warn_once_for_each_cause([*output.warnings, *losses], options.warn)
    gathered = {sink: _rows(sink, output) for sink in plan.gathering}
    return Outcome(staged, rewrites, changed, gathered, plan, chunks, spool)


def _rows(sink: FileSink, output: TaskOutput) -> list[tuple[Value, ...]]:
    rows: list[tuple[Value, ...]] = []
    for chunk in output.kept[sink.id]:
        pairs = zip(chunk.load().columns.values(), sink.parent.schema, strict=True)
        rows += zip(*[to_values(array, slot.type) for array, slot in pairs], strict=True)
    return rows


def _warn_once_for_each_cause(warnings: Sequence[FileWarning], warn: Callable[[str], None]) -> None:
    causes = set()
    for warning in warnings:
        if warning.key not in causes:
            causes.add(warning.key)
            warn(warning.message)


def _uses_spark(options: Options) -> bool:
    """A watched run stays on this machine."""
    name = (options.settings.get("hiveplay.engine") or "").lower()
    return name == "spark" and not (options.observer and options.observer.sees_everything)


def _engine(environment: Environment, options: Options, *, spark: bool) -> closing[Engine]:
    report = options.progress or (lambda progress: None)
    if not spark:
        return closing(LocalEngine(environment, report))
    if find_spec("pyspark") is None:
        raise UnsupportedError(
            "the Spark engine without PySpark", hint="In hiveplay's checkout, run: pip install '.[spark]'"
        )
    from hiveplay.executor.engines.spark import SparkEngine

    return closing(SparkEngine(environment, report))


def _fetch(fetch: FetchStage, environment: Environment, engine: Engine, output: TaskOutput) -> list[Chunk]:
    if fetch.scan:
        fragment = Fragment.of(fetch.number, Vertex(name="fetch", roots=[fetch.scan]))
        with _fetching():
            output.add(engine.run([Job(fragment, environment, TaskOutput())])[0])
    chunks, room = [], fetch.limit
    for chunk in output.kept[(fetch.source or fetch.sink).id]:
        if room is not None:
            chunk = chunk.first(room)
            room -= chunk.length
        if chunk.length:
            chunks.append(chunk)
    if fetch.source and environment.observer and environment.is_watched:
        for chunk in chunks:
            environment.observer.entering(fetch.sink, named_for(fetch.source.parent.schema, chunk.load()))
            environment.observer.leaving(fetch.sink)
    return chunks
