"""The engine that runs each stage as a Spark job, with the same tasks and operators as the local one.

Spark schedules, shuffles and retries. What a stage keeps for later goes into the run's spool, a folder that
all workers see. Only the files that a finished task names are ever read, so a lost attempt does no harm.
"""

from __future__ import annotations

import io
import os
import pickle
import re
import sys
import tempfile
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
from hiveplay.executor.context import Environment, TaskOutput
from hiveplay.executor.engines.local import Progress
from hiveplay.executor.evaluation import bind
from hiveplay.executor.exchange.shuffle import Range
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.jobs import Job, MapTask
from hiveplay.functions.definitions import Function, ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call, Expression

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ON_THIS_MACHINE = re.compile(r"local(-cluster)?(\[.*\])?|spark://(127\.0\.0\.1|localhost):\d+")


@dataclass(frozen=True)
class _Mapped:
    """What the driver hears of a map task."""

    output: TaskOutput
    shuffled_size: int


@dataclass(frozen=True)
class _Shuffled:
    """Rows that stay in Spark."""

    #: The task's number and the chunk's, which restore the order of arrival.
    place: tuple[int, int]
    tag: int
    chunk: Chunk


class SparkEngine:
    def __init__(self, environment: Environment, report: Callable[[Progress], None]) -> None:
        self._spark = _connect(environment)
        self._report = report

    def run(self, job: Job) -> TaskOutput:
        tasks, output = job.map_tasks(), TaskOutput()
        # A warning observer stays behind, since what it heard on a worker would not come back.
        shipped = self._spark.broadcast(
            _pickled(replace(job, environment=replace(job.environment, observer=None)))
        )
        records = self._spark.parallelize(list(enumerate(tasks)), len(tasks)).flatMap(partial(_map, shipped))
        records.persist(StorageLevel.MEMORY_AND_DISK)
        try:
            self._report(Progress(job.number, "map", 0, len(tasks)))
            mapped = _collect(records.filter(lambda record: not isinstance(record, _Shuffled)))
            outputs = [task.output for task in mapped]
            if job.shuffle:
                outputs += self._shuffle(job, shipped, records, mapped)
        finally:
            records.unpersist()
            shipped.unpersist()
        for done in outputs:
            output.add(done)
        return output

    def _shuffle(self, job: Job, shipped: Any, records: RDD[Any], mapped: list[_Mapped]) -> list[TaskOutput]:
        assert job.shuffle
        size = sum([task.shuffled_size for task in mapped])
        count = job.shuffle.range_count(size)
        samples = [sample for task in mapped for sample in task.output.samples]
        borders = job.shuffle.borders(samples, count) if count > 1 else None
        reducers = 1 if job.needs_one_reducer else count
        self._report(Progress(job.number, "reduce", 0, reducers))
        pieces = records.filter(lambda record: isinstance(record, _Shuffled)).flatMap(
            partial(_cut, shipped, borders)
        )
        ranges = pieces.repartitionAndSortWithinPartitions(reducers, lambda key: key[0] % reducers)
        return _collect(ranges.mapPartitions(partial(_reduce, shipped, size)))

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        if not items:
            return []
        slices = min(len(items), 4 * self._spark.defaultParallelism)
        return _collect(self._spark.parallelize(items, slices).map(partial(_attempt, function)))

    def close(self) -> None:
        """PySpark itself cancels its jobs on Ctrl-C, and the context serves the next statement too."""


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


def _map(shipped: Any, item: tuple[int, MapTask]) -> Iterator[_Mapped | _Shuffled | HiveError]:
    job, (number, task) = _unpacked(shipped), item
    output = _attempt(job.run_map, task)
    if isinstance(output, HiveError):
        yield output
        return
    for index, (tag, chunk) in enumerate(output.shuffled):
        yield _Shuffled((number, index), tag, chunk.detached())
        job.environment.spool.release([chunk])
    yield _Mapped(_stored(output, job), sum([chunk.size for _, chunk in output.shuffled]))


def _cut(shipped: Any, borders: list[pa.Array] | None, rows: _Shuffled) -> Iterator[tuple[Any, Any]]:
    if borders is None:
        yield (0, rows.place), (rows.tag, rows.chunk)
        return
    shuffle = _unpacked(shipped).shuffle
    assert shuffle
    for index, chunk in shuffle.cut(rows.tag, rows.chunk.load(), borders).items():
        yield (index, rows.place), (rows.tag, chunk.detached())


def _reduce(shipped: Any, size: int, pieces: Iterable[tuple[Any, Any]]) -> Iterator[TaskOutput | HiveError]:
    job = _unpacked(shipped)
    assert job.shuffle
    if job.shuffle.range_count(size) == 1:
        ranges = job.shuffle.uncut((piece for _, piece in pieces), size)
    else:
        ranges = (Range([piece for _, piece in run]) for _, run in groupby(pieces, lambda pair: pair[0][0]))
    output = _attempt(job.run_reduce, ranges)
    yield output if isinstance(output, HiveError) else _stored(output, job)


def _stored(output: TaskOutput, job: Job) -> TaskOutput:
    """Return the output without what it shuffled, and with all other rows in the spool's files."""
    stored, store = TaskOutput(samples=output.samples, warnings=output.warnings), job.environment.spool.store
    for sink, chunks in output.kept.items():
        stored.kept[sink] = store(chunks)
    for sink, written in output.written.items():
        chunks = store([chunk for _, chunk in written])
        stored.written[sink] = list(zip([target for target, _ in written], chunks, strict=True))
    return stored
