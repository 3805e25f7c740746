"""Materialized views: tables that remember their query. No other query is rewritten to use them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.create_table import define_table
from hiveplay.commands.dispatch import changes
from hiveplay.commands.dml.query_catalog import QueryCatalog
from hiveplay.commands.lookup import (
    DdlError,
    WrappedError,
    find_table,
    require_table,
    touched,
    written_in_full,
)
from hiveplay.errors import SemanticError
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.planning import describe_view
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_query
from hiveplay.syntax.statements import CreateMaterializedView, RebuildView, SetRewriting

_NOT_TRANSACTIONAL = (
    "Automatic rewriting for materialized view cannot be enabled if the materialized view uses "
    "non-transactional tables"
)


def define_materialized_view(statement: CreateMaterializedView, context: Context, *, to_run: bool) -> Table:
    """Like `define_table`. Hive 3.1 overlooks IF NOT EXISTS here."""
    assert statement.query
    definition = describe_view(statement.query, context.planning())
    sources = _base_tables(definition.tables, context)
    if temporary := next((source for source in sources if source.is_temporary), None):
        raise WrappedError(f"View definition references temporary table {temporary.name}")
    if statement.is_rewriting and not all(map(is_transactional, sources)):
        error = WrappedError(_NOT_TRANSACTIONAL)
        error.hint = "Write DISABLE REWRITE after the view's name."
        raise error
    if to_run and (old := find_table(statement.table, context)) and not old.is_sample:
        raise DdlError(f"Table already exists: {written_in_full(statement.table, context)}")
    clause = statement.storage
    is_unsaid = not (clause.stored_as or clause.input_format or clause.serde or clause.serde_properties)
    if is_unsaid:
        clause = replace(clause, stored_as=context.settings.get("hive.materializedview.fileformat"))
    table = define_table(replace(statement, storage=clause, if_not_exists=False), context)
    assert table
    return replace(
        table,
        kind=TableKind.MATERIALIZED_VIEW,
        storage=replace(table.storage, serde_properties={}) if is_unsaid else table.storage,
        view_text=statement.query.span.text,
        expanded_text=definition.expanded_text,
        base_tables=tuple(sorted({source.qualified_name for source in sources})),
        is_rewriting=statement.is_rewriting,
    )


def _base_tables(named: Sequence[Table], context: Context) -> list[Table]:
    found = [table for table in named if table.kind is not TableKind.VIEW]
    for view in [table for table in named if table.kind is TableKind.VIEW]:
        inner = describe_view(parse_query(view.expanded_text or ""), context.planning())
        found += _base_tables(inner.tables, context)
    return found


def as_overwrite(
    statement: RebuildView, planning: PlanningContext, context: Context
) -> tuple[tree.Query, PlanningContext]:
    """Return the INSERT OVERWRITE that rebuilds a view, and what to plan it under."""
    view = find_table(statement.view, context)
    if view is None:
        problem = f"InvalidTableException: Table not found {statement.view.name}"
        raise SemanticError(f"org.apache.hadoop.hive.ql.metadata.{problem}", span=statement.view.span)
    if view.kind is not TableKind.MATERIALIZED_VIEW:
        raise WrappedError("Rebuild command only valid for materialized views")
    query = parse_query(view.expanded_text or "")
    query.branches[0].destination = tree.InsertTable(statement.view, overwrite=True)
    assert isinstance(planning.catalog, QueryCatalog)
    writable = replace(planning.catalog, stand_in=replace(view, kind=TableKind.MANAGED))
    return query, replace(planning, catalog=writable)


@changes(SetRewriting)
def set_rewriting(statement: SetRewriting, context: Context, commit: Commit) -> None:
    view = require_table(statement.view, context, written_in_full(statement.view, context))
    if view.kind is not TableKind.MATERIALIZED_VIEW:
        raise SemanticError(f"{view.qualified_name} is not a materialized view", span=statement.view.span)
    sources = [context.catalog.find_table(*name.split(".", 1)) for name in view.base_tables]
    if statement.enabled and not all(map(is_transactional, filter(None, sources))):
        raise SemanticError(_NOT_TRANSACTIONAL)
    context.catalog.put_table(touched(replace(view, is_rewriting=statement.enabled)))
