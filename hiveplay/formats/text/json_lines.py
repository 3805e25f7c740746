"""A JSON object on each line, as Hive's two JsonSerDe classes read and write it.

Keys match columns in any letter case. Unlike delimited text, a value that does not fit fails the query.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from operator import attrgetter
from typing import Any, NoReturn, TypeAlias

import pyarrow as pa

from hiveplay.catalog.storage import HCATALOG_JSON_SERDE
from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.types import ArrayType, Field, HiveType, MapType, StructType, Value
from hiveplay.errors import DataError
from hiveplay.formats.model import Layout, Rows
from hiveplay.formats.text.diagnostics import Advisor, shown
from hiveplay.formats.text.json_columns import JsonColumns
from hiveplay.formats.text.json_printing import JsonPrinter
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.regex_lines import strict_parser
from hiveplay.formats.text.timestamps import timestamp_parser
from hiveplay.java.jackson import check_json_depth
from hiveplay.java.numbers import wrap

Convert: TypeAlias = Callable[[Any], Value]

#: A string, one in single quotes, a comma before a closing bracket, and a bare word.
_LENIENT = re.compile(r""""(?:\\.|[^"\\])*"|'((?:\\.|[^'\\])*)'|(,\s*(?=[]}]))|([^\s"',:\[\]{}]+)""")
_STRICT_WORD = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_INTERNAL_NAME = re.compile(r"_col([0-9]+)")


class Number(str):
    """A JSON number as it was written, which is what a STRING column gets."""


class Members(list[tuple[str, Any]]):
    """A JSON object, with its keys in order and repeats kept."""


class Misfit(ValueError):
    pass


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


parse_json = json.JSONDecoder(
    object_pairs_hook=Members, parse_float=Number, parse_int=Number, parse_constant=_refuse
).raw_decode


def misfit(value: object, type: HiveType) -> NoReturn:
    if isinstance(value, list | dict):
        kind = "an object" if isinstance(value, Members | dict) else "an array"
    else:
        kind = "the string " * (value.__class__ is str) + shown(json_text(value))
    raise Misfit(f"{kind} cannot be read as {type}")


def json_text(value: object) -> str:
    """Return a string or a number as it is, and anything else as compact JSON."""
    return value if isinstance(value, str) else _compact(value)


def _compact(value: object) -> str:
    match value:
        case Number():
            return value
        case dict():
            return "{" + ",".join([f"{_compact(key)}:{_compact(item)}" for key, item in value.items()]) + "}"
        case list():
            return "[" + ",".join([_compact(item) for item in value]) + "]"
    return json.dumps(value, ensure_ascii=False)


def made_strict(text: str) -> str:
    """Rewrite bare words, single quotes and a comma after the last item as JSON."""
    return _LENIENT.sub(_strict, text)


def _strict(token: re.Match[str]) -> str:
    single_quoted, comma, word = token.groups()
    if single_quoted is not None:
        return '"' + re.sub(r"""(\\[^'])|\\(')|(")""", lambda s: s[1] or s[2] or '\\"', single_quoted) + '"'
    if word is not None and (token.string.startswith(":", token.end()) or not _STRICT_WORD.fullmatch(word)):
        return json.dumps(word)
    return "" if comma else token[0]


class JsonLines(LineFormat):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        name_of = attrgetter("name")
        self._columns = JsonColumns(name_of, True, self._text_parser, layout.options.get("timestamp.formats"))
        self._printer = JsonPrinter(name_of, lambda data: data.decode(errors="replace"))
        self._read_row = self._struct(layout.columns)
        self._scalar_columns = {c.name for c in layout.columns if c.type.is_text}

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        advisor.check_signature()
        slowly = partial(self._read_lines, block, advisor)
        # A value that does not fit fails the query even in a column that it does not use.
        columns = self._columns.read(block, self.layout.columns, slowly) or slowly(range(len(block.lines)))
        return Rows([columns[index] for index in wanted], len(columns[0]))

    def _read_lines(self, block: Block, advisor: Advisor, rows: Sequence[int]) -> list[pa.Array]:
        lines = advisor.decoded_lines() if rows else []
        records: list[tuple[Value, ...]] = []
        for row in rows:
            if not lines[row] and row:
                # Hive parses its buffer, in which a blank line leaves the line before.
                advisor.report_repeated(row)
                lines[row] = lines[row - 1]
            line = lines[row]
            check_json_depth(line)
            try:
                members = parse_json(line.lstrip(" \t"))[0]
                if not isinstance(members, Members):
                    raise ValueError("Start token not found where expected")
                records.append(self._record(members, advisor, row))
            except (ValueError, RecursionError) as error:
                hint = (
                    None
                    if isinstance(error, Misfit)
                    else "JsonSerDe needs one whole JSON object on each line."
                )
                problem = error.msg if isinstance(error, json.JSONDecodeError) else error
                raise DataError(f"SerDeException: {problem} ({block.place(row)})", hint=hint) from None
        return self.rows_of(records, range(len(self.layout.columns))).columns

    def _record(self, members: Members, advisor: Advisor, row: int) -> tuple[Value, ...]:
        try:
            record: tuple[Value, ...] = self._read_row(members)
            return record
        except Misfit:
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
                return lambda value: read(value) if isinstance(value, Members) else misfit(value, type)
            case ArrayType():
                item = self._converter(type.element)
                return lambda value: (
                    [None if v is None else item(v) for v in value]
                    if value.__class__ is list
                    else misfit(value, type)
                )
            case MapType():
                key, item = self._from_text(type.key), self._converter(type.value)
                return lambda value: (
                    {key(k): None if v is None else item(v) for k, v in value}
                    if isinstance(value, Members)
                    else misfit(value, type)
                )
        if type.is_integral:
            return _integer(type)
        parse = self._from_text(type)
        if type.is_floating:
            return lambda value: parse(value) if isinstance(value, Number) else misfit(value, type)
        return lambda value: misfit(value, type) if isinstance(value, list) else parse(json_text(value))

    def _text_parser(self, type: HiveType) -> Convert:
        return timestamp_parser(self.layout) if type.name == "timestamp" else strict_parser(type)

    def _from_text(self, type: HiveType) -> Convert:
        parse = self._text_parser(type)
        if type.is_text or type.name == "decimal":
            return parse
        return lambda text: misfit(text, type) if (value := parse(text)) is None else value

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
                    raise Misfit(f"cannot find field {key}")
            return tuple(values)

        return read

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        return self._printer.objects(columns, self.layout.columns).view(pa.binary())


def _integer(type: HiveType) -> Convert:
    bits = BITS[type.name]
    # Jackson lets a byte be unsigned.
    low, high = -(1 << bits - 1), 256 if bits == 8 else 1 << bits - 1

    def convert(value: object) -> int:
        if not isinstance(value, Number) or not low <= (number := Decimal(value)) < high:
            misfit(value, type)
        return wrap(int(number), bits)

    return convert
