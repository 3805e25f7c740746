"""RENAME and EXCHANGE of partitions, which move their folders along."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.acid import is_transactional
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Partition, Table, TableKind
from hiveplay.catalog.names import partition_name
from hiveplay.commands.context import Context
from hiveplay.commands.lookup import (
    DdlError,
    require_table,
    touched,
)
from hiveplay.commands.partitions import specs
from hiveplay.commands.partitions.drops import remove_empty_parents
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.java.to_string import java_list, java_map
from hiveplay.syntax import alterations as s
from hiveplay.syntax.statements import PartitionSpec


def move_folder(source: Location, target: Location, what: str, context: Context, commit: Commit) -> bool:
    """Move the folder of a table or a partition, unless either place is outside the warehouse."""
    paths = context.warehouse.paths
    old, new = paths.path(source), paths.path(target)
    if not (paths.owns(old) and paths.owns(new)):
        context.note(f"The files stay in {old}, because hiveplay moves none outside its warehouse.")
        return False
    try:
        commit.move(old, new)
    except FileExistsError:
        raise DdlError(
            f"Unable to alter table. New location for this {what} already exists : {paths.display(target)}"
        ) from None
    return True


def _relocated(
    partition: Partition, table: Table, values: Sequence[str], context: Context, commit: Commit
) -> Partition:
    """Return the partition with these values, moved into the folder that they have in `table`."""
    location = specs.default_location(table, values, context)
    assert partition.location and location
    if not move_folder(partition.location, location, f"table {table.qualified_name}", context, commit):
        location = partition.location
    return replace(partition, values=tuple(values), location=location)


def rename_partition(
    table: Table, source: PartitionSpec, target: PartitionSpec, context: Context, commit: Commit
) -> None:
    new_spec, old_spec = specs.checked_spec(table, target), specs.unchecked_spec(source)
    specs.check_full(table, old_spec)
    specs.check_full(table, new_spec)
    old = specs.find_partition(table, old_spec, context)
    if old is None:
        name = "/".join([f"{column}={value}" for column, value in old_spec.items()])
        raise DdlError(f"Rename partition: source partition [{name}] does not exist.")
    values = specs.full_values(table, new_spec)
    if values is None:
        raise SemanticError(
            f"get partition: Value for key {next(k for k in new_spec if not new_spec[k])} is null or empty"
        )
    if context.catalog.find_partition(table, values):
        problem = f"Partition already exists:{table.qualified_name}.{java_list(values)}"
        raise DdlError(f"Unable to rename partition. {problem}")
    partition = replace(old, values=values)
    if table.kind is TableKind.MANAGED:
        partition = _relocated(old, table, values, context, commit)
        remove_empty_parents(table, [old], context, commit)
    context.catalog.remove_partitions(table, [old])
    context.catalog.put_partitions(table, [touched(partition)])


def exchange_partitions(table: Table, change: s.ExchangePartition, context: Context, commit: Commit) -> None:
    def shape(of: Table) -> list[list[Field]]:
        return [
            [Field(column.name, column.type) for column in part]
            for part in (of.columns, of.partition_columns)
        ]

    source = require_table(change.source, context)
    spec = specs.checked_spec(source, change.spec)
    specs.check_unreserved(spec, context)
    if is_transactional(table) or is_transactional(source):
        raise SemanticError(
            "Exchange partition is not allowed with transactional tables. Alternatively, shall use load data "
            "or insert overwrite to move partitions.",
            10236,
        )
    if shape(table) != shape(source) or source.kind is TableKind.VIEW:
        raise SemanticError(
            "Tables have incompatible schemas and their partitions  cannot be exchanged.", 10235
        )
    moving = specs.matching_partitions(source, spec, context)
    if not moving:
        raise specs.not_found(spec)
    if set(spec) != {column.name for column in source.partition_columns[: len(spec)]}:
        raise SemanticError(
            "Partition values specified are not continuous. A subpartition value is specified without "
            f"specifying the parent partition's value {java_map(spec)}",
            10234,
        )
    if taken := specs.matching_partitions(table, spec, context):
        names = java_list(f"{table.name}({partition_name(table, partition.values)})" for partition in taken)
        raise SemanticError(f"Partition already exists {names}", 10118)
    context.catalog.remove_partitions(source, moving)
    context.catalog.put_partitions(
        table, [_relocated(part, table, part.values, context, commit) for part in moving]
    )
    remove_empty_parents(source, moving, context, commit)
