"""The forms of ALTER TABLE that add, drop, move or touch whole partitions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Partition, Table, TableKind
from hiveplay.catalog.names import partition_name
from hiveplay.commands.context import Context
from hiveplay.commands.lookup import (
    DdlError,
    WrappedError,
    folder_of,
    locate,
    make_folder,
    touched,
)
from hiveplay.commands.partitions import specs
from hiveplay.commands.partitions.drops import drop_partitions
from hiveplay.commands.partitions.moves import exchange_partitions, rename_partition
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import STRING, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.java.to_string import java_map
from hiveplay.syntax import alterations as s
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.statements import PartitionSpec


def alter_partitions(table: Table, statement: s.AlterTable, context: Context, commit: Commit) -> None:
    match statement.change:
        case s.AddPartitions() as change:
            _add(table, change, context, commit)
        case s.DropPartitions() as change:
            drop_partitions(table, change, context, commit)
        case s.RenamePartition(target=target):
            rename_partition(table, statement.partition, target, context, commit)
        case s.ExchangePartition() as change:
            exchange_partitions(table, change, context, commit)
        case s.ChangePartitionColumn(column=column):
            _change_column(table, column, context)
        case s.Touch(partitions=clauses):
            _touch(table, clauses, context)
        case s.Compact(kind=kind):
            _check_compaction(table, kind, statement.partition, context)
        case s.Concatenate() if is_transactional(table):
            _check_compaction(table, "major", statement.partition, context)
        case s.Concatenate():
            _check_concatenation(table, statement.partition, context)


def _add(table: Table, change: s.AddPartitions, context: Context, commit: Commit) -> None:
    wanted: dict[tuple[str, ...], str | None] = {}
    for new in change.partitions:
        spec = specs.checked_spec(table, new.spec, full=True)
        specs.check_unreserved(spec, context)
        if new.location is not None and table.kind is TableKind.VIEW:
            raise SemanticError("LOCATION clause illegal for view partition")
        values = specs.full_values(table, spec)
        if values is None:
            empty = next(column.name for column in table.partition_columns if not spec[column.name])
            raise DdlError(f"partition spec is invalid; field {empty} does not exist or is empty")
        name = partition_name(table, values)
        if context.catalog.find_partition(table, values):
            if not change.if_not_exists:
                raise DdlError(f"AlreadyExistsException(message:Partition already exists: {name})")
        elif values in wanted:
            raise DdlError(f"MetaException(message:Duplicate partitions in the list: {name})")
        else:
            wanted[values] = new.location
    if table.kind is TableKind.VIEW:
        _check_view_query(table, list(wanted), context)
    added = [add_partition(table, values, location, context, commit) for values, location in wanted.items()]
    context.catalog.put_partitions(table, added)


def add_partition(
    table: Table, values: Sequence[str], path: str | Location | None, context: Context, commit: Commit
) -> Partition:
    """Return a new partition, and make its folder. A relative `path` starts in the table's folder."""
    partition = specs.new_partition(table, values, context, _location(table, path, context))
    if partition.location is None:
        return partition
    properties = partition.properties
    if path is None and context.settings.flag("hive.stats.autogather"):
        properties = statistics.of_nothing(properties, [column.name for column in table.columns])
    elif folder_of(partition, context).exists():
        properties = statistics.with_files(properties, context.warehouse.files(table, partition))
    make_folder(partition.location, context, commit)
    return replace(partition, properties=properties)


def _location(table: Table, path: str | Location | None, context: Context) -> Location | None:
    if not isinstance(path, str):
        return path
    if table.location is None or not path or re.search(r"\A[/\\~]|[:\0]", path):
        return locate(path, context)
    if ".." in path.replace("\\", "/").split("/"):
        raise DdlError(f"A partition's relative location cannot lead out of its table's folder: {path}")
    return table.location.child(path.rstrip("/"))


