"""`.output FILE.xlsx`: a sheet for each result. No text becomes a formula, a number or a date."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from hiveplay.catalog.exports import Export
from hiveplay.commands.result import Result, short_names
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.stray_bytes import replace_strays
from hiveplay.datatypes.types import BOOLEAN, DATE, TIMESTAMP, DecimalType, HiveType, Value
from hiveplay.errors import CommandError

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
#: A spreadsheet keeps no more digits of a number.
_DIGITS = 15
#: What XML cannot hold or would change, and what looks like the escape for it.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
#: The moments that a spreadsheet counts rightly: from March 1900, to the millisecond.
_MOMENT = re.compile(r"(?!1900-0[12])(19|[2-9]\d)\d\d-\d\d-\d\d( [\d:]{8}(\.\d{1,3})?)?")


class Workbook:
    def __init__(self, path: Path) -> None:
        self._export = Export(path)
        self._results: list[Result] = []

    def add(self, result: Result) -> int:
        """Write the file anew with one more sheet, and return the number of its rows."""
        _check(count := result.count(), _MOST_ROWS - 1, "rows")
        self._export.rewrite(lambda draft: self._save([*self._results, result], draft))
        self._results.append(result)
        return count

    def _save(self, results: list[Result], path: Path) -> None:
        workbook = openpyxl.Workbook(write_only=True)
        try:
            for number, result in enumerate(results, 1):
                self._fill(workbook.create_sheet(f"Result {number}"), result)
        finally:
            # Only saving removes the library's temporary files.
            workbook.save(path)

    def _fill(self, sheet: Any, result: Result) -> None:
        _check(len(result.columns), _MOST_COLUMNS, "columns")
        sheet.freeze_panes = "A2"
        for place, column in enumerate(result.columns, 1):
            # A date that is wider than its column shows as ####.
            width = 24 if column.type == TIMESTAMP else 14
            sheet.column_dimensions[openpyxl.utils.get_column_letter(place)].width = width
        sheet.append([_text_cell(sheet, name) for name in short_names(result.columns)])
        makers = [_cell_maker(sheet, column.type) for column in result.columns]
        for row in result.rows:
            sheet.append([None if v is None else make(v) for make, v in zip(makers, row, strict=True)])


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise CommandError(f"A sheet holds at most {most:,} {what}", hint="Write .mode csv to a .csv file.")


def _cell(sheet: Any, value: object, number_format: str) -> Any:
    cell = WriteOnlyCell(sheet, value)
    cell.number_format = number_format
    return cell


def _text_cell(sheet: Any, text: str) -> Any:
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", replace_strays(text))
    _check(len(text), _LONGEST_TEXT, "characters in a cell")
    # The format keeps it text even when someone edits the cell.
    cell = _cell(sheet, text, "@")
    cell.data_type = "s"
    return cell


def _cell_maker(sheet: Any, type: HiveType) -> Callable[[Value], Any]:
    """What a spreadsheet's own type would change is written as Hive prints it."""
    show = formatter(type)
    places = f"0.{'0' * type.scale}".rstrip(".") if isinstance(type, DecimalType) else "0"

    def make(value: Value) -> Any:
        if type == BOOLEAN:
            return value
        text = show(value)
        if type.is_floating and Decimal(text).is_finite():
            return float(text)
        if type.is_numeric and not type.is_floating and len(re.sub(r"\D", "", text).strip("0")) <= _DIGITS:
            return value if type.is_integral and abs(value) < 10**11 else _cell(sheet, value, places)
        if type == DATE and _MOMENT.fullmatch(text):
            return _cell(sheet, date.fromisoformat(text), "yyyy-mm-dd")
        if type == TIMESTAMP and _MOMENT.fullmatch(text):
            return _cell(sheet, datetime.fromisoformat(text), "yyyy-mm-dd hh:mm:ss" + ".000" * ("." in text))
        return _text_cell(sheet, text)

    return make
