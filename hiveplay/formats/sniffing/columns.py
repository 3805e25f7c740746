"""Fit the rows of one file to a table's columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from hiveplay.datatypes.types import Field, HiveType
from hiveplay.formats.sniffing.conversion import Misfit, fit
from hiveplay.formats.sniffing.lookalikes import Lookalikes
from hiveplay.formats.sniffing.model import Chunk, Part, Unreadable, Warn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import nulls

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


def _check_points(texts: pa.Array, name: str, type: HiveType, warn: Warn) -> None:
    """Semicolons come from countries where 1.234 is over a thousand."""
    pointed = [text for text in texts.to_pylist() if text and "." in text] if type.is_numeric else []
    if pointed and all(re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", text) for text in pointed):
        warn(f"in {name}, the point of {shown(pointed[0])} is read as a decimal point, not as thousands.")
