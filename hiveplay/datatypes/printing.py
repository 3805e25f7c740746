"""How values print in a result: primitives bare, and arrays, maps and structs in Hive's near-JSON."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from json.encoder import encode_basestring
from typing import TypeAlias

from hiveplay.datatypes.decimals import format_decimal
from hiveplay.datatypes.instants import format_instant, zone_of
from hiveplay.datatypes.intervals import format_day_time, format_year_month
from hiveplay.datatypes.stray_bytes import replace_strays
from hiveplay.datatypes.temporal import format_date, format_timestamp
from hiveplay.datatypes.types import ArrayType, DecimalType, HiveType, MapType, StructType, UnionType, Value
from hiveplay.java.numbers import format_double, format_float

Formatter: TypeAlias = Callable[[Value], str]

_PRIMITIVES: dict[str, Formatter] = {
    "boolean": lambda value: "true" if value else "false",
    "float": format_float,
    "double": format_double,
    "decimal": format_decimal,
    **dict.fromkeys(("string", "varchar", "char"), replace_strays),
    "binary": lambda value: value.decode(errors="replace"),
    "date": format_date,
    "timestamp": format_timestamp,
    "interval_year_month": format_year_month,
    "interval_day_time": format_day_time,
}


def format_value(value: Value, type: HiveType) -> str:
    """Print a value as a result row shows it."""
    return "NULL" if value is None else formatter(type)(value)


@cache
def formatter(type: HiveType) -> Formatter:
    """Return what prints a result column's values other than NULL. Only there a decimal shows its scale."""
    if isinstance(type, DecimalType):
        pattern = f".{type.scale}f"
        return lambda value: format(value, pattern)
    return primitive_formatter(type) if type.is_primitive else json_formatter(type)


def primitive_formatter(type: HiveType) -> Formatter:
    """Return the type's `toString` in Java."""
    if type.is_instant:
        return partial(format_instant, zone=zone_of(type))
    return _PRIMITIVES.get(type.name, str)


@cache
def json_formatter(type: HiveType) -> Formatter:
    """Return what prints a value, NULL included, as it shows inside an array, a map or a struct."""
    show = _json_formatter(type)
    return lambda value: "null" if value is None else show(value)


def _json_formatter(type: HiveType) -> Formatter:
    match type:
        case ArrayType():
            element = json_formatter(type.element)
            return lambda items: f"[{','.join([element(item) for item in items])}]"
        case MapType():
            key, value = json_formatter(type.key), json_formatter(type.value)
            return lambda entries: f"{{{','.join([f'{key(k)}:{value(v)}' for k, v in entries.items()])}}}"
        case StructType():
            fields = [(f'"{field.name}":', json_formatter(field.type)) for field in type.fields]
            return lambda values: (
                f"{{{','.join([label + show(v) for (label, show), v in zip(fields, values, strict=True)])}}}"
            )
        case UnionType():
            slots = [json_formatter(alternative) for alternative in type.alternatives]
            return lambda union: f"{{{union[0]}:{slots[union[0]](union[1 + union[0]])}}}"
    if type.is_text:
        return lambda text: encode_basestring(replace_strays(text))
    bare = primitive_formatter(type)
    return (lambda value: f'"{bare(value)}"') if type.name.startswith(("date", "timestamp")) else bare
