"""CSV and its kin as people save them: find the separator, the header and whatever stands above that."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import pyarrow as pa

from hiveplay.datatypes.types import Field
from hiveplay.formats.sniffing.inference import infer, is_value
from hiveplay.formats.sniffing.model import Discovered, Unreadable, Warn, column_names
from hiveplay.formats.text.diagnostics import shown

#: These two hardly occur in text, so they win over the others, and quotes around them are optional.
_CONTROL_SEPARATORS = "\x01\t"
_SEPARATORS = _CONTROL_SEPARATORS + ",;|，"
#: Stands in where a file has one column.
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|合计|总计|合計)[:：]?")
_NOT_A_NAME = re.compile(r"[{}@]|://|.{65}")
_NULLS = ("", "\\N")
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 12
_CHUNK_ROWS = 1 << 15


@dataclass
class _Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell not in _NULLS]

    @property
    def reach(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return max([place for place, cell in enumerate(self.cells, 1) if cell], default=0)

    @property
    def is_words(self) -> bool:
        return not any(is_value(cell) for cell in self.cells)

    def fits(self, width: int) -> bool:
        return len(self.cells) == width or self.reach <= width < len(self.cells)


class _BadQuotes(Unreadable):
    pass


def discover_separated(text: str, warn: Warn) -> Discovered:
    if declared := _SEP_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[: 1 << 20])
    try:
        return _read(_rows(text, separator, csv.QUOTE_MINIMAL), separator, warn)
    except _BadQuotes:
        if separator not in _CONTROL_SEPARATORS:
            raise
        return _read(_rows(text, separator, csv.QUOTE_NONE), separator, warn)


def _rows(text: str, separator: str, quoting: int, strict: bool = True) -> Iterator[_Row]:
    """Yield the rows that are not blank. Spaces around a cell count only inside quotes."""
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            raw.append(line)
            yield line

    def trimmed(cell: str) -> str:
        return cell if '"' + cell.replace('"', '""') + '"' in "".join(raw) else cell.rstrip(" ")

    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 1 << 30)))
    reader = csv.reader(lines(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            cells = [trimmed(cell) if cell.endswith(" ") else cell for cell in cells]
            if "".join(cells).strip():
                yield _Row(line, cells)
            line += len(raw)
            raw.clear()
    except csv.Error:
        cure = 'Close each quoted field, and write a quote inside it as "".'
        raise _BadQuotes(f"the quotes in line {line} do not pair up around a field", cure) from None


def _find_separator(text: str) -> str:
    """Choose the one that gives the most rows the same number of fields."""
    scores = {}
    for separator in _SEPARATORS:
        widths = [
            len(row.cells) for row in islice(_rows(text, separator, csv.QUOTE_MINIMAL, False), _SAMPLE_ROWS)
        ]
        several = [width for width in widths if width > 1]
        if several and (
            len(several) * 2 > len(widths)
            or widths[0] > 1
            or len(several) > 1 == len(set(widths[-len(several) :]))
        ):
            scores[separator] = Counter(several).most_common(1)[0][1] / len(widths)
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and best[0] not in _CONTROL_SEPARATORS:
        cure = f"Name it in a new first line, such as sep={best[0]}"
        raise Unreadable(f"its separator could be {best[0]!r} or {best[1]!r}", cure)
    return best[0] if best else _NO_SEPARATOR


def _read(rows: Iterator[_Row], separator: str, warn: Warn) -> Discovered:
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise Unreadable("it has no rows")
    width = _width(sample)
    title = _title_rows(sample, width)
    first, *below = sample[title:]
    _check_width(first, width, separator)
    has_header = _is_header(first, below)
    names = column_names(first.cells[:width] if has_header else [""] * width)
    lines, texts = _gather(chain(below if has_header else [first, *below], rows), width, separator)
    if title:
        warn(f"the title above line {first.line} is skipped: {shown(' '.join(sample[0].filled))}")
    if not has_header:
        warn(f"line {first.line} looks like data and not like a header, so the columns are numbered.")
    elif not first.is_words or all(row.is_words for row in below):
        warn(f"line {first.line} is taken for the header. If it is data, put a header above it.")
    if separator == _NO_SEPARATOR and all(" " in row.cells[0] for row in sample):
        warn("it has no comma, semicolon, tab or bar between fields, so each line is one value.")
    _check_total(lines, texts, warn)

    def remark(name: str, row: int, words: str) -> None:
        warn(f"{name} {words} (line {lines[row]}).")

    columns, arrays = [], []
    for name, column in zip(names, texts, strict=True):
        type, values = infer(name, column, partial(remark, name))
        if separator == ";" and type.is_floating:
            _check_points(name, column, warn)
        columns.append(Field(name, type))
        arrays.append(values)
    return Discovered(columns, [arrays])


def _width(sample: Sequence[_Row]) -> int:
    """Return the number of columns, less those that a separator at each line's end makes."""
    counts = Counter([len(row.cells) for row in reversed(sample)])
    usual = max(counts, key=lambda width: (width > 1, counts[width], width == len(sample[0].cells)))
    reach = max(row.reach for row in sample if len(row.cells) == usual)
    # Only a whole file tells whether a column is empty.
    return reach if len(sample) < _SAMPLE_ROWS else max(reach, usual - 1)


