"""Reads a run of small Parquet files as one, since Python's work for each takes longer than decoding it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa

from hiveplay.formats.columnar.columnar_format import BATCH_ROWS
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.columnar.parquet_file import ParquetFile, encoded_column, opened
from hiveplay.vectors.columns import contiguous
from hiveplay.vectors.dictionaries import Stored

_MOST_ROWS = 4 * BATCH_ROWS


def read_run(
    model: ParquetFile, paths: Sequence[Path], places: Sequence[int], encoded: Collection[int]
) -> tuple[list[int], list[Stored]] | None:
    """Return how many rows each file has, and its primitive columns at `places` one after another.

    Return None if a file is not laid out as `model` is, or the rows are too many to hold at once.
    """
    leaves, schema = [model.leaves[place][0] for place in places], model.metadata.schema
    lengths, tables = [], []
    for path in paths:
        with opened(path, encoded=[model.leaves[place][0] for place in encoded]) as file:
            lengths.append(file.metadata.num_rows)
            if not file.metadata.schema.equals(schema) or sum(lengths) > _MOST_ROWS:
                return None
            tables += [file.read_all(leaves, use_threads=False)] if leaves else []
    if not leaves:
        return lengths, []
    if [table.num_rows for table in tables] != lengths:
        return None
    columns = pa.concat_tables(tables).columns
    for column in [column for place, column in zip(places, columns, strict=True) if place in encoded]:
        # Merging the dictionaries trusts their indexes.
        column.validate(full=True)
    pairs = zip(places, map(contiguous, columns), strict=True)
    return lengths, [encoded_column(column) if place in encoded else adopt(column) for place, column in pairs]
