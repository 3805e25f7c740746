"""What statements and dot commands share: the preferences, and where and how results are shown."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from shutil import get_terminal_size
from threading import Event
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from hiveplay.api.operation import Operation, Remark
from hiveplay.api.scripts import ScriptRunner
from hiveplay.catalog.exports import Export, open_output
from hiveplay.commands.result import Result, ResultKind
from hiveplay.session import Session
from hiveplay.shell.console import Style, has_colour, make_harmless, say, write_lines
from hiveplay.shell.result_formats import Format, Listing, table, tsv

if TYPE_CHECKING:
    from hiveplay.shell.workbooks import Workbook


@dataclass
class Preferences:
    """What flags and dot commands choose."""

    #: Without one, a terminal gets tables and anything else gets Hive's tab-separated rows.
    format: Format | None = None
    silent: bool = False
    verbose: bool = False
    debug: bool = False
    timer: bool = True


_Rows = TypeVar("_Rows")
_WAITING = "Waiting for another process's statement"


class Frontend(ScriptRunner):
    #: How to see what a grid leaves out.
    remedy = ".mode vertical or --format vertical shows everything."

    def __init__(self, session: Session, preferences: Preferences, encoding: str = "utf-8") -> None:
        super().__init__(session, encoding)
        self.preferences = preferences
        #: Where results go, unless `.output` has named a file.
        self.output: TextIO = sys.stdout
        self.output_name: Path | None = None
        self.export: Export | None = None
        #: Takes the rows, but no other output.
        self.workbook: Workbook | None = None
        self.last_rows: Result | None = None
        self._row_count = 0
        #: False if the user left the pager before the last row was read.
        self._has_counted_all = True
        self._fits_grids = True

    def execute(self, text: str) -> Result:
        return self.operate(lambda: self.session.execute(text))

    def operate(self, work: Callable[[], Result]) -> Result:
        """Do a statement's work, keep its remarks, and show on a terminal how far it has come."""
        waits = Event()
        on_wait = waits.set if self.shows_progress else partial(self.tell, _WAITING)
        operation = Operation(self.session, work, on_wait)
        try:
            if not self.shows_progress:
                return operation.run()
            from hiveplay.shell.progress import showing_progress

            with showing_progress(operation, lambda: _WAITING if waits.is_set() else "Working"):
                return operation.run()
        finally:
            self.remarks += operation.remarks

    @property
    def shows_progress(self) -> bool:
        return sys.stderr.isatty() and not self.preferences.silent

    @property
    def writes_to_terminal(self) -> bool:
        return not self.export and self.output.isatty()

    def show_page(self, file: str, html: str) -> None:
        self.remarks.append(Remark(f"Wrote {file}. Open it in a browser.", is_warning=False))

    def show(self, result: Result) -> int:
        """Print a result and return the number of its rows."""
        self._row_count = 0
        if result.kind is ResultKind.ROWS:
            self.last_rows = result
            if self.workbook:
                return self.workbook.add(result)
        if result.kind is not ResultKind.NONE:
            self.write(self.lines(replace(result, rows=self._counted(result.rows))))
        return self._row_count

    def show_whole(self, result: Result) -> int:
        """Do as `show`, but fit no grid to the terminal."""
        self._fits_grids = False
        try:
            return Frontend.show(self, result)
        finally:
            self._fits_grids = True

    def answer(self, lines: Iterable[str]) -> None:
        """Print what is meant for the user, and so does not belong in the file of `.output`."""
        redirection = self.export, self.output
        self.export, self.output = None, sys.stdout
        try:
            self.show(Result.of_lines(lines))
        finally:
            self.export, self.output = redirection

    def lines(self, result: Result) -> Iterable[str]:
        if result.kind is ResultKind.ROWS:
            return self.as_text(self._format(result))
        lines = self.as_text(line for (line,) in result.rows)
        if result.kind is ResultKind.PLAN and not self.export and has_colour(self.output):
            from hiveplay.shell.plan_colours import colour_plan_line

            return map(colour_plan_line, lines)
        return lines

    def write(self, lines: Iterable[str]) -> None:
        if self.export:
            self.export.write(f"{line}\n" for line in lines)
        else:
            write_lines(lines, self.output)

    def redirect(self, path: Path | None) -> None:
        """Send results to a file, to a device or a pipe, or back to stdout."""
        if path and path.suffix.lower() == ".xlsx":
            from hiveplay.shell.workbooks import Workbook

            workbook = Workbook(path)
            self.redirect(None)
            self.workbook, self.output_name = workbook, path
            return
        target, self.workbook = open_output(path) if path else sys.stdout, None
        if self.output is not sys.stdout:
            self.output.close()
        self.export, self.output = (target, sys.stdout) if isinstance(target, Export) else (None, target)
        self.output_name = path

    @property
    def row_format(self) -> Format:
        return self.preferences.format or (table if self.writes_to_terminal else tsv)

    @property
    def prints_as_hive_cli(self) -> bool:
        return self.row_format is tsv

    def tell(self, text: str, style: Style = Style.DIM) -> None:
        """Say something that -S leaves out."""
        if not self.preferences.silent:
            say(text, style)

    def _format(self, result: Result) -> Iterable[str]:
        settings = self.session.settings
        listing = Listing(
            result.columns,
            result.rows,
            prints_header=settings.flag("hive.cli.print.header"),
            escapes_line_breaks=settings.flag("hive.cli.print.escape.crlf"),
            escapes_formulas=settings.flag("hiveplay.csv.escape.formulas"),
            note=lambda text: self.remarks.append(Remark(text, is_warning=False)),
            width=get_terminal_size().columns if self.writes_to_terminal and self._fits_grids else None,
            remedy=self.remedy,
            is_description=result.is_description,
            batches=self.batches_of(result),
        )
        return self.row_format(listing)

    def batches_of(self, result: Result) -> Iterable[Any] | None:
        """Return the rows as Arrow's arrays, if they may be printed many lines at a time."""
        if not result.batches or self.writes_to_terminal:
            return None
        return self._counted(result.batches(), lambda arrays: len(arrays[0]))

    def as_text(self, lines: Iterable[str]) -> Iterable[str]:
        return map(make_harmless, lines) if self.writes_to_terminal else lines

    def _counted(self, rows: Iterable[_Rows], count: Callable[[_Rows], int] | None = None) -> Iterator[_Rows]:
        self._has_counted_all = False
        for row in rows:
            self._row_count += count(row) if count else 1
            yield row
        self._has_counted_all = True
