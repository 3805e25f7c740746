"""Fit the rows of some files to a table that exists, by column name."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import AVRO_SERDE
from hiveplay.datatypes.types import STRING, TIMESTAMP, Field
from hiveplay.errors import did_you_mean
from hiveplay.formats.model import Layout
from hiveplay.formats.registry import format_for
from hiveplay.formats.sniffing.columns import fitted, with_null_words
from hiveplay.formats.sniffing.documents import documents_as_text
from hiveplay.formats.sniffing.files import open_file
from hiveplay.formats.sniffing.model import Chunk, Options, Part, Unreadable, Warn, find_columns
from hiveplay.formats.sniffing.sources import Source
from hiveplay.formats.text.diagnostics import shown
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.losses import Losses


def conform(
    source: Source, table: Table, options: Options, warn: Warn
) -> tuple[list[Field], Iterator[Sequence[pa.Array]]]:
    """Return the table's columns that a file has, partition columns among them, and its rows."""
    known = [*table.columns, *table.partition_columns]
    with source.blamed():
        found = open_file(source.path, replace(options, expected=known), warn)
        part = found if isinstance(found, Part) else documents_as_text(found)
        keys = {column.name for column in table.partition_columns}
        folders = {
            k: v for k, v in source.partition(whole_path=True).items() if k in keys
        } | source.partition()
        headings = part.headings if any(part.headings) else _by_position(part, table, folders)
        _check_header(headings, known, table)
        places = _match(headings, known, table)
        # A folder's value serves where the file lacks the column.
        extra = {name: value for name, value in folders.items() if name not in places}
        places |= {name: len(headings) + at for name, at in _match(list(extra), known, table).items()}
        _check_missing(table, set(places), warn)
    columns = [column for column in known if column.name in places]

    def rows() -> Iterator[Sequence[pa.Array]]:
        values = list(extra.values())
        chunks: Iterator[Chunk] = (_completed(chunk, part, headings, values) for chunk in part.chunks)
        if part.types is None:
            texts = [places[column.name] for column in columns if column.type.is_text]
            chunks = with_null_words(chunks, part, [at for at in texts if at < len(headings)], warn)
        whole = replace(part, types=part.types and part.types + [STRING] * len(extra))
        with source.blamed():
            for chunk in fitted(whole, chunks, [places[column.name] for column in columns], columns, warn):
                _check_storable(chunk, columns, table, part.unit)
                yield chunk.columns

    return columns, rows()


def _by_position(part: Part, table: Table, folders: dict[str, str | None]) -> list[str]:
    names = [column.name for column in (*table.columns, *table.partition_columns)]
    fewer = [name for name in names if name not in folders]
    if len(part.headings) not in (len(names), len(fewer)):
        cause = f"it has no header and {len(part.headings)} column(s), where {table.name} has {len(fewer)}"
        raise Unreadable(cause, "Put a line with the columns' names above the rows.")
    return names if len(part.headings) == len(names) else fewer


def _check_header(headings: Sequence[str], known: Sequence[Field], table: Table) -> None:
    """A first row without any of the table's names may as well be data."""
    if headings[1:] and all(found is None for found in find_columns(headings, known)):
        cause = f"its header ({shown(', '.join(headings))}) names no column of {table.name}"
        names = ", ".join([column.name for column in known])
        raise Unreadable(cause, f"Correct it, or if it is data, put a header above it: {names}")


def _match(headings: Sequence[str], known: Sequence[Field], table: Table) -> dict[str, int]:
    """Return the place of each column that has a heading."""
    places: dict[str, int] = {}
    for place, (heading, found) in enumerate(zip(headings, find_columns(headings, known), strict=True)):
        if found is not None and places.setdefault(known[found].name, place) != place:
            raise Unreadable(f"it has the column {known[found].name} twice")
        if found is None and heading:
            names = [column.name for column in known]
            nearest = did_you_mean(heading.lower().rpartition(".")[2], names)
            cure = nearest or f"Its columns are {', '.join(names)}."
            raise Unreadable(f"{table.name} has no column {shown(heading)}", cure)
    return places


def _check_missing(table: Table, present: set[str], warn: Warn) -> None:
    for key in table.partition_columns:
        if key.name not in present:
            cure = f"Add that column, or put the file into a folder named {key.name}=…"
            raise Unreadable(f"it has no value for the partition column {key.name}", cure)
    if missing := [column.name for column in table.columns if column.name not in present]:
        warn(f"it lacks {', '.join(missing)}, which will be NULL or the default.")


def _completed(chunk: Chunk, part: Part, headings: Sequence[str], values: Sequence[str | None]) -> Chunk:
    for column, heading in zip(chunk.columns, headings, strict=True):
        if not heading and column.null_count < len(column):
            row = pc.index(column.is_valid(), True).as_py()
            where = f"{part.unit} {chunk.places[row]}"
            raise Unreadable(f"{where}: {shown(str(column[row]))} stands in a column without a name")
    constants = [pa.repeat(pa.scalar(value, pa.string()), len(chunk.places)) for value in values]
    return Chunk(chunk.places, [*chunk.columns, *constants])


def _check_storable(chunk: Chunk, columns: Sequence[Field], table: Table, unit: str) -> None:
    """Stop at a NULL that a constraint forbids, and at a value that the table's files would not give back."""
    required = {c.columns[0] for c in table.constraints if c.kind == "NOT NULL" and c.enabled}
    for values, column in zip(chunk.columns, columns, strict=True):
        if column.name in required and values.null_count:
            raise Unreadable(f"{unit} {chunk.places.filter(values.is_null())[0]}: {column.name} is NOT NULL")
        if column.type == TIMESTAMP and table.storage.serde == AVRO_SERDE and column in table.columns:
            is_finer = pc.not_equal(values, pc.round(values, 3, round_mode="down"))
            if is_finer.true_count:
                place = chunk.places.filter(is_finer)[0]
                raise Unreadable(f"{unit} {place}: in {column.name}, Avro would keep only milliseconds")
    layout = Layout.of(table)
    if not isinstance(format := format_for(layout), LineFormat):
        return
    stored = tuple([column for column in columns if column in table.columns])

    def loss(rows: int) -> str | None:
        losses = Losses(replace(layout, columns=stored), format.traps)
        losses.check([values[:rows] for values in chunk.columns[: len(stored)]])
        return next((warning.message for warning in losses.warnings), None)

    if loss(len(chunk.places)):
        rows = bisect_left(range(len(chunk.places) + 1), True, key=lambda rows: bool(loss(rows)))
        raise Unreadable(f"{unit} {chunk.places[rows - 1]}: {loss(rows)}")
