"""`--lineage`: reads scripts as `--check` does, notes what each writes, and follows one column back."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import partial

from hiveplay.api.operation import Remark
from hiveplay.api.scripts import decode_argument
from hiveplay.commands.context import Context
from hiveplay.commands.dml.queries import is_planned
from hiveplay.commands.explain.lineage import column_names, full_name, stored_view, written_by
from hiveplay.commands.result import Result
from hiveplay.conf.secrets import masked, secret_reference
from hiveplay.errors import CommandError, HiveError, did_you_mean
from hiveplay.explain.lineage.history import History, Line
from hiveplay.explain.lineage.model import Source, Target
from hiveplay.explain.lineage.reports import ancestry_json, ancestry_text
from hiveplay.explain.wording import counted, listed
from hiveplay.session import Session
from hiveplay.shell.checking import Checker
from hiveplay.shell.cli import run_init_files
from hiveplay.shell.console import Style, say
from hiveplay.shell.frontend import Preferences
from hiveplay.shell.placeholders import may_write
from hiveplay.shell.repository import place_of
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.script import ScriptStatement, command_name
from hiveplay.syntax.statements import AlterViewAs, CreateTable, CreateView, DropTable

_PARTITION_MODE = "hive.exec.dynamic.partition.mode"


class LineageFinder(Checker):
    def __init__(self, session: Session, preferences: Preferences, encoding: str) -> None:
        super().__init__(session, preferences, encoding)
        self._history = History()
        self._database = session.context.database
        #: The statements that were skipped or failed, each with the reason and its text.
        self._unread: list[tuple[Line, str, str]] = []
        self._lacks_a_file = False

    def find(self, arguments: Namespace) -> int:
        # A cluster often sets this for all scripts, and it changes no lineage.
        self.session.settings.set(_PARTITION_MODE, "nonstrict", initial=True)
        run_init_files(self, arguments.init)
        self.check_repository(arguments.files)
        self.summarise()
        name = decode_argument(arguments.lineage, "--lineage", self.encoding)
        self.write(self.lines(self.session.call(partial(self._report, name, arguments.format == "json"))))
        return int(self._lacks_a_file)

    def check_file(self, path: str) -> None:
        self._history.start_script()
        super().check_file(path)

    def perform(self, statement: ScriptStatement) -> int:
        if statement.is_dot_command or command_name(statement.text):
            return super().perform(statement)
        quoted_identifiers = self.session.settings.get("hive.support.quoted.identifiers") != "none"
        parsed = None

        def record(context: Context) -> Result:
            nonlocal parsed
            parsed = parse_statement(
                self.session.expand(statement.text), quoted_identifiers=quoted_identifiers
            )
            with context.warehouse.reading():
                self._record(parsed, statement, context)
            return Result()

        self.session.call(record)
        # Of the statements with a query, only one that creates a table matters to those after it.
        return 0 if is_planned(parsed) and not isinstance(parsed, CreateTable) else super().perform(statement)

    def _record(self, parsed: object, statement: ScriptStatement, context: Context) -> None:
        targets = [
            self._without_secrets(each, statement) for each in written_by(parsed, context, self._database)
        ]
        line = Line(statement.origin, statement.line)
        match parsed:
            case CreateTable(table):
                name = full_name(table, context)
                self._history.create(
                    name, line, is_temporary=parsed.temporary, is_new=not parsed.if_not_exists
                )
            case DropTable(table):
                self._history.drop(full_name(table, context))
        is_view = isinstance(parsed, CreateView | AlterViewAs)
        self._history.add(targets, statement, place_of(statement), is_view=is_view)

    def _without_secrets(self, target: Target, statement: ScriptStatement) -> Target:
        settings = self.session.settings
        secret = secret_reference(statement.text, settings)

        def shown(expression: str) -> str:
            return f"(hidden, since the statement uses {secret})" if secret else masked(expression, settings)

        columns = [(name, replace(each, expression=shown(each.expression))) for name, each in target.columns]
        return replace(target, columns=columns)

    def _report(self, name: str, as_json: bool, context: Context) -> Result:
        with context.warehouse.reading():
            column = self._column(name, context)
            ancestors = self._history.follow(column, lambda view: stored_view(view, context, self._database))
        for ancestor in ancestors:
            ancestor.unread = self._unread_writes(ancestor.source.table)
        if as_json:
            return Result.of_lines(ancestry_json(ancestors, [(line, why) for line, why, _ in self._unread]))
        return Result.of_lines(ancestry_text(ancestors[0], self._database))

    def _unread_writes(self, table: str) -> list[tuple[Line, str]]:
        return [(line, reason) for line, reason, sql in self._unread if may_write(sql, table)]

    def _column(self, name: str, context: Context) -> Source:
        name = name.replace("`", "").lower()
        table, _, column = name.rpartition(".")
        catalog = context.catalog
        whole = catalog.find_table(table, column)
        if whole and not any(catalog.find_table(database, table) for database in catalog.database_names()):
            hint = f"Add one of its columns: {listed(column_names(whole), most=12)}."
            raise CommandError(f"{name} is a table, and not a column", hint=hint)
        table = self._table(table, context)
        stored = context.catalog.find_table(*table.split(".", 1))
        known = column_names(stored) if stored else []
        known += [name for write in self._history.writes[table] for name, _ in write.target.columns]
        if column not in known:
            hint = did_you_mean(column, known) or f"It has {listed(list(dict.fromkeys(known)), most=12)}."
            raise CommandError(f"{table} has no column {column}", hint=hint)
        return Source(table, column)

    def _table(self, name: str, context: Context) -> str:
        """A table without its database is the current one's, or else the only one of that name."""
        catalog = context.catalog
        stored = [f"{db}.{table}" for db in catalog.database_names() for table in catalog.table_names(db)]
        known = sorted({*stored, *self._history.writes})
        for exact in (name, f"{self._database}.{name}"):
            if exact in known:
                return exact
        match [table for table in known if table.partition(".")[2] == name]:
            case [table]:
                return table
            case [_, *_] as tables:
                raise CommandError(
                    f"Several databases have a table {name}", hint=f"Write one of {listed(tables)}."
                )
        hint = did_you_mean(name, known if "." in name else [table.partition(".")[2] for table in known])
        for line, reason in self._unread_writes(name)[:1]:
            hint = f"{line.file}:{line.number} may write it, and could not be read: {reason}"
        raise CommandError(f"No script creates a table {name}", hint=hint)

    def skip(self, statement: ScriptStatement, sql: str, reason: str) -> None:
        super().skip(statement, sql, reason)
        self._unread.append((Line(statement.origin, statement.line), reason, sql))

    def refuse(self, statement: ScriptStatement, sql: str, error: HiveError) -> None:
        message = self.message_of(error)
        self._unread.append((Line(statement.origin, statement.position(error.span)[0]), message, sql))
        if not statement.text:
            self._lacks_a_file = True
            say(message, Style.RED)

    def conclusion(self, errors: int) -> str:
        return f"Left out {counted(errors, 'statement')} with an error. --check lists them."

    def remark(self, remark: Remark, statement: ScriptStatement) -> None:
        pass
