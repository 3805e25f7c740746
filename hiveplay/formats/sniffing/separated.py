"""Read CSV and its kin as people save them, a piece at a time."""

from __future__ import annotations

import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.formats.sniffing import beeline, outline
from hiveplay.formats.sniffing.grid import gathered, read_grid
from hiveplay.formats.sniffing.model import Chunk, Options, Part, Text, Unreadable, Warn
from hiveplay.formats.sniffing.outline import CONTROL_SEPARATORS, NULLS, SAMPLE_ROWS, BadQuotes, Row
from hiveplay.formats.text.splitting import split_even
from hiveplay.vectors.columns import content, content_buffer, null_where

#: Stands in where a file has one column.
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)


def read_separated(text: Text, options: Options, warn: Warn) -> Part:
    start = next(text(), "")
    if beeline.is_boxed(start):
        text, start = _changed(text, beeline.unboxed), beeline.unboxed(start)
    declared, beelines = _SEP_LINE.match(start), beeline.separator_in_header(start)
    separator, skipped = (
        (declared[1], declared.end()) if declared else (beelines or _find_separator(start), 0)
    )
    has_quotes = separator not in CONTROL_SEPARATORS or _has_paired_quotes(text, skipped, separator)
    if has_quotes and (beelines or not all(column.type.is_primitive for column in options.expected)):
        text = _changed(text, partial(beeline.quote_json, separator=separator))
    reader = _Reader(text(), skipped, separator, quotes=has_quotes)
    sample = list(islice(reader.rows(), SAMPLE_ROWS))
    if separator == _NO_SEPARATOR and sample and all(" " in row.cells[0] for row in sample):
        warn("it has no comma, semicolon, tab or bar between fields, so each line is one value.")
    part = read_grid(sample, reader.chunks, options, warn, separator)
    part.is_continental = separator == ";"
    return part


def _changed(text: Text, change: Callable[[str], str]) -> Text:
    return lambda: map(change, _whole_lines(text()))


def _has_paired_quotes(text: Text, skipped: int, separator: str) -> bool:
    """Between tabs a quote may be just a character."""
    if any(
        piece.startswith('"') or re.search(f'[{separator}\r\n] *"', piece) for piece in _whole_lines(text())
    ):
        try:
            deque(_Reader(text(), skipped, separator, quotes=True).rows(), 0)
            return True
        except BadQuotes:
            pass
    return False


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
        edge = re.escape(separator) + r"\r\n"
        field = rf'(?:"(?:[^"\r\n]|"")*"|[^ "{edge}](?:[^"{edge}]*[^ "{edge}])?)?'
        #: Quotes stand only around whole fields of one line, and no spaces around the others.
        self._plain_piece = rf"^{field}(?:[{edge}]{field})*$"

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

    def chunks(self, width: int) -> Iterator[Chunk]:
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
            yield gathered(rows, width, self.separator)

    def _cut_evenly(self, piece: str, width: int) -> Chunk | None:
        data, has_quotes = piece.encode(), self._quotes and '"' in piece
        if has_quotes and not pc.match_substring_regex(pa.array([data]), self._plain_piece).true_count:
            return None
        wanted = dict.fromkeys(range(width + 2), pa.binary())
        rows = split_even(data, self.separator.encode(), wanted, None, '"' * has_quotes)
        if rows is None:
            return None
        # A column that the lines lack is NULL, and one that a last separator makes is empty.
        *columns, extra, beyond = [column.view(pa.string()) for column in rows.columns]
        if columns[-1].null_count or content_buffer(extra).size or not beyond.null_count:
            return None
        if not has_quotes:
            columns = [pc.ascii_trim(texts, " ") if b" " in content(texts) else texts for texts in columns]
        if _has_blank_row(columns):
            return None
        first, self._line = self._line, self._line + rows.length
        return Chunk(pa.arange(first, self._line), list(map(_with_nulls, columns)))


def _has_blank_row(columns: Sequence[pa.Array]) -> bool:
    is_blank = None
    for texts in columns:
        is_empty = pc.equal(pc.utf8_trim_whitespace(texts), "")
        if not (is_blank := is_empty if is_blank is None else pc.and_(is_blank, is_empty)).true_count:
            return False
    return True


def _with_nulls(texts: pa.Array) -> pa.Array:
    shortest = pc.min(pc.binary_length(texts)).as_py()
    return texts if shortest > max(map(len, NULLS)) else null_where(pc.is_in(texts, pa.array(NULLS)), texts)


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
