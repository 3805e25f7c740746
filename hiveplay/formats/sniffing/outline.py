"""Find the outline of a table in the first lines of a text: its separator, its width, a title and a header.

`.import` reads a file by what is found here, and a declared table that reads it otherwise gets a warning.
"""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hiveplay.formats.sniffing.cells import is_value
from hiveplay.formats.sniffing.model import Unreadable

#: These two hardly occur in text, so they win over the others, and quotes around them are optional.
CONTROL_SEPARATORS = "\x01\t"
SEPARATORS = CONTROL_SEPARATORS + ",;|，"
NULLS = ("", "\\N")
SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 12
_LONGEST_FIELD = 1 << 26
_NOT_A_NAME = re.compile(r"[{}@]|://|.{65}")


@dataclass
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell not in NULLS]

    @property
    def reach(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return max([place for place, cell in enumerate(self.cells, 1) if cell], default=0)

    @property
    def is_words(self) -> bool:
        return not any(is_value(cell) for cell in self.cells)

    def fits(self, width: int) -> bool:
        return len(self.cells) == width or self.reach <= width < len(self.cells)


class BadQuotes(Unreadable):
    pass


def read_rows(
    lines: Iterable[str], separator: str, *, line: int = 1, quotes: bool = True, strict: bool = True
) -> Iterator[Row]:
    """Yield the filled rows, numbered from `line`. Spaces around a cell count only in quotes."""
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            raw.append(text)
            yield text

    def trimmed(cell: str) -> str:
        return cell if '"' + cell.replace('"', '""') + '"' in "".join(raw) else cell.rstrip(" ")

    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(
        remembered(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            cells = [trimmed(cell) if cell.endswith(" ") else cell for cell in cells]
            if "".join(cells).strip():
                yield Row(line, cells)
            line += len(raw)
            raw.clear()
    except csv.Error:
        cure = 'Close each quoted field, and write a quote inside it as "".'
        raise BadQuotes(f"the quotes in line {line} do not pair up around a field", cure) from None


def likely_separators(text: str, candidates: str = SEPARATORS) -> dict[str, int]:
    """Return those that give the most rows the same number of fields, each with that number."""
    scores, usual = {}, {}
    for separator in filter(text.__contains__, candidates):
        rows = read_rows(io.StringIO(text, newline=""), separator, strict=False)
        widths = [len(row.cells) for row in islice(rows, SAMPLE_ROWS)]
        several = [width for width in widths if width > 1]
        if several and (
            len(several) * 2 > len(widths)
            or widths[0] > 1
            or len(several) > 1 == len(set(widths[-len(several) :]))
        ):
            usual[separator], count = Counter(several).most_common(1)[0]
            scores[separator] = count / len(widths)
    return {
        separator: usual[separator] for separator, score in scores.items() if score == max(scores.values())
    }


def table_width(sample: Sequence[Row]) -> int:
    """Return the number of columns, less those that a separator at each line's end makes."""
    counts = Counter([len(row.cells) for row in reversed(sample)])
    usual = max(counts, key=lambda width: (width > 1, counts[width], width == len(sample[0].cells)))
    reach = max(row.reach for row in sample if len(row.cells) == usual)
    # Only a whole file tells whether a column is empty.
    return reach if len(sample) < SAMPLE_ROWS else max(reach, usual - 1)


def title_rows(sample: Sequence[Row], width: int) -> int:
    """Count the rows above the table. They are narrow or mostly empty."""
    for count, row in enumerate(sample[:MOST_TITLE_ROWS]):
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


def named_places(first: Row, below: Sequence[Row]) -> list[int]:
    """Return the columns in which a word stands above nothing but values, which is sure to be a header."""
    places = []
    for place, cell in enumerate(first.cells):
        column = [
            row.cells[place] for row in below if place < len(row.cells) and not _is_blank(row.cells[place])
        ]
        if not _is_blank(cell) and not is_value(cell) and column and all(map(is_value, column)):
            places.append(place)
    return places


def _is_blank(cell: str) -> bool:
    return cell.lower() in ("", "\\n", "null", "na", "n/a", "-")


def is_header(first: Row, below: Sequence[Row]) -> bool:
    if first.reach == 1 and any(row.reach > 1 for row in below):
        return False
    if named_places(first, below):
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
