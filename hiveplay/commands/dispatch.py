"""Finds the command for a parsed statement. A command registers itself with one of the decorators here."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from hiveplay.catalog.commit import Commit
from hiveplay.commands.context import Context
from hiveplay.commands.result import Result
from hiveplay.syntax.tree import Query, Statement

_Command = TypeVar("_Command", bound=Callable[[Any, Context], Result])
_Change = TypeVar("_Change", bound=Callable[[Any, Context, Commit], object])

_COMMANDS: dict[type, Callable[[Any, Context], Result]] = {}

#: The module that handles each class of statement. Only that one is loaded, so that a start is quick.
_MODULES = {
    statement: module
    for module, statements in {
        "ddl.alter_table": "AlterTable",
        "ddl.analyze": "Analyze",
        "show.show_conf": "ShowConf",
        "explain.compare": "Compare",
        "ddl.create_table": "CreateTable",
        "ddl.databases": "CreateDatabase AlterDatabase DropDatabase Use",
        "show.describe": "DescribeTable DescribeDatabase",
        "ddl.drop_table": "DropTable DropView Truncate",
        "explain.hive_explain": "Explain",
        "show.function_help": "ShowFunctions DescribeFunction",
        "explain.inspection": "ExplainTree ExplainSteps ExplainCbo ExplainMermaid Profile Trace",
        "ddl.java_functions": "CreateFunction DropFunction ReloadFunctions",
        "explain.lineage": "ExplainLineage",
        "dml.loading": "Load",
        "ddl.macros": "CreateMacro DropMacro",
        "partitions.msck": "Msck",
        "dml.queries": "Query",
        "dml.exporting": "Export",
        "dml.importing_exports": "Import",
        "ddl.materialized_views": "SetRewriting",
        "show.transactions": "ShowActivity",
        "show.listings": "ShowDatabases ShowTables ShowViews ShowColumns ShowPartitions ShowProperties "
        "ShowTableExtended",
        "show.show_create": "ShowCreateTable ShowCreateDatabase",
        "ddl.views": "CreateView AlterViewAs",
    }.items()
    for statement in statements.split()
}


def handles(*statements: type) -> Callable[[_Command], _Command]:
    """Register a function of a statement and the context. It takes the locks that it needs."""

    def register(command: _Command) -> _Command:
        _COMMANDS.update(dict.fromkeys(statements, command))
        return command

    return register


def reads(*statements: type) -> Callable[[_Command], _Command]:
    """Register a command during which the warehouse does not change."""

    def register(command: _Command) -> _Command:
        @handles(*statements)
        def locked(statement: object, context: Context) -> Result:
            with context.warehouse.reading():
                return command(statement, context)

        return command

    return register


def changes(*statements: type) -> Callable[[_Change], _Change]:
    """Register a command that is one commit and has no result."""

    def register(command: _Change) -> _Change:
        @handles(*statements)
        def committed(statement: object, context: Context) -> Result:
            with context.warehouse.commit() as commit:
                command(statement, context, commit)
            return Result()

        return command

    return register


def command_for(kind: type) -> Callable[[Any, Context], Result]:
    if kind not in _COMMANDS:
        import_module(f"hiveplay.commands.{_MODULES[kind.__name__]}")
    return _COMMANDS[kind]


def run(statement: Statement, context: Context) -> Result:
    """Carry out a statement from `syntax.parser.parse_statement`."""
    # CREATE TABLE AS SELECT, UPDATE and their like are planned, run and published as any query that writes.
    return command_for(Query if statement.has_plan else type(statement))(statement, context)
