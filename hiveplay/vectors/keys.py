"""Sorting and grouping by keys of any Hive type."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import EXACT
from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType, Value
from hiveplay.plan.operators import Order
from hiveplay.vectors.columns import to_values
from hiveplay.vectors.indexes import FALSE, INDEX, TRUE, ZERO, append, count_up, is_true, number, where
from hiveplay.vectors.radix_sort import LEAST_ROWS, radix_order
from hiveplay.vectors.stray_bytes import encode_column

ASCENDING = Order()
_NAN = pa.scalar(math.nan, pa.float64())
_MAGNITUDE = (1 << 63) - 1


def comparable(column: pa.Array, type: HiveType) -> pa.Array:
    """Return a column that Arrow sorts, groups and compares as Hive's shuffle does `column`.

    The functions below take such columns.
    """
    if type.is_floating:
        # As integers, the bits put -0.0 before 0.0 and NaN last, once those of negative numbers are flipped.
        numbers = column.cast(pa.float64())
        bits = pc.if_else(pc.is_nan(numbers), _NAN, numbers).view(INDEX)
        return pc.if_else(pc.less(bits, ZERO), pc.bit_wise_xor(bits, number(_MAGNITUDE)), bits)
    if type.name in ("boolean", "void"):
        return column.cast(pa.int8())
    if type.is_text:
        return encode_column(column)
    if type.is_primitive:
        return column
    if isinstance(type, StructType) and type.fields and all(field.type.is_integral for field in type.fields):
        return _encoded_integers(column)
    encode = _encoder(type)
    return pa.array([None if v is None else encode(v) for v in to_values(column, type)], pa.binary())


def groupable(column: pa.Array, type: HiveType) -> pa.Array:
    """Like `comparable`, but -0.0 is 0.0, as it is to Hive's operators though not to its shuffle."""
    return comparable(pc.add(column, pa.scalar(0, column.type)) if type.is_floating else column, type)


def _encoded_integers(structs: pa.Array) -> pa.Array:
    """Do what `_encoder` does to a struct of integers, such as ROW__ID, on whole columns."""
    empty, one, zero = [pa.scalar(mark, pa.binary()) for mark in (b"", b"\1", b"\0")]
    parts = []
    for values in structs.flatten():
        biased = pc.bit_wise_xor(values.cast(INDEX), number(~_MAGNITUDE))
        big_endian = pc.binary_reverse(biased.view(pa.binary(8)).cast(pa.binary()))
        parts += [pc.if_else(values.is_valid(), one, zero), big_endian]
    joined = pc.binary_join_element_wise(*parts, empty, null_handling="replace")
    return (
        pc.if_else(structs.is_valid(), joined, pa.scalar(None, pa.binary())) if structs.null_count else joined
    )


def _encoder(type: HiveType) -> Callable[[Value], bytes]:
    """Return a function that gives bytes which sort as the values do, and none the start of another."""
    match type:
        case StructType() | UnionType():
            fields = [_nullable(field.type) for field in type.fields]
            return lambda values: b"".join([f(v) for f, v in zip(fields, values, strict=True)])
        case ArrayType():
            item = _nullable(type.element)
            return lambda items: b"".join([b"\1" + item(i) for i in items]) + b"\0"
        case MapType():
            key, value = _nullable(type.key), _nullable(type.value)
            return lambda entries: b"".join([b"\1" + key(k) + value(v) for k, v in entries.items()]) + b"\0"
    return _encode_primitive


def _nullable(type: HiveType) -> Callable[[Value], bytes]:
    encode = _encoder(type)
    return lambda value: b"\0" if value is None else b"\1" + encode(value)


def _encode_primitive(value: Value) -> bytes:
    match value:
        case str():
            return _encode_primitive(encode_text(value))
        case bytes():
            return value.replace(b"\0", b"\0\1") + b"\0\0"
        case float():
            (bits,) = struct.unpack(">q", struct.pack(">d", math.nan if math.isnan(value) else value))
            value = bits ^ _MAGNITUDE if bits < 0 else bits
        case Decimal():
            return (int(value.scaleb(38, EXACT)) + (1 << 255)).to_bytes(32)
    return int(value + (1 << 63)).to_bytes(8)


