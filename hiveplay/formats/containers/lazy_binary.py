"""Hive's LazyBinary encoding of values: the default in an RCFile, and an option in a SequenceFile.

The functions on single values define it. Whole columns of the common types take shorter ways.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial
from math import floor

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import fit
from hiveplay.datatypes.stray_bytes import decode_text, encode_text
from hiveplay.datatypes.types import (
    BINARY,
    DATE,
    STRING,
    TIMESTAMP,
    ArrayType,
    DecimalType,
    HiveType,
    MapType,
    StructType,
    UnionType,
    Value,
)
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats.columnar.file_types import map_leaves
from hiveplay.formats.containers import bytewise
from hiveplay.formats.containers.bytewise import EMPTY, constant
from hiveplay.formats.containers.container import CUT_SHORT, Cursor, sized, vint
from hiveplay.formats.model import Layout, Rows
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.java.numbers import wrap
from hiveplay.vectors.columns import (
    arrow_type,
    map_distinct,
    null_where,
    patch,
    seconds_of,
    ticks_of,
    to_array,
    to_values,
)
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.stray_bytes import decode_column, encode_column
from hiveplay.vectors.text_conversion import is_within

_FIXED = {
    name: struct.Struct(f">{code}")
    for name, code in {"boolean": "?", "tinyint": "b", "smallint": "h", "float": "f", "double": "d"}.items()
}
_VARIABLE = {"int": 32, "bigint": 64, "date": 32}
#: In an RCFile an empty field is NULL, so this stands for the empty STRING.
_EMPTY_STRING = constant(b"\xbf")
_FLAG = 1 << 31


def _read(cursor: Cursor, type: HiveType, *, is_whole: bool = False) -> Value:
    """Text and nested values start with their length, unless they are a whole field."""
    if type.name in _FIXED:
        return _FIXED[type.name].unpack(cursor.take(_FIXED[type.name].size))[0]
    if type.name in _VARIABLE:
        return wrap(cursor.vint(), _VARIABLE[type.name])
    if type.is_text or type == BINARY:
        return cursor.sized() if type == BINARY else decode_text(cursor.sized())
    if type == TIMESTAMP or type.is_instant:
        return _read_timestamp(cursor)
    if isinstance(type, DecimalType):
        scale, digits = cursor.vint(), int.from_bytes(cursor.sized(), signed=True)
        return fit(Decimal(f"{digits}e{-scale}"), type) if abs(scale) <= 38 and abs(digits) < 10**38 else None
    if type.is_primitive:
        raise UnsupportedError(f"values of type {type} in LazyBinary")
    return _read_nested(cursor if is_whole else Cursor(cursor.take(cursor.integer())), type)


def _read_nested(cursor: Cursor, type: HiveType) -> Value:
    match type:
        case ArrayType():
            return _read_items(cursor, [type.element], cursor.vint())
        case MapType():
            items = _read_items(cursor, [type.key, type.value], cursor.vint())
            pairs = [pair for pair in zip(items[::2], items[1::2], strict=True) if pair[0] is not None]
            firsts = dict(reversed(pairs))
            return {key: firsts[key] for key, _ in pairs}
        case UnionType():
            if not 0 <= (tag := cursor.integer(1)) < len(type.alternatives):
                raise OSError(f"a union has the tag {tag}")
            value = _read(cursor, type.alternatives[tag]) if cursor.remaining else None
            return tag, *[value if slot == tag else None for slot in range(len(type.alternatives))]
    assert isinstance(type, StructType)
    values: list[Value] = []
    for start in range(0, len(type.fields), 8):
        # Fields that were added later are missing at the end.
        types = [field.type for field in type.fields[start : start + 8]]
        values += _read_items(cursor, types, 1) if cursor.remaining else [None] * len(types)
    return tuple(values)


def _read_items(cursor: Cursor, types: list[HiveType], repeats: int) -> list[Value]:
    """A bit for each item tells whether it is there."""
    present = cursor.take((len(types) * repeats + 7) // 8)
    return [
        _read(cursor, type) if present[at // 8] >> at % 8 & 1 else None
        for at, type in enumerate(types * repeats)
    ]


def _read_timestamp(cursor: Cursor) -> Decimal:
    """31 bits of seconds, and if the flag is set the nanoseconds' digits in reverse and perhaps more bits."""
    head = int.from_bytes(cursor.take(4))
    digits = cursor.vint() if head & _FLAG else 0
    seconds = head % _FLAG + (wrap(cursor.vint(), 24) * _FLAG if digits < 0 else 0)
    nanos = int(str(~digits if digits < 0 else digits)[::-1].ljust(9, "0")[:9])
    return Decimal(seconds * 10**9 + nanos).scaleb(-9)


