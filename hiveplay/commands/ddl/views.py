"""CREATE VIEW and ALTER VIEW AS."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.ddl import table_checks as checks
from hiveplay.commands.ddl.create_table import make_room
from hiveplay.commands.dispatch import changes
from hiveplay.commands.lookup import (
    DdlError,
    WrappedError,
    find_table,
    now,
    qualify,
    require_database,
    touched,
    written_in_full,
)
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.statements import AlterViewAs, CreateView


class _ShapeError(SemanticError):
    """A view's columns do not fit its query. A stock Hive's optimiser wraps this, which loses its number."""

    def __init__(self, message: str) -> None:
        super().__init__(
            f"org.apache.hadoop.hive.ql.optimizer.calcite.CalciteViewSemanticException: {message}"
        )


@changes(CreateView)
def create_view(statement: CreateView, context: Context, commit: Commit) -> None:
    if statement.or_replace and statement.if_not_exists:
        raise SemanticError("Can't combine IF NOT EXISTS and OR REPLACE.")
    view = define_view(statement, context)
    old = find_table(statement.view, context)
    if old is None or old.is_sample:
        make_room(view, context, commit)
        context.catalog.put_table(view)
    elif statement.or_replace:
        _replace(old, view, context)
    else:
        hint = (
            "Hive 3.1 overlooks IF NOT EXISTS here. Write CREATE OR REPLACE VIEW."
            if statement.if_not_exists
            else None
        )
        raise DdlError(f"Table already exists: {written_in_full(statement.view, context)}", hint=hint)


@changes(AlterViewAs)
def alter_view(statement: AlterViewAs, context: Context, commit: Commit) -> None:
    view = define_view(CreateView(statement.view, statement.query), context)
    old = find_table(statement.view, context)
    if old is None:
        problem = "Cannot ALTER VIEW AS SELECT if view currently does not exist"
        raise SemanticError(problem, 10216, hint=f"There is no view {view.qualified_name}.")
    _replace(old, view, context)


def define_view(statement: CreateView, context: Context) -> Table:
    from hiveplay.planner.planning import describe_view

    database, name = qualify(statement.view, context)
    require_database(database, context)
    definition = describe_view(statement.query, context.planning())
    _check_sources([f"{database}.{name}"], definition.tables, context, set())
    checks.check_unique(definition.columns)
    columns = [Field(column.name, column.type) for column in definition.columns]
    text = definition.expanded_text
    if statement.columns:
        columns, text = _renamed(statement, columns, text, context)
    data_columns = _count_data_columns(statement.partitioned_on, columns)
    comment = {} if statement.comment is None else {"comment": statement.comment}
    view = Table(
        database,
        name,
        tuple(columns[:data_columns]),
        tuple(columns[data_columns:]),
        TableKind.VIEW,
        properties={"bucketing_version": "2"} | comment | statement.properties,
        view_text=statement.query.span.text,
        expanded_text=text,
        owner=context.user,
        created=now(),
    )
    return touched(view)


def _check_sources(path: list[str], sources: Sequence[Table], context: Context, seen: set[str]) -> None:
    """Refuse a view that would read itself or a temporary table. `path` leads from it to these sources."""
    from hiveplay.planner.planning import describe_view
    from hiveplay.syntax.parser import parse_query

    for source in sources:
        name = source.qualified_name
        if source.is_temporary and len(path) == 1:
            problem = f"View definition references temporary table {source.name}"
            raise WrappedError(problem)
        if source.kind is not TableKind.VIEW or name in seen:
            continue
        if name == path[0]:
            raise SemanticError(f"Recursive view {name} detected (cycle: {' -> '.join([*path, name])}).")
        seen.add(name)
        # Only a view that replaces another can be met again further down.
        if context.catalog.find_table(*path[0].split(".", 1)):
            inner = describe_view(parse_query(source.expanded_text or ""), context.planning()).tables
            _check_sources([*path, name], inner, context, seen)


def _renamed(
    statement: CreateView, columns: Sequence[Field], text: str, context: Context
) -> tuple[list[Field], str]:
    """Give the columns the names in the statement's list, by a query around the view's own."""
    checks.check_not_virtual([name for name, _ in statement.columns])
    if len(statement.columns) != len(columns):
        raise _ShapeError(
            "The number of columns produced by the SELECT clause does not match the number of column names "
            "specified by CREATE VIEW"
        )
    pairs = list(zip(columns, statement.columns, strict=True))
    items = ", ".join([f"{quoted(column.name)} AS {quoted(name)}" for column, (name, _) in pairs])
    alias = quoted(written_in_full(statement.view, context))
    renamed = [Field(name, column.type, comment) for column, (name, comment) in pairs]
    return renamed, f"SELECT {items} FROM ({text}) {alias}"


def _count_data_columns(partitioned_on: list[str], columns: Sequence[Field]) -> int:
    count = len(columns) - len(partitioned_on)
    if count < 0 or [column.name for column in columns[count:]] != partitioned_on:
        raise _ShapeError("Rightmost columns in view output do not match PARTITIONED ON clause")
    if count == 0:
        raise _ShapeError("At least one non-partitioning column must be present in view")
    return count


def _replace(old: Table, view: Table, context: Context) -> None:
    if old.kind is TableKind.MATERIALIZED_VIEW:
        raise SemanticError(f"Attempt to replace materialized view {old.name} with view", 10401)
    if old.kind is not TableKind.VIEW:
        raise SemanticError("Existing table is not a view", 10218, hint=f"{old.qualified_name} is a table.")
    if view.partition_columns != old.partition_columns and context.catalog.partitions(old):
        raise SemanticError(
            "Cannot replace a view with CREATE VIEW or REPLACE VIEW or ALTER VIEW AS SELECT "
            "if the view has partitions",
            10217,
        )
    if problem := checks.table_problem(view):
        raise DdlError(problem)
    properties = old.properties | view.properties
    context.catalog.put_table(replace(view, properties=properties, owner=old.owner, created=old.created))
