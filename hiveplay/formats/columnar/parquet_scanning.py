"""Reads row groups of a Parquet file in the quickest way, without rows that surely fail some tests."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from operator import itemgetter

import pyarrow as pa

from hiveplay.formats.columnar.columnar_format import BATCH_ROWS
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.columnar.late_reading import Batches, Tests, read_late
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.formats.columnar.parquet_polars import is_plain, read_plain
from hiveplay.vectors.columns import contiguous
from hiveplay.vectors.stray_bytes import may_have_strays

#: A condition that lets a larger share of the rows pass costs more here than it saves.
_SELECTIVE = 0.6
#: Hashing one member of a set takes as long as decoding so many rows.
_ROWS_FOR_A_MEMBER = 24
#: Polars tests every row, so a further test costs more than it saves once only this share is left.
_FEW_LEFT = 0.05


def scan(
    file: ParquetFile,
    groups: Sequence[int],
    places: Sequence[int],
    tests: Tests,
    encoded: Collection[int],
    *,
    may_stop: bool,
) -> Batches:
    """Like `file.read`, less some of the rows that fail a test."""
    shares = {group: [file.share_passing(group, *test) for test in tests] for group in groups}
    groups = [group for group in groups if all(shares[group])]
    if not groups:
        return
    means = [sum([shares[group][index] for group in groups]) / len(groups) for index in range(len(tests))]
    # A condition holds timestamps as seconds, which is not how Polars has them.
    means = [1 if _is_timestamp(file, place) else mean for (place, _), mean in zip(tests, means, strict=True)]
    tests, share = _worthwhile(tests, means, sum([file.groups[group].num_rows for group in groups]))
    if not tests:
        yield from file.read(groups, places, encoded) if may_stop else _whole(file, groups, places, encoded)
    elif all(is_plain(file, p) for p in places) and (
        columns := read_plain(file, groups, places, tests, share)
    ):
        for start in range(0, len(columns[0]), BATCH_ROWS):
            sliced = [_part(file, *pair, start, BATCH_ROWS) for pair in zip(places, columns, strict=True)]
            yield len(sliced[0]), sliced
    else:
        for group in groups:
            yield from read_late(partial(file.read, [group], encoded=encoded), places, tests)


def _whole(
    file: ParquetFile, groups: Sequence[int], places: Sequence[int], encoded: Collection[int]
) -> Batches:
    """Arrow reads the columns that Polars does not."""
    plain = [place for place in places if is_plain(file, place) and place not in encoded]
    is_unbroken = len(groups) == groups[-1] - groups[0] + 1
    columns = read_plain(file, groups, plain) if plain and is_unbroken else None
    decoded = dict(zip(plain, columns, strict=True)) if columns else {}
    others, start = [place for place in places if place not in decoded], 0
    for length, arrays in file.read(groups, others, encoded):
        found = dict(zip(others, arrays, strict=True))
        found |= {place: _part(file, place, column, start, length) for place, column in decoded.items()}
        yield length, [found[place] for place in places]
        start += length


def _part(file: ParquetFile, place: int, column: pa.ChunkedArray, start: int, length: int) -> pa.Array:
    values = contiguous(column.slice(start, length)).cast(file.schema.field(place).type)
    # Polars has checked that its text is UTF-8.
    return values if values.type == pa.string() and not may_have_strays(values) else adopt(values)


def _is_timestamp(file: ParquetFile, place: int) -> bool:
    return bool(pa.types.is_timestamp(file.schema.field(place).type))


def _worthwhile(tests: Tests, shares: Sequence[float], rows: int) -> tuple[Tests, float]:
    """Return the tests that repay their cost, best first, and the share of the rows that passes them."""
    chosen, passing = [], 1.0
    for share, test in sorted(zip(shares, tests, strict=True), key=itemgetter(0)):
        members = len(test[1].members or ())
        repays = rows * passing * (1 - share) > _ROWS_FOR_A_MEMBER * members
        if share < _SELECTIVE and passing > _FEW_LEFT and repays:
            chosen.append(test)
            passing *= share
    return chosen, passing
