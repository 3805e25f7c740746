"""ALTER TABLE and ALTER VIEW: finds what a change applies to, applies it and stores the result."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog import storage as storages
from hiveplay.catalog.avro_schemas import has_external_schema, metastore_columns, with_avro_columns
from hiveplay.catalog.column_statistics import with_schema
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Partition, Table, TableKind
from hiveplay.catalog.names import folder_name
from hiveplay.commands.context import Context
from hiveplay.commands.ddl import alter_columns, transactional
from hiveplay.commands.ddl import table_checks as checks
from hiveplay.commands.ddl.alterations import altered, altered_table
from hiveplay.commands.dispatch import changes
from hiveplay.commands.lookup import (
    DdlError,
    Stored,
    WrappedError,
    find_table,
    now,
    qualify,
    require_table,
    touched,
    written_in_full,
)
from hiveplay.commands.partitions import alter_partitions as partitions
from hiveplay.commands.partitions import specs
from hiveplay.commands.partitions.moves import move_folder
from hiveplay.errors import SemanticError
from hiveplay.syntax import alterations as s

#: Hive's name for each change, in its messages and its plans.
_OPERATIONS: dict[type, str] = {
    s.AddColumns: "add columns",
    s.ChangeColumn: "rename column",
    s.NotSorted: "add cluster sort column",
    s.NotStoredAsDirectories: "add skew column",
    s.Rename: "rename",
    s.SetBucketCount: "alter bucket number",
    s.SetBuckets: "add cluster sort column",
    s.SetFileFormat: "add fileformat",
    s.SetLocation: "alter location",
    s.SetOwner: "set owner",
    s.SetProperties: "add props",
    s.SetSerde: "add serde",
    s.SetSkew: "add skew column",
    s.UnsetProperties: "drop props",
    s.UpdateColumns: "update columns",
    s.UpdateStatistics: "add props",
}
#: The changes that take a PARTITION clause only if it names one partition.
_NEED_FULL_SPEC = (s.SetLocation, s.SetBuckets, s.NotSorted, s.SetBucketCount)


def operation_name(change: s.Alteration) -> str | None:
    if isinstance(change, s.AddColumns) and change.replace:
        return "replace columns"
    if isinstance(change, s.SetSerde) and change.serde is None:
        return "add serde props"
    return _OPERATIONS.get(type(change))


@changes(s.AlterTable)
def alter_table(statement: s.AlterTable, context: Context, commit: Commit) -> None:
    change = statement.change
    if isinstance(change, s.AddConstraint | s.DropConstraint):
        _alter_constraints(statement, change, context)
        return
    table = _require_table(statement, context)
    if table.kind is TableKind.VIEW and not statement.is_view:
        raise SemanticError("To alter a view you need to use the ALTER VIEW command.", 10131)
    if table.kind is not TableKind.VIEW and statement.is_view:
        raise SemanticError("To alter a base table you need to use the ALTER TABLE command.", 10132)
    if isinstance(change, s.Rename):
        _rename(table, *qualify(change.target, context), context, commit)
    elif operation_name(change) is None:
        partitions.alter_partitions(table, statement, context, commit)
    elif statement.partition:
        found = _chosen_partitions(table, statement, context)
        context.catalog.put_partitions(
            table, [_stamped(altered(partition, table, change, context), context) for partition in found]
        )
    else:
        _alter_definition(table, change, context)


def _require_table(statement: s.AlterTable, context: Context) -> Table:
    """Hive misses a table in other words for each kind of change."""
    change, name = statement.change, written_in_full(statement.table, context)
    own_name = name.partition(".")[2]
    if find_table(statement.table, context) is None and not statement.partition:
        if isinstance(change, s.SetOwner | s.UpdateColumns):
            raise DdlError(f"Table not found {own_name}")
        if isinstance(change, s.Concatenate):
            raise WrappedError(f"Table not found {name}")
    is_short = (
        operation_name(change) in (None, "rename column", "add skew column") and not statement.partition
    )
    return require_table(statement.table, context, own_name if is_short else name)


def _stamped(stored: Stored, context: Context) -> Stored:
    return touched(
        stored, stored.properties | {"last_modified_by": context.user, "last_modified_time": str(now())}
    )


def _cascades(change: s.Alteration) -> bool:
    return isinstance(change, s.AddColumns | s.ChangeColumn | s.UpdateColumns) and change.cascade


def _chosen_partitions(table: Table, statement: s.AlterTable, context: Context) -> list[Partition]:
    spec, operation = specs.checked_spec(table, statement.partition), operation_name(statement.change)
    if _cascades(statement.change):
        raise SemanticError(f"Alter table partition type {operation} does not support cascade", 10300)
    if specs.full_values(table, spec) is None:
        if isinstance(statement.change, _NEED_FULL_SPEC):
            problem = f"Alter table partition type {operation} does not allow partial partition spec"
            raise SemanticError(problem, 10299)
        if not context.settings.flag("hive.exec.dynamic.partition"):
            raise SemanticError(
                "Dynamic partition is disabled. Either enable it by setting hive.exec.dynamic.partition=true "
                "or specify partition column values",
                10095,
            )
    found = specs.matching_partitions(table, spec, context)
    if not found:
        raise specs.not_found(spec)
    return found


def _alter_definition(old: Table, change: s.Alteration, context: Context) -> None:
    if _cascades(change) and not old.partition_columns:
        raise SemanticError("Alter table with non-partitioned table does not support cascade", 10410)
    table = _stamped(altered_table(old, change, context), context)
    if problem := checks.table_problem(table):
        raise DdlError(problem)
    declared = table.columns
    if table.kind is not TableKind.VIEW:
        storages.check_storage(table.storage, declared, table.properties)
        table = replace(table, columns=storages.reported_columns(table.storage, declared))
        if has_external_schema(old) != has_external_schema(table):
            table = replace(table, columns=metastore_columns(old), declared_columns=old.columns)
        table = with_avro_columns(table, context.warehouse.paths)
    table = transactional.normalised(table)
    if problem := transactional.alteration_problem(old, table):
        raise DdlError(f"Unable to alter table. {problem}")
    names = {column.name for column in table.columns + table.partition_columns}
    if orphan := next((known for known in table.constraints if not names.issuperset(known.columns)), None):
        raise DdlError(
            f"Unable to alter table. The constraint {orphan.name} needs a column that would be gone"
        )
    if declared != old.columns:
        alter_columns.check_compatible(old.columns, table.columns, context)
    context.catalog.put_table(table)
    if table.columns == old.columns:
        # Then Hive cascades nothing, even to partitions that have fallen behind.
        return
    if _cascades(change):
        found = context.catalog.partitions(table)
        context.catalog.put_partitions(table, [with_schema(part, table.columns) for part in found])
    elif isinstance(change, s.AddColumns) and context.catalog.partitions(table):
        context.note(
            "Existing partitions keep their old columns, and show NULL in new ones even after "
            "INSERT OVERWRITE. With CASCADE they change too."
        )


def _alter_constraints(
    statement: s.AlterTable, change: s.AddConstraint | s.DropConstraint, context: Context
) -> None:
    from hiveplay.commands.ddl import constraints

    database, name = qualify(statement.table, context)
    table = find_table(statement.table, context)
    if isinstance(change, s.DropConstraint):
        table = constraints.without_constraint(table or Table(database, name, ()), change.name)
    else:
        clause = change.constraint
        constraints.check_clauses([clause], table.columns if table else (), (), False, context)
        if table is None:
            role = "Child" if clause.parent else "Parent"
            raise DdlError(f"InvalidObjectException(message:{role} table not found: {name})")
        table = constraints.with_constraints(table, [clause], context)
    context.catalog.put_table(table)


def _rename(old: Table, database: str, name: str, context: Context, commit: Commit) -> None:
    table = _stamped(replace(old, database=database, name=name, is_sample=False), context)
    if problem := checks.table_problem(table):
        raise DdlError(problem)
    if table.qualified_name == old.qualified_name:
        return
    home = context.catalog.find_database(database)
    if home is None:
        raise DdlError(
            f"Unable to alter table. Unable to change partition or table. "
            f"Database {old.database} does not exist Check metastore logs for detailed stack.{database}",
            hint=f"It is the database {database} that does not exist.",
        )
    if context.catalog.find_table(database, name, temporary=old.is_temporary):
        if old.is_temporary:
            problem = (
                f"Cannot rename temporary table to {name} - temporary table already exists with the same name"
            )
        else:
            problem = f"new table {table.qualified_name} already exists"
        raise DdlError(f"Unable to alter table. {problem}")
    found = context.catalog.partitions(old)
    if _has_usual_location(old, context):
        assert old.location
        location = home.location.child(folder_name(name))
        if move_folder(old.location, location, f"table {table.qualified_name}", context, commit):
            table = replace(table, location=location)
            found = [replace(part, location=_moved(part.location, old.location, location)) for part in found]
    context.catalog.remove_table(old)
    context.catalog.put_table(table)
    context.catalog.put_partitions(table, found)
    for child in [] if old.is_temporary else context.catalog.tables_with_foreign_keys():
        keys = [
            key._replace(parent=table.qualified_name) if key.parent == old.qualified_name else key
            for key in child.constraints
        ]
        context.catalog.put_table(replace(child, constraints=tuple(keys)))


def _has_usual_location(table: Table, context: Context) -> bool:
    """Hive moves a renamed table's folder only if it chose that folder itself."""
    database = context.catalog.find_database(table.database)
    if table.kind is not TableKind.MANAGED or database is None or table.location is None:
        return False
    return table.location.path == database.location.child(folder_name(table.name)).path


def _moved(location: Location | None, source: Location, target: Location) -> Location | None:
    if location and location.path.startswith(f"{source.path}/"):
        return target.child(location.path.removeprefix(f"{source.path}/"))
    return location
