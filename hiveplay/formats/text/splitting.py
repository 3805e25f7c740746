"""Cut lines into fields, a column at a time. Fields stay bytes, and those that a line lacks are NULL."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.formats.model import Rows
from hiveplay.formats.text.counting import occurrences
from hiveplay.formats.text.lines import Block
from hiveplay.vectors.columns import contiguous, null_where

#: Python cuts a block of up to so many bytes sooner than Arrow gets started.
SMALL_BLOCK = 8192
_FIRST_LINE = re.compile(rb"[^\r\n]*")
_BLANK_LINES = (b"\n\n", b"\n\r", b"\r\r")


def pick(records: Sequence[Sequence[bytes]], wanted: Sequence[int], null: bytes) -> Rows:
    """Gather the columns of lines that are cut already."""
    columns = [
        [None if index >= len(fields) or fields[index] == null else fields[index] for fields in records]
        for index in wanted
    ]
    return Rows([pa.array(column, pa.binary()) for column in columns], len(records))


def split_ragged(
    lines: list[bytes], separator: bytes, wanted: Sequence[int], null: bytes, most_cuts: int
) -> Rows:
    """Cut lines that have any number of fields."""
    records = pc.split_pattern(pa.array(lines, pa.binary()), separator, max_splits=most_cuts)
    return Rows(fields_at(records, wanted, null), len(lines))


def fields_at(records: pa.Array, wanted: Sequence[int], null: bytes) -> list[pa.Array]:
    """Gather columns from lists of fields."""
    starts, ends = records.offsets[:-1], records.offsets[1:]
    columns = []
    for index in wanted:
        places = pc.add(starts, pa.scalar(index, starts.type))
        fields = records.values.take(null_where(pc.greater_equal(places, ends), places))
        columns.append(without_null_text(fields, null))
    return columns


def without_null_text(fields: pa.Array, null: bytes) -> pa.Array:
    return null_where(pc.equal(fields, pa.scalar(null, pa.binary())), fields)


def may_split_evenly(block: Block, wanted: Sequence[int]) -> bool:
    """`split_even` pays only for a large block, and needs the usual line ends and no column twice."""
    return len(block.data) > SMALL_BLOCK and not block.terminator and len(set(wanted)) == len(wanted)


def split_even(
    data: bytes,
    separator: bytes,
    wanted: Mapping[int, pa.DataType],
    null: bytes | None,
    quote: str = "",
    escape: str = "",
) -> Rows | None:
    """Cut with Arrow's CSV reader, which is much quicker, or return None if it might differ from Hive.

    It demands the same number of fields on every line. `wanted` may ask it for doubles as well as for bytes.
    """
    from pyarrow import csv

    first_line = _FIRST_LINE.match(data)[0]  # type: ignore[index]
    if escape:
        first_line = re.sub(re.escape(escape.encode()) + b".", b"", first_line)
    unquoted = b"".join(first_line.split(quote.encode())[::2]) if quote else first_line
    width = unquoted.count(separator) + 1
    if not b"\x01" <= separator <= b"\x7f" or separator in b"\r\n" or data.startswith(BOM_UTF8):
        return None
    present = {str(index): type for index, type in wanted.items() if index < width} or {"0": pa.binary()}
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=1 << 20, column_names=list(map(str, range(width)))),
            csv.ParseOptions(
                delimiter=separator.decode(),
                quote_char=quote or False,
                escape_char=escape or False,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                include_columns=list(present),
                column_types=present,
                null_values=[] if null is None else [null],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [
        contiguous(table[str(index)]) if index < width else pa.nulls(table.num_rows, type)
        for index, type in wanted.items()
    ]
    read = [column for column, index in zip(columns, wanted, strict=True) if index < width]
    return (
        None if width > 1 and has_blank_line(data, read or table.columns) else Rows(columns, table.num_rows)
    )


def has_blank_line(data: bytes, columns: Sequence[pa.Array]) -> bool:
    """Arrow has read it as a row of empty fields in these columns, which is quicker to rule out."""
    suspects = None
    for column in columns:
        is_empty = column.is_null()
        if column.type == pa.binary():
            is_empty = pc.or_kleene(is_empty, pc.equal(pc.binary_length(column), pa.scalar(0, pa.int32())))
        suspects = is_empty if suspects is None else pc.and_(suspects, is_empty)
        if not pc.any(suspects).as_py():
            return False
    return data.startswith((b"\r", b"\n")) or any(occurrences(data, ends) for ends in _BLANK_LINES)
