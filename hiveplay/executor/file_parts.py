"""Cuts the files of a scan into the parts that it reads at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from hiveplay.catalog.acid import AcidFile
from hiveplay.catalog.model import DataFile, Partition, Table
from hiveplay.catalog.names import partition_row
from hiveplay.catalog.storage import Storage
from hiveplay.datatypes.types import Value
from hiveplay.executor.context import Environment
from hiveplay.executor.exchange.spool import pack
from hiveplay.executor.scan_conditions import conditions_of
from hiveplay.formats import reading
from hiveplay.formats.model import Layout, Request, Rows, Split
from hiveplay.plan.operators import (
    BLOCK_OFFSET,
    INPUT_FILE_NAME,
    Operator,
    TableScan,
)
from hiveplay.vectors.columns import to_array
from hiveplay.vectors.conditions import Condition, passing_rows


class FilePart(NamedTuple):
    """One split of a table, with all that is needed to read it."""

    file: DataFile
    split: Split
    layout: Layout
    partition: Partition | None

    @property
    def size(self) -> int:
        return self.split.end - self.split.start

    @property
    def weight(self) -> int:
        return self.split.weight

    @property
    def paths(self) -> list[Path]:
        return [self.file.path]

    def read(self, request: Request, *, row_ids: bool = False) -> Iterator[tuple[Rows, pa.Array | None]]:
        """Yield its rows, and their ROW__IDs if those are asked for and the table has them."""
        if isinstance(self.file, AcidFile) and (row_ids or self.file.is_layered):
            from hiveplay.formats.columnar.acid import read_with_ids

            return read_with_ids(self.file, self.split, self.layout, request)
        return ((rows, None) for rows in reading.read(self.split, self.layout, **vars(request)))


class FileRun(NamedTuple):
    """Small files that follow one another, and are stored in the same way."""

    parts: list[FilePart]

    @property
    def size(self) -> int:
        return sum([part.size for part in self.parts])

    @property
    def weight(self) -> int:
        return self.size

    @property
    def paths(self) -> list[Path]:
        return [part.file.path for part in self.parts]

    def read(self, request: Request) -> tuple[Rows, list[int]] | None:
        return reading.read_run([part.split for part in self.parts], self.parts[0].layout, request)


def file_splits(file: DataFile, layout: Layout) -> list[Split]:
    if isinstance(file, AcidFile) and file.is_layered and file.size:
        from hiveplay.formats.columnar.acid import layer_splits

        return layer_splits(file)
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


def reader_tests(
    scan: TableScan, environment: Environment, key_filters: Sequence[tuple[str, Condition]]
) -> list[tuple[int, Condition]]:
    """Return what a reader may test, by the indexes of the table's columns."""
    if environment.is_watched or BLOCK_OFFSET in scan.needed or bytes_read(scan) <= environment.limits.small:
        return []
    assert scan.table
    places = {column.name: place for place, column in enumerate(scan.table.columns)}
    tests = [*key_filters, *conditions_of(scan)]
    return [(places[name], test) for name, test in tests if name in places and name in scan.needed]


def file_parts(
    scan: TableScan,
    environment: Environment,
    key_filters: Sequence[tuple[str, Condition]],
    tests: Sequence[tuple[int, Condition]],
) -> Iterator[FilePart | FileRun]:
    """Yield the splits of the partitions that the key filters leave, those of small files in runs."""
    parts = _single_parts(scan, environment, key_filters, tests)
    if environment.is_watched or bytes_read(scan) <= environment.limits.small:
        yield from parts
        return
    for storage, group in groupby(parts, _storage_in_run):
        if not storage:
            yield from group
            continue
        for run in pack(group, environment.limits.split // 4):
            yield FileRun(run) if len(run) > 1 else run[0]


def _storage_in_run(part: FilePart) -> Storage | None:
    can_run = not isinstance(part.file, AcidFile) and reading.can_run(part.split, part.layout)
    return part.layout.storage if can_run else None


def _single_parts(
    scan: TableScan,
    environment: Environment,
    key_filters: Sequence[tuple[str, Condition]],
    tests: Sequence[tuple[int, Condition]],
) -> Iterator[FilePart]:
    for source in [] if any(test.is_impossible for _, test in key_filters) else scan.inputs:
        assert scan.table
        if key_filters and source.partition and not _may_match(scan, source.partition, key_filters):
            continue
        layout = Layout.of(scan.table, source.partition, environment.settings.get)
        for file in source.files:
            splits = _splits_once(file, layout, environment)
            for split in reading.for_conditions(splits, layout, tests) if tests else splits:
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
