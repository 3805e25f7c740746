"""The engine that runs each vertex as a Spark job, with the same tasks and operators as the local one.

Spark schedules, shuffles and retries. What a vertex keeps for later goes into the run's spool, a folder that
all workers see. Only the files that a finished task names are ever read, so a lost attempt does no harm.
"""

from __future__ import annotations

import io
import os
import pickle
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import RDD, SparkConf, SparkContext, StorageLevel
from pyspark.cloudpickle import CloudPickler
from pyspark.errors import PySparkException

from hiveplay.conf.limits import PYTHON_FRAMES
from hiveplay.errors import DataError, ExecutionError, HiveError
from hiveplay.executor.context import Environment, Sent, TaskOutput
from hiveplay.executor.engines.local import Progress
from hiveplay.executor.evaluation import bind
from hiveplay.executor.exchange.shuffle import Range, Shuffle
from hiveplay.executor.jobs import Job, MapTask
from hiveplay.functions.definitions import Function, ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call, Expression
from hiveplay.plan.stages import Vertex

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ON_THIS_MACHINE = re.compile(r"local(-cluster)?(\[.*\])?|spark://(127\.0\.0\.1|localhost):\d+")


@dataclass(frozen=True)
class _Done:
    """What the driver hears of a task."""

    #: The number of the reducer, and of the task among those of that reducer or of the map vertex.
    place: tuple[int, int]
    output: TaskOutput
    #: How many bytes each Reduce Sink sent, by its id.
    sizes: Counter[int]


@dataclass(frozen=True)
class _Shuffled:
    """Rows that stay in Spark."""

    #: The task's place and the chunk's number, which restore the order of arrival.
    place: tuple[int, int, int]
    sent: Sent


class SparkEngine:
    def __init__(self, environment: Environment, report: Callable[[Progress], None]) -> None:
        self._spark = _connect(environment)
        self._report = report
        #: The records of each vertex that has run.
        self._records: dict[Vertex, RDD[Any]] = {}
        self._shipped: list[Any] = []
        self._sizes: Counter[int] = Counter()
        self._samples: dict[int, list[list[pa.Array]]] = {}

    def run(self, job: Job) -> TaskOutput:
        # A warning observer stays behind, since what it heard on a worker would not come back.
        shipped = self._spark.broadcast(
            _pickled(replace(job, environment=replace(job.environment, observer=None)))
        )
        self._shipped.append(shipped)
        records = self._reduce(job, job.shuffle, shipped) if job.shuffle else self._map(job, shipped)
        self._records[job.vertex] = records.persist(StorageLevel.MEMORY_AND_DISK)
        output = TaskOutput()
        tasks = _collect(records.filter(lambda record: not isinstance(record, _Shuffled)))
        for task in sorted(tasks, key=lambda task: task.place):
            output.add(task.output)
            self._sizes += task.sizes
        self._samples |= output.samples
        output.samples.clear()
        return output

    def _map(self, job: Job, shipped: Any) -> RDD[Any]:
        tasks = job.map_tasks()
        self._report(Progress(job.stage, "map", 0, len(tasks)))
        return self._spark.parallelize(list(enumerate(tasks)), len(tasks)).flatMap(partial(_map, shipped))

    def _reduce(self, job: Job, shuffle: Shuffle, shipped: Any) -> RDD[Any]:
        size, tags = sum([self._sizes[sink] for sink in shuffle.tags]), shuffle.tags
        count = shuffle.range_count(size)
        samples = [sample for sink in tags for sample in self._samples.pop(sink, [])]
        borders = shuffle.borders(samples, count) if count > 1 else None
        each = 1 if job.needs_one_reducer else count
        tasks = min(job.vertex.reducers * each, max(count, 4 * self._spark.defaultParallelism))
        self._report(Progress(job.stage, "reduce", 0, tasks))
        sources = dict.fromkeys([edge.source for edge in job.vertex.shuffles])
        records = self._spark.union([self._records[source] for source in sources])
        pieces = records.filter(lambda record: isinstance(record, _Shuffled) and record.sent.sink in tags)
        ranges = pieces.flatMap(partial(_cut, shipped, borders, each)).repartitionAndSortWithinPartitions(
            tasks, lambda key: key[0][0] * each + key[0][1]
        )
        return ranges.mapPartitionsWithIndex(partial(_reduce, shipped, size))

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        if not items:
            return []
        slices = min(len(items), 4 * self._spark.defaultParallelism)
        return _collect(self._spark.parallelize(items, slices).map(partial(_attempt, function)))

    def close(self) -> None:
        """PySpark itself cancels its jobs on Ctrl-C, and the context serves the next statement too."""
        for held in (*self._records.values(), *self._shipped):
            held.unpersist()


