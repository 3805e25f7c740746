"""The `beeline` launcher: Beeline's flags, commands, messages and exit codes. It connects to nothing."""

from __future__ import annotations

import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import fields

from hiveplay.api.scripts import Quit
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import Field, Value
from hiveplay.errors import CommandError, ExecutionError, HiveError, UnsupportedError
from hiveplay.session import Session
from hiveplay.shell.arguments import FlagParser, assignment, respelled
from hiveplay.shell.beeline_formats import BEELINE_FORMATS, BeelineOptions
from hiveplay.shell.cli import run_scripts
from hiveplay.shell.failures import show_failure
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.runner import Shell
from hiveplay.shell.startup import open_session
from hiveplay.syntax.script import COMMENT, QUOTED, ScriptStatement, command_name

#: Beeline's exit status for every failure but a bad flag.
_FAILED = 2

#: The options that concern a connection or a terminal, which change nothing here.
_IGNORED = re.compile(
    "autocommit|autosave|color|fastconnect|incremental|incrementalbufferrows|isolation|maxhistoryrows|maxwidth"
    "|showdbinprompt|shownestederrs|showwarnings|truncatetable|verbose"
)
_OWN_LINE = re.compile(rf"^[ \t]*(?P<own>#|![a-z])[^\n]*|{QUOTED}|{COMMENT}", re.MULTILINE | re.DOTALL)
_URL = re.compile(r"(?i:jdbc:hive2)://[^/;?#]*(?:/([^;?#]*))?")


def run_beeline(arguments: Namespace, words: Sequence[str]) -> int:
    """`arguments` are the launcher's own, and `words` are Beeline's."""
    flags, options = _parse(words)
    if not flags.e and not flags.f and sys.stdin.isatty():
        raise UnsupportedError("Beeline's prompt", hint="Give -e SQL or -f FILE, or run `hive` for a prompt.")
    arguments.hiveconf += flags.hiveconf
    arguments.hivevar += flags.hivevar
    arguments.sql, arguments.files = flags.e, flags.f
    try:
        arguments.database = _database_of(flags.u) or arguments.database
        with open_session(arguments) as session:
            beeline = Beeline(session, options, arguments.encoding)
            failed = any(beeline.run_file(path) for path in flags.i) or run_scripts(beeline, arguments)
    except HiveError as error:
        show_failure(error)
        return _FAILED
    return _FAILED if failed else 0


class Beeline(Shell):
    def __init__(self, session: Session, options: BeelineOptions, encoding: str) -> None:
        super().__init__(session, Preferences(silent=options.silent), encoding)
        self._options = options

    @property
    def ignores_errors(self) -> bool:
        return self._options.force

    @property
    def prints_as_hive_cli(self) -> bool:
        return False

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
        rows = (list(map(self._cell, row, result.columns)) for row in result.rows)
        names = [column.name for column in result.columns]
        return self.as_text(BEELINE_FORMATS[self._options.outputformat](names, rows, self._options))

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        if command_name(statement.text):
            line = f"processing statement: {error.message} (state=42000,code=1)"
        elif isinstance(error, ExecutionError):
            line = f"processing statement: {error} (state=08S01,code={error.exit_code})"
        else:
            code = getattr(error, "code", None) or 40000
            line = f"compiling statement: {error} (state={'42S02' if code == 10001 else 42000},code={code})"
        show_failure(error, statement, first_line=f"Error: Error while {line}")

    def remark(self, text: str, statement: ScriptStatement) -> None:
        if statement.warning is None or statement.warning not in text:
            super().remark(text, statement)

    def run_program(self, words: list[str]) -> None:
        """To Beeline, `!` starts a command of its own."""
        match words:
            case ["q" | "quit" | "exit"]:
                raise Quit
            case ["sh", _, *_]:
                super().run_program(words[1:])
            case ["connect", url, *_]:
                self.session.use(_database_of(url) or "default")
            case ["run", path]:
                if self.run_file(path):
                    raise CommandError(f"{path} failed")
            case ["set", name, value] | ["outputformat" as name, value]:
                _set_option(self._options, name, value)
                self.preferences.silent = self._options.silent
            case ["close" | "closeall"]:
                pass
            case _:
                raise UnsupportedError(f"Beeline's command !{words[0]}")

    def _cell(self, value: Value, column: Field) -> str:
        text = "" if value is None and self._options.nullemptystring else format_value(value, column.type)
        return text.replace("\r", "\\r").replace("\n", "\\n") if self._options.escapecrlf else text


def _parse(words: Sequence[str]) -> tuple[Namespace, BeelineOptions]:
    parser = FlagParser(prog="beeline", allow_abbrev=False)
    parser.add_argument("-u", metavar="URL", help="only its database counts")
    for flag in ("-e", "-f", "-i"):
        parser.add_argument(flag, action="append", default=[])
    for flag in ("--hiveconf", "--hivevar"):
        parser.add_argument(flag, action="append", default=[], type=assignment, metavar="KEY=VALUE")
    for flag in ("-n", "-p", "-w", "-d", "-a", "-c", "-r", "--password-file", "--property-file"):
        parser.add_argument(flag, nargs="?", help="ignored")
    flags, rest = parser.parse_known_args(respelled(words))
    options = BeelineOptions()
    for word in rest:
        name, has_value, value = word.lstrip("-").partition("=")
        try:
            _set_option(options, name, value if has_value else "true")
        except HiveError as error:
            parser.error(error.message)
    return flags, options


def _set_option(options: BeelineOptions, name: str, value: str) -> None:
    key = name.lower()
    if _IGNORED.fullmatch(key):
        return
    if key not in [option.name for option in fields(options)]:
        raise UnsupportedError(f"Beeline's option {name}")
    match getattr(options, key):
        case bool():
            setattr(options, key, value.lower() in ("true", "yes", "on", "1"))
        case int() if re.fullmatch(r"-?\d{1,9}", value):
            setattr(options, key, int(value))
        case str() if key != "outputformat" or value in BEELINE_FORMATS:
            setattr(options, key, value)
        case _:
            raise CommandError(f"{name} cannot be {value}")


def _database_of(url: str | None) -> str | None:
    match = _URL.match((url or "").strip("\"'"))
    return match[1] if match else None


def _as_hive_cli_script(script: str) -> str:
    """In Beeline's scripts a line that starts with `#` is a comment, and a `!` command ends with its line."""

    def rewritten(part: re.Match[str]) -> str:
        if part["own"] is None:
            return part[0]
        return "" if part["own"] == "#" else part[0].rstrip("; \t").replace(";", "\\;") + ";"

    return _OWN_LINE.sub(rewritten, script)
