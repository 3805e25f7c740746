"""What ORC and Parquet share: matching a file's columns to the table's, and writing."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from hiveplay.datatypes.types import TIMESTAMP
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats.columnar.file_types import export, leaves
from hiveplay.formats.columnar.schema_evolution import match_fields
from hiveplay.formats.model import FileStatistics, FileWarning, Layout, Request, Rows, Split
from hiveplay.vectors.columns import arrow_type, nulls, ticks_of

#: How many rows a reader hands on at once.
BATCH_ROWS = 1 << 17
#: How much a writer holds in memory: one row group's worth.
_BUFFER_BYTES = 32 << 20


def check_magic(split: Split, magic: bytes, kind: str) -> None:
    with split.path.open("rb") as file:
        if file.read(len(magic)) != magic:
            hint = "LOAD DATA converts nothing. Load it into a table of its own format, and INSERT from that."
            raise DataError(f"Cannot read {split.path}: it is not in the table's format, {kind}", hint=hint)


def find_columns(
    split: Split, layout: Layout, request: Request, names: list[str], by_name: bool
) -> list[int | None]:
    """Return the file's column for each wanted one, and warn of those that it lacks."""
    places = match_fields(names, [column.name for column in layout.columns], by_name)
    for index in request.wanted:
        # A file that merely predates the column is no surprise.
        if request.warn and places[index] is None and index < len(names) and index not in places:
            name = layout.columns[index].name
            message = (
                f"{split.path}: there is no column {name!r}, so {layout.name}.{name} is NULL. "
                f"Columns match by name, and this file has {names[index]!r} in its place."
            )
            request.warn(FileWarning(f"{layout.name} missing {name}", message))
    return [places[index] for index in request.wanted]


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
        self._schema = pa.schema([(f"_{index}", arrow_type(type)) for index, type in enumerate(layout.types)])
        self._units = [["us", "ns"] for _ in layout.columns]
        self._buffer: list[pa.RecordBatch] = []
        self._buffered_bytes = 0
        self._spills: list[Path] = []

    @abstractmethod
    def write_file(self, schema: pa.Schema, tables: Iterator[pa.Table]) -> None: ...

    @abstractmethod
    def raw_data_size(self) -> int: ...

    def write(self, columns: Sequence[pa.Array]) -> None:
        for values, column, units in zip(columns, self.layout.columns, self._units, strict=True):
            times = [leaf for leaf, type in leaves(values, column.type) if type == TIMESTAMP]
            fitting = [unit for unit in units if all(ticks_of(leaf, unit) is not None for leaf in times)]
            if not fitting:
                raise UnsupportedError(
                    f"nanoseconds and years outside 1678 to 2261 in one ORC or Parquet column: {column.name}",
                    hint="Keep to microseconds, as in TIMESTAMP '9999-12-31 23:59:59.999999'.",
                )
            units[:] = fitting
        batch = pa.record_batch(list(columns), schema=self._schema)
        self.rows += batch.num_rows
        self._buffer.append(batch)
        self._buffered_bytes += batch.nbytes
        if self._buffered_bytes > _BUFFER_BYTES:
            self._spill()

    def close(self) -> FileStatistics:
        empty = pa.record_batch([pa.array([], field.type) for field in self._schema], schema=self._schema)
        self.write_file(self._exported(empty).schema, self._tables())
        return FileStatistics(self.rows, self.raw_data_size())

    def _spill(self) -> None:
        self._spills.append(self.path.with_name(f".{self.path.name}.{len(self._spills)}"))
        with pa.OSFile(str(self._spills[-1]), "wb") as file, pa.ipc.new_stream(file, self._schema) as stream:
            for batch in self._buffer:
                stream.write_batch(batch)
        self._buffer, self._buffered_bytes = [], 0

    def _tables(self) -> Iterator[pa.Table]:
        for spill in self._spills:
            with pa.OSFile(str(spill)) as file:
                batches = [self._exported(batch) for batch in pa.ipc.open_stream(file)]
            spill.unlink()
            yield pa.Table.from_batches(batches)
        if self._buffer:
            yield pa.Table.from_batches([self._exported(batch) for batch in self._buffer])

    def _exported(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            export(values, type, units[0])
            for values, type, units in zip(batch.columns, self.layout.types, self._units, strict=True)
        ]
        return pa.record_batch(arrays, names=[column.name for column in self.layout.columns])
