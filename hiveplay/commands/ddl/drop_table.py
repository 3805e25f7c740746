"""DROP TABLE, DROP VIEW and TRUNCATE."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Partition, Table, TableKind
from hiveplay.commands.context import Context
from hiveplay.commands.dispatch import changes
from hiveplay.commands.lookup import (
    DdlError,
    Stored,
    find_table,
    folder_of,
    require_table,
    touched,
    written,
)
from hiveplay.commands.partitions import specs
from hiveplay.errors import SemanticError
from hiveplay.syntax.statements import DropTable, DropView, Truncate

_KINDS = {
    TableKind.VIEW: ("view", "VIEW"),
    TableKind.MATERIALIZED_VIEW: ("materialized view", "MATERIALIZED VIEW"),
}


@changes(DropTable, DropView)
def drop_table(statement: DropTable | DropView, context: Context, commit: Commit) -> None:
    name = statement.view if isinstance(statement, DropView) else statement.table
    is_lenient = statement.if_exists or context.settings.flag("hive.exec.drop.ignorenonexistent")
    table = find_table(name, context) if is_lenient else require_table(name, context)
    if table is None:
        if not statement.if_exists:
            context.note(f"Nothing is dropped, since {written(name)} does not exist.")
        return
    kind, word = _KINDS.get(table.kind, ("base table", "TABLE"))
    asked = "TABLE" if isinstance(statement, DropTable) else "MATERIALIZED " * statement.materialized + "VIEW"
    if asked == word:
        refuse_if_materialized([table], context)
        drop(table, context, commit)
    elif not statement.if_exists:
        raise DdlError(f"Cannot drop a {kind} with DROP {asked}")


def refuse_if_materialized(tables: Sequence[Table], context: Context) -> None:
    """In Hive's metastore a materialized view holds on to the tables that it reads."""
    names = {table.qualified_name for table in tables if not table.is_temporary}
    for view in context.catalog.materialized_views():
        if view.qualified_name not in names and (used := names.intersection(view.base_tables)):
            raise DdlError(
                "MetaException(message:Exception thrown flushing changes to datastore)",
                hint=f"The materialized view {view.qualified_name} reads {min(used)}. Drop that first.",
            )


def drop(table: Table, context: Context, commit: Commit) -> None:
    """Remove a table or a view, with its files if it owns them."""
    if owns_files(table):
        partitions = context.catalog.partitions(table)
        home = folder_of(table, context)
        elsewhere = [part for part in partitions if not folder_of(part, context).is_relative_to(home)]
        remove_files([*elsewhere, table], context, commit)
    context.catalog.remove_table(table)
    for child in [] if table.is_temporary else context.catalog.tables_with_foreign_keys():
        kept = [constraint for constraint in child.constraints if constraint.parent != table.qualified_name]
        context.catalog.put_table(replace(child, constraints=tuple(kept)))


def owns_files(table: Table) -> bool:
    purges = table.properties.get("external.table.purge", "").lower() == "true"
    return purges if table.kind is TableKind.EXTERNAL else table.kind is not TableKind.VIEW


def remove_files(owners: Sequence[Table | Partition], context: Context, commit: Commit) -> None:
    for folder in commit.remove([folder_of(owner, context) for owner in owners]):
        context.note(f"The files in {folder} were left, because this warehouse did not write them.")


@changes(Truncate)
def truncate(statement: Truncate, context: Context, commit: Commit) -> None:
    table = require_table(statement.table, context)
    if table.kind is not TableKind.MANAGED:
        raise SemanticError(f"Cannot truncate non-managed table {written(statement.table)}.", 10146)
    if statement.partition and not table.partition_columns:
        raise SemanticError(f"Partition spec for non partitioned table {written(statement.table)}.", 10148)
    spec = specs.checked_spec(table, statement.partition)
    partitions = specs.matching_partitions(table, spec, context)
    if specs.full_values(table, spec) and not partitions:
        raise specs.not_found(spec)
    if statement.columns:
        from hiveplay.commands.ddl.truncate_columns import truncate_columns

        truncate_columns(table, spec, statement.columns, context, commit)
        return
    emptied: Sequence[Table | Partition] = partitions if table.partition_columns else [table]
    commit.clear([folder_of(stored, context) for stored in emptied], task="DDLTask")
    if table.partition_columns:
        context.catalog.put_partitions(table, [_emptied(part) for part in partitions])
    else:
        context.catalog.put_table(_emptied(table))


def _emptied(stored: Stored) -> Stored:
    return touched(stored, statistics.of_nothing(stored.properties))
