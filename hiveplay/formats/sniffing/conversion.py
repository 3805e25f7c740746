"""Read text as a given type, or one type as another, without changing any value."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes import decimals
from hiveplay.datatypes.casts import BITS
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.temporal import SECONDS_PER_DAY, make_timestamp
from hiveplay.datatypes.types import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    STRING,
    TIMESTAMP,
    ArrayType,
    CharType,
    DecimalType,
    HiveType,
    MapType,
    StructType,
    VarcharType,
)
from hiveplay.errors import UnsupportedError
from hiveplay.formats.sniffing import cells
from hiveplay.formats.text.json_lines import Members, json_text, made_strict, parse_json
from hiveplay.formats.text.json_printing import JsonPrinter
from hiveplay.java.jackson import check_json_depth
from hiveplay.vectors.columns import arrow_type, content, map_distinct, null_where, patch, to_array
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.stray_bytes import decode_column, encode_column
from hiveplay.vectors.text_conversion import format_column, parse_strictly

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_PRINTER = JsonPrinter(attrgetter("name"), lambda data: data.decode(errors="replace"))


class Misfit(Exception):
    def __init__(self, row: int, text: str) -> None:
        self.row, self.text = row, text


def without_null_words(texts: pa.Array) -> pa.Array:
    if b"N" not in (data := content(texts)) and b"n" not in data:
        return texts
    return null_where(pc.is_in(texts, pa.array(["NULL", "null"], pa.string())), texts)


def read_moment(text: str) -> Decimal | None:
    if not (match := re.fullmatch(cells.MOMENT, text)):
        return None
    *fields, fraction = match.groups("0")
    try:
        return make_timestamp(datetime(*map(int, fields)), int(fraction.ljust(9, "0")))  # type: ignore[arg-type]
    except ValueError:
        return None


def _read_day(text: str) -> int | None:
    seconds = read_moment(text)
    return None if seconds is None or seconds % SECONDS_PER_DAY else int(seconds / SECONDS_PER_DAY)


def _read_exact(type: HiveType, text: str) -> Decimal | int | None:
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    if isinstance(type, DecimalType):
        return fitted if (fitted := decimals.fit(number, type)) == number else None
    limit = 1 << BITS[type.name] - 1
    return int(number) if -limit <= number < limit and number == int(number) else None


def _read_float(text: str) -> float | None:
    if _NUMBER.fullmatch(text):
        return number if math.isfinite(number := float(text)) else None
    return float(text) if re.fullmatch(cells.NUMBER, text) else None


def _read_long(text: str) -> float | None:
    """A whole number with more digits than a double has is an id, which must not be rounded."""
    number = float(text)
    is_kept = Decimal(text) in (Decimal(number), Decimal(repr(number)))
    return number if is_kept or not re.fullmatch(cells.INTEGER, text) else None


def convert(texts: pa.Array, type: HiveType) -> pa.Array:
    """Read texts as a primitive type. One that the type does not hold exactly becomes NULL."""
    if isinstance(type, CharType | VarcharType):
        stripped = pc.ascii_rtrim(texts, " ") if isinstance(type, CharType) else texts
        return fit_text(null_where(pc.greater(pc.utf8_length(stripped), type.length), texts), type)
    if type in (STRING, BINARY):
        return texts if type == STRING else encode_column(texts)
    if type == BOOLEAN:
        return map_distinct(texts, STRING, type, lambda text: _TRUTHS.get(text.lower()))
    if type in (DATE, TIMESTAMP):
        return parse_strictly(texts, type, _read_day if type == DATE else read_moment)
    if type.is_floating:
        values = parse_strictly(texts, type, _read_float)
        if (is_huge := pc.is_inf(values)).true_count:
            values = null_where(pc.and_not(is_huge, pc.match_substring(texts, "nf")), values)
        if type == DOUBLE and (is_long := pc.greater_equal(pc.abs(values), 2.0**53)).true_count:
            values = patch(values, is_long, texts, lambda few: map_distinct(few, STRING, type, _read_long))
        return values
    if not type.is_numeric:
        raise UnsupportedError(f"importing values of type {type}")
    return parse_strictly(texts, type, partial(_read_exact, type))


def fit(values: pa.Array, source: HiveType | None, target: HiveType) -> pa.Array:
    """Convert a column, or raise `Misfit`. Cells, which have no type, may say NULL. Nested text is JSON."""
    if source == target:
        return values
    if source is None:
        values = values if target.is_text else without_null_words(values)
    elif source == BINARY:
        values = decode_column(values)
    elif not source.is_primitive:
        values = _PRINTER.print(values, source)
    elif not source.is_text:
        values = format_column(values, source, formatter(source))
    if target.is_primitive:
        return _fit_texts(values, target, range(len(values)))
    documents = [None if text is None else _parsed(text, row) for row, text in enumerate(values.to_pylist())]
    return _fit_json(documents, target, range(len(values)))


def _fit_texts(texts: pa.Array, type: HiveType, rows: Sequence[int]) -> pa.Array:
    values = convert(texts, type)
    if values.null_count > texts.null_count:
        at = pc.index(pc.and_(values.is_null(), texts.is_valid()), True).as_py()
        raise Misfit(rows[at], texts[at].as_py())
    return values


def _parsed(text: str, row: int) -> Any:
    """Hive prints the keys of a map, and binary values, without quotes."""
    check_json_depth(text)
    for spell in (str, made_strict):
        try:
            document, end = parse_json(strict := spell(text.strip()))
        except (ValueError, RecursionError):
            continue
        if end == len(strict):
            return document
    raise Misfit(row, text)


def _fit_json(values: Sequence[Any], type: HiveType, rows: Sequence[int]) -> pa.Array:
    """`rows` has the row that each value is part of."""
    kinds = (str, bool) if type.is_primitive else list
    for value, row in zip(values, rows, strict=True):
        is_object = isinstance(type, MapType | StructType)
        if value is not None and (not isinstance(value, kinds) or isinstance(value, Members) != is_object):
            raise Misfit(row, json_text(dict(value) if isinstance(value, Members) else value))
    if type.is_primitive:
        return _fit_texts(to_array([None if v is None else json_text(v) for v in values], STRING), type, rows)
    is_null = pa.array([value is None for value in values], pa.bool_())
    if isinstance(type, StructType):
        objects = [{key.lower(): item for key, item in members or ()} for members in values]
        names = {field.name for field in type.fields}
        for members, row in zip(objects, rows, strict=True):
            if unknown := members.keys() - names:
                raise Misfit(row, f'{{"{min(unknown)}":…}}')
        fields = [_fit_json([each.get(f.name) for each in objects], f.type, rows) for f in type.fields]
        return pa.StructArray.from_arrays(fields, fields=list(arrow_type(type)), mask=is_null)
    items = [item for value in values for item in value or ()]
    owners = [row for value, row in zip(values, rows, strict=True) for _ in value or ()]
    if isinstance(type, ArrayType):
        inner = _fit_json(items, type.element, owners)
    elif isinstance(type, MapType):
        halves = [
            _fit_json([item[at] for item in items], half, owners)
            for at, half in enumerate((type.key, type.value))
        ]
        inner = pa.StructArray.from_arrays(halves, names=["key", "value"])
    else:
        raise UnsupportedError(f"importing values of type {type}")
    offsets = pa.array(accumulate([len(value or ()) for value in values], initial=0), pa.int32())
    return pa.ListArray.from_arrays(offsets, inner, mask=is_null)
