"""Finds the command for a parsed statement. A command registers itself with one of the decorators here."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from hiveplay.catalog.commit import Commit
from hiveplay.commands.context import Context
from hiveplay.result import Result

_Command = TypeVar("_Command", bound=Callable[[Any, Context], Result])
_Change = TypeVar("_Change", bound=Callable[[Any, Context, Commit], None])

_COMMANDS: dict[type, Callable[[Any, Context], Result]] = {}

#: Modules are loaded until one handles the statement, and these first, so that a query starts quickly.
_MOST_USED = ("queries", "explaining", "create_table", "loading")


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


def run(statement: object, context: Context) -> Result:
    """Carry out a statement from `syntax.parser.parse_statement`."""
    if type(statement) not in _COMMANDS:
        package = import_module("hiveplay.commands")
        for name in (*_MOST_USED, *[module.name for module in iter_modules(package.__path__)]):
            import_module(f"{package.__name__}.{name}")
            if type(statement) in _COMMANDS:
                break
    return _COMMANDS[type(statement)](statement, context)
