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
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, groupby
from typing import Any, NamedTuple, TypeVar

from py4j.protocol import Py4JError
from pyspark import RDD, SparkConf, SparkContext, StorageLevel
from pyspark.cloudpickle import CloudPickler
from pyspark.errors import PySparkException

from hiveplay.conf.limits import PYTHON_FRAMES
from hiveplay.errors import DataError, ExecutionError, HiveError
from hiveplay.executor.context import Environment, Sent, TaskOutput
from hiveplay.executor.engines.local import Progress
from hiveplay.executor.evaluation import bind
from hiveplay.executor.exchange.ranges import Borders
from hiveplay.executor.exchange.shuffle import Delivery, Range, Tagged
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.jobs import Job, MapTask
from hiveplay.functions.definitions import Function, ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call, Expression
from hiveplay.vectors.batch import Batch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ON_THIS_MACHINE = re.compile(r"local(-cluster)?(\[.*\])?|spark://(127\.0\.0\.1|localhost):\d+")


@dataclass(frozen=True)
class _Done:
    """What the driver hears of a task. The chunks that it has shuffled are `_Remote`."""

    #: The number of the reducer, and of the task among those of that reducer or of the map vertex.
    place: tuple[int, int]
    output: TaskOutput


@dataclass(frozen=True, order=True)
class _Remote:
    """Names a chunk that stays in Spark."""

    job: int
    task: tuple[int, int]
    index: int

    def load(self, length: int) -> Batch:
        raise TypeError("these rows are with Spark's workers")


@dataclass(frozen=True)
class _Shuffled:
    name: _Remote
    chunk: Chunk


class _Route(NamedTuple):
    """Where a chunk goes. Its place restores the order of arrival."""

    reducer: int
    tag: int
    place: int
    #: The number of its range, unless it is to be cut into several.
    range: int | None


@dataclass
class _Reducer:
    delivery: Delivery
    borders: Borders | None
    #: The number of its first task among the job's, and how many it has.
    first: int
    tasks: int
    is_whole: bool


@dataclass
class _Shipment:
    """What each task of a job is told."""

    number: int
    job: Job
    reducers: dict[int, _Reducer] = field(default_factory=dict)
    routes: defaultdict[_Remote, list[_Route]] = field(default_factory=lambda: defaultdict(list))


