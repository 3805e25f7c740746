"""Print whole columns as JSON. Unlike a query's result it is strict: keys and binary values are strings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import (
    BINARY,
    STRING,
    ArrayType,
    Field,
    HiveType,
    MapType,
    StructType,
)
from hiveplay.vectors.columns import map_distinct, null_where, rebuild_lists
from hiveplay.vectors.printing import concat, print_json
from hiveplay.vectors.stray_bytes import without_strays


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
                parts.append(concat(label, texts).fill_null(""))
        if isinstance(first := parts[0], str):
            return concat("{" + first[1:], *parts[1:], "}")
        return concat("{", pc.ascii_ltrim(concat(*parts), ","), "}")

    def print(self, values: pa.Array, type: HiveType) -> pa.Array:
        """NULL stays NULL."""
        match type:
            case StructType():
                return null_where(values.is_null(), self.objects(values.flatten(), type.fields))
            case ArrayType():
                items = rebuild_lists(values, lambda items: self.print(items, type.element).fill_null("null"))
                return concat("[", pc.binary_join(items, ","), "]")
            case MapType():
                entries = rebuild_lists(values, lambda entries: self._entries(entries, type))
                return concat("{", pc.binary_join(entries, ","), "}")
        if type == BINARY:
            return print_json(map_distinct(values, BINARY, STRING, self.binary_text), STRING)
        return print_json(without_strays(values), type)

    def _entries(self, entries: pa.Array, type: MapType) -> pa.Array:
        keys, items = entries.flatten()
        keys = self.print(keys, type.key).fill_null("null")
        keys = pc.if_else(pc.starts_with(keys, '"'), keys, concat('"', keys, '"'))
        return concat(keys, ":", self.print(items, type.value).fill_null("null"))
