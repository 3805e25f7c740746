"""The forms of ALTER TABLE that add, drop, move or touch whole partitions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from hiveplay import storage as storages
from hiveplay.catalog import statistics
from hiveplay.catalog.commit import Commit
from hiveplay.catalog.model import Location, Partition, Table, TableKind
from hiveplay.catalog.names import partition_name
from hiveplay.commands import partition_specs as specs
from hiveplay.commands.context import Context
from hiveplay.commands.dropping import owns_files, remove_files
from hiveplay.commands.java_text import java_list, java_map
from hiveplay.commands.lookup import (
    DdlError,
    WrappedError,
    folder_of,
    locate,
    make_folder,
    require_table,
    touched,
)
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import STRING, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.syntax import alterations as s
from hiveplay.syntax.quoting import quoted
from hiveplay.syntax.statements import PartitionSpec

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def alter_partitions(table: Table, statement: s.AlterTable, context: Context, commit: Commit) -> None:
    match statement.change:
        case s.AddPartitions() as change:
            _add(table, change, context, commit)
        case s.DropPartitions() as change:
            _drop(table, change, context, commit)
        case s.RenamePartition(target=target):
            _rename(table, statement.partition, target, context, commit)
        case s.ExchangePartition() as change:
            _exchange(table, change, context, commit)
        case s.ChangePartitionColumn(column=column):
            _change_column(table, column, context)
        case s.Touch(partitions=clauses):
            _touch(table, clauses, context)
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


def _drop(table: Table, change: s.DropPartitions, context: Context, commit: Commit) -> None:
    is_lenient = change.if_exists or context.settings.flag("hive.exec.drop.ignorenonexistent")
    filters = [
        [_test(table, comparison, context) for comparison in comparisons] for comparisons in change.filters
    ]
    known = context.catalog.partitions(table)
    dropped: dict[tuple[str, ...], Partition] = {}
    for comparisons, tests in zip(change.filters, filters, strict=True):
        found = [partition for partition in known if all(test(partition) for test in tests)]
        if not found and not is_lenient:
            raise SemanticError(f"Partition not found {_condition(table, comparisons)}", 10006)
        dropped |= {partition.values: partition for partition in found}
    context.catalog.remove_partitions(table, dropped.values())
    if owns_files(table):
        remove_files(list(dropped.values()), context, commit)
        _remove_empty_parents(table, list(dropped.values()), context, commit)
    for values in dropped:
        context.note(f"Dropped the partition {partition_name(table, values)}")


def _test(table: Table, comparison: s.PartitionComparison, context: Context) -> Callable[[Partition], bool]:
    """Return a test of a partition, which compares as its column's type does."""
    names = [column.name for column in table.partition_columns]
    if comparison.name.name not in names:
        raise SemanticError(f"Column {comparison.name.name} not found", span=comparison.name.span)
    index, compare = names.index(comparison.name.name), _COMPARISONS[comparison.operator]
    literal, column_type = specs.literal_of(comparison.value), table.partition_columns[index].type
    default = context.settings.get("hive.exec.default.partition.name")
    if literal.value == default:
        if compare not in (operator.eq, operator.ne):
            problem = "in a default partition spec; only '=' and '!=' are allowed."
            raise SemanticError(f"Cannot use {comparison.operator} {problem}")
        return lambda partition: compare(partition.values[index], default)
    wanted, read = converter(literal.type, column_type)(literal.value), converter(STRING, column_type)
    if wanted is None:
        condition = f"({comparison.name.name} {comparison.operator} null)"
        raise SemanticError(
            f"Unexpected unknown partitions for {condition}", hint=f"The value is no {column_type}."
        )

    def test(partition: Partition) -> bool:
        # The default partition's name reads as NULL, except as a string, where Hive too compares it.
        value = read(partition.values[index])
        return value is not None and compare(value, wanted)

    return test


def _condition(table: Table, comparisons: Sequence[s.PartitionComparison]) -> str:
    types = {column.name: column.type for column in table.partition_columns}
    text = ""
    for comparison in comparisons:
        name, value = comparison.name.name, specs.literal_of(comparison.value).value
        constant = f"'{value}'" if types[name].is_text else value
        test = f"({name} {comparison.operator} {constant})"
        text = f"({text} and {test})" if text else test
    return text


def _remove_empty_parents(table: Table, gone: Sequence[Partition], context: Context, commit: Commit) -> None:
    """Remove `ds=1` with its last `hr=…`, which MSCK would otherwise stumble over."""
    home = folder_of(table, context)
    parents = {parent for partition in gone for parent in folder_of(partition, context).parents}
    for folder in sorted(parents, reverse=True):
        if folder != home and folder.is_relative_to(home) and folder.is_dir() and not any(folder.iterdir()):
            commit.remove(folder)


def move_folder(source: Location, target: Location, what: str, context: Context, commit: Commit) -> bool:
    """Move the folder of a table or a partition, unless either place is outside the warehouse."""
    paths = context.warehouse.paths
    old, new = paths.path(source), paths.path(target)
    if not (paths.owns(old) and paths.owns(new)):
        context.note(f"The files stay in {old}, because hiveplay moves none outside its warehouse.")
        return False
    if new.exists() and not context.check_only:
        raise DdlError(
            f"Unable to alter table. New location for this {what} already exists : {paths.display(target)}"
        )
    if old.exists():
        commit.move(old, new)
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


def _check_full(table: Table, spec: specs.Spec) -> None:
    """Hive finds this fault while it looks the partition up, and so reports it under another class."""
    try:
        specs.check_columns(table, spec, full=True)
    except specs.SpecError as error:
        raise SemanticError(error.message.partition(" ")[2], hint=error.hint) from None


def _rename(
    table: Table, source: PartitionSpec, target: PartitionSpec, context: Context, commit: Commit
) -> None:
    new_spec, old_spec = specs.checked_spec(table, target), specs.unchecked_spec(source)
    _check_full(table, old_spec)
    _check_full(table, new_spec)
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
        _remove_empty_parents(table, [old], context, commit)
    context.catalog.remove_partitions(table, [old])
    context.catalog.put_partitions(table, [touched(partition)])


def _exchange(table: Table, change: s.ExchangePartition, context: Context, commit: Commit) -> None:
    def shape(of: Table) -> list[list[Field]]:
        return [
            [Field(column.name, column.type) for column in part]
            for part in (of.columns, of.partition_columns)
        ]

    source = require_table(change.source, context)
    spec = specs.checked_spec(source, change.spec)
    specs.check_unreserved(spec, context)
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
    _remove_empty_parents(source, moving, context, commit)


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
        _check_full(table, spec)
        partition = specs.find_partition(table, spec, context)
        if partition is None:
            raise DdlError("Specified partition does not exist")
        context.catalog.put_partitions(table, [touched(partition)])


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
