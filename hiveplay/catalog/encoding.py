"""The catalog's records as JSON. This is a file format: a later release must read all that is written here.

A record is an object of its fields under the tag of its class. A field that a record lacks takes its
default, so a new field with a default needs no new format version.
"""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from hiveplay.catalog import model
from hiveplay.catalog.storage import Storage
from hiveplay.datatypes import types

_TAG = "$"
_CLASSES: dict[str, type] = {
    "array": types.ArrayType,
    "buckets": model.Buckets,
    "char": types.CharType,
    "column_statistics": model.ColumnStatistics,
    "constraint": model.Constraint,
    "database": model.Database,
    "decimal": types.DecimalType,
    "field": types.Field,
    "function": model.StoredFunction,
    "location": model.Location,
    "map": types.MapType,
    "skew": model.Skew,
    "storage": Storage,
    "struct": types.StructType,
    "table": model.Table,
    "type": types.SimpleType,
    "union": types.UnionType,
    "varchar": types.VarcharType,
}
_TAGS = {kind: tag for tag, kind in _CLASSES.items()}


class DamagedRecordError(Exception):
    def __init__(self, text: object) -> None:
        super().__init__(f"it holds a record that cannot be read: {text!r:.80}")


def encode(record: object) -> str:
    # Escapes keep a lone surrogate, which SQLite's text cannot hold.
    return json.dumps(_to_json(record), separators=(",", ":"))


@lru_cache(maxsize=512)
def decode(text: str) -> Any:
    """Return the record. Equal texts share one, so nobody may change it."""
    try:
        return _from_json(json.loads(text))
    except (ValueError, LookupError, TypeError) as error:
        raise DamagedRecordError(text) from error


def _to_json(value: Any) -> object:
    if isinstance(value, types.ZonedType):
        return _to_json(types.TIMESTAMP_LOCAL_TZ)
    if tag := _TAGS.get(type(value)):
        return {_TAG: tag} | {name: _to_json(getattr(value, name)) for name in value.__match_args__}
    match value:
        case model.TableKind():
            return {_TAG: "kind", "value": value.value}
        case dict():
            return {_TAG: "properties", "value": value}
        case tuple() | list():
            return [_to_json(item) for item in value]
    return value


def _from_json(value: Any) -> object:
    match value:
        case list():
            return tuple([_from_json(item) for item in value])
        case {"$": "kind", "value": kind}:
            return model.TableKind(kind)
        case {"$": "properties", "value": properties}:
            return properties
        case {"$": tag, **fields}:
            return _CLASSES[tag](**{str(name): _from_json(field) for name, field in fields.items()})
    return value
