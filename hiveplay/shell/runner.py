"""Runs statements for the command line and the prompt, and prints what they give."""

from __future__ import annotations

import sys
import time
from shutil import which

from hiveplay.api.operation import Remark
from hiveplay.commands.result import Result
from hiveplay.conf.secrets import masked
from hiveplay.errors import CommandError, HiveError, SemanticError
from hiveplay.shell.console import Style, make_harmless, say, wrapped, write_lines
from hiveplay.shell.frontend import Frontend
from hiveplay.syntax.script import ScriptStatement, command_name, split_script


def changes(result: Result) -> str:
    """Say what an UPDATE, a DELETE or a MERGE did: "2 rows updated, 1 inserted"."""
    (verb, rows), *others = result.changed.items()
    first = f"{rows:,} {'row' if rows == 1 else 'rows'} {verb}"
    return ", ".join([first, *[f"{rows:,} {verb}" for verb, rows in others]])


class Shell(Frontend):
    def run_piped(self, script: str) -> int:
        """Go on after failures, as the Hive CLI does with its standard input, but do not forget them."""
        status = 0
        for statement in split_script(script, "<stdin>"):
            status = self.run_statement(statement) or status
        return status

    def run_statement(self, statement: ScriptStatement) -> int:
        if self.preferences.verbose:
            echo = masked(statement.text, self.session.settings)
            write_lines([make_harmless(echo) if sys.stdout.isatty() else echo], sys.stdout)
        if statement.warning:
            self.remark(Remark(statement.warning), statement)
        try:
            return super().run_statement(statement)
        finally:
            # Remarks wait until the statement's rows are out, so that they do not scroll away.
            remarks, self.remarks = self.remarks, []
            for remark in remarks:
                self.remark(remark, statement)

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        place = f"\n  at {statement.locate()}" if statement.origin and remark.is_warning else ""
        self.tell(wrapped(str(remark)) + place, Style.YELLOW)

    def perform(self, statement: ScriptStatement) -> int:
        if statement.is_dot_command:
            from hiveplay.shell.dot_commands import run_dot_command

            return run_dot_command(self, statement.text)
        self.session.context.pads_descriptions = self.prints_as_hive_cli
        self.session.context.wants_warnings = not self.preferences.silent
        started = time.perf_counter()
        result = self.execute(statement.text)
        if command_name(statement.text):
            self.show(result)
        else:
            self.report(result, time.perf_counter() - started)
        return result.status

    def report(self, result: Result, seconds: float) -> None:
        """Print an SQL statement's result, between the Hive CLI's two lines of status."""
        self.tell("OK")
        if result.changed:
            self.tell(changes(result))
        count = self.show(result)
        if self.preferences.timer:
            self.tell(f"Time taken: {seconds:.3f} seconds" + (f", Fetched: {count} row(s)" if count else ""))

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        from hiveplay.shell.failures import show_failure

        is_unknown_table = isinstance(error, SemanticError) and error.code == 10001
        if is_unknown_table and self.session.context.warehouse.is_temporary:
            error.hint = error.hint or "Tables from an earlier run are gone, unless both use --warehouse DIR."
        show_failure(error, statement, self.session.settings)
        self.show_traceback(error)

    def show_traceback(self, error: HiveError) -> None:
        if self.preferences.debug and error.__cause__:
            from traceback import format_exception

            say("".join(format_exception(error.__cause__)).rstrip())

    def run_program(self, words: list[str]) -> None:
        from hiveplay.shell.dot_commands import dot_command_for

        if (command := dot_command_for(words[0])) and not which(words[0]):
            hint = f"Here `!` runs a program, as in the Hive CLI. Write {command} instead."
            raise CommandError(f'Cannot run program "{words[0]}"', hint=hint)
        sys.stdout.flush()
        super().run_program(words)
