"""What a plan says of the table that a CREATE TABLE makes, with or without a query."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog import storage as storages
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.table_checks import storage_of
from hiveplay.commands.lookup import written, written_in_full
from hiveplay.datatypes.types import Field
from hiveplay.syntax.statements import CreateTable


def column_list(columns: Sequence[Field]) -> list[str]:
    return [f"{column.name} {column.type} {column.comment or ''}".rstrip() for column in columns]


def creation_facts(statement: CreateTable, context: Context) -> dict[str, object]:
    """Return them in Hive's order. Those that are empty or false are not printed."""
    storage, buckets = storage_of(statement.storage), statement.buckets
    if storage.output_format == storages.TEXT_OUTPUT:
        storage = replace(storage, output_format=storage.output_format.replace("HiveIgnoreKey", "IgnoreKey"))
    end = {
        "name": written_in_full(statement.table, context),
        "table properties": statement.properties,
        "isExternal": statement.external,
        "isTemporary": statement.temporary,
    }
    if statement.like:
        return {
            "default input format": storage.input_format,
            "default output format": storage.output_format,
            "default serde name": storage.serde,
            "if not exists": statement.if_not_exists,
            "like": written(statement.like),
            "location": statement.location,
        } | end
    own = statement.storage.serde_properties
    delimiters = {} if statement.storage.serde else own
    return {
        "bucket columns": buckets and buckets.columns,
        "collection delimiter": delimiters.get("collection.delim"),
        "columns": column_list(statement.columns),
        "comment": statement.comment,
        "field delimiter": delimiters.get("field.delim"),
        "field escape": delimiters.get("escape.delim"),
        "if not exists": statement.if_not_exists,
        "input format": storage.input_format,
        "line delimiter": delimiters.get("line.delim"),
        "location": statement.location or (statement.temporary and "file:/_tmp_space.db"),
        "map key delimiter": delimiters.get("mapkey.delim"),
        "# buckets": buckets and buckets.count,
        "output format": storage.output_format,
        "partition columns": column_list(statement.partition_columns),
        "serde name": storage.serde,
        "serde properties": statement.storage.serde and own,
        "sort columns": buckets and buckets.sorted_by and " ",
    } | end
