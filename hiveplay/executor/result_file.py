"""What a job's rows lose on their way to the user.

Hive hands them over in a file of delimited text. There an array of one empty string looks like an empty
array, and an array or a struct that holds nothing but one NULL looks like a NULL. A date after the year
9999 reads as NULL, and one before the year 1 loses its era.
"""

from __future__ import annotations

import pyarrow as pa

from hiveplay.datatypes.temporal import reread_date, reread_timestamp
from hiveplay.datatypes.types import DATE, TIMESTAMP, ArrayType, HiveType, MapType, StructType, Value
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.text_conversion import has_plain_years


def read_back(column: pa.Array, type: HiveType) -> list[Value]:
    values = to_values(column, type)
    is_intact = has_plain_years(column) if type in (DATE, TIMESTAMP) else type.is_primitive
    return values if is_intact else [_as_read_back(value, type) for value in values]


def _as_read_back(value: Value, type: HiveType) -> Value:
    if value is None:
        return None
    match type:
        case ArrayType():
            items = [_as_read_back(v, type.element) for v in value]
            return None if _is_null_text(value) else [] if _is_blank(items) else items
        case StructType():
            fields = tuple([_as_read_back(v, f.type) for v, f in zip(value, type.fields, strict=True)])
            return None if _is_null_text(value) else fields
        case MapType():
            entries = [(_as_read_back(k, type.key), _as_read_back(v, type.value)) for k, v in value.items()]
            return {key: item for key, item in entries if key is not None}
    return reread_date(value) if type == DATE else reread_timestamp(value) if type == TIMESTAMP else value


def _is_null_text(value: Value) -> bool:
    """Return whether the value is written as the text of one NULL."""
    return _is_null_text(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value is None


def _is_blank(value: Value) -> bool:
    """Return whether the value is written as no characters at all."""
    if isinstance(value, list | tuple) and len(value) == 1:
        return _is_blank(value[0])
    return value in ("", b"", [], {})
