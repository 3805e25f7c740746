"""The OpenX JsonSerDe, which is more lenient than Hive's own, and converts only the columns in use."""

from __future__ import annotations

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa

from hiveplay.datatypes.casts import BITS, strict_reader
from hiveplay.datatypes.temporal import parse_date, timestamp_of
from hiveplay.datatypes.types import ArrayType, Field, HiveType, MapType, StructType, UnionType, Value
from hiveplay.errors import DataError
from hiveplay.formats.model import Layout, Rows
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.json_columns import JsonColumns
from hiveplay.formats.text.json_lines import Convert, Misfit, Number, json_text, made_strict, misfit
from hiveplay.formats.text.json_printing import JsonPrinter
from hiveplay.formats.text.lazy_simple_serde import TextParser
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.timestamps import timestamp_parser
from hiveplay.java.jackson import check_json_depth
from hiveplay.java.numbers import wrap
from hiveplay.vectors.columns import nulls, to_array

_ZONED = re.compile(r"(.*:[\d.]+)(?:Z|([+-])(\d\d):?(\d\d)?)", re.ASCII)
_EPOCH = re.compile(r"-?\d{1,18}(\.\d{1,9})?", re.ASCII)
_MILLIS_DIGITS = 13


class OpenXJson(LineFormat):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._ignores_case, self._has_dots = (
            layout.is_on("case.insensitive", True),
            layout.is_on("dots.in.keys"),
        )
        self._mapping = {
            key.removeprefix("mapping.").lower(): value.lower() if self._ignores_case else value
            for key, value in layout.options.items()
            if key.startswith("mapping.")
        }
        self._parse = json.JSONDecoder(
            object_pairs_hook=self._object,
            parse_float=Number,
            parse_int=Number,
            parse_constant=str,
            strict=False,
        ).raw_decode
        formats = layout.options.get("timestamp.formats")
        self._columns = JsonColumns(
            self._key_of, self._ignores_case, self._text_parser, formats, self._ignores_case
        )
        self._printer = JsonPrinter(
            self._key_of, lambda data: b64encode(data).decode(), layout.is_on("explicit.null")
        )

    def _key_of(self, field: Field) -> str:
        return self._mapping.get(field.name, field.name)

    def _object(self, members: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key.lower(): value for key, value in members} if self._ignores_case else dict(members)

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        advisor.check_signature()
        # Without a column there would be nothing to count the rows by.
        places = wanted or [0]
        slowly = partial(self._read_lines, block, advisor, wanted)
        arrays = (
            None
            if self._has_dots
            else self._columns.read(block, [self.layout.columns[at] for at in places], slowly)
        )
        arrays = arrays or slowly(range(len(block.lines)))
        return Rows(arrays[: len(wanted)], len(arrays[0]))

    def _read_lines(
        self, block: Block, advisor: Advisor, wanted: Sequence[int], rows: Sequence[int]
    ) -> list[pa.Array]:
        lines = advisor.decoded_lines() if rows else []
        readers = [self._member(self.layout.columns[index], index) for index in wanted]
        records = []
        for row in rows:
            document = self._document(lines[row].strip(), block, row, advisor)
            try:
                records.append([read(document) for read in readers])
            except Misfit as error:
                hint = "'ignore.malformed.json' does not cover that. Declare the column STRING, and cast it."
                raise DataError(f"HiveException: {error} ({block.place(row)})", hint=hint) from None
        types = [self.layout.types[index] for index in wanted]
        arrays = [to_array([record[at] for record in records], type) for at, type in enumerate(types)]
        return arrays or [nulls(len(records), self.layout.types[0])]

    def _document(self, line: str, block: Block, row: int, advisor: Advisor) -> Any:
        """A line that is no object or array is a row of NULLs."""
        if line.startswith(("{", "[")):
            check_json_depth(line)
            with suppress(ValueError, RecursionError):
                return self._parse(line)[0]
            try:
                return self._parse(made_strict(line))[0]
            except (ValueError, RecursionError) as error:
                if not self.layout.is_on("ignore.malformed.json"):
                    raise DataError(
                        f"SerDeException: Row is not a valid JSON Object - {getattr(error, 'msg', error)} "
                        f"({block.place(row)})",
                        hint="Each line must hold a whole object. The SerDe property "
                        "'ignore.malformed.json'='true' reads other lines as NULLs.",
                    ) from None
        if not self.layout.is_on("ignore.malformed.json"):
            advisor.report_no_object(row)
        return {}

    def _member(self, field: Field, place: int) -> Convert:
        """Return what takes a field from an object, or by its place from an array."""
        key, convert = self._key_of(field), self._converter(field.type)

        def read(container: Any) -> Value:
            if isinstance(container, list):
                value = container[place] if place < len(container) else None
            elif self._has_dots and key not in container:
                value = next((v for k, v in container.items() if k.replace(".", "_") == key), None)
            else:
                value = container.get(key)
            return None if value is None else convert(value)

        return read

    def _converter(self, type: HiveType) -> Convert:
        match type:
            case StructType():
                readers = [self._member(field, place) for place, field in enumerate(type.fields)]
                return lambda value: (
                    tuple([read(value or {}) for read in readers])
                    if isinstance(value, dict | list) or value == ""
                    else misfit(value, type)
                )
            case ArrayType():
                return partial(_array, self._converter(type.element))
            case MapType():
                return partial(_map, type, self._converter(type.key), self._converter(type.value))
            case UnionType():
                return partial(_union, type, list(map(self._converter, type.alternatives)))
        if type.is_integral:
            return partial(_integer, type)
        if type.name == "boolean":
            return lambda value: json_text(value).lower() == "true"
        parse = self._text_parser(type)
        if type.is_text or type.name == "decimal":
            return lambda value: parse(json_text(value))
        return lambda value: misfit(value, type) if (parsed := parse(json_text(value))) is None else parsed

    def _text_parser(self, type: HiveType) -> TextParser:
        parsers: dict[str, TextParser] = {
            "date": lambda text: (
                int(text)
                if isinstance(text, Number) and text.isdigit() and len(text) < 8
                else parse_date(text)
            ),
            "timestamp": partial(_timestamp, timestamp_parser(self.layout)),
            "binary": _binary,
        }
        return parsers.get(type.name) or strict_reader(type)

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        return self._printer.objects(columns, self.layout.columns).view(pa.binary())


