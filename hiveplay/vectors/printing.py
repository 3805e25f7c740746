"""Hive's near-JSON for whole columns, which must be free of stray bytes."""

from __future__ import annotations

from functools import partial
from json.encoder import encode_basestring

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import json_formatter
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
from hiveplay.vectors.columns import content, map_distinct, null_where, patch, rebuild_lists
from hiveplay.vectors.text_conversion import format_column, print_column

_UNESCAPED = bytes(byte for byte in range(0x20, 0x100) if byte not in b'"\\')
_CONTROLS = {code: encode_basestring(chr(code))[1:-1] for code in range(0x20)}


def _json(values: pa.Array, type: HiveType) -> pa.Array:
    return print_json(values, type).fill_null("null")


def print_json(values: pa.Array, type: HiveType) -> pa.Array:
    """Return values as they show inside an array, a map or a struct. NULL stays NULL."""
    match type:
        case ArrayType():
            items = rebuild_lists(values, lambda items: _json(items, type.element))
            return concat("[", pc.binary_join(items, ","), "]")
        case MapType():
            entries = rebuild_lists(
                values,
                lambda pairs: concat(_json(pairs.field(0), type.key), ":", _json(pairs.field(1), type.value)),
            )
            return concat("{", pc.binary_join(entries, ","), "}")
        case StructType(fields) if fields:
            members = [
                concat(f'"{field.name}":', _json(column, field.type))
                for field, column in zip(fields, values.flatten(), strict=True)
            ]
            return null_where(values.is_null(), concat("{", pc.binary_join_element_wise(*members, ","), "}"))
        case DecimalType(scale=scale) if scale:
            return pc.ascii_rtrim(pc.ascii_rtrim(print_column(values, type), "0"), ".")
    if type.is_text:
        return concat('"', _escaped(values) if content(values).translate(None, _UNESCAPED) else values, '"')
    if type in (DATE, TIMESTAMP):
        return concat('"', print_column(values, type), '"')
    return format_column(values, type, json_formatter(type))


def _escaped(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring(pc.replace_substring(texts, "\\", "\\\\"), '"', '\\"')
    spell = partial(
        map_distinct, source=STRING, target=STRING, function=lambda text: text.translate(_CONTROLS)
    )
    return patch(texts, pc.match_substring_regex(texts, r"[\x00-\x1f]"), texts, spell)


def concat(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
