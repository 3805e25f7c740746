"""What a job's rows lose on their way to the user.

Hive hands them over in a file of delimited text. There an array of one empty string looks like an empty
array, and an array or a struct that holds nothing but one NULL looks like a NULL.
"""

from __future__ import annotations

from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, Value


def as_read_back(value: Value, type: HiveType) -> Value:
    if value is None:
        return None
    match type:
        case ArrayType():
            items = value if type.element.is_primitive else [as_read_back(v, type.element) for v in value]
            return None if items == [None] else [] if _is_blank(items) else items
        case StructType():
            fields = tuple([as_read_back(v, f.type) for v, f in zip(value, type.fields, strict=True)])
            return None if fields == (None,) else fields
        case MapType():
            return {key: as_read_back(v, type.value) for key, v in value.items() if key is not None}
    return value


def _is_blank(value: Value) -> bool:
    """Return whether the value is written as no characters at all."""
    if isinstance(value, list | tuple) and len(value) == 1:
        return _is_blank(value[0])
    return value in ("", b"", [], {})
