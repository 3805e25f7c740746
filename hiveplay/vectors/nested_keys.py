"""Values of any type as columns that Arrow sorts and compares as Hive does.

Arrow cannot sort or group nested values, so each becomes bytes that sort as it does.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.vectors.columns import dates_as_days, null_where, rebuild_lists
from hiveplay.vectors.indexes import INDEX, ZERO, number
from hiveplay.vectors.stray_bytes import encode_column

_NAN = pa.scalar(math.nan, pa.float64())
_MAGNITUDE = (1 << 63) - 1
#: Each value starts with one of these marks, in the order in which they sort. `_END` ends a list or a text.
_END, _FIRST_NULL, _NEGATIVE, _PRESENT, _LAST_NULL = [pa.scalar(bytes([n]), pa.binary()) for n in range(5)]
_NONE = pa.scalar(b"", pa.binary())


def primitive_key(column: pa.Array, type: HiveType) -> pa.Array:
    if type.is_floating:
        # As integers, the bits put -0.0 before 0.0 and NaN last, once those of negative numbers are flipped.
        numbers = column.cast(pa.float64())
        is_nan = pc.not_equal(numbers, numbers)
        bits = (pc.if_else(is_nan, _NAN, numbers) if is_nan.true_count else numbers).view(INDEX)
        return pc.bit_wise_xor(bits, pc.multiply(pc.less(bits, ZERO).cast(INDEX), number(_MAGNITUDE)))
    if type.name in ("boolean", "void"):
        return column.cast(pa.int8())
    return encode_column(column) if type.is_text else column


def nested_key(column: pa.Array, type: HiveType, *, nulls_last: bool = False) -> pa.Array:
    """Return bytes that sort as the values do. NULL stays NULL. Inside a value it sorts first or last."""
    return null_where(column.is_null(), _encoded(column, type, _LAST_NULL if nulls_last else _FIRST_NULL))


def _encoded(column: pa.Array, type: HiveType, null: pa.Scalar) -> pa.Array:
    """No value's bytes are the start of another's, so those of several can follow one another."""

    def in_turn(structs: pa.Array, types: Sequence[HiveType]) -> list[pa.Array]:
        return [_encoded(field, type, null) for field, type in zip(structs.flatten(), types, strict=True)]

    match type:
        case StructType() | UnionType():
            marks = null_where(column.is_null(), pa.repeat(_PRESENT, len(column)))
            parts = [marks, *in_turn(column, [field.type for field in type.fields])]
        case ArrayType():
            items = rebuild_lists(column, lambda items: _encoded(items, type.element, null))
            parts = [_PRESENT, pc.binary_join(items, _NONE), _END]
        case MapType():
            items = rebuild_lists(column, lambda pairs: _joined(*in_turn(pairs, [type.key, type.value])))
            parts = [_PRESENT, pc.binary_join(items, _NONE), _END]
        case _:
            parts = _primitive_parts(primitive_key(column, type))
    joined = _joined(*parts)
    return joined.fill_null(null) if joined.null_count else joined


def _primitive_parts(key: pa.Array) -> list[pa.Array | pa.Scalar]:
    if pa.types.is_binary(key.type):
        return [_PRESENT, pc.replace_substring(key, b"\0", b"\0\1"), _END, _END]
    key = dates_as_days(key)
    # Behind their sign, numbers in two's complement sort by their bytes, the highest first.
    signs = pc.if_else(pc.less(key, pa.scalar(0, key.type)), _NEGATIVE, _PRESENT)
    return [signs, pc.binary_reverse(key.view(pa.binary(key.type.byte_width)).cast(pa.binary()))]


def _joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _NONE)
