"""How values sort and which are equal. NULL comes first, NaN last, and a CHAR's padding does not count."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.types import ArrayType, CharType, HiveType, MapType, StructType, UnionType, Value

Key: TypeAlias = Callable[[Value], Any]

_NAN_KEY = (math.inf, 0)


@cache
def sort_key(type: HiveType) -> Key:
    """Return a function that gives any value of the type, NULL included, a hashable key in Hive's order."""
    match type:
        case ArrayType():
            element = sort_key(type.element)
            return lambda items: () if items is None else (0, *[element(item) for item in items])
        case MapType():
            key, value = sort_key(type.key), sort_key(type.value)
            return lambda entries: (
                ()
                if entries is None
                else (len(entries), *sorted([(key(k), value(v)) for k, v in entries.items()]))
            )
        case StructType() | UnionType():
            fields = [sort_key(field.type) for field in type.fields]
            return lambda values: (
                () if values is None else (0, *[key(v) for key, v in zip(fields, values, strict=True)])
            )
        case CharType():
            return lambda text: () if text is None else (encode_text(text.rstrip(" ")),)
    if type.is_text:
        return lambda text: () if text is None else (encode_text(text),)
    if type.is_floating:
        return lambda number: () if number is None else (number,) if number == number else _NAN_KEY
    return lambda value: () if value is None else (value,)


def holds_null(value: Value) -> bool:
    """Tell whether a value is NULL, or has a NULL at any depth."""
    parts = [*value.items()] if isinstance(value, dict) else value
    return any(map(holds_null, parts)) if isinstance(parts, list | tuple) else value is None


def equals_natively(type: HiveType) -> bool:
    """Tell whether Python's and Arrow's equality of the type's values, other than NULL, is Hive's."""
    return type.is_primitive and not type.is_floating and not isinstance(type, CharType)


def sorts_natively(type: HiveType) -> bool:
    """Tell whether Python's order is Hive's too. Text goes by its bytes, which may be strays."""
    return equals_natively(type) and not type.is_text


def is_comparable(type: HiveType) -> bool:
    """Tell whether the type has an order in Hive, which is so unless it holds a map."""
    match type:
        case ArrayType():
            return is_comparable(type.element)
        case StructType() | UnionType():
            return all(is_comparable(field.type) for field in type.fields)
    return not isinstance(type, MapType)


def nan_last(value: Value) -> tuple[bool, Value]:
    """A sort key by which NaN is the greatest number, as it is to min() and max()."""
    return value != value, value