def _connect(environment: Environment) -> SparkContext:
    master = environment.settings.get("hiveplay.spark.master") or ""
    conf = SparkConf().setMaster(master).setAppName("hiveplay")
    conf.setAll([("spark.ui.showConsoleProgress", "false"), ("spark.log.level", "OFF")])
    if _ON_THIS_MACHINE.fullmatch(master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        conf.setAll([("spark.driver.host", "127.0.0.1"), ("spark.ui.enabled", "false")])
    with tempfile.TemporaryFile() as log:
        try:
            with _standard_error_to(log.fileno()):
                return SparkContext.getOrCreate(conf)
        except (Py4JError, PySparkException) as error:
            log.seek(0)
            hint = "Spark needs Java 17 or later, and a master that it can reach.\n"
            hint += log.read()[-1000:].decode(errors="replace")
            detail = f"Spark did not start: {_cause(error)}"
            raise ExecutionError("spark.SparkTask", detail, hint=hint.strip()) from error


@contextmanager
def _standard_error_to(descriptor: int) -> Iterator[None]:
    """The JVM keeps the standard error that it starts with, and its chatter is not for the user."""
    saved = os.dup(2)
    os.dup2(descriptor, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _collect(results: RDD[Any]) -> list[Any]:
    try:
        collected: list[Any] = results.collect()
    except Py4JError as error:
        raise DataError(f"Spark gave up: {_cause(error)}", hint=str(error)[:4000]) from error
    for result in collected:
        if isinstance(result, HiveError):
            raise result
    return collected


def _cause(error: Exception) -> str:
    return str(getattr(error, "java_exception", error)).partition("\n")[0]


class _Pickler(CloudPickler):  # type: ignore[misc]
    def reducer_override(self, obj: object) -> Any:
        # Kernels know a built-in function by its identity.
        if isinstance(obj, Function) and builtin(obj.name) is obj:
            return builtin, (obj.name,)
        # A binding may hold a cache or a library's object, which do not pickle, so the worker makes its own.
        if isinstance(obj, Call) and _binds_alike(obj):
            return _called, (obj.function, obj.operands)
        return super().reducer_override(obj)


def _called(function: ScalarFunction, operands: Sequence[Expression]) -> Call:
    return Call(function, bind(function, operands), operands)


def _binds_alike(call: Call) -> bool:
    """An operand that has become a constant since the call was bound may lead to other types."""
    try:
        bound = bind(call.function, call.operands)
    except HiveError:
        return False
    return (bound.takes, bound.returns) == (call.bound.takes, call.bound.returns)


def _pickled(job: Job) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(job)
    return buffer.getvalue()


# The functions from here on run on the workers.


def _unpacked(shipped: Any) -> Job:
    sys.setrecursionlimit(PYTHON_FRAMES)
    job: Job = pickle.loads(shipped.value)
    return job


def _attempt(function: Callable[[_Item], _Result], item: _Item) -> _Result | HiveError:
    """Return a statement's own failure as a value, or Spark would try again and then bury it."""
    try:
        return function(item)
    except HiveError as error:
        return error


def _map(shipped: Any, item: tuple[int, MapTask]) -> Iterator[_Done | _Shuffled | HiveError]:
    job, (number, task) = _unpacked(shipped), item
    return _records(_attempt(job.run_map, task), (0, number), job)


def _cut(
    shipped: Any, borders: list[pa.Array] | None, tasks: int, rows: _Shuffled
) -> Iterator[tuple[Any, Any]]:
    """Key the rows by their task's place, their range and their own place. Each reducer has `tasks` tasks."""
    sink, reducer, chunk = rows.sent
    if borders is None:
        yield ((reducer, 0), 0, rows.place), (sink, chunk)
        return
    shuffle = _unpacked(shipped).shuffle
    assert shuffle
    for index, part in shuffle.cut(shuffle.tags[sink], chunk.load(), borders).items():
        yield ((reducer, index % tasks), index, rows.place), (sink, part.detached())


def _reduce(
    shipped: Any, size: int, partition: int, pieces: Iterable[tuple[Any, Any]]
) -> Iterator[_Done | _Shuffled | HiveError]:
    job = _unpacked(shipped)
    shuffle = job.shuffle
    assert shuffle
    tagged = ((key, (shuffle.tags[sink], chunk)) for key, (sink, chunk) in pieces)
    is_idle = True
    for place, own in groupby(tagged, lambda pair: pair[0][0]):
        if shuffle.range_count(size) == 1:
            ranges = shuffle.uncut((piece for _, piece in own), size)
        else:
            ranges = (Range([piece for _, piece in run]) for _, run in groupby(own, lambda pair: pair[0][1]))
        is_idle = False
        yield from _records(_attempt(partial(job.run_reduce, place[0]), ranges), place, job)
    # Without any rows, one reducer still runs.
    if is_idle and not size and not partition:
        yield from _records(_attempt(partial(job.run_reduce, 0), []), (0, 0), job)


def _records(
    output: TaskOutput | HiveError, place: tuple[int, int], job: Job
) -> Iterator[_Done | _Shuffled | HiveError]:
    if isinstance(output, HiveError):
        yield output
        return
    sizes: Counter[int] = Counter()
    for index, sent in enumerate(output.shuffled):
        yield _Shuffled((*place, index), sent._replace(chunk=sent.chunk.detached()))
        job.environment.spool.release([sent.chunk])
        sizes[sent.sink] += sent.chunk.size
    yield _Done(place, _stored(output, job), sizes)


def _stored(output: TaskOutput, job: Job) -> TaskOutput:
    """Return the output without what it shuffled, and with all other rows in the spool's files."""
    stored, store = TaskOutput(samples=output.samples, warnings=output.warnings), job.environment.spool.store
    for sink, chunks in output.kept.items():
        stored.kept[sink] = store(chunks)
    for sink, written in output.written.items():
        chunks = store([chunk for _, chunk in written])
        stored.written[sink] = list(zip([target for target, _ in written], chunks, strict=True))
    return stored
