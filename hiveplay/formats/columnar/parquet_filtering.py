"""Reads only those rows of a Parquet file that pass some conditions, as far as that saves time.

Arrow can leave out whole row groups. Polars also decodes the other columns only for the rows that pass, which
halves the time of a selective scan.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from operator import itemgetter
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from hiveplay.formats.columnar.columnar_format import BATCH_ROWS
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.conditions import Condition, passing_rows
from hiveplay.vectors.dictionaries import Stored
from hiveplay.vectors.polars_bridge import from_series, repays_for_scan, to_series

if TYPE_CHECKING:
    import polars as pl

#: Conditions by the places of their columns.
Tests: TypeAlias = Sequence[tuple[int, Condition]]
Batches: TypeAlias = Iterator[tuple[int, list[Stored]]]

#: A condition that lets a larger share of the rows pass costs more here than it saves.
_SELECTIVE = 0.6
#: Hashing one member of a set takes as long as decoding so many rows.
_ROWS_FOR_A_MEMBER = 8
#: Polars reads a split at once.
_MOST_BYTES = 256 << 20


def read_filtered(
    file: ParquetFile, groups: Sequence[int], places: Sequence[int], tests: Tests, encoded: Collection[int]
) -> Batches:
    """Like `file.read`, less some of the rows that fail a test."""
    shares = {group: [file.share_passing(group, *test) for test in tests] for group in groups}
    groups = [group for group in groups if all(shares[group])]
    if not groups:
        return
    means = [sum([shares[group][index] for group in groups]) / len(groups) for index in range(len(tests))]
    tests, share = _worthwhile(tests, means, sum([file.groups[group].num_rows for group in groups]))
    suits_polars = (tests or not encoded) and _suits_polars(file, groups, places, share)
    if suits_polars and (columns := _by_polars(file, groups, places, tests)):
        for start in range(0, len(columns[0]), BATCH_ROWS):
            sliced = [column.slice(start, BATCH_ROWS) for column in columns]
            yield len(sliced[0]), sliced
    elif tests:
        for group in groups:
            yield from _by_arrow(file, group, places, tests, encoded)
    else:
        yield from file.read(groups, places, encoded)


def _worthwhile(tests: Tests, shares: Sequence[float], rows: int) -> tuple[Tests, float]:
    """Return the tests that repay their cost, best first, and the share of the rows that passes them."""
    chosen, passing = [], 1.0
    for share, test in sorted(zip(shares, tests, strict=True), key=itemgetter(0)):
        members = len(test[1].members or ())
        if share < _SELECTIVE and rows * passing * (1 - share) > _ROWS_FOR_A_MEMBER * members:
            chosen.append(test)
            passing *= share
    return chosen, passing


def _by_arrow(
    file: ParquetFile, group: int, places: Sequence[int], tests: Tests, encoded: Collection[int]
) -> Batches:
    """Read the columns that are tested first, and the others only once a row has passed."""
    early = sorted({place for place, _ in tests})
    late = [place for place in places if place not in early]
    rest, owed = file.read([group], late, encoded) if late else None, 0
    for length, columns in file.read([group], early, encoded):
        found, owed = dict(zip(early, columns, strict=True)), owed + 1
        rows = passing_rows([(condition, found[place]) for place, condition in tests])
        if rows is not None and not len(rows):
            continue
        while rest and owed:
            found |= dict(zip(late, next(rest)[1], strict=True))
            owed -= 1
        batch = Batch({str(place): found[place] for place in places}, length)
        batch = batch.take(rows) if rows is not None and 2 * len(rows) < length else batch
        yield batch.length, list(batch.stored.values())


def _suits_polars(file: ParquetFile, groups: Sequence[int], places: Sequence[int], share: float) -> bool:
    types = [file.schema.field(place).type for place in places]
    if not (types and all(map(_is_plain, types)) and repays_for_scan(file.firsts[-1])):
        return False
    leaves = [file.leaves[place][0] for place in places]
    chunks = [
        file.groups[group].column(leaf) for group in range(groups[0], groups[-1] + 1) for leaf in leaves
    ]
    size: int = sum([max(chunk.total_uncompressed_size, 16 * chunk.num_values) for chunk in chunks])
    return size * max(share, 0.25) <= _MOST_BYTES


def _is_plain(type: pa.DataType) -> bool:
    is_number = pa.types.is_signed_integer(type) or pa.types.is_decimal128(type)
    return is_number or type in (pa.float32(), pa.float64(), pa.bool_(), pa.date32(), pa.string())


def _by_polars(
    file: ParquetFile, groups: Sequence[int], places: Sequence[int], tests: Tests
) -> list[pa.Array] | None:
    """Return None where Polars fails, as on text that is not UTF-8. Arrow reads it or words the error."""
    import polars as pl

    first, stop = file.firsts[groups[0]], file.firsts[groups[-1] + 1]
    try:
        scan = pl.scan_parquet(file.path, glob=False, hive_partitioning=False, credential_provider=None)
        scan = scan.slice(first, stop - first).select([pl.nth(place) for place in places])
        if predicates := [_predicate(pl.nth(places.index(place)), condition) for place, condition in tests]:
            scan = scan.filter(predicates)
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    pairs = zip(frame.get_columns(), places, strict=True)
    return [adopt(from_series(series, file.schema.field(place).type)) for series, place in pairs]


def _predicate(column: pl.Expr, condition: Condition) -> pl.Expr:
    import polars as pl

    if condition.members is not None:
        return column.is_in(to_series(condition.member_values()).implode())
    bounds = [(pl.Expr.ge, condition.low), (pl.Expr.le, condition.high)]
    tests = [test(column, _literal(bound)) for test, bound in bounds if bound is not None]
    return reduce(pl.Expr.and_, tests)


def _literal(value: pa.Scalar) -> pl.Expr:
    import polars as pl

    if pa.types.is_date32(value.type):
        return pl.lit(value.value, pl.Int32).cast(pl.Date)
    return pl.lit(value.as_py(), to_series(pa.repeat(value, 1)).dtype)
