"""Parquet as Hive 3.1 reads and writes it: columns match by name, and timestamps are INT96."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hiveplay.catalog.storage import PARQUET_INPUT, columnar_codec
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.columnar_format import (
    ColumnarWriter,
    find_columns,
    rows_at,
    splits_by_rows,
)
from hiveplay.formats.columnar.parquet_file import ZONE_KEY, ParquetFile
from hiveplay.formats.columnar.parquet_scanning import scan
from hiveplay.formats.columnar.parquet_types import ColumnReader
from hiveplay.formats.columnar.schema_evolution import Matching
from hiveplay.formats.model import FileStatistics, Layout, Request, Rows, Split, Total
from hiveplay.vectors.conditions import Condition
from hiveplay.vectors.stray_bytes import without_strays

#: How many values at least show whether a column repeats.
_LEAST_SAMPLE = 256


class Parquet:
    evolves_schema = False

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._matching = Matching.POSITION if layout.is_on("parquet.column.index.access") else Matching.NAME

    def is_splittable(self, path: Path) -> bool:
        return True

    def splits(self, path: Path, size: int) -> list[Split]:
        file = ParquetFile(path)
        starts = file.starts(size)
        return splits_by_rows(path, size, starts, [group.num_rows for group in file.groups], file)

    def splits_passing(self, split: Split, conditions: Sequence[tuple[int, Condition]]) -> list[Split]:
        file = _file_of(split)
        request = Request([index for index, _ in conditions])
        places = find_columns(split, self.layout, request, file.schema, self._matching, self._matching)
        readers = self._readers(file, places, request)
        tests = [
            (readers[i].place, test) for i, test in conditions if i in readers and readers[i].is_as_stored
        ]
        rows = [
            group.num_rows * all(file.share_passing(index, *test) for test in tests)
            for index, group in enumerate(file.groups)
        ]
        return splits_by_rows(split.path, split.file_size, file.starts(split.file_size), rows, file)

    def read(self, split: Split, request: Request) -> Iterator[Rows]:
        file = _file_of(split)
        groups = _groups_in(file, split)
        places = find_columns(split, self.layout, request, file.schema, self._matching, self._matching)
        if not groups:
            return
        if request.nested_paths and self._matching is Matching.NAME:
            file = file.narrowed(request.nested_paths)
        readers = self._readers(file, places, request)
        present = sorted({reader.place for reader in readers.values()})
        as_stored = {index: reader.place for index, reader in readers.items() if reader.is_as_stored}
        tests = [(as_stored[index], test) for index, test in request.conditions if index in as_stored]
        encoded = {
            place for place in as_stored.values() if request.encodes and file.repeats(groups[0], place)
        }
        if len(readers) > len(present):
            tests, encoded = [], set()
        # A row's number is known only if none is left out.
        tests = [] if request.lines or request.offsets else tests
        batches = scan(file, groups, present, tests, encoded, may_stop=request.may_stop)
        first = file.firsts[groups[0]]
        for length, arrays in batches:
            found = dict(zip(present, arrays, strict=True))
            columns = [
                None if place is None else readers[index].fit(found[place], self._matching)
                for place, index in zip(places, request.wanted, strict=True)
            ]
            yield rows_at(first, length, columns, self.layout, request)
            first += length

    def totals(self, split: Split, totals: Sequence[Total], request: Request) -> list[pa.Array] | None:
        from hiveplay.formats.columnar.parquet_totals import total_of

        file, results = _file_of(split), []
        groups = _groups_in(file, split)
        for total in totals:
            if total.column is None:
                results.append(pa.array([sum([file.groups[group].num_rows for group in groups])], pa.int64()))
                continue
            own = replace(request, wanted=[total.column])
            (place,) = find_columns(split, self.layout, own, file.schema, self._matching, self._matching)
            if place is None or self._matching is not Matching.NAME:
                return None
            if (result := total_of(total, file, groups, place, self.layout, request)) is None:
                return None
            results.append(result)
        return results

    def read_run(self, splits: Sequence[Split], request: Request) -> tuple[Rows, list[int]] | None:
        from hiveplay.formats.columnar.parquet_runs import read_run

        file = ParquetFile(splits[0].path)
        places = find_columns(splits[0], self.layout, request, file.schema, self._matching, self._matching)
        readers = self._readers(file, places, request).values()
        present = sorted({reader.place for reader in readers})
        # A conversion may have to name the file of a value that it loses.
        if not file.groups or len(readers) > len(present) or not all(r.is_as_stored for r in readers):
            return None
        encoded = {place for place in present if request.encodes and file.repeats(0, place)}
        if not (run := read_run(file, [split.path for split in splits], present, encoded)):
            return None
        lengths, found = run[0], dict(zip(present, run[1], strict=True))
        columns = [None if place is None else found[place] for place in places]
        return rows_at(0, sum(lengths), columns, self.layout, request), lengths

    def _readers(
        self, file: ParquetFile, places: Sequence[int | None], request: Request
    ) -> dict[int, ColumnReader]:
        pairs = zip(places, request.wanted, strict=True)
        return {
            i: ColumnReader(file, place, self.layout, i, request) for place, i in pairs if place is not None
        }

    def open_writer(self, path: Path) -> ColumnarWriter:
        return _Writer(path, self.layout)

    def measure(self, path: Path) -> FileStatistics:
        file = ParquetFile(path)
        return FileStatistics(file.firsts[-1], sum([group.total_byte_size for group in file.groups]))


def _file_of(split: Split) -> ParquetFile:
    return split.footer if isinstance(split.footer, ParquetFile) else ParquetFile(split.path)


def _groups_in(file: ParquetFile, split: Split) -> list[int]:
    starts = file.starts(split.file_size)
    return [group for group, start in enumerate(starts) if split.start <= start < split.end]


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
        tables = self.tables()
        first = list(islice(tables, 1))
        with pq.ParquetWriter(
            self.path,
            self.file_schema(),
            use_dictionary=_repetitive_leaves(first[0]) if self.rows > 16 * _LEAST_SAMPLE else True,
            version="1.0",
            data_page_version="1.0",
            compression=codec,
            use_deprecated_int96_timestamps=True,
            store_schema=False,
        ) as writer:
            writer.add_key_value_metadata({ZONE_KEY: b"UTC"})
            for table in chain(first, tables):
                writer.write_table(table)

    def raw_data_size(self) -> int:
        """Hive's SerDe reports the number of fields as a row's size."""
        return self.rows * len(self.layout.columns)


def _repetitive_leaves(table: pa.Table) -> list[str]:
    """Return the paths of the columns that a dictionary suits. Trying one takes longer than all the rest."""

    def paths(path: str, values: pa.Array) -> list[str]:
        if pa.types.is_map(type := values.type):
            return paths(f"{path}.key_value.key", values.keys) + paths(
                f"{path}.key_value.value", values.items
            )
        if pa.types.is_list(type):
            return paths(f"{path}.list.element", values.flatten())
        if pa.types.is_struct(type):
            fields = zip(type.names, values.flatten(), strict=True)
            return [found for name, field in fields for found in paths(f"{path}.{name}", field)]
        sample = values[: max(len(table) // 64, _LEAST_SAMPLE)].drop_null()
        return [path] if len(sample.unique()) <= 0.97 * len(sample) else []

    return [path for name in table.column_names for path in paths(name, table[name].chunk(0))]