def _sortable(keys: Sequence[pa.Array], orders: Sequence[Order]) -> tuple[list[pa.Array], list[str]]:
    """Arrow has one place for the NULLs of all keys, so a key that has any gets a flag in front of it."""
    columns, directions = [], []
    for key, order in zip(keys, orders, strict=True):
        if key.null_count:
            columns.append(key.is_valid())
            directions.append("ascending" if order.nulls_first else "descending")
        columns.append(key)
        directions.append("descending" if order.descending else "ascending")
    return columns, directions


def _by(columns: list[pa.Array], directions: list[str]) -> tuple[pa.RecordBatch, list[tuple[str, str]]]:
    names = [str(index) for index in range(len(columns))]
    return pa.RecordBatch.from_arrays(columns, names), list(zip(names, directions, strict=True))


def sort_order(keys: Sequence[pa.Array], orders: Sequence[Order], length: int) -> pa.Array:
    """Return the indexes of the rows in sorted order, ties in the order that they have now."""
    if not keys or length < 2:
        return count_up(length)
    if length >= LEAST_ROWS:
        return radix_order(keys, orders)
    table, sort_keys = _by(*_sortable(keys, orders))
    return pc.sort_indices(table, sort_keys=sort_keys).view(INDEX)


def first_rows(keys: Sequence[pa.Array], orders: Sequence[Order], length: int, count: int) -> pa.Array:
    """Return the first `count` of `sort_order`, without sorting the rest."""
    rows = None
    if length > 16 * count:
        # The last of the best `count` in a sample is a bound that no row after it in the first key can beat.
        sample = keys[0].take(pa.arange(0, length, math.isqrt(length // count) if count else 1))
        bound = sample[sort_order([sample], orders[:1], len(sample))[max(count - 1, 0)].as_py()]
        backwards = Order(not orders[0].descending, not orders[0].nulls_first)
        rows = where(pc.invert(sorts_before(keys[:1], [bound], [backwards])))
        keys, length = [key.take(rows) for key in keys], len(rows)
    order = sort_order(keys, orders, length)[:count]
    return order if rows is None else rows.take(order)


def run_starts(keys: Sequence[pa.Array], length: int) -> pa.Array:
    """Return whether each of one or more rows differs from the row before it, as the first one does."""
    changes = pa.repeat(FALSE, length - 1)
    for key in keys:
        changes = pc.or_(changes, _differ(key[1:], key[:-1]))
    return pa.concat_arrays([pa.repeat(TRUE, 1), changes])


def run_offsets(keys: Sequence[pa.Array], length: int) -> pa.Array:
    """Return where each run of rows with equal keys starts, and lastly `length`."""
    return append(where(run_starts(keys, length)), length)


def _differ(left: pa.Array, right: pa.Array) -> pa.Array:
    differ = pc.not_equal(left, right)
    return pc.coalesce(differ, pc.xor(left.is_valid(), right.is_valid())) if differ.null_count else differ


def sorts_before(keys: Sequence[pa.Array], border: Sequence[pa.Scalar], orders: Sequence[Order]) -> pa.Array:
    """Return whether each row sorts before the one row `border`."""
    answer = None
    for key, value, order in reversed(list(zip(keys, border, orders, strict=True))):
        if value.is_valid:
            before = pc.greater(key, value) if order.descending else pc.less(key, value)
            before = pc.coalesce(before, TRUE if order.nulls_first else FALSE)
        else:
            before = pa.repeat(FALSE, len(key)) if order.nulls_first else key.is_valid()
        if answer is not None:
            ties = is_true(pc.equal(key, value)) if value.is_valid else key.is_null()
            before = pc.or_(before, pc.and_(ties, answer))
        answer = before
    return answer


def group_numbers(keys: Sequence[pa.Array], length: int) -> tuple[pa.Array, int]:
    """Number the different keys in the order of their first rows. Return each row's, and their count."""
    if not keys:
        return pa.repeat(ZERO, length), 1
    numbers, count = _numbered(keys[0])
    for key in keys[1:]:
        if count == length:
            break
        digits, base = _numbered(key)
        numbers, count = _numbered(pc.add(pc.multiply(numbers, number(base)), digits))
    return numbers, count


def _numbered(key: pa.Array) -> tuple[pa.Array, int]:
    encoded = pc.dictionary_encode(key, null_encoding="encode")
    return encoded.indices.cast(INDEX), len(encoded.dictionary)
