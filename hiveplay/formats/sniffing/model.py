"""What is found in a file, and how its columns get names that Hive accepts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from unicodedata import normalize

import pyarrow as pa

from hiveplay.datatypes.types import Field, HiveType

#: Takes a sentence about a choice that the user should check.
Warn: TypeAlias = Callable[[str], None]
#: Reads a file from its start, in pieces.
Text: TypeAlias = Callable[[], Iterator[str]]


class Unreadable(Exception):
    """The file cannot be read with certainty."""

    def __init__(self, cause: str, cure: str | None = None) -> None:
        super().__init__(cause)
        self.cure = cure


@dataclass(frozen=True)
class Options:
    """What the user has said about the files."""

    encoding: str | None = None
    sheet: str | None = None
    #: The columns of the table that they are for, if it exists.
    expected: Sequence[Field] = ()


@dataclass(frozen=True)
class Chunk:
    #: The line, row or record of each row in its file, from 1.
    places: pa.Array
    columns: Sequence[pa.Array]


@dataclass
class Part:
    """The table in one file."""

    #: Empty strings if it has no header.
    headings: list[str]
    #: None where all is text whose types are yet to be found.
    types: list[HiveType] | None
    #: May be read only once.
    chunks: Iterable[Chunk]
    #: What a place counts.
    unit: str = "row"
    #: Whether a point may stand between thousands where it was written.
    is_continental: bool = False


@dataclass
class Discovered:
    columns: list[Field]
    #: For each file, the values of its partition and its rows, which may be read only once.
    files: Iterable[tuple[tuple[str, ...], Iterable[Sequence[pa.Array]]]]
    partition_keys: Sequence[str] = ()


def numbered(batches: Iterable[Sequence[pa.Array]]) -> Iterator[Chunk]:
    first = 1
    for columns in batches:
        yield Chunk(pa.arange(first, first := first + len(columns[0])), columns)


def column_names(headings: Sequence[str]) -> list[str]:
    """Return distinct lower-case names of letters, digits and underscores."""
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = stem = "_".join(re.findall(r"\w+", normalize("NFC", heading).lower()))[:120] or f"col{place}"
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)


def find_columns(headings: Sequence[str], columns: Sequence[Field]) -> list[int | None]:
    """Return the column that each heading names: as it is, without Beeline's `table.`, or tidied."""
    places = {column.name: place for place, column in enumerate(columns)}

    def find(heading: str) -> int | None:
        spellings = [heading.strip().lower(), heading.strip().lower().partition(".")[2]]
        spellings += [column_names([text])[0] for text in spellings if re.search(r"\w", text)]
        return next((places[name] for name in spellings if name in places), None)

    return list(map(find, headings))
