"""The columns that ADD, REPLACE and CHANGE leave. No file is rewritten, so old rows are read by position."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import storage as storages
from hiveplay.catalog.avro_schemas import has_external_schema
from hiveplay.catalog.model import Partition, Table
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.table_checks import check_not_virtual, first_duplicate, has_catalog_schema
from hiveplay.commands.lookup import DdlError
from hiveplay.datatypes.types import DOUBLE, VOID, Field, HiveType
from hiveplay.errors import did_you_mean
from hiveplay.syntax.alterations import AddColumns, ChangeColumn

_WIDENING = ("tinyint", "smallint", "int", "bigint", "decimal", "float", "double")


def evolves_schema(context: Context) -> bool:
    """Whether Hive reads old ORC and Parquet files under a new schema, which limits what may change."""
    return context.settings.flag("hive.exec.schema.evolution")


def added(change: AddColumns, stored: Table | Partition, table: Table, context: Context) -> tuple[Field, ...]:
    check_not_virtual([column.name for column in change.columns])
    if not change.replace:
        _check_own_schema(table)
        columns = (*stored.columns, *change.columns)
        if duplicate := first_duplicate([column.name for column in columns]):
            raise DdlError(f"Duplicate column name: {duplicate}")
        return columns
    serde, name = stored.storage.serde, table.qualified_name
    if not has_catalog_schema(stored.storage) or "LazyBinary" in serde:
        raise DdlError(f"Replace columns is not supported for table {name}. SerDe may be incompatible.")
    is_partial = bool(table.partition_columns) and not change.cascade
    keeps_columns = serde == storages.ORC_SERDE or (serde == storages.PARQUET_SERDE and is_partial)
    if keeps_columns and evolves_schema(context) and len(change.columns) < len(stored.columns):
        raise DdlError(f"Replacing columns cannot drop columns for table {name}. SerDe may be incompatible")
    return tuple(change.columns)


def changed(
    change: ChangeColumn, stored: Table | Partition, table: Table, context: Context
) -> tuple[Field, ...]:
    _check_own_schema(table)
    moves = change.first or change.after is not None
    if moves and stored.storage.input_format == storages.ORC_INPUT and evolves_schema(context):
        problem = f"Reordering columns is not supported for table {table.qualified_name}"
        raise DdlError(f"{problem}. SerDe may be incompatible")
    columns, new = list(stored.columns), change.column
    if new.name != change.old_name and any(column.name == new.name for column in columns):
        raise DdlError(f"Duplicate column name: {new.name}")
    position = _position(change.old_name, columns)
    old = columns.pop(position)
    if moves:
        position = 0 if change.after is None else _position(change.after, columns) + 1
    columns.insert(position, replace(new, comment=old.comment if new.comment is None else new.comment))
    return tuple(columns)


def _check_own_schema(table: Table) -> None:
    if has_external_schema(table):
        raise DdlError(
            "Not allowed to alter schema of Avro stored table having external schema. "
            "Consider removing avro.schema.literal or avro.schema.url from table properties."
        )


def _position(name: str, columns: Sequence[Field]) -> int:
    names = [column.name for column in columns]
    if name not in names:
        raise DdlError(f"Invalid column reference {name}", hint=did_you_mean(name, names))
    return names.index(name)


def check_compatible(old: Sequence[Field], new: Sequence[Field], context: Context) -> None:
    setting = "hive.metastore.disallow.incompatible.col.type.changes"
    pairs = zip(old, new, strict=False)
    unfit = [after.name for before, after in pairs if not _is_compatible(before.type, after.type)]
    if unfit and context.settings.flag(setting):
        raise DdlError(
            "Unable to alter table. The following columns have types incompatible with the existing columns "
            "in their respective positions :",
            hint=f"{','.join(unfit)}. The files stay as they are. SET {setting}=false allows it.",
        )


def _is_compatible(old: HiveType, new: HiveType) -> bool:
    """Hive compares only the outermost names, so any array may become any other."""
    if old.name == new.name:
        return True
    if not (old.is_primitive and new.is_primitive):
        return False
    if old.is_numeric and new.is_numeric:
        return _WIDENING.index(old.name) < _WIDENING.index(new.name)
    if new.is_text:
        return old == VOID or old.is_text or old.is_numeric or old.name in ("date", "timestamp")
    return old == VOID or (old.is_text and new == DOUBLE)
