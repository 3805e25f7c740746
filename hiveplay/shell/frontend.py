"""What statements and dot commands share: the preferences, and where and how results are shown."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from shutil import get_terminal_size
from typing import TextIO

from hiveplay.api.scripts import ScriptRunner
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import Value
from hiveplay.session import Session
from hiveplay.shell.console import Style, has_colour, make_harmless, say, write_lines
from hiveplay.shell.result_formats import Format, Listing, table, tsv


@dataclass
class Preferences:
    """What flags and dot commands choose."""

    #: Without one, a terminal gets tables and anything else gets Hive's tab-separated rows.
    format: Format | None = None
    silent: bool = False
    verbose: bool = False
    debug: bool = False
    timer: bool = True


class Frontend(ScriptRunner):
    def __init__(self, session: Session, preferences: Preferences, encoding: str) -> None:
        super().__init__(session, encoding)
        self.preferences = preferences
        #: Where results go: stdout, or the file that `.output` named.
        self.output: TextIO = sys.stdout
        self._row_count = 0

    def progress(self) -> AbstractContextManager[None]:
        """Show on a terminal how far the work inside has come, once it takes long."""
        if self.preferences.silent or not sys.stderr.isatty():
            return nullcontext()
        from hiveplay.shell.progress import showing_progress

        return showing_progress(self.session.context)

    def show(self, result: Result) -> int:
        """Print a result and return the number of its rows."""
        self._row_count = 0
        if result.kind is not ResultKind.NONE:
            self.write(self.lines(replace(result, rows=self._counted(result.rows))))
        return self._row_count

    def lines(self, result: Result) -> Iterable[str]:
        if result.kind is ResultKind.ROWS:
            return self.as_text(self._format(result))
        lines = self.as_text(line for (line,) in result.rows)
        if result.kind is ResultKind.PLAN and has_colour(self.output):
            from hiveplay.shell.plan_colours import colour_plan_line

            return map(colour_plan_line, lines)
        return lines

    def write(self, lines: Iterable[str]) -> None:
        write_lines(lines, self.output)

    def redirect(self, output: TextIO) -> None:
        previous, self.output = self.output, output
        if previous is not sys.stdout:
            previous.close()

    @property
    def row_format(self) -> Format:
        return self.preferences.format or (table if self.output.isatty() else tsv)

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
            note=self.session.context.note,
            width=get_terminal_size().columns if self.output.isatty() else None,
        )
        return self.row_format(listing)

    def as_text(self, lines: Iterable[str]) -> Iterable[str]:
        return map(make_harmless, lines) if self.output.isatty() else lines

    def _counted(self, rows: Iterable[tuple[Value, ...]]) -> Iterator[tuple[Value, ...]]:
        for row in rows:
            self._row_count += 1
            yield row