def _array(item: Convert, value: Any) -> Value:
    """A single value stands for an array of one."""
    if value == "":
        return None
    return [None if each is None else item(each) for each in (value if isinstance(value, list) else [value])]


def _map(type: HiveType, key: Convert, item: Convert, value: Any) -> Value:
    if not isinstance(value, dict):
        return None if value == "" else misfit(value, type)
    return {key(name): None if each is None else item(each) for name, each in value.items()}


def _union(type: UnionType, converters: list[Convert], value: Any) -> Value:
    """The first alternative that takes the value."""
    for tag, (alternative, convert) in enumerate(zip(type.alternatives, converters, strict=True)):
        if alternative.is_primitive != isinstance(value, dict | list):
            with suppress(Misfit):
                return type.value_of(tag, convert(value))
    return misfit(value, type)


def _integer(type: HiveType, value: Any) -> int:
    """A number wraps around, and a string must fit."""
    bits = BITS[type.name]
    if isinstance(value, Number) and (number := Decimal(value)).adjusted() < 400:
        return wrap(int(number), bits)
    if isinstance(value, str) and re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}|[+-]?[0-9]{1,19}", value):
        whole = int(value, 16 if "x" in value.lower() else 10)
        if whole == wrap(whole, bits):
            return whole
    misfit(value, type)


def _timestamp(parse: TextParser, text: str) -> Value:
    """It may have a zone, or count the seconds or milliseconds since 1970."""
    if (timestamp := parse(text)) is not None:
        return timestamp
    if _EPOCH.fullmatch(text):
        return timestamp_of(
            Decimal(text).scaleb(-3 if "." not in text and len(text) >= _MILLIS_DIGITS else 0)
        )
    if (zoned := _ZONED.fullmatch(text)) and (clock := parse(zoned[1])) is not None:
        return clock - int((zoned[2] or "+") + "60") * (60 * int(zoned[3] or 0) + int(zoned[4] or 0))
    return None


def _binary(text: str) -> bytes | None:
    try:
        return b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        return None
