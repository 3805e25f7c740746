"""Results as Thrift's structures: a schema, and pages of rows in columns."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from TCLIService import constants, ttypes
from thrift.Thrift import TType

from hiveplay.commands.result import Result
from hiveplay.datatypes.types import (
    BINARY,
    BOOLEAN,
    FLOAT,
    CharType,
    DecimalType,
    Field,
    HiveType,
    VarcharType,
)
from hiveplay.vectors.columns import content, nulls, patch, to_array
from hiveplay.vectors.stray_bytes import without_strays
from hiveplay.vectors.text_conversion import print_column


class _Encoding(NamedTuple):
    #: The member of the union `TColumn`.
    member: str
    element_type: int
    #: The element's code in an `array`. A string has none.
    code: str = ""


_TEXT = _Encoding("stringVal", TType.STRING)
#: All other types travel as text.
_ENCODINGS = {
    "boolean": _Encoding("boolVal", TType.BOOL, "b"),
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


class Pager:
    """Cuts a result into pages, from its first row on."""

    def __init__(self, result: Result) -> None:
        self._types = [column.type for column in result.columns]
        self._batches = result.batches() if result.batches else iter([_batch_of(result)])
        #: What is left of the batch at hand. At the end it has no columns.
        self._rest = next(self._batches, [])
        self._offset = 0

    @property
    def is_at_end(self) -> bool:
        return not self._rest

    def page(self, count: int) -> Any:
        """Return the next rows as a `TRowSet`."""
        pieces, start = [], self._offset
        while self._rest and (room := start + count - self._offset):
            pieces.append([column[:room] for column in self._rest])
            self._offset += len(pieces[-1][0])
            has_more = len(self._rest[0]) > room
            self._rest = [column[room:] for column in self._rest] if has_more else next(self._batches, [])
        columns = [
            _column(pa.concat_arrays([piece[at] for piece in pieces]) if pieces else nulls(0, type), type)
            for at, type in enumerate(self._types)
        ]
        return ttypes.TRowSet(startRowOffset=start, rows=[], columns=columns)


def _batch_of(result: Result) -> list[pa.Array]:
    rows = list(result.rows)
    return [
        without_strays(to_array([row[at] for row in rows], column.type))
        for at, column in enumerate(result.columns)
    ]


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


def _column(values: pa.Array, type: HiveType) -> Any:
    member, element_type, code = _ENCODINGS.get(type.name, _TEXT)
    if not len(values):
        elements = b""
    elif type == BOOLEAN:
        elements = _big_endian(values.cast(pa.int8()), code)
    elif code:
        elements = _big_endian(_widened(values) if type == FLOAT else values, code)
    else:
        elements = _with_lengths(values if type == BINARY else print_column(values, type).cast(pa.binary()))
    return ttypes.TColumn(**{member: _PackedColumn(element_type, len(values), elements, _null_bits(values))})


def _widened(floats: pa.Array) -> pa.Array:
    """Hive sends a FLOAT as the double of its digits, so that 0.1 stays 0.1."""
    # For larger numbers, Java's digits are not always the fewest.
    is_large = pc.greater_equal(pc.abs(floats), 1e7)
    digits = patch(floats.cast(pa.string()), is_large, floats, lambda large: print_column(large, FLOAT))
    return digits.cast(pa.float64())


def _big_endian(numbers: pa.Array, code: str) -> bytes:
    numbers = numbers.fill_null(0) if numbers.null_count else numbers
    width = numbers.type.byte_width
    elements = array(
        code, numbers.buffers()[1].slice(numbers.offset * width, len(numbers) * width).to_pybytes()
    )
    if sys.byteorder == "little":
        elements.byteswap()
    return elements.tobytes()


def _with_lengths(strings: pa.Array) -> bytes:
    strings = strings.fill_null(b"")
    lengths = pa.py_buffer(_big_endian(pc.binary_length(strings), "i"))
    prefixes = pa.Array.from_buffers(pa.binary(4), len(strings), [None, lengths]).cast(pa.binary())
    return content(pc.binary_join_element_wise(prefixes, strings, b""))


def _null_bits(values: pa.Array) -> bytes:
    """The first row is the lowest bit of the first byte, as in Arrow. No zero bytes need trail."""
    if not values.null_count:
        return b""
    bits = int.from_bytes(values.is_null().buffers()[1], "little") & ((1 << len(values)) - 1)
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")
