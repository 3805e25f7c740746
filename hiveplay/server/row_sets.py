"""Results as Thrift's structures: a schema, and pages of rows in columns."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from TCLIService import constants, ttypes
from thrift.Thrift import TType

from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.types import BINARY, FLOAT, CharType, DecimalType, Field, HiveType, Value, VarcharType
from hiveplay.java.numbers import format_float


class _Encoding(NamedTuple):
    #: The member of the union `TColumn`.
    member: str
    element_type: int
    #: The element's code in a `struct` format. A string has none.
    code: str = ""


_TEXT = _Encoding("stringVal", TType.STRING)
#: All other types travel as text.
_ENCODINGS = {
    "boolean": _Encoding("boolVal", TType.BOOL, "?"),
    "tinyint": _Encoding("byteVal", TType.BYTE, "b"),
    "smallint": _Encoding("i16Val", TType.I16, "h"),
    "int": _Encoding("i32Val", TType.I32, "i"),
    "bigint": _Encoding("i64Val", TType.I64, "q"),
    "float": _Encoding("doubleVal", TType.DOUBLE, "d"),
    "double": _Encoding("doubleVal", TType.DOUBLE, "d"),
    "binary": _Encoding("binaryVal", TType.STRING),
}
_TYPE_IDS = {name.lower(): number for number, name in constants.TYPE_NAMES.items()} | {
    "void": ttypes.TTypeId.NULL_TYPE,
    "timestamp with local time zone": 22,
}
_AS_DIGITS = bytes.maketrans(b"\0\1", b"01")
_pack_length = struct.Struct(">i").pack


@dataclass(frozen=True)
class _PackedColumn:
    """Stands in for `TI32Column` and its like, which make several calls for each value that they write."""

    element_type: int
    length: int
    elements: bytes
    nulls: bytes

    def write(self, protocol: Any) -> None:
        protocol.writeFieldBegin("values", TType.LIST, 1)
        protocol.writeListBegin(self.element_type, self.length)
        protocol.trans.write(self.elements)
        protocol.writeFieldBegin("nulls", TType.STRING, 2)
        protocol.writeBinary(self.nulls)
        protocol.writeFieldStop()


def table_schema(columns: Sequence[Field]) -> Any:
    return ttypes.TTableSchema(
        [
            ttypes.TColumnDesc(column.name, _description(column.type), position, column.comment)
            for position, column in enumerate(columns, 1)
        ]
    )


def row_set(columns: Sequence[Field], rows: Sequence[tuple[Value, ...]], offset: int) -> Any:
    values = zip(*rows, strict=True) if rows else [()] * len(columns)
    return ttypes.TRowSet(
        startRowOffset=offset,
        rows=[],
        columns=[_column(each, column.type) for each, column in zip(values, columns, strict=True)],
    )


def _description(type: HiveType) -> Any:
    """As in Hive, a nested type is described as a primitive one, by its kind alone."""
    sizes = {}
    if isinstance(type, DecimalType):
        sizes = {constants.PRECISION: type.precision, constants.SCALE: type.scale}
    elif isinstance(type, CharType | VarcharType):
        sizes = {constants.CHARACTER_MAXIMUM_LENGTH: type.length}
    qualifiers = ttypes.TTypeQualifiers({name: ttypes.TTypeQualifierValue(n) for name, n in sizes.items()})
    entry = ttypes.TPrimitiveTypeEntry(_TYPE_IDS[type.name], qualifiers if sizes else None)
    return ttypes.TTypeDesc([ttypes.TTypeEntry(primitiveEntry=entry)])


def _column(values: Sequence[Value], type: HiveType) -> Any:
    member, element_type, code = _ENCODINGS.get(type.name, _TEXT)
    nulls = _bitmap([value is None for value in values])
    if type == FLOAT:
        # Hive widens a FLOAT by way of its digits, so that 0.1 stays 0.1.
        values = [value and float(format_float(value)) for value in values]
    if code:
        numbers = [0 if value is None else value for value in values] if nulls else values
        elements = struct.pack(f">{len(values)}{code}", *numbers)
    elif type == BINARY:
        elements = _with_lengths([value or b"" for value in values])
    else:
        show = formatter(type)
        elements = _with_lengths([b"" if v is None else show(v).encode("utf-8", "replace") for v in values])
    return ttypes.TColumn(**{member: _PackedColumn(element_type, len(values), elements, nulls)})


def _with_lengths(strings: Sequence[bytes]) -> bytes:
    return b"".join(chain.from_iterable(zip(map(_pack_length, map(len, strings)), strings, strict=True)))


def _bitmap(flags: Sequence[bool]) -> bytes:
    """The first flag is the lowest bit of the first byte. As in Java's `BitSet`, no zero bytes trail."""
    bits = int(b"0" + bytes(flags).translate(_AS_DIGITS)[::-1], 2)
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")