class SparkEngine:
    shares_memory = False

    def __init__(self, environment: Environment, report: Callable[[Progress], None]) -> None:
        self._spark = _connect(environment)
        self._report = report
        #: The records of each job that has run.
        self._records: list[RDD[Any]] = []
        self._shipped: list[Any] = []

    def run(self, jobs: Sequence[Job]) -> list[TaskOutput]:
        return [self._run(job) for job in jobs]

    def _run(self, job: Job) -> TaskOutput:
        # A warning observer stays behind, since what it heard on a worker would not come back.
        job = replace(job, environment=replace(job.environment, observer=None))
        shipment = _Shipment(len(self._records), job)
        records = self._reduce(shipment) if job.shuffle else self._map(shipment)
        self._records.append(records.persist(StorageLevel.MEMORY_AND_DISK))
        output = TaskOutput()
        tasks = _collect(records.filter(lambda record: not isinstance(record, _Shuffled)))
        for task in sorted(tasks, key=lambda task: task.place):
            output.add(task.output)
        return output

    def fetch(self, chunks: Sequence[Chunk]) -> Sequence[Chunk]:
        names = {chunk.source for chunk in chunks if isinstance(chunk.source, _Remote)}
        found = {record.name: record.chunk for record in _collect(self._shuffled(names))} if names else {}
        return [found[each.source] if isinstance(each.source, _Remote) else each for each in chunks]

    def _shuffled(self, names: set[_Remote]) -> RDD[Any]:
        jobs = [self._records[job] for job in sorted({name.job for name in names})]
        records = self._spark.union(jobs) if jobs else self._spark.emptyRDD()
        return records.filter(lambda record: isinstance(record, _Shuffled) and record.name in names)

    def _ship(self, shipment: _Shipment) -> Any:
        self._shipped.append(self._spark.broadcast(_pickled(shipment)))
        return self._shipped[-1]

    def _map(self, shipment: _Shipment) -> RDD[Any]:
        tasks = shipment.job.map_tasks()
        self._report(Progress(shipment.job.fragment.stage, "map", 0, len(tasks)))
        run = partial(_map, self._ship(shipment))
        return self._spark.parallelize(list(enumerate(tasks)), len(tasks)).flatMap(run)

    def _reduce(self, shipment: _Shipment) -> RDD[Any]:
        job, tasks = shipment.job, 0
        for number, chunks in job.take_shuffled():
            shipment.reducers[number] = self._route(shipment, number, chunks, tasks)
            tasks += shipment.reducers[number].tasks
        self._report(Progress(job.fragment.stage, "reduce", 0, tasks))
        shipped, slots = self._ship(shipment), min(tasks, 16 * self._spark.defaultParallelism)
        pieces = self._shuffled(set(shipment.routes)).mapPartitions(partial(_cut, shipped))
        ranges = pieces.repartitionAndSortWithinPartitions(slots, lambda key: key[0])
        return ranges.mapPartitionsWithIndex(partial(_reduce, shipped))

    def _route(self, shipment: _Shipment, reducer: int, chunks: Tagged, first: int) -> _Reducer:
        """Divide a reducer's rows as the local engine would, and note where each chunk goes."""
        assert shipment.job.shuffle
        delivery, division = shipment.job.shuffle.divide(chunks, shipment.job.samples)
        tags = [tag for tag, _ in delivery.broadcast]
        fetched = self.fetch([chunk for _, chunk in delivery.broadcast])
        delivery = delivery._replace(broadcast=list(zip(tags, fetched, strict=True)))
        if isinstance(division, Borders):
            borders, size, is_whole = division, division.count, False
            ranges: list[tuple[int | None, Tagged]] = [(None, chunks)]
        else:
            borders, size, is_whole = None, len(division), division[0].is_all
            ranges = [(index, part.chunks) for index, part in enumerate(division)]
        for index, own in ranges:
            for place, (tag, chunk) in enumerate(own):
                assert isinstance(chunk.source, _Remote)
                shipment.routes[chunk.source].append(_Route(reducer, tag, place, index))
        return _Reducer(delivery, borders, first, 1 if delivery.is_serial else size, is_whole)

    def each(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        if not items:
            return []
        slices = min(len(items), 4 * self._spark.defaultParallelism)
        return _collect(self._spark.parallelize(items, slices).map(partial(_attempt, function)))

    def close(self) -> None:
        """PySpark itself cancels its jobs on Ctrl-C, and the context serves the next statement too."""
        for held in (*self._records, *self._shipped):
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


def _pickled(shipment: _Shipment) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(shipment)
    return buffer.getvalue()


# The functions from here on run on the workers.


def _unpacked(shipped: Any) -> _Shipment:
    sys.setrecursionlimit(PYTHON_FRAMES)
    shipment: _Shipment = pickle.loads(shipped.value)
    return shipment


def _attempt(function: Callable[[_Item], _Result], item: _Item) -> _Result | HiveError:
    """Return a statement's own failure as a value, or Spark would try again and then bury it."""
    try:
        return function(item)
    except HiveError as error:
        return error


def _map(shipped: Any, item: tuple[int, MapTask]) -> Iterator[_Done | _Shuffled | HiveError]:
    shipment, (number, task) = _unpacked(shipped), item
    return _records(_attempt(shipment.job.run_map, task), (0, number), shipment)


def _cut(shipped: Any, records: Iterable[_Shuffled]) -> Iterator[tuple[Any, Any]]:
    """Key the rows by their task, their reducer, their range and their own place."""
    shipment = _unpacked(shipped)
    shuffle = shipment.job.shuffle
    assert shuffle
    for record in records:
        for route in shipment.routes[record.name]:
            reducer, parts = shipment.reducers[route.reducer], {route.range or 0: record.chunk}
            if reducer.borders:
                cut = shuffle.cut(route.tag, record.chunk.load(), reducer.borders)
                parts = {index: part.detached() for index, part in cut.items()}
            for index, part in parts.items():
                yield (
                    (reducer.first + index % reducer.tasks, route.reducer, index, route.place),
                    (route.tag, part),
                )


def _reduce(
    shipped: Any, partition: int, pieces: Iterable[tuple[Any, Any]]
) -> Iterator[_Done | _Shuffled | HiveError]:
    shipment = _unpacked(shipped)

    def run(
        task: int, number: int, own: Iterable[tuple[Any, Any]]
    ) -> Iterator[_Done | _Shuffled | HiveError]:
        reducer = shipment.reducers[number]
        runs = groupby(own, lambda pair: pair[0][2])
        ranges = (Range([piece for _, piece in each], reducer.is_whole) for _, each in runs)
        output = _attempt(partial(shipment.job.run_reduce, number, reducer.delivery), ranges)
        return _records(output, (number, task), shipment)

    for (task, number), own in groupby(pieces, lambda pair: pair[0][:2]):
        yield from run(task, number, own)
    # Without any rows, one reducer still runs.
    if not shipment.routes and not partition:
        yield from run(0, 0, [])


def _records(
    output: TaskOutput | HiveError, place: tuple[int, int], shipment: _Shipment
) -> Iterator[_Done | _Shuffled | HiveError]:
    if isinstance(output, HiveError):
        yield output
        return
    stored, indexes = _stored(output, shipment.job), count()
    for sink, shuffled in output.shuffled.items():
        for reducer, chunk in shuffled:
            name = _Remote(shipment.number, place, next(indexes))
            yield _Shuffled(name, chunk.detached())
            stored.shuffled[sink].append(Sent(reducer, Chunk(name, chunk.length, chunk.size)))
    yield _Done(place, stored)


def _stored(output: TaskOutput, job: Job) -> TaskOutput:
    """Return the output without what it shuffled, and with all other rows in the spool's files."""
    stored, store = TaskOutput(samples=output.samples, warnings=output.warnings), job.environment.spool.store
    for sink, chunks in output.kept.items():
        stored.kept[sink] = store(chunks)
    for sink, written in output.written.items():
        chunks = store([chunk for _, chunk in written])
        stored.written[sink] = list(zip([target for target, _ in written], chunks, strict=True))
    return stored
