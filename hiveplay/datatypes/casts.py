"""Converting a value from one type to another. What does not convert becomes NULL, not an error."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from math import floor, isfinite
from typing import TypeAlias

from hiveplay.datatypes.coercion import DECIMAL, Group, group_of
from hiveplay.datatypes.decimals import EXACT, fitter, parse_decimal
from hiveplay.datatypes.instants import from_clock, parse_instant, to_clock, zone_of
from hiveplay.datatypes.intervals import parse_day_time, parse_year_month
from hiveplay.datatypes.printing import json_formatter, primitive_formatter
from hiveplay.datatypes.stray_bytes import decode_text, encode_text, replace_strays
from hiveplay.datatypes.temporal import (
    date_to_timestamp,
    split_seconds,
    text_to_date,
    text_to_timestamp,
    timestamp_of,
    timestamp_to_date,
)
from hiveplay.datatypes.types import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    ROW_ID_TYPE,
    STRING,
    TIMESTAMP,
    TIMESTAMP_LOCAL_TZ,
    VOID,
    ArrayType,
    CharType,
    DecimalType,
    HiveType,
    MapType,
    StructType,
    UnionType,
    Value,
    VarcharType,
)
from hiveplay.errors import ArgumentError, HiveError, NoMatchingMethodError
from hiveplay.java.numbers import BLANKS, format_double, parse_double, to_float, truncate, wrap

Converter: TypeAlias = Callable[[Value], Value]

#: How many bits each integer type has.
BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}

_PLAIN_INTEGER = re.compile(r"[+-]?[0-9]+")
_INTEGER = re.compile(r"\s*([+-]?)(?=[\d.])0*(\d{0,19})(?:\.\d*)?\s*", re.ASCII)
_FALSE_WORDS = ("", "0", "no", "off", "false")

#: The Java classes that cast to these types. They refuse an argument by listing their signatures.
JAVA_CASTS = {
    "boolean": "UDFToBoolean",
    "tinyint": "UDFToByte",
    "smallint": "UDFToShort",
    "int": "UDFToInteger",
    "bigint": "UDFToLong",
    "float": "UDFToFloat",
    "double": "UDFToDouble",
    "string": "UDFToString",
}


def identity(value: Value) -> Value:
    """What `converter` returns where values stay as they are, so that a caller can skip it."""
    return value


def _to_null(value: Value) -> None:
    return None


@cache
def converter(source: HiveType, target: HiveType) -> Converter:
    """Return the function that casts a value, which may be NULL."""
    convert = _conversion(source, target)
    if convert in (identity, _to_null):
        return convert
    return lambda value: None if value is None else convert(value)


@cache
def strict_reader(type: HiveType) -> Converter:
    """Like a cast from STRING, except that an integer takes only a sign and digits: `5.0` is NULL."""
    cast = converter(STRING, type)
    if type.is_integral:
        return lambda text: cast(text) if _PLAIN_INTEGER.fullmatch(text) else None
    return cast


def cast_detour(source: HiveType, target: HiveType) -> HiveType:
    """Return the type through which a CAST takes its operand, which for most is the operand's own.

    Hive's older casts get any decimal as a DECIMAL(38,18), so that one of 21 digits becomes a NULL string.
    """
    if isinstance(source, DecimalType) and target.name in JAVA_CASTS:
        whole, most = source.precision - source.scale, DECIMAL.precision - DECIMAL.scale
        if whole > most or source.scale > DECIMAL.scale:
            return DECIMAL
    return source


def is_convertible(source: HiveType, target: HiveType) -> bool:
    """Tell whether any value of one type converts to the other."""
    return _conversion(source, target) is not _to_null


def check_cast(source: HiveType, target: HiveType) -> None:
    """Raise the error with which Hive refuses a CAST, if it does."""
    group = group_of(source)
    if target.is_instant and group and group not in (Group.DATE, Group.STRING):
        wanted = "string/date/timestamp/timestamp with time zone types"
        raise ArgumentError(f"CAST as TIMESTAMP WITH LOCAL TIME ZONE only allows{wanted}")
    if source in (target, VOID):
        return
    if group is None:
        raise HiveError(f"ClassCastException {source} cannot be cast to {target}")
    if target.name in JAVA_CASTS:
        if group == Group.INTERVAL or (source == BINARY and target != STRING):
            raise NoMatchingMethodError(no_cast_method(source, target))
    elif target == DATE and group not in (Group.DATE, Group.STRING):
        raise ArgumentError("CAST as DATE only allows date,string, or timestamp types")
    elif target == BINARY and group != Group.STRING:
        raise ArgumentError("Only string, char, varchar or binary data can be cast into binary data types.")
    elif not is_convertible(source, target):
        # Hive finds this out only with the first value.
        raise HiveError(f"RuntimeException Cannot convert {source} to {target}")


def no_cast_method(source: HiveType, target: HiveType) -> str:
    choices = {*JAVA_CASTS, "decimal(38,18)", "timestamp", "void"} - {target.name}
    choices |= {
        "boolean": {"date"},
        "int": {"struct<writeid:bigint,bucketid:int,rowid:bigint>"},
        "bigint": {"bigint"},
        "string": {"binary", "date", "string", str(TIMESTAMP_LOCAL_TZ)},
    }.get(target.name, set())
    java = f"org.apache.hadoop.hive.ql.udf.{JAVA_CASTS[target.name]}"
    listed = "".join(f"_FUNC_({choice})  " for choice in sorted(choices))
    return f"No matching method for class {java} with ({source}). Possible choices: {listed}"


def _conversion(source: HiveType, target: HiveType) -> Converter:
    if source in (target, VOID):
        return identity
    if not target.is_primitive:
        return _to_container(source, target)
    if (source, target) == (ROW_ID_TYPE, INT):
        # Its bucket, by which an UPDATE or a DELETE chooses the reducer.
        return lambda row_id: row_id[1] >> 16 & 0xFFF
    if target.is_text:
        return _to_text(source, target)
    if isinstance(source, CharType) and target != BINARY:
        return _then(_to_string(source), _conversion(STRING, target))
    if target.is_instant:
        return _to_instant(source, zone_of(target))
    if source.is_instant and target in (DATE, TIMESTAMP):
        return _then(partial(to_clock, zone=zone_of(source)), _conversion(TIMESTAMP, target))
    if source.is_instant and target == BOOLEAN:
        return _then(_to_string(source), _conversion(STRING, target))
    if target.is_integral:
        return _to_integer(source, BITS[target.name])
    if isinstance(target, DecimalType):
        return _then(_to_decimal(source), fitter(target))
    return _TO_SIMPLE.get(target.name, lambda source: _to_null)(source)


def _then(first: Converter, second: Converter) -> Converter:
    if first is identity or second is _to_null:
        return second
    if first is _to_null or second is identity:
        return first
    return lambda value: None if (between := first(value)) is None else second(between)


def _to_container(source: HiveType, target: HiveType) -> Converter:
    match source, target:
        case ArrayType(), ArrayType():
            element = converter(source.element, target.element)
            return identity if element is identity else lambda items: [element(item) for item in items]
        case MapType(), MapType():
            key, value = converter(source.key, target.key), converter(source.value, target.value)
            return lambda entries: {key(k): value(v) for k, v in entries.items()}
        case StructType(), StructType():
            fields = [converter(a.type, b.type) for a, b in zip(source.fields, target.fields, strict=False)]
            missing = (None,) * (len(target.fields) - len(fields))
            return lambda values: (*[cast(v) for cast, v in zip(fields, values, strict=False)], *missing)
        case UnionType(), UnionType() if len(source.alternatives) == len(target.alternatives):
            return _to_container(StructType(source.fields), StructType(target.fields))
    return _to_null


def _to_string(source: HiveType) -> Converter:
    if isinstance(source, CharType):
        return lambda text: text.rstrip(" ")
    if source == BOOLEAN:
        return lambda truth: "TRUE" if truth else "FALSE"
    if source == BINARY:
        return decode_text
    if not source.is_primitive:
        return json_formatter(source)
    return identity if source.is_text else primitive_formatter(source)


def _to_text(source: HiveType, target: HiveType) -> Converter:
    match target:
        case CharType(length):
            return _then(_to_string(source), lambda text: replace_strays(text)[:length].ljust(length))
        case VarcharType(length):
            return _then(_to_string(source), lambda text: replace_strays(text)[:length])
    return _to_string(source)


def parse_integer(text: str, bits: int) -> int | None:
    """Read a whole number as a cast does: it drops a fraction, and gives None on overflow."""
    match = _INTEGER.fullmatch(text)
    if not match or not _may_be_number(text):
        return None
    return _within(int(match[1] + (match[2] or "0")), bits)


def _may_be_number(text: str) -> bool:
    """Hive asks for a digit in so short a text, and so refuses "." though it reads " . " as 0."""
    return len(text) > 2 or any(map(str.isdigit, text))


def _within(number: int, bits: int) -> int | None:
    return number if -(1 << bits - 1) <= number < 1 << bits - 1 else None


def _to_integer(source: HiveType, bits: int) -> Converter:
    if source.is_integral:
        return identity if BITS[source.name] <= bits else lambda number: wrap(number, bits)
    if source.is_floating:
        return lambda number: wrap(truncate(number, max(bits, 32)), bits)
    if source.is_text:
        return lambda text: parse_integer(text, bits)
    if isinstance(source, DecimalType):
        return lambda number: _within(int(number), bits)
    if source == TIMESTAMP:
        return lambda timestamp: _within(floor(timestamp), bits)
    return int if source == BOOLEAN else _to_null


def _timestamp_to_double(timestamp: Decimal) -> float:
    seconds, nanos = split_seconds(timestamp)
    return seconds + nanos / 1e9


def _to_double(source: HiveType) -> Converter:
    if source.is_text:
        return parse_double
    if source == TIMESTAMP:
        return _timestamp_to_double
    if source.is_floating:
        return identity
    return float if source.is_numeric or source == BOOLEAN else _to_null


def _to_decimal(source: HiveType) -> Converter:
    """Convert to a decimal of any scale. A floating-point number goes by the digits that it prints with."""
    if source.is_text:
        return parse_decimal
    if source.is_floating:
        digits = primitive_formatter(source)
        return lambda number: Decimal(digits(number)) if isfinite(number) else None
    if source == TIMESTAMP:
        return lambda timestamp: Decimal(format_double(_timestamp_to_double(timestamp)))
    if isinstance(source, DecimalType):
        return identity
    return Decimal if source.is_integral or source == BOOLEAN else _to_null


def _to_boolean(source: HiveType) -> Converter:
    if source.is_text:
        return lambda text: text.lower() not in _FALSE_WORDS
    return bool if source.is_numeric or source == TIMESTAMP else _to_null


def _to_date(source: HiveType) -> Converter:
    return text_to_date if source.is_text else timestamp_to_date if source == TIMESTAMP else _to_null


def _to_timestamp(source: HiveType) -> Converter:
    """A whole number counts milliseconds, but a fraction counts seconds."""
    if source.is_text:
        return text_to_timestamp
    if source.is_integral or source == BOOLEAN:
        return lambda millis: timestamp_of(EXACT.scaleb(int(millis), -3))
    if source.is_numeric:
        return _then(_to_decimal(DOUBLE if source == FLOAT else source), timestamp_of)
    return date_to_timestamp if source == DATE else _to_null


def _to_instant(source: HiveType, zone: str) -> Converter:
    if source.is_text:
        return partial(parse_instant, zone=zone)
    if source in (DATE, TIMESTAMP):
        return _then(_conversion(source, TIMESTAMP), partial(from_clock, zone=zone))
    return identity if source.is_instant else _to_null


def _from_text(parse: Converter) -> Callable[[HiveType], Converter]:
    return lambda source: parse if source.is_text else _to_null


_TO_SIMPLE: dict[str, Callable[[HiveType], Converter]] = {
    "boolean": _to_boolean,
    "float": lambda source: _then(_to_double(source), to_float),
    "double": _to_double,
    "date": _to_date,
    "timestamp": _to_timestamp,
    "binary": _from_text(encode_text),
    "interval_year_month": _from_text(lambda text: parse_year_month(text.strip(BLANKS))),
    "interval_day_time": _from_text(lambda text: parse_day_time(text.strip(BLANKS))),
}
