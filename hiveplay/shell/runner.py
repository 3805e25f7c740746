"""Runs statements for the command line and the prompt, and prints what they give."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from shutil import get_terminal_size
from typing import TextIO

from hiveplay.api.scripts import ScriptRunner
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import Value
from hiveplay.errors import HiveError, SemanticError
from hiveplay.session import Session
from hiveplay.shell.console import Style, has_colour, make_harmless, say, wrapped, write_lines
from hiveplay.shell.result_formats import Format, Listing, table, tsv
from hiveplay.syntax.script import ScriptStatement, command_name, split_script


@dataclass
class Preferences:
    """What flags and dot commands choose."""

    #: Without one, a terminal gets tables and anything else gets Hive's tab-separated rows.
    format: Format | None = None
    silent: bool = False
    verbose: bool = False
    debug: bool = False
    timer: bool = True


class Shell(ScriptRunner):
    def __init__(self, session: Session, preferences: Preferences, encoding: str = "utf-8") -> None:
        super().__init__(session, encoding)
        self.preferences = preferences
        #: Where results go: stdout, or the file that `.output` named.
        self.output: TextIO = sys.stdout
        self._remarks: list[str] = []
        self._row_count = 0
        session.context.note = lambda text: self._remarks.append(f"Note: {text}")
        session.context.warn = lambda text: self._remarks.append(f"Warning: {text}")
        session.context.warehouse.on_wait = lambda: self.tell("Waiting for another process's statement")

    def run_piped(self, script: str) -> int:
        """Go on after failures, as the Hive CLI does with its standard input, but do not forget them."""
        status = 0
        for statement in split_script(script, "<stdin>"):
            status = self.run_statement(statement) or status
        return status

    def run_statement(self, statement: ScriptStatement) -> int:
        if self.preferences.verbose:
            self.write(self.as_text(statement.text.split("\n")))
        if statement.warning:
            self.remark(f"Warning: {statement.warning}", statement)
        status = super().run_statement(statement)
        # Remarks wait until the statement's rows are out, so that they do not scroll away.
        remarks, self._remarks = self._remarks, []
        for remark in remarks:
            self.remark(remark, statement)
        return status

    def remark(self, text: str, statement: ScriptStatement) -> None:
        """Pass on a warning or a note."""
        self.tell(wrapped(text) + (f"\n  at {statement.locate()}" if statement.origin else ""), Style.YELLOW)

    def perform(self, statement: ScriptStatement) -> int:
        if statement.is_dot_command:
            from hiveplay.shell.dot_commands import run_dot_command

            return run_dot_command(self, statement.text)
        self.session.context.pads_descriptions = self.prints_as_hive_cli
        self.session.context.wants_warnings = not self.preferences.silent
        started = time.perf_counter()
        with self.progress():
            result = self.session.execute(statement.text)
        if command_name(statement.text):
            self.show(result)
        else:
            self.report(result, time.perf_counter() - started)
        return 0

    def progress(self) -> AbstractContextManager[None]:
        """Show on a terminal how far the work inside has come, once it takes long."""
        if self.preferences.silent or not sys.stderr.isatty():
            return nullcontext()
        from hiveplay.shell.progress import showing_progress

        return showing_progress(self.session.context)

    def report(self, result: Result, seconds: float) -> None:
        """Print an SQL statement's result, between the Hive CLI's two lines of status."""
        self.tell("OK")
        count = self.show(result)
        if self.preferences.timer:
            self.tell(f"Time taken: {seconds:.3f} seconds" + (f", Fetched: {count} row(s)" if count else ""))

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        from hiveplay.shell.failures import show_failure

        is_unknown_table = isinstance(error, SemanticError) and error.code == 10001
        if is_unknown_table and self.session.context.warehouse.is_temporary:
            error.hint = error.hint or "Tables from an earlier run are gone, unless both use --warehouse DIR."
        show_failure(error, statement)
        self.show_traceback(error)

    def show_traceback(self, error: HiveError) -> None:
        if self.preferences.debug and error.__cause__:
            from traceback import format_exception

            say("".join(format_exception(error.__cause__)).rstrip())

    def run_program(self, words: list[str]) -> None:
        sys.stdout.flush()
        super().run_program(words)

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
            width=get_terminal_size().columns if self.output.isatty() else None,
        )
        return self.row_format(listing)

    def as_text(self, lines: Iterable[str]) -> Iterable[str]:
        return map(make_harmless, lines) if self.output.isatty() else lines

    def _counted(self, rows: Iterable[tuple[Value, ...]]) -> Iterator[tuple[Value, ...]]:
        for row in rows:
            self._row_count += 1
            yield row
