"""Print whole columns as JSON. Unlike a query's result it is strict: keys and binary values are strings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import json_formatter, primitive_formatter
from hiveplay.datatypes.types import (
    BINARY,
    STRING,
    ArrayType,
    DecimalType,
    Field,
    HiveType,
    MapType,
    StructType,
)
from hiveplay.vectors.columns import content, map_distinct, null_where, patch, rebuild_lists
from hiveplay.vectors.stray_bytes import without_strays
from hiveplay.vectors.text_conversion import format_column

_UNESCAPED = bytes(byte for byte in range(0x20, 0x100) if byte not in b'"\\')
_CONTROLS = {code: encode_basestring(chr(code))[1:-1] for code in range(0x20)}


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(
        *[pa.scalar(p, pa.string()) if isinstance(p, str) else p for p in (*parts, "")]
    )


@dataclass(frozen=True)
class JsonPrinter:
    key_of: Callable[[Field], str]
    binary_text: Callable[[bytes], str]
    #: Whether an object has its members that are NULL.
    keeps_nulls: bool = True

    def objects(self, columns: Sequence[pa.Array], fields: Sequence[Field]) -> pa.Array:
        parts: list[pa.Array | str] = []
        for values, field in zip(columns, fields, strict=True):
            label, texts = f",{encode_basestring(self.key_of(field))}:", self.print(values, field.type)
            if self.keeps_nulls or not texts.null_count:
                parts += [label, texts.fill_null("null") if texts.null_count else texts]
            else:
                parts.append(_joined(label, texts).fill_null(""))
        if isinstance(first := parts[0], str):
            return _joined("{" + first[1:], *parts[1:], "}")
        return _joined("{", pc.ascii_ltrim(_joined(*parts), ","), "}")

    def print(self, values: pa.Array, type: HiveType) -> pa.Array:
        """NULL stays NULL."""
        match type:
            case StructType():
                return null_where(values.is_null(), self.objects(values.flatten(), type.fields))
            case ArrayType():
                items = rebuild_lists(values, lambda items: self.print(items, type.element).fill_null("null"))
                return _joined("[", pc.binary_join(items, ","), "]")
            case MapType():
                entries = rebuild_lists(values, lambda entries: self._entries(entries, type))
                return _joined("{", pc.binary_join(entries, ","), "}")
        if type == BINARY:
            return _quoted(map_distinct(values, BINARY, STRING, self.binary_text))
        if type.is_text:
            return _quoted(without_strays(values))
        if type.name in ("date", "timestamp"):
            return _joined('"', format_column(values, type, primitive_formatter(type)), '"')
        if isinstance(type, DecimalType):
            texts = format_column(values, type, lambda number: f"{number:.{type.scale}f}")
            return pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".") if type.scale else texts
        return format_column(values, type, json_formatter(type))

    def _entries(self, entries: pa.Array, type: MapType) -> pa.Array:
        keys, items = entries.flatten()
        keys = self.print(keys, type.key).fill_null("null")
        keys = pc.if_else(pc.starts_with(keys, '"'), keys, _joined('"', keys, '"'))
        return _joined(keys, ":", self.print(items, type.value).fill_null("null"))


def _quoted(texts: pa.Array) -> pa.Array:
    if content(texts).translate(None, _UNESCAPED):
        texts = pc.replace_substring(pc.replace_substring(texts, "\\", "\\\\"), '"', '\\"')
        has_controls = pc.match_substring_regex(texts, r"[\x00-\x1f]")
        texts = patch(
            texts, has_controls, texts, lambda odd: map_distinct(odd, STRING, STRING, _escape_controls)
        )
    return _joined('"', texts, '"')


def _escape_controls(text: str) -> str:
    return text.translate(_CONTROLS)
