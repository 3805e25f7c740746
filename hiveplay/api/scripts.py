"""Run whole scripts on a session: statement by statement, with `source`, `!command` and `quit`."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from pathlib import Path

from hiveplay.api.operation import Remark
from hiveplay.catalog.paths import scheme_of
from hiveplay.conf.limits import SCRIPT_DEPTH
from hiveplay.conf.settings import login_name
from hiveplay.errors import CommandError, HiveError
from hiveplay.session import Session, as_hive_errors
from hiveplay.syntax.script import ScriptStatement, command_name, split_script

_LINE_END = re.compile(r"\r\n?|\n")


class Quit(BaseException):
    """The script said `quit` or `exit`. Like SystemExit, it is no failure."""


class MissingScriptError(HiveError):
    exit_code = 3


def decode_script(data: bytes, origin: str, encoding: str = "utf-8") -> str:
    """Return a script's text without a byte order mark, and with "\\n" for every kind of line end."""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(_LINE_END.split(data[: error.start].decode(encoding, errors="replace")))
        hint = "Name the script's encoding with --encoding, as in --encoding gbk."
        raise CommandError(f"Line {line} of {origin} is not {encoding} text", hint=hint) from None
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def decode_argument(text: str, flag: str, encoding: str) -> str:
    """Take a command line's word as the locale read it, or in `encoding` if the locale could not."""
    is_undecoded = any("\udc80" <= character <= "\udcff" for character in text)
    return decode_script(os.fsencode(text), flag, encoding) if is_undecoded else _LINE_END.sub("\n", text)


class ScriptRunner(ABC):
    def __init__(self, session: Session, encoding: str = "utf-8") -> None:
        self.session = session
        self.encoding = encoding
        #: The warnings and notes of the statement at hand.
        self.remarks: list[Remark] = []
        self._open_files: list[str] = []

    def run_file(self, path: str | os.PathLike[str]) -> int:
        """Run the script at `path` and return its exit status."""
        name = os.fspath(path)
        try:
            script = decode_script(Path(os.path.expanduser(name)).read_bytes(), name, self.encoding)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            hint = "To run SQL from the command line, put -e before it." if " " in name else None
            if os.path.isdir(name):
                hint = "Name its scripts. Only --check and --lineage take a folder."
            message = f"Could not open input file for reading. {name}: {reason}"
            raise MissingScriptError(message, hint=hint) from None
        real_path = os.path.realpath(name)
        if real_path in self._open_files:
            raise CommandError(f"{name} runs itself, through `source` or `.read`")
        SCRIPT_DEPTH.check(len(self._open_files) + 1)
        self._open_files.append(real_path)
        try:
            return self.run_script(script, name)
        finally:
            self._open_files.pop()

    def script_path(self, name: str) -> str:
        """Return the file that the Hive CLI's -f or -i means, which may be a `file:` or a cluster's URI."""
        if scheme_of(name) is None:
            return name
        paths = self.session.context.warehouse.paths
        return str(paths.path(paths.locate(name, user=login_name())))

    def run_script(self, script: str, origin: str = "") -> int:
        """Run `script` up to its first failure, or to its end under hive.cli.errors.ignore."""
        status = 0
        for statement in split_script(script, origin):
            status = self.run_statement(statement)
            if status and not self.ignores_errors:
                break
        return status

    @property
    def is_in_file(self) -> bool:
        return bool(self._open_files)

    @property
    def ignores_errors(self) -> bool:
        return self.session.settings.flag("hive.cli.errors.ignore")

    def run_statement(self, statement: ScriptStatement) -> int:
        try:
            with as_hive_errors():
                return self._dispatch(statement)
        except HiveError as error:
            self.fail(error, statement)
            return error.exit_code or 1

    @abstractmethod
    def perform(self, statement: ScriptStatement) -> int:
        """Run SQL, a command such as SET or a dot command, and return its exit status."""

    @abstractmethod
    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        """Tell of a failure, after which the script stops unless it ignores errors."""

    def run_program(self, words: list[str]) -> None:
        """Run the command after a `!`. Like the Hive CLI, this starts a program, not a shell."""
        import subprocess

        hint = "`!` starts one program, without a shell. Put pipes and quotes in a script: !sh script.sh"
        if {"|", ">", ">>", "<", "&&", "||"}.intersection(words):
            self.remarks.append(Remark(hint))
        try:
            status = subprocess.run(words, stdin=subprocess.DEVNULL).returncode
        except (OSError, ValueError) as error:
            raise CommandError(f'Cannot run program "{words[0]}": {error}', hint=hint) from None
        if status:
            failure = CommandError(f"Command failed with exit code = {status}")
            failure.exit_code = status % 256
            raise failure

    def _dispatch(self, statement: ScriptStatement) -> int:
        name = command_name(statement.text)
        if name in ("quit", "exit"):
            raise Quit
        if name not in ("source", "!"):
            return self.perform(statement)
        arguments = self.session.expand(statement.text[len(name) :]).strip()
        if not arguments:
            raise CommandError("Usage: source FILE" if name == "source" else "Usage: !COMMAND")
        if name == "!":
            self.run_program(arguments.split())
            return 0
        try:
            return self.run_file(arguments)
        except MissingScriptError as error:
            raise CommandError(error.message) from None