def _title_rows(sample: Sequence[_Row], width: int) -> int:
    """Count the rows above the table. They are narrow or mostly empty."""
    for count, row in enumerate(sample[:_MOST_TITLE_ROWS]):
        if row.fits(width) and len(row.filled) * 2 > width:
            above, below = sample[:count], sample[count + 1 :]
            if row.is_words and not all(later.is_words for later in below):
                return count
            is_title = all(
                len(earlier.cells) == 1 or (earlier.reach == 1 and earlier.is_words) for earlier in above
            )
            # Without a header, a title may be a row of data with one value, unless something sets it apart.
            is_apart = row.line > sample[count - 1].line + 1 or is_value(row.cells[0])
            return count if is_title and (is_apart or all(len(e.cells) == 1 for e in above)) else 0
    return 0


def _is_header(first: _Row, below: Sequence[_Row]) -> bool:
    if first.reach == 1 and any(row.reach > 1 for row in below):
        return False
    for place, cell in enumerate(first.cells):
        column = [
            row.cells[place] for row in below if place < len(row.cells) and row.cells[place] not in _NULLS
        ]
        is_name = cell.lower() not in ("", "\\n", "null", "na", "n/a", "-") and not is_value(cell)
        if is_name and column and all(is_value(value) for value in column):
            return True
    if not first.is_words or any(_NOT_A_NAME.search(cell) for cell in first.cells):
        return False
    pairs = [
        pair
        for row in below
        if row.cells != first.cells
        for pair in zip(first.cells, row.cells, strict=False)
    ]
    return not any(name == value != "" for name, value in pairs)


def _check_width(row: _Row, width: int, separator: str) -> None:
    if not row.fits(width):
        text = shown(separator.join(row.cells))
        cause = f"line {row.line} ({text}) has {len(row.cells)} field(s), where others have {width}"
        raise Unreadable(
            cause, f"Correct or remove that line. A field that holds {separator!r} needs quotes."
        )


def _gather(rows: Iterator[_Row], width: int, separator: str) -> tuple[list[int], list[pa.Array]]:
    """Return the line of each row, and the text of each column."""
    lines: list[int] = []
    chunks = [[pa.array([], pa.string())] for _ in range(width)]
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        for row in chunk:
            _check_width(row, width, separator)
            lines.append(row.line)
        for parts, cells in zip(chunks, zip(*[row.cells for row in chunk], strict=False), strict=False):
            parts.append(pa.array([None if cell in _NULLS else cell for cell in cells], pa.string()))
    return lines, [pa.concat_arrays(parts) for parts in chunks]


def _check_total(lines: list[int], texts: list[pa.Array], warn: Warn) -> None:
    if len(lines) > 1 and any(_TOTAL.fullmatch(column[-1].as_py() or "") for column in texts):
        warn(f"line {lines[-1]} looks like a row of totals, but is imported like the others.")


def _check_points(name: str, texts: pa.Array, warn: Warn) -> None:
    """Semicolons come from countries where 1.234 is over a thousand."""
    pointed = [text for text in texts[:_SAMPLE_ROWS].to_pylist() if text and "." in text]
    if pointed and all(re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", text) for text in pointed):
        warn(f"in {name}, the point of {shown(pointed[0])} is read as a decimal point, not as thousands.")
