"""A result's batches as an Arrow table, as Python's rows and as lines of text, each a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.api.python_values import python_converter
from hiveplay.datatypes import types
from hiveplay.datatypes.casts import identity
from hiveplay.datatypes.types import STRING, ArrayType, HiveType, MapType, StructType, UnionType, Value
from hiveplay.vectors.columns import (
    arrow_type,
    list_offsets,
    map_distinct,
    patch,
    rebuild_lists,
    rebuild_structs,
    ticks_of,
    to_array,
    to_values,
)
from hiveplay.vectors.stray_bytes import without_strays
from hiveplay.vectors.text_conversion import has_plain_years, is_finite, print_column

#: So many rows become Python's objects at a time.
_STEP = 8192
#: Text that starts with a letter or a digit, and holds none of these, needs no care in a CSV file.
_MAY_NEED_QUOTES = r'^[^\pL\pN]|^$|[",\r\n]'


def batch_of(rows: Iterable[Sequence[Value]], hive_types: Sequence[HiveType]) -> list[pa.Array]:
    rows = list(rows)
    return [to_array([row[index] for row in rows], type) for index, type in enumerate(hive_types)]


def arrow_table(
    names: Sequence[str], hive_types: Sequence[HiveType], batches: Iterable[Sequence[pa.Array]], start: int
) -> pa.Table:
    """Return the rows from `start` on, in the types that other programs expect rather than the executor's."""
    converted = [list(map(_exported, arrays, hive_types)) for arrays in batches]
    columns = [pa.chunked_array([each[i] for each in converted], _type(t)) for i, t in enumerate(hive_types)]
    return pa.Table.from_arrays(columns, names=list(names)).slice(start)


def _exported(values: pa.Array, hive_type: HiveType) -> pa.Array:
    type = _type(hive_type)
    match hive_type:
        case ArrayType(element):
            return rebuild_lists(values, lambda items: _exported(items, element))
        case StructType() | UnionType():
            fields = list(map(_exported, values.flatten(), [field.type for field in hive_type.fields]))
            return rebuild_structs(values, fields, type)
        case MapType(key, value) if not values.flatten().field(0).null_count:
            keys, items = map(_exported, values.flatten().flatten(), (key, value))
            return pa.MapArray.from_arrays(list_offsets(values), keys, items, type, mask=values.is_null())
        case MapType():
            pass
        case _ if hive_type == types.DATE and not has_plain_years(values):
            pass
        case _ if values.type == type:
            return values
        case _ if pa.types.is_timestamp(type) and has_plain_years(values):
            if (ticks := ticks_of(values, "us")) is not None:
                return ticks.view(type)
    return pa.array(_python_values(values, hive_type), type)


def _type(hive_type: HiveType) -> pa.DataType:
    match hive_type:
        case ArrayType(element):
            return pa.list_(_type(element))
        case MapType(key, value):
            return pa.map_(_type(key), _type(value))
        case StructType() | UnionType():
            return pa.struct([(field.name, _type(field.type)) for field in hive_type.fields])
        case _ if hive_type.is_instant:
            return pa.timestamp("us", "UTC")
        case types.TIMESTAMP:
            return pa.timestamp("us")
        case types.INTERVAL_DAY_TIME:
            return pa.duration("us")
    return arrow_type(hive_type)


def python_rows(batches: Iterable[Sequence[pa.Array]], hive_types: Sequence[HiveType]) -> Iterator[Any]:
    """Yield an iterator over the rows of each few thousand, as a cursor gives them."""
    for arrays in batches:
        for start in range(0, len(arrays[0]), _STEP):
            pieces = [array.slice(start, _STEP) for array in arrays]
            yield zip(*map(_python_values, pieces, hive_types), strict=True)


def _python_values(values: pa.Array, hive_type: HiveType) -> list[Any]:
    """Python makes a date or a time five times faster than Arrow does."""
    if hive_type == types.DATE and has_plain_years(values):
        return _each(date.fromordinal, pc.add(values.view(pa.int32()), date(1970, 1, 1).toordinal()))
    if hive_type == types.TIMESTAMP and has_plain_years(values):
        return _each(datetime.fromisoformat, print_column(values, hive_type))
    convert, own = python_converter(hive_type), to_values(values, hive_type)
    return own if convert is identity else list(map(convert, own))


def _each(convert: Callable[[Any], Any], values: pa.Array) -> list[Any]:
    if values.null_count:
        return [None if value is None else convert(value) for value in values.to_pylist()]
    return list(map(convert, values.to_pylist()))


def lines_of(
    arrays: Sequence[pa.Array],
    hive_types: Sequence[HiveType],
    separator: str,
    null: str,
    quote: Callable[[str], str] | None = None,
    no_fraction: str = "",
) -> str:
    """Return a batch's rows, one to a line.

    `quote` is called for the fields of a CSV that may need it. `no_fraction` follows a time without one.
    """
    columns = []
    for values, type in zip(arrays, hive_types, strict=True):
        texts = print_column(without_strays(values), type)
        if quote and not type.is_numeric:
            is_odd = pc.match_substring_regex(texts, _MAY_NEED_QUOTES)
            texts = patch(texts, is_odd, texts, lambda odd: map_distinct(odd, STRING, STRING, quote))
        if no_fraction and type == types.TIMESTAMP:
            ends = pc.if_else(pc.match_substring(texts, "."), "", no_fraction)
            texts = pc.binary_join_element_wise(texts, ends, "")
        columns.append(texts.fill_null(null))
    return _joined(pc.binary_join_element_wise(*columns, separator), "\n")


def json_lines_of(
    arrays: Sequence[pa.Array], row_type: StructType, show: Callable[[Value, HiveType], str], between: str
) -> str:
    """Return a batch's rows as JSON objects. `show` writes the values that Hive's own JSON has otherwise."""
    from hiveplay.vectors.printing import concat, print_json

    parts: list[pa.Array | str] = []
    for values, field in zip(map(without_strays, arrays), row_type.fields, strict=True):
        type = field.type
        if type.is_numeric and (not type.is_floating or is_finite(values)):
            texts = print_column(values, type)
        elif type.is_text or type in (types.DATE, types.TIMESTAMP, types.BOOLEAN):
            texts = print_json(values, type)
        else:
            texts = to_array([show(value, type) for value in to_values(values, type)], STRING)
        parts += [f"{', ' if parts else '{'}{show(field.name, STRING)}: ", texts.fill_null("null")]
    return _joined(concat(*parts, "}"), between)


def _joined(lines: pa.Array, between: str) -> str:
    text: str = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), between)[0].as_py()
    return text
