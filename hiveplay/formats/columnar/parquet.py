"""Parquet as Hive 3.1 reads and writes it: columns match by name, and timestamps are INT96."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hiveplay.catalog.storage import PARQUET_INPUT, columnar_codec
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.columnar_format import (
    BATCH_ROWS,
    ColumnarWriter,
    find_columns,
    rows_at,
)
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.columnar.parquet_types import ColumnReader
from hiveplay.formats.columnar.schema_evolution import Matching
from hiveplay.formats.model import FileStatistics, Layout, Request, Rows, Split
from hiveplay.formats.sniffing.signatures import PARQUET, check_kind
from hiveplay.java.zones import time_zone
from hiveplay.vectors.stray_bytes import without_strays

_ZONE_KEY = b"writer.time.zone"


class Parquet:
    evolves_schema = False

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._matching = Matching.POSITION if layout.is_on("parquet.column.index.access") else Matching.NAME

    def is_splittable(self, path: Path) -> bool:
        return True

    def read(self, split: Split, request: Request) -> Iterator[Rows]:
        check_kind(split.path, PARQUET)
        file = open_parquet(split.path)
        places = find_columns(split, self.layout, request, file.schema_arrow, self._matching, self._matching)
        present = sorted({place for place in places if place is not None})
        groups, first = _groups_in(split, file.metadata)
        readers = {
            index: ColumnReader(file, place, split.path, self.layout, index, request)
            for place, index in zip(places, request.wanted, strict=True)
            if place is not None
        }
        for length, arrays in read_groups(file, split.path, groups, present):
            found = dict(zip(present, arrays, strict=True))
            columns = [
                None if place is None else readers[index].fit(found[place], self._matching)
                for place, index in zip(places, request.wanted, strict=True)
            ]
            yield rows_at(first, length, columns, self.layout, request)
            first += length

    def open_writer(self, path: Path) -> ColumnarWriter:
        return _Writer(path, self.layout)

    def measure(self, path: Path) -> FileStatistics:
        metadata = open_parquet(path).metadata
        sizes = [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]
        return FileStatistics(metadata.num_rows, sum(sizes))


def open_parquet(path: Path, int96_unit: str = "us") -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        coerce_int96_timestamp_unit=int96_unit,
        pre_buffer=False,
        buffer_size=1 << 20,
        arrow_extensions_enabled=False,
    )


def _groups_in(split: Split, metadata: pq.FileMetaData) -> tuple[list[int], int]:
    """Return the row groups that start in a split, and the number of rows before them."""
    groups, earlier = [], 0
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        start = min(max(group.column(0).data_page_offset, 0), split.file_size - 1) if group.num_columns else 0
        if start < split.start:
            earlier += group.num_rows
        elif start < split.end:
            groups.append(index)
    return groups, earlier


def read_groups(
    file: pq.ParquetFile, path: Path, groups: list[int], places: list[int]
) -> Iterator[tuple[int, list[pa.Array]]]:
    """Yield batches of the file's columns at `places`, each column of its `hive_type`."""
    if not places:
        yield from [(rows, []) for group in groups if (rows := file.metadata.row_group(group).num_rows)]
        return
    names = [file.schema_arrow.names[place] for place in places]
    leaves = [leaf for leaf, steps in enumerate(file.reader.column_paths) if steps[0] in names]

    def batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
        for group in groups:
            yield from file.reader.iter_batches(BATCH_ROWS, [group], leaves, use_threads=False)

    has_int96 = any(file.schema.column(leaf).physical_type == "INT96" for leaf in leaves)
    fine = batches(open_parquet(path, "ns")) if has_int96 else repeat(None)
    # Hive stores its timestamps in UTC, and notes the zone in which they were meant.
    zone_name = (file.metadata.metadata or {}).get(_ZONE_KEY, b"UTC").decode()
    zone = time_zone(zone_name) if has_int96 and zone_name != "UTC" else None
    for batch, nanos in zip(batches(file), fine, strict=False):
        at = [batch.schema.names.index(name) for name in names]
        yield (
            batch.num_rows,
            [adopt(batch.column(i), None if nanos is None else nanos.column(i), zone) for i in at],
        )


class _Writer(ColumnarWriter):
    def write(self, columns: Sequence[pa.Array]) -> None:
        """Parquet's strings must be UTF-8, and Hive replaces the bytes that are not."""
        super().write(list(map(without_strays, columns)))

    def write_file(self) -> None:
        for column, units in zip(self.layout.columns, self.units, strict=True):
            if not units:
                raise UnsupportedError(
                    f"nanoseconds and years outside 1678 to 2261 in one Parquet column: {column.name}",
                    hint="Keep to microseconds, as in TIMESTAMP '9999-12-31 23:59:59.999999'.",
                )
        codec = columnar_codec(PARQUET_INPUT, self.layout.options).replace("UNCOMPRESSED", "NONE")
        with pq.ParquetWriter(
            self.path,
            self.file_schema(),
            version="1.0",
            data_page_version="1.0",
            compression=codec,
            use_deprecated_int96_timestamps=True,
            store_schema=False,
        ) as writer:
            writer.add_key_value_metadata({_ZONE_KEY: b"UTC"})
            for table in self.tables():
                writer.write_table(table)

    def raw_data_size(self) -> int:
        """Hive's SerDe reports the number of fields as a row's size."""
        return self.rows * len(self.layout.columns)
