"""How many bytes Hive takes a value to have."""

from __future__ import annotations

from hiveplay.datatypes.types import ArrayType, CharType, HiveType, MapType, StructType, VarcharType
from hiveplay.plan.operators import Operator, Statistics

_FIXED = {"bigint": 8, "double": 8, "timestamp": 40, "date": 56, "decimal": 112, "void": 0}
_TEXT, _STRING_OBJECT = 100, 84


def stored_width(type: HiveType) -> int:
    """Return the width of a table's column."""
    if isinstance(type, CharType | VarcharType):
        return type.length
    return _TEXT if type.name in ("string", "binary") else aggregated_width(type)


def aggregated_width(type: HiveType) -> int:
    """Return the width of a Java object of the type."""
    match type:
        case ArrayType(element):
            return 80 + 10 * aggregated_width(element)
        case MapType(key, value):
            return 552 + aggregated_width(key) + aggregated_width(value)
        case StructType(fields):
            return 32 + sum(8 + aggregated_width(field.type) for field in fields)
    if type.is_text:
        return _STRING_OBJECT + stored_width(type)
    return 144 if type.name == "binary" else _FIXED.get(type.name, 4)


class ColumnWidths:
    def resized(self, operator: Operator, statistics: Statistics) -> Statistics:
        return statistics
