"""Fit the rows of one file to a table's columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Field, HiveType
from hiveplay.formats.sniffing import beeline
from hiveplay.formats.sniffing.conversion import Misfit, fit
from hiveplay.formats.sniffing.lookalikes import Lookalikes
from hiveplay.formats.sniffing.model import Chunk, Part, Unreadable, Warn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import null_where, nulls

_CURES = {
    "date": "A date is written 2024-01-31.",
    "timestamp": "A timestamp is written 2024-01-31 08:15:00, without a zone.",
    "array": 'An array is written as JSON: ["a","b"].',
    **dict.fromkeys(["map", "struct"], 'A map or a struct is written as JSON: {"a":1}.'),
}


def fitted(
    part: Part, chunks: Iterable[Chunk], places: Sequence[int | None], columns: Sequence[Field], warn: Warn
) -> Iterator[Chunk]:
    """`places` has the file's column for each of the table's, or None for one that is to be NULL."""
    lookalikes = Lookalikes(part.unit, warn)
    for number, chunk in enumerate(chunks):
        arrays = []
        for place, column in zip(places, columns, strict=True):
            if place is None:
                arrays.append(nulls(len(chunk.places), column.type))
                continue
            try:
                arrays.append(
                    fit(chunk.columns[place], part.types[place] if part.types else None, column.type)
                )
            except Misfit as misfit:
                where = f"{part.unit} {chunk.places[misfit.row]}"
                type = str(column.type).upper() if column.type.is_primitive else column.type
                cause = f"{where}: {shown(misfit.text)} does not fit {column.name} {type}"
                raise Unreadable(cause, _CURES.get(column.type.name)) from None
            if part.is_continental and not number:
                _check_points(chunk.columns[place], column.name, column.type, warn)
            lookalikes.check(arrays[-1], column, chunk.places)
        yield Chunk(chunk.places, arrays)


def with_null_words(
    chunks: Iterable[Chunk], part: Part, places: Sequence[int], warn: Warn, *, keeps: bool = False
) -> Iterator[Chunk]:
    """Read the word NULL in the text columns at `places`.

    Beeline writes NULL as that word, so that in its exports an empty field is the empty string. In any other
    file the word is ambiguous, and `keeps` leaves it as text.
    """
    is_beelines = beeline.is_header(part.headings)
    for chunk in chunks:
        columns = list(chunk.columns)
        for place in places:
            is_word = pc.equal(columns[place], "NULL").fill_null(False)
            if is_word.true_count and not is_beelines:
                outcome = "stays text" if keeps else "is read as NULL"
                where = f"{part.unit} {chunk.places.filter(is_word)[0]}"
                warn(f"in a column of text, the word NULL {outcome} ({where}).")
            if is_beelines or not keeps:
                texts = columns[place].fill_null("") if is_beelines else columns[place]
                columns[place] = null_where(is_word, texts)
        yield Chunk(chunk.places, columns)


def _check_points(texts: pa.Array, name: str, type: HiveType, warn: Warn) -> None:
    """Semicolons come from countries where 1.234 is over a thousand."""
    pointed = [text for text in texts.to_pylist() if text and "." in text] if type.is_numeric else []
    if pointed and all(re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", text) for text in pointed):
        warn(f"in {name}, the point of {shown(pointed[0])} is read as a decimal point, not as thousands.")
