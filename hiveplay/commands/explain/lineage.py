"""EXPLAIN LINEAGE, and the lineage of every other statement that gives a table its values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from hiveplay.catalog.model import Table
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import reads
from hiveplay.commands.dml.implied_queries import query_of
from hiveplay.commands.dml.queries import Planned, is_planned
from hiveplay.commands.explain.inspection import require_planned
from hiveplay.commands.lookup import find_table, qualify, require_table
from hiveplay.commands.result import Result, short_names
from hiveplay.datatypes.types import Field
from hiveplay.explain.lineage.model import Derivation, Source, Target
from hiveplay.explain.lineage.reports import statement_text
from hiveplay.explain.lineage.targets import targets_of
from hiveplay.explain.wording import plain
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.operators import ToResult, ToTable
from hiveplay.planner.binder.statements import bind_statement, bind_view
from hiveplay.planner.route import why_declined
from hiveplay.syntax.alterations import AlterTable, ChangeColumn, ExchangePartition, Rename
from hiveplay.syntax.inspections import ExplainLineage
from hiveplay.syntax.parser import parse_query
from hiveplay.syntax.statements import AlterViewAs, CreateTable, CreateView, Load
from hiveplay.syntax.tree import Query, TableName


@reads(ExplainLineage)
def explain_lineage(statement: ExplainLineage, context: Context) -> Result:
    bound = _bound(require_planned(statement.statement, "EXPLAIN LINEAGE"), context)
    targets = targets_of(bound, context.database)
    if isinstance((sink := bound.sinks[0]).destination, ToResult):
        # Show the result's header, from which the optimiser leaves a repeated column out.
        twins = () if sink.twins and why_declined(bound, context.settings) else sink.twins
        places = [place for place in range(len(sink.names)) if place not in twins]
        names = short_names([Field(sink.names[place], sink.query.outputs[place].type) for place in places])
        columns = [(name, targets[0].columns[place][1]) for name, place in zip(names, places, strict=True)]
        targets = [replace(targets[0], columns=columns)]
    return Result.of_lines(statement_text(targets, context.database))


def written_by(statement: object, context: Context, database: str) -> list[Target]:
    """Return what a statement would write, with views as sources. Expressions leave `database` unsaid."""
    match statement:
        case Query() if not any(branch.destination for branch in statement.branches):
            return []
        case CreateView() | AlterViewAs():
            names = [name for name, _ in statement.columns] if isinstance(statement, CreateView) else []
            return [_view(full_name(statement.view, context), statement.query, names, context, database)]
        case Load():
            table = require_table(statement.table, context)
            loaded = Derivation(f"the files in '{plain(statement.path)}'")
            static = {
                part.name.name: Derivation(plain(part.value.span.text))
                for part in statement.partition
                if part.value
            }
            columns = [(name, static.get(name, loaded)) for name in column_names(table)]
            replaces_all = statement.overwrite and not table.partition_columns
            return [Target("LOAD DATA", table.qualified_name, columns, replaces_all=replaces_all)]
        case AlterTable():
            return _moved(statement, context, database)
    if not is_planned(statement):
        return []
    return targets_of(_bound(statement, context), database, stops_at_views=True)


def stored_view(name: str, context: Context, database: str) -> list[Target]:
    """Return the lineage of a view in the catalog, and none for a table."""
    view = context.catalog.find_table(*name.split(".", 1))
    if not (view and view.expanded_text):
        return []
    return [_view(name, parse_query(view.expanded_text), column_names(view), context, database)]


def full_name(table: TableName, context: Context) -> str:
    return ".".join(qualify(table, context))


def column_names(table: Table) -> list[str]:
    return [column.name for column in (*table.columns, *table.partition_columns)]


def _bound(statement: Planned, context: Context) -> LogicalStatement:
    query, planning = query_of(statement, context.planning(), context)
    if not isinstance(statement, CreateTable):
        return bind_statement(query, planning)

    def create(columns: tuple[Field, ...]) -> ToTable:
        return ToTable(Table(*qualify(statement.table, context), columns), overwrite=True, creates=True)

    return bind_statement(query, planning, create)


def _view(name: str, query: Query, names: list[str], context: Context, database: str) -> Target:
    [target] = targets_of(bind_view(query, context.planning())[1], database, stops_at_views=True)
    columns = list(zip(names, [derived for _, derived in target.columns], strict=False)) or target.columns
    return replace(target, action="CREATE VIEW", table=name, columns=columns)


def _moved(statement: AlterTable, context: Context, database: str) -> list[Target]:
    """Return the values that come to have another table's or another column's name."""

    def copy(
        action: str, old: TableName, new: TableName, names: Mapping[str, str] | None = None
    ) -> list[Target]:
        if not (table := find_table(old, context)):
            return []
        names = names or {name: name for name in column_names(table)}
        sources = {name: Source(table.qualified_name, old_name) for name, old_name in names.items()}
        columns = [(name, Derivation(plain(each.shown(database)), (each,))) for name, each in sources.items()]
        return [Target(action, full_name(new, context), columns, replaces_all=action == "RENAME")]

    match statement.change:
        case Rename(target):
            return copy("RENAME", statement.table, target)
        case ExchangePartition(source=source):
            return copy("EXCHANGE PARTITION", source, statement.table)
        case ChangeColumn(old_name, column) if old_name != column.name:
            return copy("CHANGE COLUMN", statement.table, statement.table, {column.name: old_name})
    return []
