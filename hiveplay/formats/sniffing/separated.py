"""Read CSV and its kin as people save them, a piece at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Field
from hiveplay.formats.sniffing import outline
from hiveplay.formats.sniffing.inference import Source, convert, infer
from hiveplay.formats.sniffing.model import Discovered, Text, Unreadable, Warn, column_names
from hiveplay.formats.sniffing.outline import CONTROL_SEPARATORS, NULLS, SAMPLE_ROWS, BadQuotes, Row
from hiveplay.formats.sniffing.text_columns import Stored, TextColumn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.formats.text.splitting import split_even
from hiveplay.vectors.columns import null_where

#: The line of each row, and the text of each column.
_Chunk: TypeAlias = "tuple[pa.Array, list[pa.Array]]"

#: Stands in where a file has one column.
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|合计|总计|合計)[:：]?")


def discover_separated(text: Text, scratch: IO[bytes], warn: Warn) -> Discovered:
    start = next(text(), "")
    declared = _SEP_LINE.match(start)
    separator, skipped = (declared[1], declared.end()) if declared else (_find_separator(start), 0)
    try:
        return _read(_Reader(text(), skipped, separator, quotes=True), scratch, warn)
    except BadQuotes:
        if separator not in CONTROL_SEPARATORS:
            raise
        return _read(_Reader(text(), skipped, separator, quotes=False), scratch, warn)


def _find_separator(text: str) -> str:
    first, *others = outline.likely_separators(text) or [_NO_SEPARATOR]
    if others and first not in CONTROL_SEPARATORS:
        cure = f"Name it in a new first line, such as sep={first}"
        raise Unreadable(f"its separator could be {first!r} or {others[0]!r}", cure)
    return first


class _Reader:
    """Cuts text into rows. Arrow takes the pieces in which no rule of `outline.read_rows` matters."""

    def __init__(self, pieces: Iterator[str], skipped: int, separator: str, *, quotes: bool) -> None:
        self.separator, self._quotes = separator, quotes
        self._pieces = _whole_lines(chain([next(pieces, "")[skipped:]], pieces))
        self._piece, self._line = io.StringIO(), 1
        inner, edge = (rf'[^{spaces}{re.escape(separator)}"\r\n]' for spaces in ("", r"\s\pZ"))
        filled = rf"{edge}(?:{inner}*{edge})?" + quotes * r'|"(?:[^"\r\n]|"")*[^"\s\pZ](?:[^"\r\n]|"")*"'
        empty = quotes * '|""'
        line = rf"(?:{filled})(?:{re.escape(separator)}(?:{filled}{empty})?)*"
        self._plain_piece = rf"^(?:{line}\r?\n)+$"

    def rows(self) -> Iterator[Row]:
        return outline.read_rows(self._lines(), self.separator, line=self._line, quotes=self._quotes)

    def _lines(self) -> Iterator[str]:
        while True:
            while line := self._piece.readline():
                self._line += 1
                yield line
            if (piece := next(self._pieces, None)) is None:
                return
            self._piece = io.StringIO(piece, newline="")

    def chunks(self, width: int) -> Iterator[_Chunk]:
        """Yield the rows that `rows` has not."""
        while piece := self._piece.read() or next(self._pieces, ""):
            if chunk := self._cut_evenly(piece, width):
                yield chunk
                continue
            self._piece, rows = io.StringIO(piece, newline=""), []
            current = self._piece
            for row in self.rows():
                rows.append(row)
                # A quoted field, or blank lines, may have led into the next piece.
                if self._piece is not current or current.tell() == len(piece):
                    break
            yield _gathered(rows, width, self.separator)

    def _cut_evenly(self, piece: str, width: int) -> _Chunk | None:
        if not pc.match_substring_regex(pa.array([piece]), self._plain_piece).true_count:
            return None
        wanted = dict.fromkeys(range(width + 1), pa.string())
        rows = split_even(piece.encode(), self.separator.encode(), wanted, None, '"' * self._quotes)
        # A column that the lines lack is NULL, which tells their width.
        if rows is None or [column.null_count for column in rows.columns[-2:]] != [0, rows.length]:
            return None
        first, self._line = self._line, self._line + rows.length
        nulls = pa.array(NULLS)
        return pa.arange(first, self._line), [null_where(pc.is_in(c, nulls), c) for c in rows.columns[:width]]


def _whole_lines(pieces: Iterator[str]) -> Iterator[str]:
    pending = ""
    for piece in pieces:
        pending += piece
        # A CR at the very end may be half of a CRLF.
        if end := max(pending.rfind("\n"), pending.rfind("\r", 0, -1)) + 1:
            yield pending[:end]
            pending = pending[end:]
    if pending:
        yield pending


def _read(reader: _Reader, scratch: IO[bytes], warn: Warn) -> Discovered:
    sample, separator = list(islice(reader.rows(), SAMPLE_ROWS)), reader.separator
    if not sample:
        raise Unreadable("it has no rows")
    width = outline.table_width(sample)
    title = outline.title_rows(sample, width)
    first, *below = sample[title:]
    _check_width(first, width, separator)
    has_header = outline.is_header(first, below)
    names = column_names(first.cells[:width] if has_header else [""] * width)
    columns = [TextColumn() for _ in names]
    start = _gathered(below if has_header else [first, *below], width, separator)
    for lines, texts in chain([start], reader.chunks(width)):
        if len(lines):
            places = Stored.of(lines, scratch)
            for column, chunk in zip(columns, texts, strict=True):
                column.add(chunk, places)
    if title:
        warn(f"the title above line {first.line} is skipped: {shown(' '.join(sample[0].filled))}")
    if not has_header:
        warn(f"line {first.line} looks like data and not like a header, so the columns are numbered.")
    elif not first.is_words or all(row.is_words for row in below):
        warn(f"line {first.line} is taken for the header. If it is data, put a header above it.")
    if separator == _NO_SEPARATOR and all(" " in row.cells[0] for row in sample):
        warn("it has no comma, semicolon, tab or bar between fields, so each line is one value.")
    _check_total(columns, first.line, warn)
    fields = []
    for name, column, texts in zip(names, columns, start[1], strict=True):
        type = infer(name, column, Source.CELLS, warn)
        if separator == ";" and type.is_floating:
            _check_points(name, texts, warn)
        fields.append(Field(name, type))
    batches = (
        [convert(texts, field.type) for texts, field in zip(chunk, fields, strict=True)]
        for chunk in zip(*columns, strict=True)
    )
    return Discovered(fields, batches)


def _check_width(row: Row, width: int, separator: str) -> None:
    if not row.fits(width):
        text = shown(separator.join(row.cells))
        cause = f"line {row.line} ({text}) has {len(row.cells)} field(s), where others have {width}"
        raise Unreadable(
            cause, f"Correct or remove that line. A field that holds {separator!r} needs quotes."
        )


def _gathered(rows: Sequence[Row], width: int, separator: str) -> _Chunk:
    for row in rows:
        _check_width(row, width, separator)
    columns = [[row.cells[place] for row in rows] for place in range(width)]
    return pa.array([row.line for row in rows], pa.int64()), [
        pa.array([None if cell in NULLS else cell for cell in cells], pa.string()) for cells in columns
    ]


def _check_total(columns: Sequence[TextColumn], first_line: int, warn: Warn) -> None:
    last_cells = [chunk.load()[-1].as_py() or "" for column in columns for chunk in column.chunks[-1:]]
    if (
        any(map(_TOTAL.fullmatch, last_cells))
        and (line := columns[0].places[-1].load()[-1].as_py()) > first_line + 1
    ):
        warn(f"line {line} looks like a row of totals, but is imported like the others.")


def _check_points(name: str, texts: pa.Array, warn: Warn) -> None:
    """Semicolons come from countries where 1.234 is over a thousand."""
    pointed = [text for text in texts.to_pylist() if text and "." in text]
    if pointed and all(re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", text) for text in pointed):
        warn(f"in {name}, the point of {shown(pointed[0])} is read as a decimal point, not as thousands.")
