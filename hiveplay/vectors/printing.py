"""`datatypes.printing` for whole columns, which must be free of stray bytes."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import formatter, json_formatter
from hiveplay.datatypes.types import (
    DATE,
    STRING,
    TIMESTAMP,
    ArrayType,
    DecimalType,
    HiveType,
    MapType,
    StructType,
)
from hiveplay.vectors.columns import map_distinct, null_where, patch, rebuild_lists
from hiveplay.vectors.text_conversion import FEW, format_column


def print_column(values: pa.Array, type: HiveType) -> pa.Array:
    """Return the strings that a result shows. NULL stays NULL."""
    if type.is_text:
        return values
    if len(values) >= FEW and isinstance(type, ArrayType | MapType | StructType):
        return _json_or_null(values, type)
    return format_column(values, type, formatter(type))


def _json(values: pa.Array, type: HiveType) -> pa.Array:
    return _json_or_null(values, type).fill_null("null")


def _json_or_null(values: pa.Array, type: HiveType) -> pa.Array:
    match type:
        case ArrayType():
            items = rebuild_lists(values, lambda items: _json(items, type.element))
            return _concat("[", pc.binary_join(items, ","), "]")
        case MapType():
            entries = rebuild_lists(
                values,
                lambda pairs: _concat(
                    _json(pairs.field(0), type.key), ":", _json(pairs.field(1), type.value)
                ),
            )
            return _concat("{", pc.binary_join(entries, ","), "}")
        case StructType(fields) if fields:
            members = [
                _concat(f'"{field.name}":', _json(column, field.type))
                for field, column in zip(fields, values.flatten(), strict=True)
            ]
            return null_where(values.is_null(), _concat("{", pc.binary_join_element_wise(*members, ","), "}"))
        case DecimalType(scale=scale) if scale:
            return pc.ascii_rtrim(pc.ascii_rtrim(print_column(values, type), "0"), ".")
    if type.is_text:
        is_escaped = pc.match_substring_regex(values, r'[\x00-\x1f"\\]')
        show = json_formatter(type)
        return patch(
            _concat('"', values, '"'), is_escaped, values, lambda odd: map_distinct(odd, type, STRING, show)
        )
    if type in (DATE, TIMESTAMP):
        return _concat('"', print_column(values, type), '"')
    return format_column(values, type, json_formatter(type))


def _concat(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
