"""What each form of ALTER TABLE makes of a table's or a partition's definition."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from hiveplay.catalog import statistics
from hiveplay.catalog import storage as storages
from hiveplay.catalog.column_statistics import with_schema
from hiveplay.catalog.model import Buckets, Partition, Table, TableKind
from hiveplay.catalog.storage import Storage
from hiveplay.commands.context import Context
from hiveplay.commands.ddl import alter_columns
from hiveplay.commands.ddl import table_checks as checks
from hiveplay.commands.ddl.databases import not_absolute
from hiveplay.commands.ddl.update_statistics import with_typed_figures
from hiveplay.commands.dml.publishing import recounted
from hiveplay.commands.lookup import DdlError, Stored, locate
from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.syntax import alterations as s

_COUNTS = ("numRows", "rawDataSize")


def altered_table(table: Table, change: s.Alteration, context: Context) -> Table:
    match change:
        case s.ChangeColumn():
            return _change_column(table, change, context)
        case s.SetProperties(properties=properties):
            return _with_kind(altered(table, table, change, context), properties)
        case s.UnsetProperties(keys=keys) if "EXTERNAL" in keys and table.kind is TableKind.EXTERNAL:
            return replace(altered(table, table, change, context), kind=TableKind.MANAGED)
        case s.SetOwner(owner=owner):
            return replace(table, owner=owner.name, owner_kind=owner.kind)
        case s.SetSkew(skew=skew):
            return replace(table, skew=checks.skew_of(skew, table.columns))
        case s.NotStoredAsDirectories():
            if table.skew is None:
                raise SemanticError(
                    f"This operation is only valid on skewed table. {table.qualified_name}", 10196
                )
            return replace(table, skew=table.skew._replace(as_directories=False))
    return altered(table, table, change, context)


def altered(stored: Stored, table: Table, change: s.Alteration, context: Context) -> Stored:
    """Make a change that a partition can take too. `stored` is `table` or one of its partitions."""
    match change:
        case s.ChangeColumn():
            return with_schema(stored, alter_columns.changed(change, stored, table, context))
        case s.AddColumns():
            return with_schema(stored, alter_columns.added(change, stored, table, context))
        case s.UpdateColumns() if checks.has_catalog_schema(table.storage):
            problem = f"has serde {table.storage.serde} for which schema is already handled by HMS."
            raise DdlError(f"{table.name} {problem}")
        case s.SetProperties(properties=properties):
            return _set_properties(stored, properties)
        case s.UnsetProperties():
            return _unset_properties(stored, table, change)
        case s.UpdateStatistics():
            return _update_statistics(stored, change)
        case s.SetSerde() | s.SetFileFormat():
            return replace(stored, storage=_storage(stored.storage, table, change, context))
        case s.SetLocation(location=location):
            if " " in location and not os.path.exists(location):
                raise SemanticError(
                    f"Cannot connect to namenode, please check if host/port pair for {location} is valid"
                )
            if not re.match(r"/|[A-Za-z][\w+.-]*:[/\\]", location):
                raise not_absolute(location)
            moved = replace(stored, location=locate(location, context))
            if table.partition_columns:
                return moved
            return recounted(moved, statistics.doubted(moved.properties), context)
        case s.SetBuckets() | s.NotSorted() | s.SetBucketCount():
            return replace(stored, buckets=_buckets(stored, table, change))
    return stored


def _change_column(table: Table, change: s.ChangeColumn, context: Context) -> Table:
    old, new = change.old_name, change.column.name
    if change.constraint:
        from hiveplay.commands.ddl.constraints import check_clauses

        columns = [change.column, *[column for column in table.columns if column.name != new]]
        check_clauses([change.constraint], columns, (), table.kind is TableKind.EXTERNAL, context)
    if table.skew and old in table.skew.columns:
        problem = "is a skewed column. It's not allowed to rename skewed column or change skewed column type."
        raise SemanticError(f"{old} {problem}")
    constraints = [
        constraint._replace(columns=tuple([new if name == old else name for name in constraint.columns]))
        for constraint in table.constraints
    ]
    table = replace(altered(table, table, change, context), constraints=tuple(constraints))
    if change.constraint:
        from hiveplay.commands.ddl.constraints import with_constraints

        return with_constraints(table, [change.constraint], context)
    return table


def _set_properties(stored: Stored, properties: dict[str, str]) -> Stored:
    for key in _COUNTS:
        if key in properties and not re.fullmatch(r"[+-]?\d{1,18}", properties[key]):
            raise SemanticError(f"AlterTable {key} failed with value {properties[key]}")
    changed = replace(stored, properties=stored.properties | properties)
    if properties.keys() & _COUNTS:
        return replace(changed, properties=statistics.doubted(changed.properties))
    return changed


def _with_kind(table: Table, properties: dict[str, str]) -> Table:
    is_enforcing = any(known.enabled and known.kind in ("NOT NULL", "DEFAULT") for known in table.constraints)
    if properties.get("external") == "true" and is_enforcing:
        raise SemanticError(
            f"Invalid Constraint syntax Table: {table.qualified_name} has constraints enabled."
            "Please remove those constraints to change this property.",
            10326,
        )
    if "EXTERNAL" in properties and table.kind is not TableKind.VIEW:
        is_external = properties["EXTERNAL"].lower() == "true"
        return replace(table, kind=TableKind.EXTERNAL if is_external else TableKind.MANAGED)
    return table


def _unset_properties(stored: Stored, table: Table, change: s.UnsetProperties) -> Stored:
    missing = [key for key in change.keys if key not in table.properties]
    if missing and not change.if_exists:
        raise SemanticError(
            "Please use the following syntax if not sure whether the property existed or not:",
            10215,
            hint=f"ALTER TABLE {table.name} UNSET TBLPROPERTIES IF EXISTS (…). {missing[0]} is not set.",
        )
    kept = {key: value for key, value in stored.properties.items() if key not in change.keys}
    return replace(stored, properties=kept)


def _update_statistics(stored: Stored, change: s.UpdateStatistics) -> Stored:
    if change.column is None:
        for key in change.properties:
            if key not in _COUNTS:
                problem = "failed because the only valid keys are numRows and rawDataSize"
                raise SemanticError(f"AlterTable UpdateStats {key} {problem}")
        return _set_properties(stored, change.properties)
    return with_typed_figures(stored, change.column, change.properties)


def _storage(old: Storage, table: Table, change: s.SetSerde | s.SetFileFormat, context: Context) -> Storage:
    name, stays_orc = table.qualified_name, alter_columns.evolves_schema(context)
    if isinstance(change, s.SetSerde):
        serde = change.serde or old.serde
        if stays_orc and old.serde == storages.ORC_SERDE != serde:
            problem = f"Changing SerDe (from OrcSerde) is not supported for table {name}"
            raise DdlError(f"{problem}. File format may be incompatible")
        storage = replace(old, serde=serde, serde_properties=old.serde_properties | change.properties)
    else:
        if change.storage.handler:
            raise UnsupportedError("storage handlers")
        storage = replace(checks.storage_of(change.storage), serde_properties=old.serde_properties)
        if stays_orc and old.input_format == storages.ORC_INPUT != storage.input_format:
            raise DdlError(f"Changing file format (from ORC) is not supported for table {name}")
    if checks.cannot_be_a_serde(storage.serde):
        raise DdlError(
            "at least one column must be specified for the table",
            hint=f"{storage.serde} is no SerDe. {checks.serde_hint(storage.serde) or ''}".strip(),
        )
    return storage


def _buckets(
    stored: Table | Partition, table: Table, change: s.SetBuckets | s.NotSorted | s.SetBucketCount
) -> Buckets | None:
    if isinstance(change, s.NotSorted):
        return stored.buckets and replace(stored.buckets, sorted_by=())
    if isinstance(change, s.SetBucketCount):
        if table.buckets is None:
            raise SemanticError("Table is not bucketized.", 10145)
        return replace(stored.buckets or table.buckets, count=change.count)
    buckets = checks.buckets_of(change.buckets)
    if buckets is None:
        return None
    if buckets.count <= 0:
        raise SemanticError("Bucket number should be bigger than zero", 10037)
    names = {column.name for column in table.columns}
    if not names.issuperset([*buckets.columns, *dict(buckets.sorted_by)]):
        raise DdlError("Invalid column reference")
    return buckets
