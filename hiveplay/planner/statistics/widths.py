"""How many bytes Hive takes a value to have."""

from __future__ import annotations

from hiveplay.datatypes.types import ArrayType, CharType, HiveType, MapType, StructType, Value, VarcharType
from hiveplay.plan.operators import PartialSum

_FIXED = {
    "int": 4,
    "bigint": 8,
    "double": 8,
    "interval_year_month": 8,
    "interval_day_time": 12,
    "timestamp": 40,
    "date": 56,
    "decimal": 112,
}
_TEXT, _STRING_OBJECT, _ARRAY_OBJECT = 100, 84, 40


def stored_width(type: HiveType) -> int:
    """Return the width of a table's column."""
    if type.name in _FIXED:
        return _FIXED[type.name]
    if isinstance(type, CharType | VarcharType):
        return type.length
    return _TEXT if type.name in ("string", "binary") else object_width(type)


def object_width(type: HiveType) -> int:
    """Return the width of a Java object of the type."""
    match type:
        case PartialSum(shown=shown):
            return object_width(shown)
        case ArrayType(element):
            return 80 + 10 * object_width(element)
        case MapType(key, value):
            return 552 + object_width(key) + object_width(value)
        case StructType(fields):
            return 32 + sum(8 + object_width(field.type) for field in fields)
    if type.is_text or type.name == "binary":
        return width_of_length(type, stored_width(type))
    return _FIXED.get(type.name, 4)


def width_of_length(type: HiveType, length: int) -> int:
    """Return the width of a Java object whose content has that `stored_width`."""
    if type.is_text:
        return _STRING_OBJECT + length
    if type.name == "binary":
        return _java_array(length, 1)
    return _FIXED[type.name] if type.name in ("timestamp", "date", "decimal") else length


def constant_length(value: Value, type: HiveType) -> int:
    """Return the `stored_width` of a known value."""
    match type:
        case ArrayType(element) if value is not None:
            if not element.is_primitive:
                return _java_array(len(value), 8)
            if element.is_text:
                return _ARRAY_OBJECT + len(value) * object_width(element)
            return _java_array(
                len(value), {"tinyint": 1, "boolean": 1}.get(element.name, object_width(element))
            )
        case MapType(key, item) if value is not None:
            entries = sum(_constant_width(k, key) + _constant_width(v, item) for k, v in value.items())
            return entries + 112 + 44 * len(value)
        case StructType(fields) if value is not None:
            return 32 + sum(8 + _constant_width(v, each.type) for v, each in zip(value, fields, strict=True))
    return len(value or "") if type.is_text or type.name == "binary" else object_width(type)


def _constant_width(value: Value, type: HiveType) -> int:
    return width_of_length(type, constant_length(value, type))


def _java_array(length: int, width: int) -> int:
    return (_ARRAY_OBJECT + length * width + 7) // 8 * 8
