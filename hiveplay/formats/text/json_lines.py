"""A JSON object on each line, as Hive's two JsonSerDe classes read and write it.

Keys match columns in any letter case. Unlike delimited text, a value that does not fit fails the query.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any, NoReturn, TypeAlias

import pyarrow as pa

from hiveplay.catalog.storage import HCATALOG_JSON_SERDE
from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.printing import json_formatter
from hiveplay.datatypes.types import ArrayType, Field, HiveType, MapType, StructType, Value
from hiveplay.errors import DataError
from hiveplay.formats.model import Layout, Rows
from hiveplay.formats.text.diagnostics import Advisor, shown
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.regex_lines import strict_parser
from hiveplay.formats.text.timestamps import timestamp_parser
from hiveplay.java.jackson import check_json_depth
from hiveplay.java.numbers import wrap
from hiveplay.vectors.columns import to_values

Convert: TypeAlias = Callable[[Any], Value]

_INTERNAL_NAME = re.compile(r"_col([0-9]+)")


class Number(str):
    """A JSON number as it was written, which is what a STRING column gets."""


class Members(list[tuple[str, Any]]):
    """A JSON object, with its keys in order and repeats kept."""


class _Misfit(ValueError):
    pass


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


parse_json = json.JSONDecoder(
    object_pairs_hook=Members, parse_float=Number, parse_int=Number, parse_constant=_refuse
).raw_decode


def _misfit(value: object, type: HiveType) -> NoReturn:
    if isinstance(value, list):
        kind = "an object" if isinstance(value, Members) else "an array"
    else:
        kind = "the string " * (value.__class__ is str) + shown(_text(value))
    raise _Misfit(f"{kind} cannot be read as {type}")


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class JsonLines(LineFormat):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._row_type = StructType(layout.columns)
        self._read_row = self._struct(layout.columns)
        self._scalar_columns = {c.name for c in layout.columns if c.type.is_text}

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        advisor.check_signature()
        records: list[tuple[Value, ...]] = []
        for row, line in enumerate(advisor.decoded_lines()):
            if not line and records:
                # Hive parses its buffer, in which a blank line leaves the line before.
                advisor.report_repeated(row)
                records.append(records[-1])
                continue
            check_json_depth(line)
            try:
                members = parse_json(line.lstrip(" \t"))[0]
                if not isinstance(members, Members):
                    raise ValueError("Start token not found where expected")
                records.append(self._record(members, advisor, row))
            except (ValueError, RecursionError) as error:
                hint = (
                    None
                    if isinstance(error, _Misfit)
                    else "JsonSerDe needs one whole JSON object on each line."
                )
                problem = error.msg if isinstance(error, json.JSONDecodeError) else error
                raise DataError(f"SerDeException: {problem} ({block.place(row)})", hint=hint) from None
        return self.rows_of(records, wanted)

    def _record(self, members: Members, advisor: Advisor, row: int) -> tuple[Value, ...]:
        try:
            record: tuple[Value, ...] = self._read_row(members)
            return record
        except _Misfit:
            for at, (key, value) in enumerate(members):
                if isinstance(value, Members) and key.lower() in self._scalar_columns:
                    # Hive takes the brace for the string, and the object's members for the rest of the row.
                    advisor.report_object_as_text(row, key.lower())
                    return self._record(Members([*members[:at], (key, "{"), *value]), advisor, row)
            raise

    def _converter(self, type: HiveType) -> Convert:
        match type:
            case StructType():
                read = self._struct(type.fields)
                return lambda value: read(value) if isinstance(value, Members) else _misfit(value, type)
            case ArrayType():
                item = self._converter(type.element)
                return lambda value: (
                    [None if v is None else item(v) for v in value]
                    if value.__class__ is list
                    else _misfit(value, type)
                )
            case MapType():
                key, item = self._from_text(type.key), self._converter(type.value)
                return lambda value: (
                    {key(k): None if v is None else item(v) for k, v in value}
                    if isinstance(value, Members)
                    else _misfit(value, type)
                )
        if type.is_integral:
            return _integer(type)
        parse = self._from_text(type)
        if type.is_floating:
            return lambda value: parse(value) if isinstance(value, Number) else _misfit(value, type)
        return lambda value: _misfit(value, type) if isinstance(value, list) else parse(_text(value))

    def _from_text(self, type: HiveType) -> Convert:
        parse = timestamp_parser(self.layout) if type.name == "timestamp" else strict_parser(type)
        if type.is_text or type.name == "decimal":
            return parse
        return lambda text: _misfit(text, type) if (value := parse(text)) is None else value

    def _struct(self, fields: Sequence[Field]) -> Convert:
        slots = {
            field.name.lower(): (index, self._converter(field.type)) for index, field in enumerate(fields)
        }
        if self.layout.storage.serde == HCATALOG_JSON_SERDE:
            slots = {f"_col{slot[0]}": slot for slot in slots.values()} | slots

        def read(members: Members) -> tuple[Value, ...]:
            values: list[Value] = [None] * len(fields)
            for key, value in members:
                if slot := slots.get(key) or slots.get(key.lower()):
                    values[slot[0]] = None if value is None else slot[1](value)
                elif _INTERNAL_NAME.fullmatch(key):
                    raise _Misfit(f"cannot find field {key}")
            return tuple(values)

        return read

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        show = _printer(self._row_type)
        values = [to_values(column, type) for column, type in zip(columns, self.layout.types, strict=True)]
        return pa.array([show(row).encode() for row in zip(*values, strict=True)], pa.binary())


def _integer(type: HiveType) -> Convert:
    bits = BITS[type.name]
    # Jackson lets a byte be unsigned.
    low, high = -(1 << bits - 1), 256 if bits == 8 else 1 << bits - 1

    def convert(value: object) -> int:
        if not isinstance(value, Number) or not low <= (number := Decimal(value)) < high:
            _misfit(value, type)
        return wrap(int(number), bits)

    return convert


def _printer(type: HiveType) -> Callable[[Value], str]:
    """Unlike a query's result, this is strict JSON: keys and binary values are strings."""
    show = _value_printer(type)
    return lambda value: "null" if value is None else show(value)


def _value_printer(type: HiveType) -> Callable[[Value], str]:
    match type:
        case ArrayType():
            item = _printer(type.element)
            return lambda items: f"[{','.join([item(value) for value in items])}]"
        case MapType():
            key, item = _printer(type.key), _printer(type.value)
            return lambda entries: _object([(key(k), item(v)) for k, v in entries.items()])
        case StructType():
            fields = [(f'"{field.name}"', _printer(field.type)) for field in type.fields]
            return lambda values: _object([(name, f(v)) for (name, f), v in zip(fields, values, strict=True)])
    if type.name == "binary":
        return lambda data: encode_basestring(data.decode(errors="replace"))
    return json_formatter(type)


def _object(members: list[tuple[str, str]]) -> str:
    quoted = [(key if key.startswith('"') else f'"{key}"', value) for key, value in members]
    return "{" + ",".join([f"{key}:{value}" for key, value in quoted]) + "}"
