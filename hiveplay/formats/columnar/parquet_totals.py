"""Finds counts and extremes of whole columns with the statistics of a Parquet file's row groups.

A bound may be cut short, so it is never the answer. It tells which row group to read first, and which others
then cannot do better. Statistics leave NaN out, so they are of no use for floating-point numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import gt, lt
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BINARY, STRING, TIMESTAMP, HiveType, StructType
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.formats.columnar.parquet_types import ColumnReader
from hiveplay.formats.columnar.schema_evolution import Matching
from hiveplay.formats.model import Layout, Request, Total
from hiveplay.vectors.columns import arrow_type, nulls
from hiveplay.vectors.conditions import as_bound
from hiveplay.vectors.extremes import extreme_of
from hiveplay.vectors.stray_bytes import decode_column, encode_column


def total_of(
    total: Total, file: ParquetFile, groups: Sequence[int], place: int, layout: Layout, request: Request
) -> pa.Array | None:
    """Return the share of some row groups in a total. Whether it is None depends only on the footer."""
    assert total.column is not None
    path, type = layout.columns[total.column].name, layout.columns[total.column].type
    for index in total.fields:
        assert isinstance(type, StructType)
        path, type = f"{path}.{type.fields[index].name.lower()}", type.fields[index].type
    file = file.narrowed([path])
    if not _is_stored_as(file, place, path, type):
        return None
    reader = ColumnReader(file, place, layout, total.column, request)
    if total.function == "count":
        return None if total.fields else _count(file, groups, place)
    if type.is_floating or (bounds := _best_first(file, place, total.function)) is None:
        return None
    is_text, is_better = type == STRING, gt if total.function == "max" else lt
    # Text is compared as bytes.
    best = nulls(1, BINARY if is_text else type)
    # The split with the most promising row group answers for the whole file.
    for bound, group in bounds if bounds and bounds[0][1] in groups else ():
        if not best.null_count and not is_better(bound.encode() if is_text else bound, as_bound(best[0])):
            break
        for _, (column,) in file.read([group], [place]):
            values = reader.fit(column, Matching.NAME)
            values = pc.struct_field(values, total.fields) if total.fields else values
            found = extreme_of(total.function, encode_column(values) if is_text else values)
            best = extreme_of(total.function, pa.concat_arrays([best, found]))
    return decode_column(best) if is_text else best


def _is_stored_as(file: ParquetFile, place: int, path: str, type: HiveType) -> bool:
    """Return whether a column has only the leaf at `path`, and that needs no conversion."""
    names, stored = [file.names[place]], file.schema.field(place).type
    while pa.types.is_struct(stored) and stored.num_fields == 1:
        names, stored = [*names, stored[0].name], stored[0].type
    if ".".join(names).lower() != path or (type.is_text and type != STRING):
        return False
    if type == TIMESTAMP:
        return pa.types.is_timestamp(stored) and not file.has_int96(place)
    return bool(stored == arrow_type(type))


def _count(file: ParquetFile, groups: Sequence[int], place: int) -> pa.Array | None:
    counts = [file.count(group, place) for group in range(len(file.groups))]
    return None if None in counts else pa.array([sum([counts[group] or 0 for group in groups])], pa.int64())


def _best_first(file: ParquetFile, place: int, function: str) -> list[tuple[Any, int]] | None:
    """Return the bound of each row group that has a value, with its index."""
    bounds = []
    for group in range(len(file.groups)):
        if found := file.bounds(group, place):
            bounds.append((found[function == "max"], group))
        elif file.count(group, place) != 0:
            return None
    return sorted(bounds, reverse=function == "max")
