"""The columns of an Avro table, which its schema may give instead of the DDL."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hiveplay.commands.lookup import DdlError
from hiveplay.datatypes import types
from hiveplay.datatypes.types import Field, HiveType

_PRIMITIVES = {
    "null": types.VOID,
    "boolean": types.BOOLEAN,
    "int": types.INT,
    "long": types.BIGINT,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "bytes": types.BINARY,
    "fixed": types.BINARY,
    "string": types.STRING,
    "enum": types.STRING,
}
_LOGICAL_TYPES = {"date": types.DATE, "timestamp-millis": types.TIMESTAMP}


def avro_columns(declared: Sequence[Field], options: Mapping[str, str]) -> list[Field]:
    """`options` are the SerDe's properties and the table's."""
    literal = options.get("avro.schema.literal", "none")
    if literal == "none":
        return [replace(column, type=_widened(column.type)) for column in declared]
    try:
        return _fields(json.loads(literal), {})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise DdlError(f"avro.schema.literal is not the schema of a record: {error!r}") from None


def _widened(type: HiveType) -> HiveType:
    """Avro has no integers narrower than INT."""
    match type:
        case types.ArrayType(element):
            return types.ArrayType(_widened(element))
        case types.MapType(key, value):
            return types.MapType(key, _widened(value))
        case types.StructType(fields):
            return types.StructType(tuple([replace(field, type=_widened(field.type)) for field in fields]))
    return types.INT if type in (types.TINYINT, types.SMALLINT) else type


def _fields(record: Any, named: dict[str, HiveType]) -> list[Field]:
    return [
        Field(field["name"].lower(), _type(field["type"], named), field.get("doc"))
        for field in record["fields"]
    ]


def _type(schema: Any, named: dict[str, HiveType]) -> HiveType:
    """`named` collects the types that have a name, by which the rest of the schema may use them again."""
    found: HiveType
    match schema:
        case str():
            return _PRIMITIVES.get(schema) or named[schema.rpartition(".")[2]]
        case list():
            choices = [_type(choice, named) for choice in schema if choice != "null"]
            return choices[0] if len(choices) == 1 else types.UnionType(tuple(choices))
        case {"logicalType": "decimal"}:
            found = types.DecimalType(schema["precision"], schema.get("scale", 0))
        case {"logicalType": "char" | "varchar" as kind}:
            found = (types.CharType if kind == "char" else types.VarcharType)(schema["maxLength"])
        case {"logicalType": kind} if kind in _LOGICAL_TYPES:
            found = _LOGICAL_TYPES[kind]
        case {"type": "array"}:
            found = types.ArrayType(_type(schema["items"], named))
        case {"type": "map"}:
            found = types.MapType(types.STRING, _type(schema["values"], named))
        case {"type": "record"}:
            found = types.StructType(
                tuple([Field(field.name, field.type) for field in _fields(schema, named)])
            )
        case _:
            found = _type(schema["type"], named)
    if "name" in schema:
        named[schema["name"].rpartition(".")[2]] = found
    return found
