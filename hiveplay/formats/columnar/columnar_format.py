"""What ORC and Parquet share: matching a file's columns to the table's, and writing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from hiveplay.datatypes.types import TIMESTAMP
from hiveplay.formats.columnar.file_types import export, hive_type, leaves
from hiveplay.formats.columnar.schema_evolution import Matching, former_name, match_fields, unmatched_fields
from hiveplay.formats.model import (
    ORC_CASE_SENSITIVE,
    FileStatistics,
    FileWarning,
    Layout,
    Request,
    Rows,
    Split,
)
from hiveplay.vectors.columns import arrow_type, nulls, ticks_of

#: How many rows a reader hands on at once.
BATCH_ROWS = 1 << 17
#: Into about how many splits a file is cut, and how few and how many rows that may give each.
_SPLITS, _LEAST_ROWS, _MOST_ROWS = 8, 200_000, 1_000_000
#: How much a writer holds in memory: one row group's worth.
_BUFFER_BYTES = 32 << 20


def splits_by_rows(
    path: Path, size: int, starts: Sequence[int], rows: Sequence[int], footer: object = None
) -> list[Split]:
    """Share a file's row groups or stripes, which start at these bytes and have so many rows, among splits.

    A scan reads few of the columns, so the rows tell more about its work than the bytes do.
    """
    wanted, splits, begin, filled = min(max(sum(rows) // _SPLITS, _LEAST_ROWS), _MOST_ROWS), [], 0, 0
    left = sum(rows)
    for start, count in zip(starts, rows, strict=True):
        if start > begin and filled and filled + count // 2 > wanted and 4 * left > wanted:
            splits.append(Split(path, begin, start, size, filled, footer))
            begin, filled = start, 0
        filled, left = filled + count, left - count
    return [*splits, Split(path, begin, size, size, filled, footer)]


def find_columns(
    split: Split, layout: Layout, request: Request, schema: pa.Schema, columns: Matching, fields: Matching
) -> list[int | None]:
    """Return the file's column for each wanted one, and warn of columns and struct fields that it lacks."""
    names = schema.names
    places = match_fields(names, [column.name for column in layout.columns], columns)
    for index in request.wanted if request.warn else ():
        column, place = layout.columns[index], places[index]
        if place is not None:
            unmatched = list(
                unmatched_fields(hive_type(schema.field(place).type), column.type, fields, column.name)
            )
        else:
            other = former_name(names, places, index, column.name)
            unmatched = [(column.name, other)] if other else []
        for path, other in unmatched:
            request.report(
                f"{layout.name} missing {path}", _unmatched_message(split.path, layout, path, other)
            )
    return [places[index] for index in request.wanted]


def _unmatched_message(file: Path, layout: Layout, path: str, other: str) -> str:
    name = path.rpartition(".")[2]
    problem = f"{file}: there is no column {path!r}, so {layout.name}.{path} is NULL."
    if other.lower() == name.lower():
        return f"{problem} ORC tells it from the file's {other!r}, unless you SET {ORC_CASE_SENSITIVE}=false;"
    return f"{problem} Columns match by name, and this file has {other!r} in its place."


def rows_at(
    first: int, length: int, columns: Sequence[pa.Array | None], layout: Layout, request: Request
) -> Rows:
    """Return rows that follow `first` others in their file. A column that the file lacks is None."""
    arrays = [
        nulls(length, layout.columns[index].type) if column is None else column
        for column, index in zip(columns, request.wanted, strict=True)
    ]
    lines = pa.arange(first + 1, first + length + 1) if request.lines else None
    return Rows(arrays, length, lines, pa.arange(first, first + length) if request.offsets else None)


class ColumnarWriter(ABC):
    """Gathers rows and writes them on closing, when it knows the unit that holds each column's timestamps.

    Arrow writes microseconds up to the year 9999, or nanoseconds up to 2262. What does not fit in memory
    waits in a file beside the one to be written.
    """

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.layout = layout
        self.rows = 0
        self.warnings: set[FileWarning] = set()
        self._schema = pa.schema([(f"_{index}", arrow_type(type)) for index, type in enumerate(layout.types)])
        #: For each column, the units of Arrow's that hold all its timestamps so far.
        self.units = [["us", "ns"] for _ in layout.columns]
        self._buffer: list[pa.RecordBatch] = []
        self._buffered_bytes = 0
        self._spills: list[Path] = []

    @abstractmethod
    def write_file(self) -> None: ...

    @abstractmethod
    def raw_data_size(self) -> int: ...

    def write(self, columns: Sequence[pa.Array]) -> None:
        for values, type, units in zip(columns, self.layout.types, self.units, strict=True):
            times = [leaf for leaf, leaf_type in leaves(values, type) if leaf_type == TIMESTAMP]
            units[:] = [unit for unit in units if all(ticks_of(leaf, unit) is not None for leaf in times)]
        batch = pa.record_batch(list(columns), schema=self._schema)
        self.rows += batch.num_rows
        self._buffer.append(batch)
        self._buffered_bytes += batch.nbytes
        if self._buffered_bytes > _BUFFER_BYTES:
            self._spill()

    def close(self) -> FileStatistics:
        self.write_file()
        return FileStatistics(self.rows, self.raw_data_size(), tuple(self.warnings))

    def _spill(self) -> None:
        self._spills.append(self.path.with_name(f".{self.path.name}.{len(self._spills)}"))
        with pa.OSFile(str(self._spills[-1]), "wb") as file, pa.ipc.new_stream(file, self._schema) as stream:
            for batch in self._buffer:
                stream.write_batch(batch)
        self._buffer, self._buffered_bytes = [], 0

    def groups(self) -> Iterator[list[pa.RecordBatch]]:
        """Yield the rows, a row group's worth at a time. This works once."""
        for spill in self._spills:
            with pa.OSFile(str(spill)) as file:
                batches = list(pa.ipc.open_stream(file))
            spill.unlink()
            yield batches
        if self._buffer:
            yield self._buffer

    def file_schema(self) -> pa.Schema:
        empty = pa.record_batch([pa.array([], field.type) for field in self._schema], schema=self._schema)
        return self._exported(empty).schema

    def tables(self) -> Iterator[pa.Table]:
        """Yield the `groups` with the types of `file_schema`."""
        for batches in self.groups():
            yield pa.Table.from_batches([self._exported(batch) for batch in batches])

    def _exported(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            export(values, type, units[0])
            for values, type, units in zip(batch.columns, self.layout.types, self.units, strict=True)
        ]
        return pa.record_batch(arrays, names=[column.name for column in self.layout.columns])
