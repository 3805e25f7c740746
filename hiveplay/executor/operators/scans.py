"""The operators at which a map task's rows begin."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from hiveplay.catalog.acid import AcidFile
from hiveplay.catalog.model import DataFile, Partition, Table
from hiveplay.catalog.names import partition_row
from hiveplay.datatypes.types import Value
from hiveplay.executor.context import Environment
from hiveplay.executor.exchange.spool import Chunk
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.sinks import named_for
from hiveplay.executor.scan_conditions import conditions_of
from hiveplay.formats import reading
from hiveplay.formats.model import FileWarning, Layout, Request, Rows, Split
from hiveplay.plan.operators import (
    BLOCK_OFFSET,
    INPUT_FILE_NAME,
    ROW_ID,
    GroupBy,
    Limit,
    Operator,
    ReduceSink,
    TableScan,
)
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import to_array, to_scalar
from hiveplay.vectors.conditions import Condition, passing_rows
from hiveplay.vectors.dictionaries import constant


class FilePart(NamedTuple):
    """One split of a table, with all that is needed to read it."""

    file: DataFile
    split: Split
    layout: Layout
    partition: Partition | None

    @property
    def size(self) -> int:
        return self.split.end - self.split.start

    def read(self, request: Request, *, row_ids: bool = False) -> Iterator[tuple[Rows, pa.Array | None]]:
        """Yield its rows, and their ROW__IDs if those are asked for and the table has them."""
        if isinstance(self.file, AcidFile) and (row_ids or self.file.is_layered):
            from hiveplay.formats.columnar.acid import read_with_ids

            return read_with_ids(self.file, self.split, self.layout, request)
        return ((rows, None) for rows in reading.read(self.split, self.layout, **vars(request)))


def file_splits(file: DataFile, layout: Layout) -> list[Split]:
    if isinstance(file, AcidFile) and file.is_layered and file.size:
        return [Split(file.path, 0, file.size, file.size)]
    return reading.splits(file, layout)


def _splits_once(file: DataFile, layout: Layout, environment: Environment) -> list[Split]:
    return environment.splits.once((file.path, layout.storage.serde), partial(file_splits, file, layout))


def scan_weight(operator: Operator, environment: Environment) -> int:
    """Guess by the first file of a scan how much work it is, in bytes of text. Other operators have none."""
    if not (isinstance(operator, TableScan) and operator.table):
        return 0
    files = ((file, source.partition) for source in operator.inputs for file in source.files if file.size)
    if not (first := next(files, None)):
        return 0
    splits = _splits_once(
        first[0], Layout.of(operator.table, first[1], environment.settings.get), environment
    )
    return bytes_read(operator) * sum([split.weight for split in splits]) // first[0].size


def file_parts(
    scan: TableScan, environment: Environment, key_filters: Sequence[tuple[str, Condition]]
) -> Iterator[FilePart]:
    """Yield the splits of the partitions that the key filters leave."""
    is_large = any(file.size > environment.limits.small for source in scan.inputs for file in source.files)
    coarse = is_large and not environment.is_watched and bool(key_filters or conditions_of(scan))
    for source in [] if any(test.is_impossible for _, test in key_filters) else scan.inputs:
        assert scan.table
        if key_filters and source.partition and not _may_match(scan, source.partition, key_filters):
            continue
        layout = Layout.of(scan.table, source.partition, environment.settings.get)
        for file in source.files:
            splits = _splits_once(file, layout, environment)
            for split in reading.coarser(splits) if coarse else splits:
                yield FilePart(file, split, layout, source.partition)


def _may_match(scan: TableScan, partition: Partition, key_filters: Sequence[tuple[str, Condition]]) -> bool:
    assert scan.table
    values, types = partition_row(scan.table, partition.values), {s.name: s.type for s in scan.schema}
    tests = [(test, to_array([values[name]], types[name])) for name, test in key_filters if name in values]
    return passing_rows(tests) is None


def bytes_read(operator: Operator) -> int:
    sources = operator.inputs if isinstance(operator, TableScan) else []
    return sum([file.size for source in sources for file in source.files])


def fixed_values(table: Table, part: FilePart) -> dict[str, Value]:
    """Return the columns that are the same throughout a file."""
    values: dict[str, Value] = {INPUT_FILE_NAME: f"file:{part.file.path.as_posix()}"}
    return values | partition_row(table, part.partition.values if part.partition else ())


def _meets_limit(operator: Operator) -> bool:
    while len(operator.children) == 1 and not isinstance(operator, Limit | GroupBy | ReduceSink):
        operator = operator.children[0]
    return isinstance(operator, Limit)


class RunningTableScan(Running[TableScan]):
    def open(self) -> None:
        scan = self.plan
        places = {column.name: place for place, column in enumerate(scan.table.columns if scan.table else ())}
        self._stored = {name: places[name] for name in scan.needed if name in places}
        self._types = {slot.name: slot.type for slot in scan.schema}
        self._remaining = scan.row_limit
        self._may_stop = scan.row_limit is not None or _meets_limit(scan)
        self._key_filters = [pair for pair in self.context.key_filters.get(scan.id, ()) if pair[0] in places]

    def read(self, part: FilePart | None, warnings: list[FileWarning]) -> Iterator[Batch]:
        """Yield the rows of `part`, or the one row of a query without FROM. Any thread may call this."""
        known = fixed_values(self.plan.table, part) if self.plan.table and part else {}
        names = [name for name in self.plan.needed if name not in self._stored]
        fixed = {name: to_scalar(known.get(name), self._types[name]) for name in names}
        if part is None:
            yield Batch({name: pa.repeat(value, 1) for name, value in fixed.items()}, 1)
            return
        wants_offsets = BLOCK_OFFSET in self.plan.needed
        warn = warnings.append if self.context.environment.warns else None
        is_plain = self.watcher or wants_offsets
        conditions = [] if is_plain else self.context.shared.once(self.plan.id, self._conditions)
        wanted = list(self._stored.values())
        request = Request(
            wanted,
            offsets=wants_offsets,
            warn=warn,
            conditions=conditions,
            encodes=True,
            may_stop=self._may_stop,
        )
        for rows, row_ids in part.read(request, row_ids=ROW_ID in fixed):
            columns = dict(zip(self._stored, rows.columns, strict=True))
            columns |= {name: constant(value, rows.length) for name, value in fixed.items()}
            if wants_offsets:
                columns[BLOCK_OFFSET] = rows.offsets
            if ROW_ID in fixed and row_ids is not None:
                columns[ROW_ID] = row_ids
            batch = Batch(columns, rows.length)
            passing = passing_rows([(test, columns[name]) for name, test in self._key_filters])
            yield batch if passing is None else batch.take(passing)

    def _conditions(self) -> list[tuple[int, Condition]]:
        if bytes_read(self.plan) <= self.context.environment.limits.small:
            return []
        tests = [*self._key_filters, *conditions_of(self.plan)]
        return [(self._stored[name], test) for name, test in tests if name in self._stored]

    def feed(self, part: FilePart | None, batches: Iterable[Batch]) -> None:
        with self.watched():
            if part and self.watcher:
                self.watcher.reading(self.plan, part.file)
            for batch in batches:
                if self._remaining is not None:
                    batch = batch.slice(0, self._remaining)
                    self._remaining -= batch.length
                self.forward_in_slices(batch)
                self.is_done = self.is_done or self._remaining == 0
                if self.is_done:
                    break


class RunningIntermediateScan(Running[Operator]):
    def read(self, part: Chunk, warnings: list[FileWarning]) -> Iterator[Batch]:
        yield named_for(self.plan.schema, part.load())

    def feed(self, part: Chunk, batches: Iterable[Batch]) -> None:
        with self.watched():
            for batch in batches:
                self.forward_in_slices(batch)


class UnionScan(RunningIntermediateScan):
    """Hands a Union vertex the rows that `plan` made in an earlier one. Nobody watches it."""

    def open(self) -> None:
        self.watcher = None
