"""Decodes the plain columns of a large Parquet file with Polars.

It decompresses twice as fast as Arrow, and decodes the other columns only for the rows that pass some tests.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from hiveplay.conf import process
from hiveplay.formats.columnar.late_reading import Tests
from hiveplay.formats.columnar.parquet_file import ParquetFile
from hiveplay.vectors.conditions import Condition
from hiveplay.vectors.late_libraries import POLARS
from hiveplay.vectors.polars_bridge import to_series

if TYPE_CHECKING:
    import polars as pl

#: Polars reads a split at once.
_MOST_BYTES = 256 << 20
#: Arrow decodes one value, or one decimal, in the time that decompressing so many bytes takes.
_VALUE_BYTES, _DECIMAL_BYTES = 2, 20
#: Less work does not repay handing it to Polars' threads.
_FEW_BYTES = 3 << 20
#: Polars saves about 20 ms for each million rows. A session will go on to read more than one script does.
_SESSION_ROWS, _SCRIPT_ROWS = 1_000_000, 20_000_000


def is_plain(file: ParquetFile, place: int) -> bool:
    type = file.schema.field(place).type
    if pa.types.is_timestamp(type):
        return not file.has_int96(place)
    is_number = pa.types.is_signed_integer(type) or pa.types.is_decimal128(type)
    return is_number or type in (pa.float32(), pa.float64(), pa.bool_(), pa.date32(), pa.string())


def read_plain(
    file: ParquetFile, groups: Sequence[int], places: Sequence[int], tests: Tests = (), share: float = 1
) -> list[pa.ChunkedArray] | None:
    """Return the rows from the first row group to the last that pass the tests, about `share` of them.

    Return None where that does not pay or Polars fails, as on text that is not UTF-8. Arrow then reads the
    file or words the error.
    """
    spanned = file.groups[groups[0] : groups[-1] + 1]
    first, stop = file.firsts[groups[0]], file.firsts[groups[-1] + 1]
    work = room = 0
    for place in places:
        size = sum([group.column(file.leaves[place][0]).total_uncompressed_size for group in spanned])
        is_decimal = pa.types.is_decimal(file.schema.field(place).type)
        work += size + (_DECIMAL_BYTES if is_decimal else _VALUE_BYTES) * (stop - first)
        room += max(size, 16 * (stop - first))
    if room * max(share, 0.25) > _MOST_BYTES or not _repays(file, stop - first, work):
        return None
    import polars as pl

    try:
        scan = file.scanned().slice(first, stop - first).select([pl.nth(place) for place in places])
        if tests:
            scan = scan.filter([_predicate(pl.nth(places.index(place)), test) for place, test in tests])
        columns: list[pa.ChunkedArray] = scan.collect().to_arrow().columns
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return columns if tests or len(columns[0]) == stop - first else None


def _repays(file: ParquetFile, rows: int, work: int) -> bool:
    # A session's first large scan loads Polars and starts its threads, so that only one query waits for both.
    if work < _FEW_BYTES and (process.is_brief or POLARS.is_ready(rows)):
        return False
    loading_rows = _SCRIPT_ROWS if process.is_brief else _SESSION_ROWS
    return POLARS.repays(rows, rows if file.firsts[-1] >= loading_rows else loading_rows)


def _predicate(column: pl.Expr, condition: Condition) -> pl.Expr:
    if condition.members is not None:
        return column.is_in(to_series(condition.members.values).implode())
    low, high = [None if bound is None else _literal(bound) for bound in (condition.low, condition.high)]
    if low is None or high is None:
        return column <= high if low is None else column >= low
    return column.is_between(low, high)


def _literal(value: pa.Scalar) -> pl.Expr:
    import polars as pl

    if pa.types.is_date32(value.type):
        return pl.lit(value.value, pl.Int32).cast(pl.Date)
    return pl.lit(value.as_py(), to_series(pa.repeat(value, 1)).dtype)
