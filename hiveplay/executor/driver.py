"""Runs the jobs of a plan, and hands each what the earlier ones have left for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.errors import DataError, UnsupportedError
from hiveplay.executor.context import Environment, TaskOutput
from hiveplay.executor.engines.local import Engine
from hiveplay.executor.exchange.shuffle_input import ShuffleInput
from hiveplay.executor.file_parts import bytes_read
from hiveplay.executor.jobs import Job
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.executor.scheduling.key_filters import KeySource
from hiveplay.executor.scheduling.schedule import Schedule
from hiveplay.java.exceptions import JavaError
from hiveplay.plan.operators import MapJoin, Operator, ReduceSink, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.vectors.columns import arrow_type
from hiveplay.vectors.conditions import Condition

#: A filter may have as many keys as this, or only the fewer if it has to be hashed anew for each batch.
_MOST_KEYS, _MOST_HASHED_KEYS = 1 << 22, 1 << 16


def run_jobs(plan: Plan, environment: Environment, engine: Engine, output: TaskOutput) -> None:
    """Add to `output` what the last sinks get. Rows between jobs are dropped after their last use."""
    schedule = Schedule(plan, environment)
    driver = _Driver(schedule, environment, engine, output)
    with failures_as_in_hive():
        for wave in schedule.waves(driver.is_light):
            driver.run(wave)


@contextmanager
def failures_as_in_hive() -> Iterator[None]:
    try:
        yield
    except JavaError as error:
        raise DataError(error.message, hint=error.hint) from error
    except (pa.ArrowCapacityError, pa.ArrowInvalid) as error:
        if isinstance(error, pa.ArrowInvalid) and "overflow" not in str(error):
            raise
        hint = "Rows with one key are held together. If they are just very wide, lower hiveplay.batch.size."
        raise UnsupportedError("more than 2 GB of one column at a time", hint=hint) from error


class _Driver:
    def __init__(
        self, schedule: Schedule, environment: Environment, engine: Engine, output: TaskOutput
    ) -> None:
        self._schedule = schedule
        self._environment = environment
        self._engine = engine
        self._output = output
        #: The jobs that may have taken some of their rows in earlier ones, and keep their hash tables.
        self._begun: dict[Fragment, Job] = {}
        self._done: set[Fragment] = set()
        #: For each sink, how many jobs are still to read it.
        self._readers = Counter(
            [sink for fragment in schedule.fragments for sink in schedule.reads(fragment)]
        )

    def is_light(self, fragment: Fragment) -> bool:
        """Return whether a fragment that is ready has no more than a task or two of work."""
        sinks = [self._schedule.source_of(sink).id for sink in fragment.inputs]
        shuffled = [sent.chunk for sink in sinks for sent in self._output.shuffled.get(sink, ())]
        kept = [chunk for sink in sinks for chunk in self._output.kept.get(sink, ())]
        size = sum(map(bytes_read, fragment.roots)) + 4 * sum([chunk.size for chunk in shuffled + kept])
        return size <= self._environment.limits.split // 2

    def run(self, wave: list[Fragment]) -> None:
        jobs = [self._job(fragment) for fragment in wave]
        together = [jobs]
        if self._engine.shares_memory and self.is_light(wave[0]):
            # Light jobs are mostly Python, so threads would only take turns.
            together = [[job] for job in jobs]
        elif self._engine.shares_memory:
            jobs[0].bypasses = dict(self._bypasses(wave[0]))
        for sink in [sink for fragment in wave for sink in self._schedule.reads(fragment)]:
            self._readers[sink] -= 1
            if not self._readers[sink]:
                self._output.forget(sink.id)
        for some in together:
            for done in self._engine.run(some):
                self._output.add(done)
        self._done.update(wave)

    def _bypasses(self, fragment: Fragment) -> Iterator[tuple[Operator, Job]]:
        """Yield the chain of jobs that can take this fragment's rows as they come, each with its sink."""
        while found := self._schedule.only_reader(fragment, self._done):
            sink, fragment = found
            if not (job := self._job(fragment)).can_bypass(sink):
                return
            self._begun[fragment] = job
            yield sink, job

    def _job(self, fragment: Fragment) -> Job:
        schedule = self._schedule
        inputs = self._output.of_sinks({sink.id: schedule.source_of(sink).id for sink in fragment.inputs})
        if job := self._begun.pop(fragment, None):
            job.inputs = inputs
            return job
        by_column: defaultdict[tuple[TableScan, str], list[KeySource]] = defaultdict(list)
        for each in schedule.filters[fragment]:
            by_column[each.scan, each.column].append(each.source)
        filters = defaultdict(list)
        for (scan, column), sources in by_column.items():
            if condition := self._condition(scan, column, sources):
                filters[scan.id].append((column, condition))
        if schedule.may_skip_rows(fragment) and (bound := self._top_bound(fragment)):
            filters[fragment.roots[0].id].append(bound)
        return Job(fragment, self._environment, inputs, schedule.order_need(fragment), filters)

    def _top_bound(self, fragment: Fragment) -> tuple[str, Condition] | None:
        last = fragment.operators[-1]
        if not (isinstance(last, ReduceSink) and last.top_n):
            return None
        from hiveplay.executor.scheduling.top_bounds import key_scan

        if not (first := key_scan(fragment)):
            return None
        # The real scan gives the warnings.
        unobserved = replace(self._environment, observer=None, warns=False)
        (done,) = self._engine.run([Job(first.fragment, unobserved, TaskOutput())])
        chunks = self._engine.fetch([sent.chunk for sent in done.shuffled[last.id]])
        bound = first.bound([chunk.load() for chunk in chunks])
        return (first.column, bound) if bound else None

    def _condition(self, scan: TableScan, column: str, sources: list[KeySource]) -> Condition | None:
        """Return the test for the keys that all sources have, unless that takes longer than it can save."""
        type, common = arrow_type(next(slot.type for slot in scan.schema if slot.name == column)), None
        most = 2 * _MOST_HASHED_KEYS if type == pa.string() else _MOST_KEYS
        for source in sources:
            if (keys := self._keys(source, min(most, bytes_read(scan) // 16))) is not None:
                if keys.type != type:
                    narrowed = keys.cast(type, safe=False)
                    keys = narrowed.filter(pc.equal(narrowed, keys))
                common = Condition.one_of(keys.filter(common.holds(keys)) if common else keys)
        members = common.members if common else None
        return None if members and not members.is_dense and len(members) > _MOST_HASHED_KEYS else common

    def _keys(self, source: KeySource, most: int) -> pa.Array | None:
        sink, place = source
        computed = self._schedule.source_of(sink).id
        if isinstance(sink, ReduceSink) and not isinstance(sink.children[0], MapJoin):
            chunks = [sent.chunk for sent in self._output.shuffled.get(computed, [])]
            name = ShuffleInput(sink).names[sink.outputs[place]]
        else:
            chunks, name = self._output.kept.get(computed, []), str(place)
        if sum([chunk.length for chunk in chunks]) > most:
            return None
        columns = [chunk.load().only([name]).decoded().stored[name] for chunk in self._engine.fetch(chunks)]
        return pa.concat_arrays([pa.array([], arrow_type(sink.schema[place].type)), *columns])
