"""Read a block of JSON lines with Arrow's parser, where that is sure to give what the SerDe would.

The first lines show how the keys are spelled. A line that is otherwise, with an object for a string or
nothing at all, is left to the SerDe's own reader. So is every line of a table with a map inside an array or
another map.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import (
    BOOLEAN,
    DATE,
    STRING,
    ArrayType,
    DecimalType,
    Field,
    HiveType,
    MapType,
    StructType,
)
from hiveplay.formats.text.counting import occurrences
from hiveplay.formats.text.lazy_simple_serde import TextParser
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.splitting import SMALL_BLOCK
from hiveplay.formats.text.timestamps import parse_formatted
from hiveplay.vectors.columns import (
    arrow_type,
    content,
    contiguous,
    list_offsets,
    map_distinct,
    rebuild_lists,
    rebuild_structs,
)
from hiveplay.vectors.maps import repeating_keys
from hiveplay.vectors.narrowing import fit_decimals, fit_text
from hiveplay.vectors.text_conversion import is_finite, parse_strictly

_SAMPLE_LINES = 16
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?"
_FLAT_OBJECT = rf'\{{(?:{_STRING}|[^"{{}}\[])*\}}'
_INSIDE = rf'{_STRING}|[^"{{}}\[\]]'
_ANY_VALUE = rf"{_STRING}|{_NUMBER}|true|false|[{{\[](?:{_INSIDE}|[{{\[](?:{_INSIDE})*[}}\]])*[}}\]]"
_ROOMY_DECIMAL = pa.decimal128(38, 18)
#: What Arrow would pass over in a member that no column takes: `_col0`, NaN and Infinity.
_ODDITIES = [r'"_col\d', r"[:,\[][ \t]*-?(?:NaN|Inf)"]


class _Declined(Exception):
    pass


@dataclass(frozen=True)
class JsonColumns:
    #: Gives the key of a column or a struct's field.
    key_of: Callable[[Field], str]
    ignores_case: bool
    #: Gives what reads a date or a timestamp from a string, with None for one that it cannot.
    parser: Callable[[HiveType], TextParser]
    #: The SerDe property "timestamp.formats".
    timestamp_formats: str | None = None
    lowers_map_keys: bool = False

    def read(
        self, block: Block, columns: Sequence[Field], slowly: Callable[[Sequence[int]], list[pa.Array]]
    ) -> list[pa.Array] | None:
        """`slowly` is the SerDe's own reader, which gets the indexes of the lines that are left to it."""
        if len(block.data) <= SMALL_BLOCK or block.terminator or not columns:
            return None
        sample = list(_objects(block.data[: 8 * SMALL_BLOCK].splitlines()[:-1][:_SAMPLE_LINES]))
        bare: set[str] = set()
        try:
            row_type = self._stored_type(StructType(tuple(columns)), sample, bare)
        except _Declined:
            return None
        is_whole = not any(_has_map(column.type) for column in columns) and _holds_all(row_type, sample)
        quickly = partial(self._read_all, columns, row_type, bare, is_whole)
        if (arrays := quickly(block)) is not None:
            return arrays

        from hiveplay.formats.text.odd_lines import read_around

        return read_around(
            block, rf"[ \t]*{_object_shape(row_type, sample, bare)}[ \t]*", quickly, slowly, " \t"
        )

    def _read_all(
        self, columns: Sequence[Field], row_type: pa.DataType, bare: set[str], is_whole: bool, block: Block
    ) -> list[pa.Array] | None:
        if not (count := _count_objects(block.data)):
            return None
        try:
            data = _quoted(block.data, bare) if bare else block.data
            table = self._parse(data, row_type, is_whole)
            if table.num_rows != count:
                return None
            table.validate(full=True)
            return [
                self._adopt(contiguous(table[key]), column.type, block, key)
                for key, column in zip(table.column_names, columns, strict=True)
            ]
        except (_Declined, ValueError, RecursionError, pa.ArrowException):
            return None

    def _read_maps(self, block: Block, key: str, type: MapType, found: pa.Array) -> pa.Array:
        """Arrow reads no maps, so cut them out of the lines and rewrite them as arrays of entries."""
        label = json.dumps(key, ensure_ascii=False)
        if type.key != STRING or not type.value.is_primitive:
            raise _Declined
        lines = pa.array(block.lines, pa.binary()).cast(pa.string())
        start = rf"{_literal(label)}\s*:\s*\{{"
        (bodies,) = pc.extract_regex(lines, rf'{start}(?P<body>(?:{_STRING}|[^"{{}}\[])*)\}}').flatten()
        # The key must not also stand deeper in a line.
        may_be_twice = block.data.count(label.encode()) > len(bodies) - bodies.null_count
        is_twice = may_be_twice and pc.match_substring_regex(lines, f"{start}.*{start}").true_count
        if is_twice or not bodies.is_valid().equals(found.is_valid()):
            raise _Declined
        entries = pc.replace_substring_regex(
            bodies.fill_null(""), rf'({_STRING})\s*:\s*({_STRING}|[^",]+)', r'{"key":\1,"value":\2}'
        )
        data = content(pc.binary_join_element_wise('{"entries":[', entries, "]}\n", ""))
        if type.value.is_text and re.search(rb'"value":[-\dtf]', data):
            data = _quoted(data, {"value"})
        item = self._stored_type(type.value, [], set())
        stored = pa.struct([("entries", pa.list_(pa.struct([("key", pa.string()), ("value", item)])))])
        table = self._parse(data, stored, is_whole=True)
        table.validate(full=True)
        lists = contiguous(table["entries"])
        keys, items = lists.flatten().flatten()
        keys = map_distinct(keys, STRING, STRING, str.lower) if self.lowers_map_keys else keys
        if len(repeating_keys(pc.list_parent_indices(lists), keys)):
            raise _Declined
        pairs = pa.StructArray.from_arrays(
            [keys, self._adopt(items, type.value, block, key)], names=["key", "value"]
        )
        return pa.ListArray.from_arrays(list_offsets(lists), pairs, mask=found.is_null())

    def _stored_type(self, type: HiveType, sample: list[Any], bare: set[str]) -> pa.DataType:
        """Also add to `bare` the keys whose numbers and booleans are to be read as strings."""
        match type:
            case StructType():
                objects = [value for value in sample if isinstance(value, dict)]
                spellings = (
                    {key.lower(): key for each in objects for key in each} if self.ignores_case else {}
                )
                keys = [spellings.get(key.lower(), key) for key in map(self.key_of, type.fields)]
                if len(set(keys)) < len(keys):
                    raise _Declined
                members = {}
                for key, field in zip(keys, type.fields, strict=True):
                    values = [each.get(key) for each in objects]
                    members[key] = self._stored_type(field.type, values, bare)
                    is_read_as_text = members[key] == pa.string() and field.type != DATE
                    if is_read_as_text and any(isinstance(value, int | float) for value in values):
                        bare.add(key)
                return pa.struct(members)
            case MapType():
                # Arrow at first only tells whether it is there.
                return pa.struct([])
            case ArrayType() if not _has_map(type):
                items = [item for value in sample if isinstance(value, list) for item in value]
                return pa.list_(self._stored_type(type.element, items, bare))
            case DecimalType():
                return _ROOMY_DECIMAL
        if type == STRING and {value.__class__ for value in sample if value is not None} == {int}:
            return pa.int64()
        if type.is_text or type.name in ("date", "timestamp"):
            return pa.string()
        if type.is_integral or type.is_floating or type == BOOLEAN:
            return pa.float64() if type.is_floating else arrow_type(type)
        raise _Declined

    def _parse(self, data: bytes, row_type: pa.DataType, is_whole: bool) -> pa.Table:
        """If the type holds every member, Arrow itself notices another spelling. Otherwise a search must."""
        from pyarrow import json as arrow_json

        def parse(on_other_key: str) -> pa.Table:
            return arrow_json.read_json(
                pa.BufferReader(data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                arrow_json.ParseOptions(pa.schema(row_type), unexpected_field_behavior=on_other_key),
            )

        if is_whole:
            try:
                return parse("error")
            except pa.ArrowInvalid as error:
                if "unexpected field" not in str(error):
                    raise
        keys = set(_keys(row_type))
        variants = [variant for key in keys for variant in _other_cases(key)] if self.ignores_case else []
        # A key may also be spelled with escapes.
        are_words = all(re.fullmatch(r"\w*", key, re.ASCII) for key in keys)
        variants.append(r'\w*\\u00[3-7][^"]*' if are_words else r'[^"]*\\[^"]*')
        pattern = "|".join([*_ODDITIES, *[rf'"{variant}"[ \t]*:' for variant in variants]])
        if pc.match_substring_regex(pa.array([data]).cast(pa.string()), pattern).true_count:
            raise _Declined
        return parse("ignore")

    def _adopt(self, values: pa.Array, type: HiveType, block: Block, key: str) -> pa.Array:
        match type:
            case MapType():
                return self._read_maps(block, key, type, values)
            case StructType():
                members = zip(values.flatten(), type.fields, values.type.names, strict=True)
                fields = [self._adopt(member, field.type, block, name) for member, field, name in members]
                return rebuild_structs(values, fields, arrow_type(type))
            case ArrayType():
                return rebuild_lists(values, lambda items: self._adopt(items, type.element, block, key))
            case DecimalType():
                return fit_decimals(values, type)
        if type.is_text:
            if (
                values.type != pa.string()
                and pc.equal(values, 0).true_count
                and re.search(rb"-0[^\d.]", block.data)
            ):
                raise _Declined
            return fit_text(values.cast(pa.string()), type)
        if type.is_floating:
            if not is_finite(values):
                raise _Declined
            return values.cast(arrow_type(type), safe=False)
        if values.type != pa.string():
            return values
        parse = self.parser(type)
        parsed = (
            parse_formatted(values, self.timestamp_formats, parse)
            if self.timestamp_formats is not None and type.name == "timestamp"
            else parse_strictly(values, type, parse)
        )
        if parsed.null_count > values.null_count:
            raise _Declined
        return parsed


def _objects(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(line), dict):
                yield value


def _object_shape(type: pa.DataType, sample: list[Any], bare: set[str]) -> str:
    """Match the objects that Arrow is likely to take. It checks their syntax itself."""
    objects = [value for value in sample if isinstance(value, dict)]
    values = dict.fromkeys([key for each in objects for key in each], _ANY_VALUE)
    for field in type:
        own = _value_shape(field.type, [each.get(field.name) for each in objects], bare)
        values[field.name] = f"{own}|{_NUMBER}|true|false" if field.name in bare else own
    labels = [_literal(json.dumps(key, ensure_ascii=False)) for key in values]
    members = [
        rf"{label}\s*:\s*(?:{value}|null)" for label, value in zip(labels, values.values(), strict=True)
    ]
    return rf"\{{\s*(?:(?:{'|'.join(members)})[\s,]*)*\}}"


def _value_shape(type: pa.DataType, sample: list[Any], bare: set[str]) -> str:
    if pa.types.is_struct(type):
        return _object_shape(type, sample, bare) if type.num_fields else _FLAT_OBJECT
    if pa.types.is_list(type):
        items = [item for value in sample if isinstance(value, list) for item in value]
        return rf"\[\s*(?:(?:{_value_shape(type.value_type, items, bare)}|null)[\s,]*)*\]"
    if pa.types.is_integer(type):
        return r"-?\d+"
    return _STRING if type == pa.string() else "true|false" if type == pa.bool_() else _NUMBER


def _quoted(data: bytes, keys: set[str]) -> bytes:
    """Put quotes around the numbers and booleans at these keys, which Arrow would refuse as strings."""
    labels = "|".join([_literal(json.dumps(key, ensure_ascii=False)) for key in keys])
    pattern = rf"((?:{labels})[ \t]*:[ \t]*)({_NUMBER}|true|false)([ \t]*[,}}])"
    return content(pc.replace_substring_regex(pa.array([data]).cast(pa.string()), pattern, r'\1"\2"\3'))


def _count_objects(data: bytes) -> int | None:
    """Count the lines, if each starts and ends with a brace."""
    end = b"\r\n" if b"\r" in data else b"\n"
    breaks = max(occurrences(data, b"\n"), occurrences(data, b"\r")) - data.endswith(end)
    return breaks + 1 if data.startswith(b"{") and occurrences(data, b"}%s{" % end) == breaks else None


def _has_map(type: HiveType) -> bool:
    match type:
        case ArrayType():
            return _has_map(type.element)
        case StructType():
            return any(_has_map(field.type) for field in type.fields)
    return isinstance(type, MapType)


def _holds_all(type: pa.DataType, sample: list[Any]) -> bool:
    return all(type.get_field_index(key) >= 0 for record in sample for key in record)


def _keys(type: pa.DataType) -> Iterator[str]:
    if pa.types.is_list(type):
        yield from _keys(type.value_type)
    elif pa.types.is_struct(type):
        for field in type:
            yield field.name
            yield from _keys(field.type)


def _literal(text: str) -> str:
    return "".join([letter if letter.isalnum() else f"\\x{{{ord(letter):x}}}" for letter in text])


def _other_cases(key: str) -> Iterator[str]:
    """Yield patterns for each place at which another spelling of a key may first differ."""
    for at, letter in enumerate(key):
        if letter.swapcase() != letter:
            yield f"{_literal(key[:at] + letter.swapcase())}(?i:{_literal(key[at + 1 :])})"
