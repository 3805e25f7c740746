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
from hiveplay.vectors.slices import bytes_of
from hiveplay.vectors.stray_bytes import encode_column

_NAN = pa.scalar(math.nan, pa.float64())
_MAGNITUDE = (1 << 63) - 1
#: Each inner value starts with one of these marks, in their order. `_END` ends a list or a text.
_END, _FIRST_NULL, _PRESENT, _LAST_NULL = [bytes([n]) for n in range(4)]
_BEYOND = 1 << 31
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
    return _encoded(column, type, _LAST_NULL if nulls_last else _FIRST_NULL)


def _encoded(column: pa.Array, type: HiveType, null: bytes) -> pa.Array:
    """No value's bytes are the start of another's, so those of several can follow one another."""

    def marked(values: pa.Array, type: HiveType) -> pa.Array:
        present = pc.binary_replace_slice(_encoded(values, type, null), 0, 0, _PRESENT)
        return present.fill_null(null) if present.null_count else present

    def in_turn(structs: pa.Array, types: Sequence[HiveType]) -> pa.Array:
        fields = list(map(marked, structs.flatten(), types))
        return pc.binary_join_element_wise(*fields, _NONE) if fields else pa.repeat(_NONE, len(structs))

    match type:
        case StructType() | UnionType():
            return null_where(column.is_null(), in_turn(column, [field.type for field in type.fields]))
        case ArrayType():
            items = rebuild_lists(column, lambda items: marked(items, type.element))
        case MapType():
            items = rebuild_lists(column, lambda pairs: in_turn(pairs, [type.key, type.value]))
        case _:
            return _primitive_bytes(primitive_key(column, type))
    return _ended(pc.binary_join(items, _NONE), _END)


def _primitive_bytes(key: pa.Array) -> pa.Array:
    if pa.types.is_binary(key.type):
        has_zeros = pc.min(bytes_of(key)).as_py() == 0
        return _ended(pc.replace_substring(key, b"\0", b"\0\1") if has_zeros else key, 2 * _END)
    # Behind their sign, numbers in two's complement sort by their bytes, the highest first.
    key = dates_as_days(key)
    if pa.types.is_integer(key.type):
        return _highest_first(pc.bit_wise_xor(key, pa.scalar(-1 << key.type.bit_width - 1, key.type)))
    signs = pc.greater_equal(key, pa.scalar(0, key.type)).cast(pa.int8())
    return pc.binary_join_element_wise(_highest_first(signs), _highest_first(key), _NONE)


def _highest_first(numbers: pa.Array) -> pa.Array:
    return pc.binary_reverse(numbers.view(pa.binary(numbers.type.byte_width)).cast(pa.binary()))


def _ended(values: pa.Array, end: bytes) -> pa.Array:
    return pc.binary_replace_slice(values, _BEYOND, _BEYOND, end)
