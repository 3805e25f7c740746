"""ORC as Hive 3.1 reads and writes it: columns match by name where the file has names, and types convert."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from importlib.resources import files
from math import floor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc

from hiveplay.catalog.acid import flushed_length
from hiveplay.datatypes.temporal import SECONDS_PER_DAY
from hiveplay.datatypes.types import (
    BINARY,
    DOUBLE,
    STRING,
    TIMESTAMP,
    DecimalType,
    HiveType,
)
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats.columnar.columnar_format import (
    BATCH_ROWS,
    ColumnarWriter,
    find_columns,
    rows_at,
    splits_by_rows,
)
from hiveplay.formats.columnar.file_types import adopt, hive_type
from hiveplay.formats.columnar.late_reading import Batches, Tests, read_late
from hiveplay.formats.columnar.orc_writer import OrcWriter, RawSize
from hiveplay.formats.columnar.schema_evolution import Matching, cast_values, evolve
from hiveplay.formats.model import ORC_CASE_SENSITIVE, FileStatistics, Layout, Request, Rows, Split
from hiveplay.formats.sniffing.signatures import ORC, check_kind
from hiveplay.java.zones import time_zone
from hiveplay.vectors.columns import map_distinct, patch, to_array
from hiveplay.vectors.conditions import Condition
from hiveplay.vectors.narrowing import fit_integers, fit_text

_UNNAMED = re.compile(r"_col\d+")
_TRANSACTIONAL = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"]

# The ORC library looks time zones up in this folder, which Windows and slim Linux images lack.
if not Path("/usr/share/zoneinfo/US/Pacific").exists():
    os.environ.setdefault("TZDIR", str(files("tzdata") / "zoneinfo"))


class Orc:
    evolves_schema = True

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def is_splittable(self, path: Path) -> bool:
        return False

    def splits(self, path: Path, size: int) -> list[Split]:
        check_kind(path, ORC)
        return stripe_splits(open_orc(path), path, size)

    def read(self, split: Split, request: Request) -> Iterator[Rows]:
        check_kind(split.path, ORC)
        file = open_orc(split.path)
        by_name = Matching.EXACT_NAME if self.layout.is_on(ORC_CASE_SENSITIVE, True) else Matching.NAME
        is_positional = self.layout.is_on("orc.force.positional.evolution") or all(
            map(_UNNAMED.fullmatch, file.schema.names)
        )
        # Struct fields match by name even where columns do not.
        matching = Matching.POSITION if is_positional else by_name
        places = find_columns(split, self.layout, request, file.schema, matching, by_name)
        present = sorted({place for place in places if place is not None})
        stripes, first = stripes_in(file, split, request)
        types = file.schema.types
        found_at = dict(zip(request.wanted, places, strict=True))
        tests = [
            (place, test)
            for index, test in request.conditions
            if (place := found_at[index]) is not None and hive_type(types[place]) == self.layout.types[index]
        ]
        # A row's number is known only if none is left out.
        tests = [] if request.lines or request.offsets else tests
        for length, arrays in _scan(file, split.path, stripes, present, tests):
            found = dict(zip(present, arrays, strict=True))
            columns = [
                None
                if place is None
                else evolve(
                    found[place],
                    hive_type(types[place]),
                    self.layout.types[index],
                    _convert,
                    by_name,
                )
                for place, index in zip(places, request.wanted, strict=True)
            ]
            yield rows_at(first, length, columns, self.layout, request)
            first += length

    def open_writer(self, path: Path) -> ColumnarWriter:
        return OrcWriter(path, self.layout)

    def measure(self, path: Path) -> FileStatistics:
        size, count, end = RawSize(), 0, path.stat().st_size
        for rows in self.read(Split(path, 0, end, end), Request(range(len(self.layout.columns)))):
            size.add(rows.columns, self.layout.types)
            count += rows.length
        return FileStatistics(count, size.total(least_texts=1))


def open_orc(path: Path) -> orc.ORCFile:
    file = orc.ORCFile(path)
    if file.schema.names == _TRANSACTIONAL:
        raise UnsupportedError("the files of a transactional table")
    return file


def flushed_part(path: Path) -> io.BytesIO | None:
    """Of a file that a streaming writer has not closed, return the part that ends in a footer."""
    if (length := flushed_length(path)) is None:
        return None
    with path.open("rb") as file:
        return io.BytesIO(file.read(length))


def stripe_splits(file: orc.ORCFile, path: Path, size: int) -> list[Split]:
    rows = [file.nrows // file.nstripes] * file.nstripes if file.nstripes else []
    return splits_by_rows(path, size, _starts(file, size), rows)


def stripes_in(file: orc.ORCFile, split: Split, request: Request) -> tuple[list[int], int]:
    """Return a split's stripes, and how many rows come before them if the request numbers its rows."""
    starts = _starts(file, split.file_size)
    stripes = [stripe for stripe, start in enumerate(starts) if split.start <= start < split.end]
    if not (stripes and stripes[0] and (request.lines or request.offsets)):
        return stripes, 0
    with _second_reader(split.path) as reader:
        return stripes, int(reader.read_stripe(stripes[0]).row_offset)


