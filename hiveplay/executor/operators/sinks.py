"""The operators at which a task's rows end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import pyarrow as pa

from hiveplay.conf import limits
from hiveplay.datatypes.decimals import format_decimal
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.types import DecimalType, HiveType
from hiveplay.errors import DataError
from hiveplay.executor.context import Sent, Target, TaskContext
from hiveplay.executor.exchange.partitioning import Partitioner, bucket_numbers
from hiveplay.executor.exchange.shuffle_input import ShuffleInput
from hiveplay.executor.exchange.spool import in_parts
from hiveplay.executor.operators.base import Running
from hiveplay.executor.projection import project, projector
from hiveplay.plan.operators import FileSink, ListSink, Operator, ReduceSink, Slot, ToNextStage, ToTable
from hiveplay.syntax.tree import WriteType
from hiveplay.vectors.batch import Batch, Buffer
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.dictionaries import decoded
from hiveplay.vectors.indexes import order_of, sizes_of
from hiveplay.vectors.keys import comparable, group_numbers, run_offsets

#: How many rows wait together, in memory or in one file.
_CHUNK_ROWS = 1 << 17
#: The column that holds the number of each row's reducer, where there are several.
_REDUCER = "reducer"


def by_position(schema: Sequence[Slot], batch: Batch) -> Batch:
    return Batch(
        {str(i): batch.stored[slot.name] for i, slot in enumerate(schema)}, batch.length, batch.lineage
    )


def named_for(schema: Sequence[Slot], batch: Batch) -> Batch:
    """Undo `by_position`."""
    return batch.with_columns({slot.name: batch.stored[str(i)] for i, slot in enumerate(schema)})


class RunningReduceSink(Running[ReduceSink]):
    def open(self) -> None:
        compiler = self.context.compiler
        self._input = ShuffleInput(self.plan)
        self._columns = {name: projector(compiler, e) for e, name in self._input.names.items()}
        if reducers := self.context.environment.reducers.get(self.plan.id):
            self._columns[_REDUCER] = Partitioner(self.plan, reducers, compiler)
        self._buffer = Buffer(_CHUNK_ROWS)

    def process(self, batch: Batch, tag: int) -> None:
        batch = project(batch, self._columns)
        if self.watcher:
            batch = batch.with_lineage(self.announce(self._input.outputs(batch)).lineage)
        for rows in self._buffer.add(batch):
            self._send(rows)

    def close(self) -> None:
        for rows in self._buffer.drain():
            self._send(rows)

    def _send(self, rows: Batch) -> None:
        environment, output = self.context.environment, self.context.output
        rows = rows if self.watcher else self._input.without_low_ranks(self._input.top(rows))
        rows = rows.decoded(but_shared=True)
        output.samples[self.plan.id].append(self._input.sample(rows, rows.size, environment.limits.range))
        for reducer, part in self._by_reducer(rows):
            output.shuffled[self.plan.id].append(Sent(reducer, environment.spool.keep(part)))

    def _by_reducer(self, rows: Batch) -> Iterator[tuple[int, Batch]]:
        if _REDUCER not in rows.columns:
            yield 0, rows
            return
        rows = rows.take(order_of(rows.columns[_REDUCER]))
        reducers = decoded(rows.stored.pop(_REDUCER))
        for start, end in pairwise(run_offsets([reducers], rows.length).to_pylist()):
            reducer = reducers[start].as_py()
            if self.watcher:
                self.watcher.partitioned(self.plan, reducer, end - start)
            yield reducer, rows.slice(start, end - start)


class BroadcastingSink(RunningReduceSink):
    """Keeps its rows for a map join."""

    def _send(self, rows: Batch) -> None:
        kept = by_position(self.plan.schema, self._input.outputs(rows)).decoded()
        self.context.output.kept[self.plan.id].append(self.context.environment.spool.keep(kept))


class KeepingSink(Running[Operator]):
    """Keeps its rows for a later stage or for the user."""

    def open(self) -> None:
        self._schema = self.plan.parent.schema
        self._buffer = Buffer(_CHUNK_ROWS)

    def process(self, batch: Batch, tag: int) -> None:
        for rows in self._buffer.add(by_position(self._schema, batch)):
            self._keep(rows)

    def close(self) -> None:
        for rows in self._buffer.drain():
            self._keep(rows)

    def _keep(self, rows: Batch) -> None:
        # A shared dictionary would stay in memory for as long as a result does.
        rows = rows.decoded(but_shared=self._is_read_back)
        self.context.output.kept[self.plan.id].append(self.context.environment.spool.keep(rows))

    @property
    def _is_read_back(self) -> bool:
        plan = self.plan
        return not isinstance(plan, FileSink | ListSink) or isinstance(
            getattr(plan, "destination", None), ToNextStage
        )


class Handover(Running[Operator]):
    """Stands for a File Output and for the `scan` of the next stage, with nothing kept between them."""

    def __init__(self, plan: Operator, context: TaskContext, scan: Operator) -> None:
        super().__init__(plan, context)
        self._schemas = plan.parent.schema, scan.schema

    def process(self, batch: Batch, tag: int) -> None:
        self.forward(named_for(self._schemas[1], by_position(self._schemas[0], batch)))


class UnionSink(KeepingSink):
    """Stands behind `plan`, and keeps its rows for a Union vertex. Nobody watches it."""

    def open(self) -> None:
        self._schema, self._buffer, self.watcher = self.plan.schema, Buffer(_CHUNK_ROWS), None


class WritingSink(KeepingSink):
    """Sorts its rows by the partition and the bucket that they belong to. `staging` writes the files."""

    def open(self) -> None:
        super().open()
        assert isinstance(self.plan, FileSink)
        destination = self.plan.destination
        self._target = destination if isinstance(destination, ToTable) else None
        self._width = len(self._target.columns if self._target else self.plan.parent.schema)
        self._partitions: set[tuple[str, ...]] = set()

    def _keep(self, rows: Batch) -> None:
        rows = rows.decoded()
        arrays, slots = list(rows.columns.values()), self.plan.parent.schema[self._width :]
        dynamic, buckets = arrays[self._width :], self._buckets(arrays)
        keys = [comparable(column, slot.type) for column, slot in zip(dynamic, slots, strict=True)]
        keys += [] if buckets is None else [buckets]
        rows, written = rows.only(map(str, range(self._width))), self.context.output.written[self.plan.id]
        if not keys:
            written.append((((), self.context.reducer), self.context.environment.spool.keep(rows)))
            return
        numbers, _ = group_numbers(keys, rows.length)
        order = order_of(numbers)
        offsets = run_offsets([numbers.take(order)], rows.length)
        targets = list(self._targets(order.take(offsets[:-1]), dynamic, buckets))
        chunks = in_parts(rows.take(order), sizes_of(offsets).to_pylist())
        written += zip(targets, self.context.environment.spool.keep_together(chunks), strict=True)

    def _buckets(self, arrays: Sequence[pa.Array]) -> pa.Array | None:
        target = self._target
        if not target or not (table := target.table).buckets or target.write_type is WriteType.DELETE:
            return None
        places = [[column.name for column in target.columns].index(name) for name in table.buckets.columns]
        types = [target.columns[place].type for place in places]
        murmur = table.properties.get("bucketing_version") == "2"
        return bucket_numbers([arrays[place] for place in places], types, table.buckets.count, murmur=murmur)

    def _targets(
        self, rows: pa.Array, dynamic: Sequence[pa.Array], buckets: pa.Array | None
    ) -> Iterator[Target]:
        settings = self.context.environment.settings
        default = settings.get("hive.exec.default.partition.name") or ""
        texts = [
            _folder_names(column.take(rows), slot.type, default)
            for column, slot in zip(dynamic, self.plan.parent.schema[self._width :], strict=True)
        ]
        limit = settings.number("hive.exec.max.dynamic.partitions.pernode")
        for index, bucket in enumerate(
            [self.context.reducer] * len(rows) if buckets is None else buckets.take(rows).to_pylist()
        ):
            values = tuple([column[index] for column in texts])
            self._partitions.add(values)
            if values and len(self._partitions) > limit:
                raise DataError(
                    f"One task tried to create more than {limit} dynamic partitions",
                    hint="Raise hive.exec.max.dynamic.partitions.pernode, unless the cause is that the "
                    "partition columns are not last in the select list.",
                )
            limits.PARTITIONS.check(len(self._partitions))
            yield values, bucket


def _folder_names(column: pa.Array, type: HiveType, default: str) -> list[str]:
    # As in a PARTITION clause, a decimal loses its trailing zeros.
    spell = format_decimal if isinstance(type, DecimalType) else formatter(type)
    texts = ["" if value is None else spell(value) for value in to_values(column, type)]
    return [text or default for text in texts]
