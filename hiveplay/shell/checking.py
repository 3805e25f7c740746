"""`--check`: list what Hive would refuse in scripts, without data and without changing anything."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import defaultdict
from contextlib import suppress
from textwrap import shorten

from hiveplay.api.operation import Remark
from hiveplay.api.scripts import MissingScriptError, Quit
from hiveplay.commands.result import Result
from hiveplay.conf.secrets import masked
from hiveplay.errors import HiveError, SemanticError
from hiveplay.explain.wording import counted, listed
from hiveplay.session import Session
from hiveplay.shell.cli import run_init_files, run_scripts
from hiveplay.shell.console import Style
from hiveplay.shell.failures import without_position
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.placeholders import Placeholders
from hiveplay.shell.repository import (
    SUFFIXES,
    Place,
    Repository,
    own_session,
    place_of,
    scripts_in,
    wrappers_in,
)
from hiveplay.shell.runner import Shell
from hiveplay.syntax.script import ScriptStatement
from hiveplay.syntax.variables import REFERENCE

_LONGEST_HINT = 240
_NO_PARTITION = "a partition that only a run makes. Name a --warehouse that has it."


class Checker(Shell):
    """Its session works on a scratch copy of the catalog, where queries are planned and not run."""

    def __init__(self, session: Session, preferences: Preferences, encoding: str) -> None:
        super().__init__(session, preferences, encoding)
        self._placeholders = Placeholders()
        self._repository = Repository(session, encoding, self._placeholders)
        #: A script that others `source` is met several times, and each of its statements counts once.
        self._failed: set[Place] = set()
        self._errors = 0
        self._skipped: defaultdict[str, list[ScriptStatement]] = defaultdict(list)

    def check(self, arguments: Namespace) -> int:
        run_init_files(self, arguments.init)
        if any(map(os.path.isdir, arguments.files)):
            self.check_repository(arguments.files)
        elif arguments.files:
            for path in arguments.files:
                self.check_file(path)
        else:
            with suppress(Quit):
                run_scripts(self, arguments)
        self.summarise()
        return 1 if self._errors else 0

    def check_repository(self, names: list[str]) -> None:
        paths = [path for name in names for path in (scripts_in(name) if os.path.isdir(name) else [name])]
        if not paths:
            raise MissingScriptError(f"No file in {', '.join(names)} ends in {', '.join(SUFFIXES)}")
        self._repository.learn(paths)
        for database in self._repository.assumed_databases:
            warning = Remark(f"No script creates the database {database}. It is taken to exist.")
            self.tell(str(warning), Style.YELLOW)
        for path in paths:
            with self._repository.before(path):
                self.check_file(path)
        self.tell(f"Checked {counted(len(paths), 'script')}")
        if wrappers := [path for name in names if os.path.isdir(name) for path in wrappers_in(name)]:
            self.tell(f"The SQL inside shell scripts is not read: {listed(wrappers, most=2)}", Style.YELLOW)

    def check_file(self, path: str) -> None:
        try:
            with own_session(self.session), suppress(Quit):
                self.run_file(self.script_path(path))
        except HiveError as error:
            self.fail(error, ScriptStatement("", path))

    def summarise(self) -> None:
        for reason, statements in self._skipped.items():
            place = f"{'the first ' * (len(statements) > 1)}at {statements[0].locate()}"
            self.tell(f"Skipped {counted(len(statements), 'statement')}, {place}: {reason}", Style.YELLOW)
        if self._errors:
            self.tell(self.conclusion(self._errors), Style.RED)

    def conclusion(self, errors: int) -> str:
        return counted(errors, "error")

    @property
    def ignores_errors(self) -> bool:
        return True

    def perform(self, statement: ScriptStatement) -> int:
        self._repository.make_way(statement)
        writes_a_file = statement.is_dot_command and statement.text.split()[0].lower() in (".output", ".page")
        return 0 if writes_a_file else super().perform(statement)

    def report(self, result: Result, seconds: float) -> None:
        pass

    def show(self, result: Result) -> int:
        return 0

    def run_program(self, words: list[str]) -> None:
        pass

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        place = place_of(statement)
        if place in self._failed or self._repository.is_repetition(statement, error):
            return
        self._failed.add(place)
        sql = statement.text
        with suppress(HiveError):
            sql = self.session.expand(sql)
        lacks_data = isinstance(error, SemanticError) and error.code == 10006
        if reason := self._placeholders.reason_to_skip(error, sql) or (_NO_PARTITION if lacks_data else None):
            self.skip(statement, sql, reason)
        else:
            self._errors += 1
            self.refuse(statement, sql, error)

    def skip(self, statement: ScriptStatement, sql: str, reason: str) -> None:
        """`sql` is the statement's text, with those variables replaced that are set."""
        self._skipped[reason].append(statement)

    def refuse(self, statement: ScriptStatement, sql: str, error: HiveError) -> None:
        """Print one line for each error, as editors and CI systems expect."""
        self.write(self.as_text([f"{statement.locate(error.span)}: {self.message_of(error)}"]))
        self.show_traceback(error)

    def message_of(self, error: HiveError) -> str:
        # Further lines are an example, unless the first one announces them.
        first = (error.hint or "").partition("\n")[0]
        hint = shorten(str(error.hint) if first.endswith(":") else first, _LONGEST_HINT, placeholder=" …")
        message = " ".join(without_position(error.message).splitlines()) + (f" ({hint})" if hint else "")
        return masked(message, self.session.settings)

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        """Notes tell what a run did, and an unset variable matters only where a statement is skipped."""
        if remark.is_warning and not REFERENCE.match(remark.text):
            self.tell(f"{statement.locate()}: {remark}", Style.YELLOW)
