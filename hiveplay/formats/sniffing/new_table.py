"""Find the columns of a table that holds the rows of some files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO

import pyarrow as pa

from hiveplay.datatypes.coercion import common_type
from hiveplay.datatypes.types import Field, HiveType
from hiveplay.formats.sniffing import beeline
from hiveplay.formats.sniffing.columns import fitted, with_null_words
from hiveplay.formats.sniffing.documents import Documents
from hiveplay.formats.sniffing.files import open_file
from hiveplay.formats.sniffing.inference import Origin, infer
from hiveplay.formats.sniffing.model import Chunk, Discovered, Options, Part, Unreadable, Warn, column_names
from hiveplay.formats.sniffing.sources import Remarks, Source
from hiveplay.formats.sniffing.text_columns import Places, Stored, TextColumn

#: Text beyond this waits on disk while its types are found.
_MEMORY_BYTES = 16 << 20


@contextmanager
def discover(sources: Sequence[Source], options: Options, warn: Warn) -> Iterator[Discovered]:
    with SpooledTemporaryFile(_MEMORY_BYTES) as scratch:
        documents, cells, remarks = Documents(scratch), _Cells(scratch), Remarks(warn)
        parts: list[Part] = []
        kinds: dict[str, Source] = {}
        for source in sources:
            with source.blamed():
                found = open_file(source.path, options, remarks.about(source))
                kind = "JSON" if not isinstance(found, Part) else "typed" if found.types else "cells"
                if len(kinds := {kind: source} | kinds) > 1:
                    other = sources[0].label
                    raise Unreadable(
                        f"it is another kind of file than {other}", "Name files with a pattern: DIR/*.csv"
                    )
                if isinstance(found, Part):
                    parts.append(found if found.types else cells.add(found, source))
                else:
                    documents.add(found, source.prefixed("record"))
        named = list(zip(sources, parts or documents.parts(warn), strict=True))
        yield combined(named, warn, cells.types(warn) if "cells" in kinds else None)


class _Cells:
    """Keeps the text of all the files, by column."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._columns: dict[str, TextColumn] = {}
        #: The columns that have a heading or a value. Others are only a margin.
        self._used: set[str] = set()

    def add(self, part: Part, source: Source) -> Part:
        names = _names(part)
        self._columns = self._columns or {name: TextColumn() for name in names}
        if odd := self._columns.keys() ^ set(names):
            cure = "Import the files one by one, into a table that has all their columns."
            raise Unreadable(f"it differs from the first file in the column {min(odd)}", cure)
        pairs = zip(names, part.headings, strict=True)
        self._used |= {name for name, heading in pairs if heading or not any(part.headings)}
        columns = [self._columns[name] for name in names]
        first = len(columns[0].chunks)
        for chunk in part.chunks:
            places = Places(Stored.of(chunk.places, self._scratch), source.prefixed(part.unit))
            for name, column, texts in zip(names, columns, chunk.columns, strict=True):
                column.add(texts, places)
                self._used |= {name} if texts.null_count < len(texts) else set()
        stored = (
            Chunk(columns[0].places[at].numbers.load(), [column.chunks[at].load() for column in columns])
            for at in range(first, len(columns[0].chunks))
        )
        return replace(part, chunks=stored)

    def types(self, warn: Warn) -> dict[str, HiveType]:
        used = [(name, column) for name, column in self._columns.items() if name in self._used]
        return {name: infer(name, column, Origin.CELLS, warn) for name, column in used}


def combined(
    parts: Sequence[tuple[Source, Part]], warn: Warn, types: dict[str, HiveType] | None = None
) -> Discovered:
    """Put the files' columns together by name. `types` are those of files that have none."""
    types = types or _common_types([part for _, part in parts])
    keys = list(parts[0][0].partition())
    for source, _ in parts:
        if list(source.partition()) != keys:
            cause = f"{source.label} lies in other partition folders than {parts[0][0].label}"
            raise Unreadable(cause, "Name files with a pattern: DIR/dt=*")
    for name in types.keys() & keys:
        warn(f"{name} is taken from the names of the folders, and not from the files.")
    columns = [Field(name, type) for name, type in types.items() if name not in keys]
    if not columns:
        raise Unreadable("it has no columns")
    remarks = Remarks(warn)

    def rows(source: Source, part: Part) -> Iterator[Sequence[pa.Array]]:
        found = {name: place for place, name in enumerate(_names(part))}
        places = [found.get(column.name) for column in columns]
        chunks, remark = part.chunks, remarks.about(source)
        if part.types is None:
            texts = [found[column.name] for column in columns if column.type.is_text]
            chunks = with_null_words(chunks, part, texts, remark, keeps=True)
        with source.blamed():
            yield from (chunk.columns for chunk in fitted(part, chunks, places, columns, remark))

    files = [
        (tuple([v or "" for v in source.partition().values()]), rows(source, part)) for source, part in parts
    ]
    return Discovered(columns, files, keys)


def _names(part: Part) -> list[str]:
    return column_names(part.headings if part.types else beeline.without_table(part.headings))


def _common_types(parts: Sequence[Part]) -> dict[str, HiveType]:
    types: dict[str, HiveType] = {}
    for part in parts:
        for name, type in zip(_names(part), part.types or (), strict=True):
            known = types.setdefault(name, type)
            types[name] = known if known == type else common_type(known, type) or known
    return types
