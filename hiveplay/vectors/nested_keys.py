"""Values of any type as columns that Arrow sorts and compares as Hive does.

Arrow cannot sort or group nested values, so each becomes bytes that sort as it does.
"""

from __future__ import annotations

import math

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.vectors.columns import null_where, rebuild_lists
from hiveplay.vectors.indexes import INDEX, ZERO, number
from hiveplay.vectors.stray_bytes import encode_column

_NAN = pa.scalar(math.nan, pa.float64())
_MAGNITUDE = (1 << 63) - 1
_NONE, _LOW, _MIDDLE, _HIGH = [pa.scalar(data, pa.binary()) for data in (b"", b"\0", b"\1", b"\2")]


def primitive_key(column: pa.Array, type: HiveType) -> pa.Array:
    if type.is_floating:
        # As integers, the bits put -0.0 before 0.0 and NaN last, once those of negative numbers are flipped.
        numbers = column.cast(pa.float64())
        bits = pc.if_else(pc.is_nan(numbers), _NAN, numbers).view(INDEX)
        return pc.if_else(pc.less(bits, ZERO), pc.bit_wise_xor(bits, number(_MAGNITUDE)), bits)
    if type.name in ("boolean", "void"):
        return column.cast(pa.int8())
    return encode_column(column) if type.is_text else column


def nested_key(column: pa.Array, type: HiveType, *, nulls_last: bool = False) -> pa.Array:
    """Return bytes that sort as the values do, and none the start of another. NULL stays NULL."""

    def part(values: pa.Array, type: HiveType) -> pa.Array:
        marked = _joined(_MIDDLE, nested_key(values, type, nulls_last=nulls_last))
        return marked.fill_null(_HIGH if nulls_last else _LOW)

    def each(lists: pa.Array, *types: HiveType) -> pa.Array:
        def encoded(items: pa.Array) -> pa.Array:
            return _joined(_MIDDLE, *map(part, items.flatten() if len(types) > 1 else [items], types))

        return _joined(pc.binary_join(rebuild_lists(lists, encoded), _NONE), _LOW)

    match type:
        case StructType() | UnionType():
            parts = map(part, column.flatten(), [field.type for field in type.fields])
            return null_where(column.is_null(), _joined(pa.repeat(_NONE, len(column)), *parts))
        case ArrayType():
            return each(column, type.element)
        case MapType():
            return each(column, type.key, type.value)
    key = primitive_key(column, type)
    if pa.types.is_binary(key.type):
        return _joined(pc.replace_substring(key, b"\0", b"\0\1"), _LOW, _LOW)
    key = key.view(pa.int32()) if pa.types.is_date32(key.type) else key
    # Behind their sign, numbers in two's complement sort by their bytes, the highest first.
    signs = pc.if_else(pc.less(key, pa.scalar(0, key.type)), _LOW, _MIDDLE)
    return _joined(signs, pc.binary_reverse(key.view(pa.binary(key.type.byte_width)).cast(pa.binary())))


def _joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _NONE)
