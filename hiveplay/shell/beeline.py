"""The `beeline` launcher: Beeline's flags, commands, messages and exit codes. It connects to nothing."""

from __future__ import annotations

import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress

from hiveplay.api.operation import Remark
from hiveplay.api.scripts import Quit, decode_argument
from hiveplay.api.sql_states import diagnose
from hiveplay.commands.result import Result, ResultKind
from hiveplay.errors import CommandError, HiveError, UnsupportedError
from hiveplay.session import Session
from hiveplay.shell.beeline_arguments import JdbcUrl, parse_beeline_arguments, parse_url, set_option
from hiveplay.shell.beeline_formats import (
    BEELINE_FORMATS,
    BeelineOptions,
    cell_text,
    plain_separator,
    separated_blocks,
)
from hiveplay.shell.cli import run_scripts
from hiveplay.shell.console import say
from hiveplay.shell.failures import show_failure
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.runner import Shell
from hiveplay.shell.startup import open_session
from hiveplay.syntax.script import COMMENT, QUOTED, ScriptStatement

#: Beeline's exit status for a script that fails. With -e, it is the number of those that failed.
_SCRIPT_FAILED = 2

_OWN_LINE = re.compile(rf"^[ \t]*(?P<own>#|![a-z])[^\n]*|{QUOTED}|{COMMENT}", re.MULTILINE | re.DOTALL)


def run_beeline(arguments: Namespace, words: Sequence[str]) -> int:
    """`arguments` are the launcher's own, and `words` are Beeline's."""
    flags, options = parse_beeline_arguments(words)
    if flags.e and flags.f:
        say("The '-e' and '-f' options cannot be specified simultaneously")
        return 1
    if not flags.e and not flags.f and sys.stdin.isatty():
        raise UnsupportedError("Beeline's prompt", hint="Give -e SQL or -f FILE, or run `hive` for a prompt.")
    url, failed = parse_url(flags.u), 1 if flags.e else _SCRIPT_FAILED
    arguments.database = url.database or arguments.database
    arguments.hiveconf += url.settings + flags.hiveconf
    arguments.hivevar += url.variables + flags.hivevar
    arguments.files = flags.f
    try:
        with open_session(arguments) as session:
            beeline = Beeline(session, options, arguments.encoding)
            if any(beeline.run_file(path) for path in flags.i):
                return failed
            if flags.e:
                return beeline.run_commands(flags.e)
            return failed if run_scripts(beeline, arguments) else 0
    except HiveError as error:
        show_failure(error)
        return failed


class Beeline(Shell):
    def __init__(self, session: Session, options: BeelineOptions, encoding: str) -> None:
        super().__init__(session, Preferences(silent=options.silent), encoding)
        self._options = options

    @property
    def ignores_errors(self) -> bool:
        # The statements of one -e stop at a failure, even under --force.
        return self._options.force and self.is_in_file

    @property
    def prints_as_hive_cli(self) -> bool:
        return False

    def script_path(self, name: str) -> str:
        return name

    def run_commands(self, commands: Sequence[str]) -> int:
        """Run each -e, whatever became of the one before, and count those that fail."""
        failures = 0
        with suppress(Quit):
            for command in commands:
                failures += bool(self.run_script(decode_argument(command, "-e", self.encoding), "-e"))
        return failures

    def run_script(self, script: str, origin: str = "") -> int:
        return super().run_script(_as_hive_cli_script(script), origin)

    def run_piped(self, script: str) -> int:
        return super().run_piped(_as_hive_cli_script(script))

    def report(self, result: Result, seconds: float) -> None:
        count = self.show(result)
        rows = f"{count or 'No'} row{'s' * (count != 1)}"
        verb = "affected" if result.kind is ResultKind.NONE else "selected"
        self.tell(f"{rows} {verb}" + f" ({seconds:.3f} seconds)" * self._options.showelapsedtime)

    def lines(self, result: Result) -> Iterable[str]:
        types = [column.type for column in result.columns]
        rows = (
            [cell_text(*pair, self._options) for pair in zip(row, types, strict=True)] for row in result.rows
        )
        names = [column.name for column in result.columns]
        if (separator := plain_separator(types, self._options)) and (batches := self.batches_of(result)):
            return separated_blocks(names, types, batches, separator, self._options)
        return self.as_text(BEELINE_FORMATS[self._options.outputformat](names, rows, self._options))

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        message, state, code = diagnose(error, statement.text)
        show_failure(error, statement, self.session.settings, f"Error: {message} (state={state},code={code})")

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        # That warning is about how the Hive CLI cuts a script.
        if remark.text != statement.warning:
            super().remark(remark, statement)

    def run_program(self, words: list[str]) -> None:
        """To Beeline, `!` starts a command of its own."""
        match words:
            case ["q" | "quit" | "exit"]:
                raise Quit
            case ["sh", _, *_]:
                super().run_program(words[1:])
            case ["connect", url, *_]:
                self._connect(parse_url(url))
            case ["run", path]:
                if self.run_file(path):
                    raise CommandError(f"{path} failed")
            case ["set", name, value] | ["outputformat" as name, value]:
                set_option(self._options, name, value)
                self.preferences.silent = self._options.silent
            case ["close" | "closeall"]:
                pass
            case _:
                raise UnsupportedError(f"Beeline's command !{words[0]}")

    def _connect(self, url: JdbcUrl) -> None:
        self.session.use(url.database or "default")
        for key, value in url.settings:
            self.session.settings.set(key, value, initial=True)
        self.session.settings.variables.update(url.variables)


def _as_hive_cli_script(script: str) -> str:
    """In Beeline's scripts a line that starts with `#` is a comment, and a `!` command ends with its line."""

    def rewritten(part: re.Match[str]) -> str:
        if part["own"] is None:
            return part[0]
        return "" if part["own"] == "#" else part[0].rstrip("; \t").replace(";", "\\;") + ";"

    return _OWN_LINE.sub(rewritten, script)
