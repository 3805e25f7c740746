"""`--check`: list what Hive would refuse in scripts, without data and without changing anything."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hiveplay.api.operation import Remark
from hiveplay.api.scripts import Quit
from hiveplay.commands.result import Result
from hiveplay.conf.secrets import masked
from hiveplay.errors import HiveError
from hiveplay.session import Session
from hiveplay.shell.cli import run_init_files, run_scripts
from hiveplay.shell.console import Style
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.runner import Shell
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.script import ScriptStatement


class Checker(Shell):
    """Its session works on a scratch copy of the catalog, where queries are planned and not run."""

    def __init__(self, session: Session, preferences: Preferences, encoding: str) -> None:
        super().__init__(session, preferences, encoding)
        self._errors = 0

    def check(self, arguments: Namespace) -> int:
        run_init_files(self, arguments.init)
        if not arguments.files:
            with suppress(Quit):
                run_scripts(self, arguments)
        for path in arguments.files:
            try:
                with _own_session(self.session), suppress(Quit):
                    self.run_file(self.script_path(path))
            except HiveError as error:
                self.fail(error, ScriptStatement("", path))
        if self._errors:
            self.tell(f"{self._errors} error{'s' * (self._errors > 1)}", Style.RED)
        return 1 if self._errors else 0

    @property
    def ignores_errors(self) -> bool:
        return True

    def perform(self, statement: ScriptStatement) -> int:
        writes_a_file = statement.is_dot_command and statement.text.split()[0].lower() in (".output", ".page")
        return 0 if writes_a_file else super().perform(statement)

    def report(self, result: Result, seconds: float) -> None:
        pass

    def show(self, result: Result) -> int:
        return 0

    def run_program(self, words: list[str]) -> None:
        pass

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        """Print one line for each error, as editors and CI systems expect."""
        self._errors += 1
        hint = (error.hint or "").partition("\n")[0]
        message = " ".join(error.message.splitlines()) + (f" ({hint})" if hint else "")
        self.write(
            self.as_text([f"{statement.locate(error.span)}: {masked(message, self.session.settings)}"])
        )
        self.show_traceback(error)

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        self.tell(f"{statement.locate()}: {remark}", Style.YELLOW)


@contextmanager
def _own_session(session: Session) -> Iterator[None]:
    """Let a script leave only its tables to the next one, as when each has its own `hive -f`."""
    context, settings = session.context, session.settings
    database, temporary_tables = context.database, _temporary_tables(session)
    stores = [settings.changed, settings.variables, session.functions.temporary]
    saved, macros = [dict(store) for store in stores], dict(context.macros)
    try:
        yield
    finally:
        for store, content in zip(stores, saved, strict=True):
            store.clear()
            store.update(content)
        context.database, context.macros = database, macros
        for name in _temporary_tables(session) - temporary_tables:
            session.execute(f"DROP TABLE {name}")


def _temporary_tables(session: Session) -> set[str]:
    warehouse = session.context.warehouse
    with warehouse.reading():
        return {
            quoted(database, name)
            for database in warehouse.database_names()
            for name in warehouse.table_names(database)
            if warehouse.catalog.find_table(database, name, temporary=True)
        }
