"""CREATE, ALTER and DROP DATABASE, and USE."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Database, Location
from hiveplay.catalog.names import folder_name
from hiveplay.catalog.paths import scheme_of
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.drop_table import drop, refuse_if_materialized
from hiveplay.commands.ddl.table_checks import is_valid_name
from hiveplay.commands.dispatch import changes, reads
from hiveplay.commands.lookup import DdlError, locate, make_folder, require_database
from hiveplay.commands.result import Result
from hiveplay.syntax.statements import AlterDatabase, CreateDatabase, DropDatabase, Use


@changes(CreateDatabase)
def create_database(statement: CreateDatabase, context: Context, commit: Commit) -> None:
    name = statement.name
    if context.catalog.find_database(name):
        if statement.if_not_exists:
            return
        raise DdlError(f"Database {name} already exists")
    if not is_valid_name(name):
        raise DdlError(f"InvalidObjectException(message:{name} is not a valid database name)")
    usual = Location(f"{folder_name(name)}.db")
    location = usual if statement.location is None else locate(statement.location, context)
    make_folder(location, context, commit)
    context.catalog.put_database(
        Database(name, location, statement.comment, context.user, "USER", statement.properties)
    )


@changes(AlterDatabase)
def alter_database(statement: AlterDatabase, context: Context, commit: Commit) -> None:
    database = require_database(statement.name, context)
    database = replace(database, properties=database.properties | statement.properties)
    if statement.owner:
        database = replace(database, owner=statement.owner.name, owner_kind=statement.owner.kind)
    if statement.location is not None:
        if scheme_of(statement.location) is None:
            raise not_absolute(statement.location)
        database = replace(database, location=locate(statement.location, context))
    context.catalog.put_database(database)


def not_absolute(location: str) -> DdlError:
    return DdlError(f"{{0}}  is not absolute.  Please specify a complete absolute uri. {location}")


@changes(DropDatabase)
def drop_database(statement: DropDatabase, context: Context, commit: Commit) -> None:
    name = statement.name
    if statement.if_exists and not context.catalog.find_database(name):
        return
    database = require_database(name, context)
    if name == "default":
        raise DdlError("MetaException(message:Can not drop default database in catalog hive)")
    tables = [table for table in context.catalog.tables(name) if statement.cascade or not table.is_temporary]
    has_functions = any(function.database == name for function in context.catalog.functions())
    if not statement.cascade and (tables or has_functions):
        contents = "tables" if tables else "functions"
        raise DdlError(
            f"InvalidOperationException(message:Database {name} is not empty. One or more {contents} exist.)",
            hint=f"DROP DATABASE {name} CASCADE drops them too.",
        )
    refuse_if_materialized(tables, context)
    for table in tables:
        drop(table, context, commit)
    commit.remove([context.warehouse.paths.path(database.location)])
    context.catalog.remove_database(name)


@reads(Use)
def use(statement: Use, context: Context) -> Result:
    context.database = require_database(statement.database, context).name
    return Result()
