"""What a job's rows lose on their way to the user.

Hive hands them over in a file of delimited text. There an array of one empty string looks like an empty
array, and an array or a struct that holds nothing but one NULL looks like a NULL. A date after the year
9999 reads as NULL, and one before the year 1 loses its era.
"""

from __future__ import annotations

from itertools import starmap

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import reread_date, reread_timestamp
from hiveplay.datatypes.types import BINARY, DATE, TIMESTAMP, ArrayType, HiveType, MapType, StructType, Value
from hiveplay.vectors.columns import to_array, to_values
from hiveplay.vectors.text_conversion import has_plain_years


def read_back(column: pa.Array, type: HiveType) -> pa.Array:
    if _is_intact(column, type):
        return column
    return to_array([_as_read_back(value, type) for value in to_values(column, type)], type)


def _is_intact(column: pa.Array, type: HiveType) -> bool:
    """Tell whether `_as_read_back` surely changes no value."""
    match type:
        case ArrayType():
            only_items = column.filter(pc.equal(column.value_lengths(), 1)).flatten()
            return _are_visible(only_items, type.element) and _is_intact(column.flatten(), type.element)
        case StructType():
            fields = list(zip(column.drop_null().flatten(), [f.type for f in type.fields], strict=True))
            return (len(fields) != 1 or _are_visible(*fields[0])) and all(starmap(_is_intact, fields))
        case MapType():
            keys, items = column.flatten().flatten()
            return not keys.null_count and _is_intact(keys, type.key) and _is_intact(items, type.value)
    return has_plain_years(column) if type in (DATE, TIMESTAMP) else type.is_primitive


def _are_visible(values: pa.Array, type: HiveType) -> bool:
    """Tell whether surely none of the values is written as a NULL's text, or as none."""
    if values.null_count:
        return False
    if type.is_text or type == BINARY:
        return not pc.equal(pc.binary_length(values), 0).true_count
    return type.is_primitive or not len(values) or (isinstance(type, StructType) and len(type.fields) > 1)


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