def _written(value: Value, type: HiveType, *, is_whole: bool = False) -> bytes:
    if type.name in _FIXED:
        return _FIXED[type.name].pack(value)
    if type.name in _VARIABLE:
        return vint(value)
    if type.is_text or type == BINARY:
        return sized(bytes(value) if type == BINARY else encode_text(value))
    if type == TIMESTAMP or type.is_instant:
        seconds: int = floor(value)
        high, low = divmod(seconds, _FLAG)
        digits = int(f"{int((value - seconds).scaleb(9)):09}"[::-1])
        rest = vint(~digits) + vint(high) if high else vint(digits) if digits else b""
        return (low | _FLAG * bool(rest)).to_bytes(4) + rest
    if isinstance(type, DecimalType):
        digits = int(f"{value:.{type.scale}f}".replace(".", ""))
        return vint(type.scale) + sized(digits.to_bytes(digits.bit_length() // 8 + 1, signed=True))
    if type.is_primitive:
        raise UnsupportedError(f"values of type {type} in LazyBinary")
    data = _written_nested(value, type)
    return data if is_whole else len(data).to_bytes(4) + data


def _written_nested(value: Value, type: HiveType) -> bytes:
    match type:
        case ArrayType():
            return vint(len(value)) + _written_items([(item, type.element) for item in value])
        case MapType():
            pairs = [zip(entry, (type.key, type.value), strict=True) for entry in value.items()]
            return vint(len(value)) + _written_items([item for pair in pairs for item in pair])
        case UnionType():
            tag, item = value[0], value[1 + value[0]]
            return bytes([tag]) + (b"" if item is None else _written(item, type.alternatives[tag]))
    assert isinstance(type, StructType)
    fields = [(item, field.type) for item, field in zip(value, type.fields, strict=True)]
    return b"".join([_written_items(fields[start : start + 8]) for start in range(0, len(fields), 8)])


def _written_items(items: Sequence[tuple[Value, HiveType]]) -> bytes:
    present = sum([1 << at for at, (item, _) in enumerate(items) if item is not None])
    values = [_written(item, type) for item, type in items if item is not None]
    return present.to_bytes((len(items) + 7) // 8, "little") + b"".join(values)


def _read_column(fields: Iterable[bytes | None], type: HiveType) -> pa.Array:
    values = [None if data is None else _read(Cursor(data), type, is_whole=True) for data in fields]
    return map_leaves(
        to_array(values, type),
        type,
        lambda leaf, leaf_type: fit_text(leaf, leaf_type) if leaf_type.is_text else leaf,
    )


def _written_column(values: pa.Array, type: HiveType) -> pa.Array:
    items = to_values(values, type)
    return to_array([None if item is None else _written(item, type, is_whole=True) for item in items], BINARY)


class LazyBinaryRows(LineFormat):
    """LazyBinarySerDe: a row is a struct."""

    counts_raw_size = True
    is_text = False

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        records = _read_column(block.lines, StructType(self.layout.columns))
        return Rows([records.field(index) for index in wanted], len(records))

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        type = StructType(self.layout.columns)
        return _written_column(pa.StructArray.from_arrays(columns, fields=list(arrow_type(type))), type)


class LazyBinaryFields:
    """LazyBinaryColumnarSerDe."""

    def __init__(self, layout: Layout) -> None:
        self._types = layout.types

    def parse(self, fields: pa.Array, index: int) -> pa.Array:
        type, fields = self._types[index], null_where(pc.equal(fields, EMPTY), fields)
        if type == STRING:
            fields = patch(
                fields, pc.equal(fields, _EMPTY_STRING), fields, lambda f: pa.repeat(EMPTY, len(f))
            )
        if type.is_text or type == BINARY:
            return fields if type == BINARY else fit_text(decode_column(fields), type)
        if type.name in _VARIABLE:
            width = pa.int64() if type.name == "bigint" else pa.int32()
            return bytewise.from_vints(fields).cast(width, safe=False).view(arrow_type(type))
        if type.name in _FIXED:
            if not is_within(bytewise.sizes(fields), size := _FIXED[type.name].size, size):
                raise OSError(f"{CUT_SHORT}, or a column of it is not {type}")
            if type.name == "boolean":
                return pc.not_equal(fields, constant(b"\0"))
            return bytewise.from_big_endian(fields, arrow_type(type))
        if type == TIMESTAMP or type.is_instant:
            is_odd = pc.not_equal(bytewise.sizes(fields), 4)
            seconds = bytewise.from_big_endian(null_where(is_odd, fields), pa.int64())
            values = seconds_of(seconds.view(pa.timestamp("s")))
            return patch(values, is_odd, fields, lambda odd: _read_column(odd.to_pylist(), type))
        if isinstance(type, DecimalType):
            return _parse_decimals(fields, type)
        return _read_column(fields.to_pylist(), type)

    def print(self, values: pa.Array, index: int) -> pa.Array:
        return _print(values, self._types[index]).fill_null(EMPTY)


def _parse_decimals(fields: pa.Array, type: DecimalType) -> pa.Array:
    """Hive writes each value with its own scale, and then the number of bytes."""
    scales, digits = bytewise.first_bytes(fields), pc.binary_replace_slice(fields, 0, 2, b"")
    values = pa.nulls(len(fields), arrow_type(type))
    for scale in scales.drop_null().unique().to_pylist():
        if 0 <= scale <= 38:
            values = patch(
                values,
                pc.equal(scales, scale),
                digits,
                partial(bytewise.from_unscaled_bytes, scale=scale, type=type),
            )
    return values


def _print(values: pa.Array, type: HiveType) -> pa.Array:
    if type == STRING:
        fields = encode_column(values)
        return pc.if_else(pc.equal(fields, EMPTY), _EMPTY_STRING, fields)
    if type == BINARY and pc.equal(values, EMPTY).true_count:
        raise DataError(
            "LazyBinaryColumnarSerde cannot serialize a non-null zero length binary field.",
            hint="Store the table as ORC, or write NULL instead.",
        )
    if type.is_text or type == BINARY:
        return values if type == BINARY else encode_column(values)
    if type.name in _VARIABLE:
        return bytewise.vints(values.view(pa.int32()) if type == DATE else values)
    if type.name in _FIXED:
        return bytewise.big_endian(values.cast(pa.int8()) if type.name == "boolean" else values)
    if isinstance(type, DecimalType):
        digits = bytewise.unscaled_bytes(values)
        return bytewise.joined(constant(vint(type.scale)), bytewise.vints(bytewise.sizes(digits)), digits)
    if type == TIMESTAMP or type.is_instant:
        seconds = ticks_of(values, "s")
        if seconds is not None and is_within(seconds := seconds.view(pa.int64()), 0, _FLAG - 1):
            return bytewise.big_endian(seconds.cast(pa.int32()))
        return map_distinct(values, type, BINARY, lambda value: _written(value, type))
    return _written_column(values, type)
