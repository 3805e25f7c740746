"""The scripts in a folder, and the databases, tables and functions that they define for one another.

The files' order is unknown, so their DDL is applied in rounds, until a round adds nothing. No table is
dropped or loses its name meanwhile, since some other script may run while it exists.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hiveplay.api.scripts import Quit, ScriptRunner
from hiveplay.catalog.dry_run import DryWarehouse
from hiveplay.commands.lookup import qualify
from hiveplay.errors import HiveError, SemanticError
from hiveplay.session import Session
from hiveplay.shell.placeholders import Placeholders
from hiveplay.syntax.alterations import AlterTable, Rename
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.script import COMMENT, ScriptStatement, command_name
from hiveplay.syntax.statements import (
    CreateDatabase,
    CreateFunction,
    CreateMacro,
    CreateTable,
    CreateView,
    DropDatabase,
    DropFunction,
    DropTable,
    DropView,
    Use,
)

SUFFIXES = (".sql", ".hql", ".hiveql", ".q", ".ddl")
_DDL = re.compile(rf"(?:\s|{COMMENT})*+(?:create|alter|drop|use)\b", re.IGNORECASE | re.DOTALL)
_INLINE_SQL = re.compile(rb"(?i)(?:hive|beeline)\b.{0,500} -e\b")

#: A statement's file, line and column.
Place = tuple[str, int, int]
#: A database, and a table in it.
_Name = tuple[str, str]


def scripts_in(folder: str, suffixes: Sequence[str] = SUFFIXES) -> list[str]:
    """Return the scripts at any depth, but for those in hidden folders."""
    paths = [path.relative_to(folder) for path in Path(folder).rglob("*") if path.suffix.lower() in suffixes]
    visible = [Path(folder, path) for path in paths if not any(part.startswith(".") for part in path.parts)]
    return [str(path) for path in sorted(visible) if path.is_file()]


def wrappers_in(folder: str) -> Iterator[str]:
    """Yield the shell scripts that hand SQL of their own to Hive."""
    for path in scripts_in(folder, [".sh"]):
        with suppress(OSError):
            if _INLINE_SQL.search(Path(path).read_bytes()):
                yield path


def place_of(statement: ScriptStatement) -> Place:
    return os.path.realpath(statement.origin), statement.line, statement.column


class Repository(ScriptRunner):
    """Runs the scripts' DDL, in silence, on the scratch catalog of a check."""

    def __init__(self, session: Session, encoding: str, placeholders: Placeholders) -> None:
        super().__init__(session, encoding)
        self._placeholders = placeholders
        assert isinstance(session.context.warehouse, DryWarehouse)
        self._warehouse = session.context.warehouse
        #: The DDL that has succeeded in some round.
        self._applied: set[Place] = set()
        #: The databases that have tables in the scripts, and that no script creates.
        self.assumed_databases: list[str] = []
        self._databases: set[str] = set()
        self._wanted_databases: set[str] = set()
        #: The tables that the scripts have added, each with the scripts that create or alter it.
        self._definers: defaultdict[_Name, set[str]] = defaultdict(set)
        self._added: set[_Name] = set()
        self._creations: dict[Place, _Name] = {}
        # Of the script at hand:
        self._seen: set[_Name] = set()
        self._has_failed = False

    def learn(self, paths: Sequence[str]) -> None:
        while paths:
            known = len(self._applied)
            paths = [path for path in paths if not self._apply_ddl(path)]
            if len(self._applied) == known and not self._assume_databases():
                return

    def _assume_databases(self) -> bool:
        known = len(self.assumed_databases)
        for database in sorted(self._wanted_databases):
            with suppress(HiveError):
                self.session.execute(f"CREATE DATABASE {quoted(database)}")
                self.assumed_databases.append(database)
        return len(self.assumed_databases) > known

    @contextmanager
    def before(self, path: str) -> Iterator[None]:
        """Give a script the catalog as the other scripts leave it, and afterwards undo what it did."""
        with self._warehouse.undone():
            self._seen = set()
            for name in self._added:
                if self._definers[name] == {os.path.realpath(path)}:
                    self._remove(name)
            yield

    def make_way(self, statement: ScriptStatement) -> None:
        """Where several scripts create one table, let each work on its own."""
        name = self._creations.get(place_of(statement))
        if name in self._added and name not in self._seen:
            self._seen.add(name)
            self._remove(name)

    def is_repetition(self, statement: ScriptStatement, error: HiveError) -> bool:
        """DDL may fail just because it has been applied. But no CREATE takes away a table that it reads."""
        place, lacks_table = place_of(statement), isinstance(error, SemanticError) and error.code == 10001
        return place in self._applied and not (lacks_table and place in self._creations)

    def _apply_ddl(self, path: str) -> bool:
        """Tell whether all of a script's DDL has now succeeded."""
        self._seen, self._has_failed = set(), False
        with own_session(self.session), suppress(Quit, HiveError):
            self.run_file(path)
        return not self._has_failed

    @property
    def ignores_errors(self) -> bool:
        return True

    def run_program(self, words: list[str]) -> None:
        pass

    def fail(self, error: HiveError, statement: ScriptStatement) -> None:
        self._has_failed = True
        with suppress(HiveError):
            self._placeholders.note_creation(self.session.expand(statement.text))

    def perform(self, statement: ScriptStatement) -> int:
        if command_name(statement.text):
            self.session.execute(statement.text)
        elif _DDL.match(statement.text):
            self._apply(parse_statement(self.session.expand(statement.text)), statement)
        return 0

    def _apply(self, ddl: object, statement: ScriptStatement) -> None:
        context, place = self.session.context, place_of(statement)
        file = place[0]
        match ddl:
            case Use(database):
                context.database = database
            case DropTable(table) | DropView(table):
                self._seen.add(qualify(table, context))
            case CreateMacro() | CreateTable(temporary=True) | CreateFunction(temporary=True):
                self.session.execute(statement.text)
            case DropDatabase() | DropFunction():
                pass
            case _ if place in self._applied:
                pass
            case CreateTable(table) | CreateView(table):
                self._create(qualify(table, context), statement, ddl.if_not_exists)
            case CreateDatabase(database):
                if database not in self._databases:
                    self._execute(statement)
                self._databases.add(database)
                self._applied.add(place)
            case AlterTable(table, change):
                name = qualify(table, context)
                self._definers[name].add(file)
                before = self._warehouse.find_table(*name)
                self._execute(statement)
                if before and isinstance(change, Rename):
                    self._added.add(target := qualify(change.target, context))
                    self._definers[target].add(file)
                    with self._warehouse.commit():
                        context.catalog.put_table(before)
            case _:
                self._execute(statement)

    def _create(self, name: _Name, statement: ScriptStatement, if_not_exists: bool) -> None:
        self._definers[name].add(os.path.realpath(statement.origin))
        self._wanted_databases.add(name[0])
        if not if_not_exists:
            self._creations[place_of(statement)] = name
        is_new = self._warehouse.find_table(*name) is None
        # A script that drops and creates a table of the warehouse has the newer definition.
        if name in self._seen and name not in self._added:
            self._remove(name)
        self._execute(statement)
        if is_new:
            self._added.add(name)

    def _execute(self, statement: ScriptStatement) -> None:
        self.session.execute(statement.text)
        self._applied.add(place_of(statement))

    def _remove(self, name: _Name) -> None:
        with self._warehouse.commit():
            if table := self._warehouse.catalog.find_table(*name, temporary=False):
                self._warehouse.catalog.remove_table(table)


@contextmanager
def own_session(session: Session) -> Iterator[None]:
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