def _check_view_query(view: Table, added: Sequence[Sequence[str]], context: Context) -> None:
    """Hive plans a query on a view's new partitions, which strict mode may refuse."""
    from hiveplay.planner.planning import plan_query
    from hiveplay.syntax.parser import parse_query

    conditions = " AND ".join([f"{quoted(column.name)} = '1'" for column in view.partition_columns])
    try:
        if added:
            query = parse_query(f"SELECT * FROM {quoted(view.database, view.name)} WHERE {conditions}")
            plan_query(query, context.planning())
    except HiveError as error:
        # Its place lies in a text that the user never wrote, and Hive does not name the table.
        error.message, error.span = error.message.partition(" No partition predicate")[0], None
        raise


def _change_column(table: Table, column: Field, context: Context) -> None:
    names = [known.name for known in table.partition_columns]
    if column.name not in names:
        raise SemanticError(f"Invalid column reference {column.name}", 10002)
    index = names.index(column.name)
    for partition in context.catalog.partitions(table):
        value = partition.values[index]
        if not column.type.is_primitive or converter(STRING, column.type)(value) is None:
            field = f"FieldSchema(name:{column.name}, type:{column.type}, comment:{column.comment or 'null'})"
            raise DdlError(
                f"Exception while checking type conversion of existing partition values to {field} : "
                f"Exception while converting string to {column.type} for value : {value}"
            )
    columns = (*table.partition_columns[:index], column, *table.partition_columns[index + 1 :])
    context.catalog.put_table(touched(replace(table, partition_columns=columns)))


def _touch(table: Table, clauses: Sequence[PartitionSpec], context: Context) -> None:
    if not clauses:
        context.catalog.put_table(touched(table))
    for clause in clauses:
        spec = specs.checked_spec(table, clause)
        specs.check_full(table, spec)
        partition = specs.find_partition(table, spec, context)
        if partition is None:
            raise DdlError("Specified partition does not exist")
        context.catalog.put_partitions(table, [touched(partition)])


def _check_compaction(table: Table, kind: str, clause: PartitionSpec, context: Context) -> None:
    if kind.lower() not in ("major", "minor"):
        raise SemanticError("Invalid compaction type, supported values are 'major' and 'minor'", 10282)
    spec = specs.checked_spec(table, clause)
    if not is_transactional(table):
        raise DdlError(f"Compaction is not allowed on non-ACID table {table.qualified_name}")
    if table.partition_columns and not clause:
        raise DdlError("You must specify a partition to compact for partitioned tables")
    if clause and (count := len(specs.matching_partitions(table, spec, context))) != 1:
        too_many = "Compaction can only be requested on one partition at a time."
        raise DdlError(too_many if count else "Invalid partition spec specified")
    context.note("There is nothing to wait for: hiveplay changes rows in their files, and has no compactor.")


def _check_concatenation(table: Table, clause: PartitionSpec, context: Context) -> None:
    """CONCATENATE changes no row, and small files cost nothing here, so only its checks are made."""
    spec = specs.checked_spec(table, clause)
    stored = specs.find_partition(table, spec, context) if clause else table
    if clause and specs.full_values(table, spec) is None:
        problem = f"Partition not found {java_map(spec)}"
    elif stored is None:
        problem = f"source table {table.qualified_name} is partitioned but partition not found."
    elif table.partition_columns and not clause:
        problem = f"source table {table.qualified_name} is partitioned but no partition desc found."
    elif stored.storage.input_format not in (storages.ORC_INPUT, storages.RCFILE_INPUT):
        problem = "Concatenate/Merge only supported for RCFile and ORCFile formats"
    elif stored.buckets:
        problem = "Concatenate/Merge can not be performed on bucketed tables"
    elif table.kind is not TableKind.MANAGED:
        problem = "Concatenate/Merge can only be performed on managed tables"
    else:
        context.note("The files are left as they are. The rows are the same as after Hive's merge.")
        return
    raise WrappedError(problem)
