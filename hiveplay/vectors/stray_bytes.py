"""`datatypes.stray_bytes` for whole columns. One without stray bytes costs a quick scan and no copy."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.stray_bytes import LEAD_BYTE, decode_text, encode_text, replace_strays
from hiveplay.datatypes.types import BINARY, BOOLEAN, STRING
from hiveplay.vectors.columns import highest_byte, map_distinct, rebuild_lists, rebuild_structs


def decode_column(data: pa.Array) -> pa.Array:
    """Return binary values as strings."""
    highest = highest_byte(data)
    if highest < 0x80:
        return data.view(pa.string())
    if highest < LEAD_BYTE:
        try:
            return data.cast(pa.string())
        except pa.ArrowInvalid:
            pass
    return map_distinct(data, BINARY, STRING, decode_text)


def encode_column(texts: pa.Array) -> pa.Array:
    """Return strings as their bytes."""
    return (
        map_distinct(texts, STRING, BINARY, encode_text)
        if may_have_strays(texts)
        else texts.view(pa.binary())
    )


def may_have_strays(values: pa.Array) -> bool:
    """Look at the strings of a column of any type, however deep they lie."""
    if pa.types.is_list(values.type):
        return may_have_strays(values.flatten())
    if pa.types.is_struct(values.type):
        return any(map(may_have_strays, values.flatten()))
    return pa.types.is_string(values.type) and highest_byte(values) >= LEAD_BYTE


def without_strays(values: pa.Array) -> pa.Array:
    """Return a column of any type with U+FFFD for its stray bytes, as Java decodes them."""
    if not may_have_strays(values):
        return values
    if pa.types.is_list(values.type):
        return rebuild_lists(values, without_strays)
    if pa.types.is_struct(values.type):
        return rebuild_structs(values, list(map(without_strays, values.flatten())), values.type)
    return map_distinct(values, STRING, STRING, replace_strays)


def first_stray(texts: pa.Array) -> int | None:
    """Return the index of the first string that is not UTF-8."""
    if not may_have_strays(texts):
        return None
    index: int = pc.index(map_distinct(texts, STRING, BOOLEAN, _is_broken), True).as_py()
    return None if index < 0 else index


def _is_broken(text: str) -> bool:
    return replace_strays(text).encode() != encode_text(text)
