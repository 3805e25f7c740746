"""Make columns of the keys of JSON objects. One pass finds their types, and another their values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import accumulate
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BOOLEAN, STRING, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.formats.sniffing.conversion import convert
from hiveplay.formats.sniffing.inference import Origin, infer
from hiveplay.formats.sniffing.json_records import read_records
from hiveplay.formats.sniffing.model import Part, Text, Unreadable, Warn, column_names, numbered
from hiveplay.formats.sniffing.text_columns import Places, Stored, TextColumn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.formats.text.json_lines import Number, json_text
from hiveplay.vectors.columns import (
    arrow_type,
    content,
    contiguous,
    map_distinct,
    patch,
    rebuild_lists,
    rebuild_structs,
    to_array,
)

#: Objects with more different keys than this are maps.
_MOST_FIELDS = 200
#: Arrow reads no Parquet file that nests much deeper.
_DEEPEST = 25
#: Holds most numbers exactly. Arrow refuses the others, but for this one.
_EXACT, _NEGATIVE_ZERO = pa.decimal128(38, 22), re.compile(r"-0(?:\.0+)?(?![\d.])")


class _TurnedOutAMap(Exception):
    """What was gathered key by key must be gathered again."""


def documents_as_text(text: Text) -> Part:
    """Give each key a column of text, in which an array or an object is JSON."""
    keys = list(dict.fromkeys(key for records in _folded(text) for record in records for key in record))
    if not keys:
        raise Unreadable("it has no object with a key")
    batches = ([_as_text(_members_at(records, key)) for key in keys] for records in _folded(text))
    return Part(keys, [STRING] * len(keys), numbered(batches), "record")


def _folded(text: Text) -> Iterator[list[dict[str, Any]]]:
    """Yield the records with their keys in lower case, unless that would make two of them one."""
    for records in read_records(text()):
        lowered = [{key.lower(): value for key, value in record.items()} for record in records]
        yield [new if len(new) == len(old) else old for new, old in zip(lowered, records, strict=True)]


def _as_text(values: Sequence[Any]) -> pa.Array:
    return to_array([None if value is None else json_text(value) for value in values], STRING)


class Documents:
    """Finds one set of columns for the objects of all the files."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._root = _Place(scratch, 0)
        self._files: list[tuple[Text, str]] = []
        #: What Arrow has read, by the file, the first line and the length, for a later pass to use again.
        self._parsed: dict[tuple[Text, int, int], Stored] = {}

    def add(self, text: Text, label: str) -> None:
        """`label` comes before the number of a record."""
        self._files.append((text, label))
        pending = self._files[-1:]
        while not all(self._survey(*file) for file in pending):
            self._root.forget()
            pending = self._files

    def _survey(self, text: Text, label: str) -> bool:
        """Tell whether the pass came to its end."""
        first = 1
        try:
            for records in read_records(text(), partial(self._read_known, text)):
                start, first = first, first + len(records)
                if isinstance(records, list):
                    self._root.survey(records, range(start, first), label)
                else:
                    self._root.survey_column(records, pa.arange(start, first), label)
        except _TurnedOutAMap:
            return False
        return True

    def _read_known(self, text: Text, lines: str, first: int) -> pa.StructArray | None:
        """Let Arrow read objects of the shape that is known so far, which is many times quicker."""
        from pyarrow import json as arrow_json

        if not self._root.members or (type := self._root.parsed_type()) is None:
            return None
        if (stored := self._parsed.get(place := (text, first, len(lines)))) and stored.schema.types == [type]:
            return stored.load()
        if _NEGATIVE_ZERO.search(lines):
            return None
        data = lines.encode()
        try:
            table = arrow_json.read_json(
                pa.BufferReader(data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                arrow_json.ParseOptions(pa.schema(type), unexpected_field_behavior="error"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        objects = contiguous(table.to_struct_array())
        if not self._root.is_settled:
            self._parsed[place] = Stored.of(objects, self._root.scratch)
        return objects

    def _batches(self, text: Text) -> Iterator[list[pa.Array]]:
        for records in read_records(text(), partial(self._read_known, text)):
            build = self._root.build if isinstance(records, list) else self._root.build_column
            yield build(records).flatten()

    def parts(self, warn: Warn) -> list[Part]:
        root = self._root
        if not root.members:
            raise Unreadable("it has no object with a key")
        if all("0" in place.members and "1" in place.members for place in root.members.values()):
            warn("its rows lie inside its columns. In pandas, write to_json(orient='records').")
        type = root.settle("", warn)
        assert isinstance(type, StructType)
        names, types = [field.name for field in type.fields], [field.type for field in type.fields]
        return [Part(names, types, numbered(self._batches(text)), "record") for text, _ in self._files]


@dataclass
class _Place:
    """What is known of the values at one path into the objects."""

    scratch: IO[bytes]
    depth: int
    #: The Python class of the first value.
    kind: type | None = None
    #: The first value of another kind, and its record.
    misfit: tuple[object, str] | None = None
    members: dict[str, _Place] = field(default_factory=dict)
    #: The items of arrays, or the values of maps.
    items: _Place | None = None
    texts: TextColumn = field(default_factory=TextColumn)
    has_fractions: bool = False
    hive_type: HiveType = STRING
    is_settled: bool = False

    def _below(self) -> _Place:
        if self.depth == _DEEPEST:
            raise Unreadable(f"its values nest more than {_DEEPEST} deep")
        return _Place(self.scratch, self.depth + 1)

    def forget(self) -> None:
        """Drop the values seen so far, and keep the shape."""
        self.texts = TextColumn()
        for place in [*self.members.values(), *filter(None, [self.items])]:
            place.forget()

    def survey(self, values: Sequence[Any], records: Sequence[int], label: str) -> None:
        """Take note of values, each from the record at the same index."""
        kinds = [kind for kind in dict.fromkeys(map(type, values)) if kind is not type(None)]
        if self.misfit or not kinds:
            return
        self.kind = self.kind or kinds[0]
        if kinds != [self.kind]:
            pairs = zip(values, [f"{label} {record}" for record in records], strict=True)
            self.misfit = next(
                pair for pair in pairs if pair[0] is not None and type(pair[0]) is not self.kind
            )
        elif self.kind in (str, Number):
            self.has_fractions |= self.kind is Number and not all(
                v is None or v.lstrip("-").isdigit() for v in values
            )
            self.texts.add(
                to_array(values, STRING),
                Places(Stored.of(pa.array(records, pa.int64()), self.scratch), label),
            )
        elif self.kind is dict and not self.items:
            self._survey_members(values, records, label)
        elif self.kind in (dict, list):
            self.items = self.items or self._below()
            owners = [record for items, record in zip(values, records, strict=True) for _ in items or ()]
            self.items.survey(self._flattened(values), owners, label)

    def parsed_type(self) -> pa.DataType | None:
        """Return a type in which Arrow keeps all that matters of such values, if there is one."""
        if self.misfit or (self.has_fractions and self.is_settled and self.hive_type == STRING):
            return None
        if self.kind is dict:
            types = {key: place.parsed_type() for key, place in self.members.items()}
            return pa.struct(types) if types and all(type is not None for type in types.values()) else None
        if self.kind is list:
            items = self.items and self.items.kind and self.items.parsed_type()
            return None if items is None else pa.list_(items)
        if self.kind is Number:
            return _EXACT if self.has_fractions else pa.int64()
        return pa.string() if self.kind is str else pa.bool_() if self.kind is bool else pa.null()

    def survey_column(self, values: pa.Array, records: pa.Array, label: str) -> None:
        """Do as `survey` for values of the `parsed_type`."""
        if self.members:
            for place, members in zip(self.members.values(), values.flatten(), strict=True):
                place.survey_column(members, records, label)
        elif self.items:
            self.items.survey_column(values.flatten(), records.take(pc.list_parent_indices(values)), label)
        elif self.kind in (str, Number):
            self.texts.add(_printed(values), Places(Stored.of(records, self.scratch), label))

    def _survey_members(self, objects: Sequence[Any], records: Sequence[int], label: str) -> None:
        keys = dict.fromkeys([key for members in objects for key in members or ()])
        if self.depth and len(keys.keys() | self.members.keys()) > _MOST_FIELDS:
            self.members, self.items = {}, self._below()
            raise _TurnedOutAMap
        for key in keys:
            self.members[key] = self.members.get(key) or self._below()
            self.members[key].survey(_members_at(objects, key), records, label)

    def _flattened(self, containers: Sequence[Any]) -> list[Any]:
        if self.kind is dict:
            return [item for members in containers if members for item in members.values()]
        return [item for items in containers if items for item in items]

    def settle(self, path: str, warn: Warn) -> HiveType:
        """Choose the type, once all values are surveyed. `path` is the column's name in messages."""
        if self.misfit:
            value, record = self.misfit
            cause = f"{shown(json_text(value))} is unlike the values before it"
            warn(f"{path} stays STRING, since {cause} ({record}).")
        elif self.members:
            named = zip(column_names(list(self.members)), self.members.values(), strict=True)
            prefix = f"{path}." if path else ""
            self.hive_type = StructType(
                tuple([Field(name, place.settle(prefix + name, warn)) for name, place in named])
            )
        elif self.kind in (dict, list):
            self.items = self.items or self._below()
            item = self.items.settle(path, warn)
            self.hive_type = ArrayType(item) if self.kind is list else MapType(STRING, item)
        elif self.kind is bool:
            self.hive_type = BOOLEAN
        else:
            origin = Origin.JSON_NUMBERS if self.kind is Number else Origin.JSON_STRINGS
            self.hive_type = infer(path, self.texts, origin, warn)
        self.is_settled = True
        return self.hive_type

    def build_column(self, values: pa.Array) -> pa.Array:
        if self.members:
            pairs = zip(self.members.values(), values.flatten(), strict=True)
            fields = [place.build_column(members) for place, members in pairs]
            return rebuild_structs(values, fields, arrow_type(self.hive_type))
        if self.items:
            return rebuild_lists(values, self.items.build_column)
        return values if self.kind is bool else convert(_printed(values), self.hive_type)

    def build(self, values: Sequence[Any]) -> pa.Array:
        if self.misfit:
            return _as_text(values)
        if self.members:
            arrays = [place.build(_members_at(values, key)) for key, place in self.members.items()]
            return pa.StructArray.from_arrays(
                arrays, fields=list(arrow_type(self.hive_type)), mask=_absent(values)
            )
        if self.items:
            items = self.items.build(self._flattened(values))
            if self.kind is dict:
                keys = to_array([key for members in values for key in members or ()], STRING)
                items = pa.StructArray.from_arrays([keys, items], names=["key", "value"])
            offsets = list(accumulate([len(container or ()) for container in values], initial=0))
            return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, mask=_absent(values))
        return (
            to_array(values, BOOLEAN)
            if self.kind is bool
            else convert(to_array(values, STRING), self.hive_type)
        )


def _printed(values: pa.Array) -> pa.Array:
    if values.type != _EXACT:
        return values.cast(pa.string())
    texts = values.cast(pa.string())
    plain = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    # Arrow prints a small number with an exponent.
    spell = partial(
        map_distinct, source=STRING, target=STRING, function=lambda text: f"{Decimal(text).normalize():f}"
    )
    return patch(plain, pc.match_substring(texts, "E"), texts, spell) if b"E" in content(texts) else plain


def _members_at(objects: Sequence[Any], key: str) -> list[Any]:
    return [members.get(key) if members else None for members in objects]


def _absent(values: Sequence[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
