"""Hive's two hashes of a value. `hash()` and bucketing version 1 use Java's, and version 2 uses Murmur3."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import TypeAlias

from hiveplay.datatypes.decimals import format_decimal
from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.temporal import split_seconds
from hiveplay.datatypes.types import (
    ArrayType,
    Field,
    HiveType,
    MapType,
    StructType,
    UnionType,
    Value,
    ZonedType,
)
from hiveplay.java.hashes import big_decimal_hash, bytes_hash, combine, long_hash, murmur3
from hiveplay.java.numbers import double_bits, float_bits, to_float, wrap

Hasher: TypeAlias = Callable[[Value], int]


def _unscaled(value: Decimal) -> tuple[int, int]:
    whole, _, fraction = format_decimal(value).partition(".")
    return int(whole + fraction), len(fraction)


def _timestamp_hash(timestamp: Decimal) -> int:
    seconds, nanos = split_seconds(timestamp)
    return long_hash(seconds << 30 | nanos)


def _day_time_hash(interval: Decimal) -> int:
    seconds = int(interval)
    return wrap((17 * 37 + long_hash(seconds)) * 37 + int((interval - seconds).scaleb(9)))


def _variable_length(number: int) -> bytes:
    """Encode an integer as Hadoop's `WritableUtils` does."""
    if -112 <= number <= 127:
        return number.to_bytes(1, signed=True)
    size = ~number if number < 0 else number
    body = size.to_bytes((size.bit_length() + 7) // 8)
    return ((-120 if number < 0 else -112) - len(body)).to_bytes(1, signed=True) + body


def _timestamp_bytes(timestamp: Decimal) -> bytes:
    """Return a timestamp as Hive writes it: 31 bits of seconds, the nanoseconds reversed, and the rest."""
    seconds, nanos = split_seconds(timestamp)
    high, digits = seconds >> 31, int(f"{nanos:09}"[::-1])
    data = (seconds & 0x7FFFFFFF | bool(high or nanos) << 31).to_bytes(4)
    if high:
        return data + _variable_length(~digits) + _variable_length(high)
    return data + _variable_length(digits) if nanos else data


def _decimal_bytes(value: Decimal) -> bytes:
    unscaled = _unscaled(value)[0]
    return unscaled.to_bytes((~unscaled if unscaled < 0 else unscaled).bit_length() // 8 + 1, signed=True)


_JAVA: dict[str, Hasher] = {
    "bigint": long_hash,
    "float": float_bits,
    "double": lambda number: long_hash(double_bits(number)),
    "decimal": lambda number: big_decimal_hash(*_unscaled(number)),
    "string": lambda text: bytes_hash(encode_text(text), 0),
    "varchar": lambda text: bytes_hash(encode_text(text)),
    "char": lambda text: bytes_hash(encode_text(text.rstrip(" "))),
    "binary": bytes_hash,
    "timestamp": _timestamp_hash,
    ZonedType.name: lambda at: wrap(long_hash(split_seconds(at)[0]) + 51 * split_seconds(at)[1]),
    "interval_day_time": _day_time_hash,
}

#: The bytes that Murmur3 gets. Booleans and tinyints are their own hashes.
_MURMUR_INPUT: dict[str, Callable[[Value], bytes]] = {
    "smallint": struct.Struct(">h").pack,
    "int": struct.Struct(">i").pack,
    "bigint": struct.Struct(">q").pack,
    # Hive takes the bits as an integer, and writes that integer as a floating-point number.
    "float": lambda number: struct.pack(">f", to_float(float_bits(number))),
    "double": lambda number: struct.pack(">d", double_bits(number)),
    "decimal": _decimal_bytes,
    "string": encode_text,
    "varchar": encode_text,
    "char": lambda text: encode_text(text.rstrip(" ")),
    "binary": bytes,
    "date": struct.Struct(">i").pack,
    "timestamp": _timestamp_bytes,
    ZonedType.name: _timestamp_bytes,
    "interval_year_month": struct.Struct(">i").pack,
    "interval_day_time": lambda interval: struct.pack(">i", _day_time_hash(interval)),
}


@cache
def hasher(type: HiveType, murmur: bool = False) -> Hasher:
    """Return the hash of the type's values. That of NULL is 0."""
    code = _hasher(type, murmur)
    return lambda value: 0 if value is None else code(value)


def _hasher(type: HiveType, murmur: bool) -> Hasher:
    match type:
        case ArrayType():
            element = hasher(type.element, murmur)
            return lambda items: combine([element(item) for item in items])
        case MapType():
            # Hive leaves a map's values to the older hash in either case.
            key, value = hasher(type.key, murmur), hasher(type.value)
            return lambda entries: wrap(sum([key(k) ^ value(v) for k, v in entries.items()]))
        case StructType():
            fields = [hasher(field.type, murmur) for field in type.fields]
            return lambda values: combine([code(v) for code, v in zip(fields, values, strict=True)])
        case UnionType():
            slots = [hasher(alternative, murmur) for alternative in type.alternatives]
            return lambda union: slots[union[0]](union[1 + union[0]])
    if murmur and (encode := _MURMUR_INPUT.get(type.name)):
        return lambda value: murmur3(encode(value))
    return _JAVA.get(type.name, int)


def row_hasher(types: Sequence[HiveType], murmur: bool = False) -> Callable[[Sequence[Value]], int]:
    """Return the hash of a row of such values, as `hash(a, b)` and bucketing compute it."""
    return hasher(StructType(tuple(Field("", type) for type in types)), murmur)


def bucket_number(hash_code: int, buckets: int) -> int:
    """Return the bucket, or the reducer, that a row with this hash goes to."""
    return (hash_code & 0x7FFFFFFF) % buckets