def _starts(file: orc.ORCFile, size: int) -> list[int]:
    """Return the byte that decides to which split each stripe belongs. Arrow does not tell where they lie."""
    return [stripe * size // file.nstripes for stripe in range(file.nstripes)]


def _scan(file: orc.ORCFile, path: Path, stripes: list[int], places: list[int], tests: Tests) -> Batches:
    """Like `read_stripes`, less some of the rows that fail a test."""
    if not tests or file.nstripes < 2:
        yield from read_stripes(file, path, stripes, places)
        return
    for stripe in _stripes_that_may_pass(file, path, stripes, tests):
        yield from read_late(partial(read_stripes, file, path, [stripe]), places, tests)


def _stripes_that_may_pass(file: orc.ORCFile, path: Path, stripes: list[int], tests: Tests) -> list[int]:
    """Only the statistics of integers and dates are used. Writers leave out those of long text."""
    types = file.schema.types
    tests = [(p, test) for p, test in tests if pa.types.is_integer(types[p]) or pa.types.is_date32(types[p])]
    if not tests or not file.nstripe_statistics:
        return stripes
    with _second_reader(path) as reader:
        ids = [field.column_id for field in reader.schema.fields.values()]

        def may_pass(stripe: Any, place: int, test: Condition) -> bool:
            known = stripe[ids[place]].statistics
            return "minimum" not in known or test.share_between(known["minimum"], known["maximum"]) > 0

        opened = ((index, reader.read_stripe(index)) for index in stripes)
        return [index for index, stripe in opened if all(may_pass(stripe, *test) for test in tests)]


def read_stripes(
    file: orc.ORCFile, path: Path, stripes: Sequence[int], places: list[int]
) -> Iterator[tuple[int, list[pa.Array]]]:
    """Yield batches of the file's columns at `places`, each column of its `hive_type`."""
    types = file.schema.types
    if not any("timestamp" in str(types[place]) for place in places):
        for batch in file.iter_batches(BATCH_ROWS, stripes, places):
            batch.validate()
            pairs = zip(batch.columns, places, strict=True)
            yield batch.num_rows, [_unpadded(adopt(column), path, place) for column, place in pairs]
        return
    for stripe in stripes:
        try:
            batch = file.read_stripe(stripe, places)
        except pa.ArrowInvalid as error:
            if "out of range for nanosecond" not in str(error):
                raise
            columns = [_read_column(file, path, stripe, place) for place in places]
        else:
            batch.validate()
            columns = [adopt(column) for column in batch.columns]
        for at, place in enumerate(places):
            if pa.types.is_timestamp(types[place]):
                columns[at] = _mended_around_1970(columns[at], path, stripe)
            columns[at] = _unpadded(columns[at], path, place)
        for first in range(0, len(columns[0]), BATCH_ROWS):
            sliced = [column.slice(first, BATCH_ROWS) for column in columns]
            yield len(sliced[0]), sliced


@contextmanager
def _second_reader(path: Path, **options: Any) -> Iterator[Any]:
    """Open the file with a slower library, which shows what Arrow's reader hides."""
    import pyorc
    from pyorc.converters import DateConverter, TimestampConverter

    class Seconds(TimestampConverter):
        @staticmethod
        def from_orc(seconds: int, nanoseconds: int, timezone: object) -> Any:
            return Decimal(seconds * 10**9 + nanoseconds).scaleb(-9)

    class Days(DateConverter):
        @staticmethod
        def from_orc(days: int) -> Any:
            return days

    converters = {pyorc.TypeKind.TIMESTAMP: Seconds, pyorc.TypeKind.DATE: Days}
    try:
        with flushed_part(path) or path.open("rb") as file:
            yield pyorc.Reader(file, converters=converters, **options)
    except (pyorc.ParseError, RuntimeError, ValueError, OverflowError) as error:
        raise OSError(str(error)) from None


def _unpadded(values: pa.Array, path: Path, place: int) -> pa.Array:
    """Arrow gives a CHAR column as strings with their padding."""
    if values.type != pa.string() or not pc.ends_with(values, " ").true_count:
        return values
    with _second_reader(path) as reader:
        is_char = str(list(reader.schema.fields.values())[place]).startswith("char")
    return pc.ascii_rtrim(values, " ") if is_char else values


def _mended_around_1970(seconds: pa.Array, path: Path, stripe: int) -> pa.Array:
    """ORC stores a time before 1970 a second late if it has milliseconds.

    Java undoes that before it shifts the time to its writer's zone, and Arrow after. In between they differ.
    """
    is_near = pc.less(pc.abs(seconds), Decimal(SECONDS_PER_DAY))
    if not is_near.true_count:
        return seconds
    with _second_reader(path) as reader:
        zone = time_zone(reader.read_stripe(stripe).writer_timezone)
    offset = int((zone.utcoffset(datetime(1970, 1, 1)) or timedelta()).total_seconds())

    def mend(time: Decimal) -> Decimal:
        if time - floor(time) < Decimal("0.001"):
            return time
        return time + (offset - 1 <= time < -1) - (0 <= time < offset)

    return patch(seconds, is_near, seconds, lambda near: map_distinct(near, TIMESTAMP, TIMESTAMP, mend))


def _read_column(file: orc.ORCFile, path: Path, stripe: int, place: int) -> pa.Array:
    type = file.schema.types[place]
    if "timestamp" in str(type):
        return _read_distant_times(path, stripe, place, hive_type(type))
    return adopt(file.read_stripe(stripe, [place]).column(0))


def _read_distant_times(path: Path, stripe: int, place: int, type: HiveType) -> pa.Array:
    """Arrow stops at a timestamp after 2262, such as the customary 9999-12-31."""
    with _second_reader(path, column_indices=[place]) as reader:
        return to_array([value for (value,) in reader.read_stripe(stripe).read()], type)


def _convert(values: pa.Array, source: HiveType, target: HiveType) -> pa.Array:
    if not (source.is_primitive and target.is_primitive):
        raise DataError(
            f"ORC does not support type conversion from file type {source} to reader type {target}"
        )
    if source.is_integral and target.is_integral:
        return fit_integers(values, target)
    if source.is_floating and (target.is_integral or target == DOUBLE):
        # ORC goes by the digits that a number prints with, and does not wrap it around.
        exact = DecimalType(38, 19) if target.is_integral else STRING
        return cast_values(cast_values(values, source, exact), exact, target)
    if source == BINARY and target.is_text:
        return fit_text(map_distinct(values, source, STRING, lambda data: data.hex(" ")), target)
    return cast_values(values, source, target)
