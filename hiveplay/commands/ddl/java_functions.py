"""CREATE and DROP FUNCTION, which record a Java class's name."""

from __future__ import annotations

from hiveplay.catalog.model import StoredFunction
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import handles
from hiveplay.commands.result import Result
from hiveplay.commands.session.functions import SessionFunctions
from hiveplay.errors import ExecutionError, SemanticError
from hiveplay.functions.registry import builtin
from hiveplay.syntax.statements import CreateFunction, DropFunction, ReloadFunctions


@handles(CreateFunction)
def create_function(statement: CreateFunction, context: Context) -> Result:
    name = statement.name.lower()
    if statement.temporary:
        if statement.database:
            raise SemanticError("Temporary function cannot be created with a qualified name.")
        _temporary_functions(context)[name] = statement.java_class
        return Result()
    database = (statement.database or context.database).lower()
    with context.warehouse.commit():
        if not context.warehouse.has_database(database):
            cause = "org.apache.hadoop.hive.ql.parse.SemanticException"
            raise SemanticError(f"{cause}: Database does not exist: {database}")
        if context.catalog.find_function(database, name):
            detail = f"AlreadyExistsException(message:Function {name} already exists)"
            raise ExecutionError("FunctionTask", detail)
        context.catalog.put_function(StoredFunction(database, name, statement.java_class))
    return Result()


@handles(DropFunction)
def drop_function(statement: DropFunction, context: Context) -> Result:
    name, temporary = statement.name.lower(), _temporary_functions(context)
    database = (statement.database or context.database).lower()
    if statement.temporary and name in temporary:
        del temporary[name]
        return Result()
    with context.warehouse.commit():
        if not statement.temporary and context.catalog.find_function(database, name):
            context.catalog.remove_function(database, name)
        elif not statement.database and name not in temporary and builtin(name):
            raise SemanticError(f"Cannot drop native function {statement.name}", 10301)
        elif not (statement.if_exists or context.settings.flag("hive.exec.drop.ignorenonexistent")):
            raise SemanticError(f"Invalid function {statement.name}", 10011)
    return Result()


@handles(ReloadFunctions)
def reload_functions(statement: ReloadFunctions, context: Context) -> Result:
    """The catalog is read at every call, so there is nothing to reload."""
    return Result()


def _temporary_functions(context: Context) -> dict[str, str]:
    assert isinstance(context.functions, SessionFunctions)
    return context.functions.temporary
