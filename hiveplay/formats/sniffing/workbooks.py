"""Read a sheet of an .xlsx workbook as cells of text, whose types are then found as in a CSV file."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from hiveplay.formats.sniffing.grid import gathered, read_grid
from hiveplay.formats.sniffing.model import Chunk, Options, Part, Unreadable, Warn
from hiveplay.formats.sniffing.outline import SAMPLE_ROWS, Row

_CHUNK_ROWS = 1 << 14
#: So many empty cells are remembered, to look for formulas in.
_MOST_BLANKS = 10_000
_DIGITS = 15
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(\d+))"')


def read_workbook(path: Path, options: Options, warn: Warn) -> Part:
    rows = _rows(path, options.sheet or _choose_sheet(path, warn), warn)
    sample = list(islice(rows, SAMPLE_ROWS))
    reach = max([row.reach for row in sample], default=0)

    def padded(row: Row) -> Row:
        return Row(row.line, row.cells[: max(row.reach, reach)] + [""] * (reach - len(row.cells)))

    def rest(width: int) -> Iterator[Chunk]:
        while some := list(islice(rows, _CHUNK_ROWS)):
            yield gathered(list(map(padded, some)), width)

    return read_grid(list(map(padded, sample)), rest, options, warn)


@contextmanager
def _opened(path: Path, *, formulas: bool = False) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):
                workbook = load_workbook(file, read_only=True, data_only=not formulas, keep_links=False)
            with closing(workbook):
                yield workbook
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        # The library lets through whatever zipfile, the XML parser and its own checks raise.
        cure = "Save it again as .xlsx or CSV. An archive must be unpacked first."
        raise Unreadable("it is no .xlsx workbook, or a damaged one", cure) from error


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some programs declare a wrong size, beyond which the library would not look.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _choose_sheet(path: Path, warn: Warn) -> str:
    """Take the first sheet that holds a table, which a page of notes does not."""
    with _opened(path) as workbook:
        table_rows = {}
        for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
            counts = [
                sum(cell.value is not None for cell in row) for row in islice(_cells(sheet), SAMPLE_ROWS)
            ]
            if any(counts):
                table_rows[str(sheet.title)] = sum(count > 1 for count in counts)
    if not table_rows:
        raise Unreadable("it has no rows")
    chosen = max(table_rows, key=lambda name: table_rows[name] > 1)
    if others := [repr(name) for name in table_rows if name != chosen]:
        warn(f"the sheet {chosen!r} is read, and not {' or '.join(others)}. --sheet NAME chooses another.")
    return chosen


def _rows(path: Path, name: str, warn: Warn) -> Iterator[Row]:
    blanks: set[str] = set()
    has_warned = False
    with _opened(path) as workbook:
        if name not in (names := [sheet.title for sheet in workbook.worksheets]):
            raise Unreadable(f"it has no sheet {name!r}", f"Its sheets are {', '.join(map(repr, names))}.")
        if merged := _merged_rows(workbook[name]):
            warn(f"the cells {merged} are merged. Only the first has the value, and the others are NULL.")
        for number, cells in enumerate(_cells(workbook[name]), 1):
            if not has_warned and (long := next(filter(_has_lost_digits, cells), None)):
                has_warned = True
                warn(f"{long.coordinate} is a number, of which a spreadsheet keeps only {_DIGITS} digits.")
            if len(blanks) < _MOST_BLANKS:
                blanks |= {
                    c.coordinate
                    for c in cells
                    if c.value is None and hasattr(c, "row") and c.data_type == "n"
                }
            if any(texts := list(map(_text, cells))):
                yield Row(number, texts)
    if blanks:
        _check_formulas(path, name, blanks)


def _merged_rows(sheet: Any) -> str | None:
    """Return the first merged range that spans rows. A sheet that is streamed does not list them."""
    with sheet._get_source() as xml:
        tail = b""
        while piece := xml.read(1 << 20):
            for found in _MERGED.finditer(tail + piece):
                if found[2] != found[3]:
                    return found[1].decode()
            tail = piece[-64:]
    return None


def _has_lost_digits(cell: Any) -> bool:
    return isinstance(cell.value, int | float) and 10**_DIGITS <= abs(cell.value) < 2**63


def _check_formulas(path: Path, name: str, blanks: set[str]) -> None:
    with _opened(path, formulas=True) as workbook:
        for cell in (cell for cells in _cells(workbook[name]) for cell in cells):
            if cell.data_type == "f" and cell.coordinate in blanks:
                cure = "Open it in a spreadsheet and save it."
                raise Unreadable(f"the formula in {cell.coordinate} has never been calculated", cure)


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return str(unescape(value)).strip(" ")
        case bool():
            return str(value).lower()
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case int() | float() if value % 1 == 0 and abs(value) < 2**63:
            # A postcode may be a number that is shown with leading zeros.
            zeros = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
            # The binary digits of 1.1e17 would end in others than the zeros that its sheet shows.
            return str(int(Decimal(repr(value)))).zfill(zeros)
        case float() if len(shown := f"{value:.{_DIGITS}g}") < _DIGITS:
            # A formula's 59.970000000000006 is 59.97 in its sheet, and must fit a DECIMAL.
            return shown
    return str(value)
