"""JSON objects, one after another or in one array. Their keys become columns."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from hiveplay.datatypes.types import BOOLEAN, STRING, ArrayType, Field, MapType, StructType
from hiveplay.formats.sniffing.inference import Remark, Typed, infer
from hiveplay.formats.sniffing.model import Discovered, Unreadable, Warn, column_names
from hiveplay.formats.text.diagnostics import shown
from hiveplay.formats.text.json_lines import Number
from hiveplay.java.jackson import check_json_depth
from hiveplay.vectors.columns import arrow_type, to_array

#: Objects with more different keys than this are maps.
_MOST_FIELDS = 200
#: Arrow reads no Parquet file that nests much deeper.
_DEEPEST = 25
_BLANKS = re.compile(r"\s*")
_CURE = "Each line must hold a JSON object, or the file one array of them."


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {shown(next(key for key in keys if keys.count(key) > 1))} comes twice")
    return members


_decode = json.JSONDecoder(
    object_pairs_hook=_members, parse_float=Number, parse_int=Number, parse_constant=Number
).raw_decode


def discover_documents(text: str, warn: Warn) -> Discovered:
    check_json_depth(text)
    records = _records(text)
    if not any(records):
        raise Unreadable("it has no object with a key")
    fields, arrays = _Inference(warn).fields(records, range(len(records)), "")
    return Discovered(fields, [arrays])


def _records(text: str) -> list[dict[str, Any]]:
    records = []
    end = 0
    while (start := _BLANKS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = _decode(text, start)
            found = value if isinstance(value, list) else [value]
            if not all(isinstance(record, dict) for record in found):
                raise ValueError("a value stands outside any object")
        except (ValueError, RecursionError) as error:
            problem, at = (
                (error.msg, error.pos) if isinstance(error, json.JSONDecodeError) else (error, start)
            )
            line = text.count("\n", 0, at) + 1
            raise Unreadable(
                f"line {line} ({shown(text[at:].partition(chr(10))[0])}) is not usable JSON: {problem}", _CURE
            ) from None
        records += found
    return records


def _written(value: object) -> str:
    match value:
        case Number():
            return value
        case dict():
            return "{" + ",".join([f"{_written(key)}:{_written(item)}" for key, item in value.items()]) + "}"
        case list():
            return "[" + ",".join([_written(item) for item in value]) + "]"
    return json.dumps(value, ensure_ascii=False)


class _Inference:
    """`owners` gives the record that each value is from, and `path` the column's name in messages."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._depth = 0

    def fields(
        self, objects: Sequence[Any], owners: Sequence[int], path: str
    ) -> tuple[list[Field], list[pa.Array]]:
        keys = list(dict.fromkeys([key for members in objects for key in members or ()]))
        fields, arrays = [], []
        for key, name in zip(keys, column_names(keys), strict=True):
            type, array = self._column(
                [members.get(key) if members else None for members in objects], owners, path + name
            )
            fields.append(Field(name, type))
            arrays.append(array)
        return fields, arrays

    def _column(self, values: Sequence[Any], owners: Sequence[int], path: str) -> Typed:
        def remark(row: int, words: str) -> None:
            self._warn(f"{path} {words} (record {owners[row] + 1}).")

        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unreadable(f"its values nest more than {_DEEPEST} deep")
        try:
            return self._typed(values, owners, path, remark)
        finally:
            self._depth -= 1

    def _typed(self, values: Sequence[Any], owners: Sequence[int], path: str, remark: Remark) -> Typed:
        firsts = {
            value.__class__: row for row, value in reversed(list(enumerate(values))) if value is not None
        }
        if len(firsts) > 1:
            row = max(firsts.values())
            remark(
                row,
                f"stays STRING, since {shown(_written(values[row]))} is unlike the values before it",
            )
            texts = [
                value if value is None or isinstance(value, str) else _written(value) for value in values
            ]
            return STRING, to_array(texts, STRING)
        if dict in firsts:
            return self._objects(values, owners, path)
        if list in firsts:
            type, items = self._items(values, owners, path)
            return ArrayType(type), _lists(values, items)
        if bool in firsts:
            return BOOLEAN, to_array(values, BOOLEAN)
        return infer(path, to_array(values, STRING), remark, only_times=Number not in firsts)

    def _items(self, lists: Sequence[Any], owners: Sequence[int], path: str) -> Typed:
        items = [item for items in lists for item in items or ()]
        return self._column(
            items, [owner for items, owner in zip(lists, owners, strict=True) for _ in items or ()], path
        )

    def _objects(self, objects: Sequence[Any], owners: Sequence[int], path: str) -> Typed:
        keys = [key for members in objects for key in members or ()]
        if 0 < len(set(keys)) <= _MOST_FIELDS:
            fields, arrays = self.fields(objects, owners, f"{path}.")
            struct = StructType(tuple(fields))
            return struct, pa.StructArray.from_arrays(
                arrays, fields=list(arrow_type(struct)), mask=_absent(objects)
            )
        type, items = self._items([members and members.values() for members in objects], owners, path)
        entries = pa.StructArray.from_arrays([to_array(keys, STRING), items], names=["key", "value"])
        return MapType(STRING, type), _lists(objects, entries)


def _absent(values: Sequence[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _lists(containers: Sequence[Any], items: pa.Array) -> pa.Array:
    offsets = list(accumulate([len(container or ()) for container in containers], initial=0))
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, mask=_absent(containers))
