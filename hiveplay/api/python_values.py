"""Hive's values as a Python program sees and gives them. docs/python.md has the table.

They differ from hiveplay's own values (`datatypes.types`) in that a date is a `date`, a timestamp a
`datetime`, a day-time interval a `timedelta` and a struct a `dict`. Outside Python's years 1 to 9999, a date
or a timestamp is what the result of a job shows in Hive.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from hiveplay.datatypes import types
from hiveplay.datatypes.casts import converter, identity
from hiveplay.datatypes.temporal import (
    epoch_day,
    make_timestamp,
    python_date,
    python_datetime,
    reread_date,
    reread_timestamp,
)
from hiveplay.datatypes.types import ArrayType, Field, HiveType, MapType, StructType, UnionType, Value


@cache
def python_converter(hive_type: HiveType) -> Callable[[Value], Any]:
    """Return what turns a value of the type, or NULL, into Python's."""
    convert = _non_null_converter(hive_type)
    return identity if convert is identity else lambda value: None if value is None else convert(value)


def _non_null_converter(hive_type: HiveType) -> Callable[[Value], Any]:
    match hive_type:
        case ArrayType():
            element = python_converter(hive_type.element)
            return identity if element is identity else lambda items: [element(item) for item in items]
        case MapType():
            key = python_converter(hive_type.key) if hive_type.key.is_primitive else identity
            value = python_converter(hive_type.value)
            return lambda entries: {key(k): value(v) for k, v in entries.items()}
        case StructType() | UnionType():
            names, row = [field.name for field in hive_type.fields], row_converter(hive_type.fields)
            return lambda values: dict(zip(names, row(values), strict=True))
        case types.DATE:
            return lambda day: None if (shown := reread_date(day)) is None else python_date(shown)
        case types.TIMESTAMP:
            return lambda at: None if (shown := reread_timestamp(at)) is None else python_datetime(shown)
        case _ if hive_type.is_instant:
            in_utc = python_converter(types.TIMESTAMP)
            return lambda at: (moment := in_utc(at)) and moment.replace(tzinfo=UTC)
        case types.INTERVAL_DAY_TIME:
            return lambda seconds: timedelta(microseconds=int(seconds * 10**6))
    return identity


def row_converter(columns: Sequence[Field]) -> Callable[[Sequence[Value]], tuple[Any, ...]]:
    converters = [python_converter(column.type) for column in columns]
    return lambda row: tuple([convert(value) for convert, value in zip(converters, row, strict=True)])


def from_python(value: Any, hive_type: HiveType) -> Value:
    """Return Python's value as one of the type. Raise ValueError where Hive would quietly give NULL."""
    if (value := unwrapped(value)) is None:
        return None
    match hive_type:
        case ArrayType(element) if is_collection(value):
            return [from_python(item, element) for item in value]
        case MapType(key, item) if isinstance(value, Mapping) or is_collection(value):
            return {from_python(k, key): from_python(v, item) for k, v in dict(value).items()}
        case StructType(fields) if isinstance(value, Mapping) or is_collection(value):
            return row_from_python(value, fields)
    converted = _cast(value, hive_type) if hive_type.is_primitive else None
    if converted is None:
        raise ValueError(f"{value!r} is not of type {hive_type}")
    return converted


def row_from_python(row: Any, columns: Sequence[Field]) -> tuple[Value, ...]:
    """Take a value for each column in order, or a mapping by name, in which a missing column is NULL."""
    names = [column.name.lower() for column in columns]
    if isinstance(row, Mapping):
        by_name = {str(name).lower(): value for name, value in row.items()}
        if unknown := sorted(by_name.keys() - names):
            raise ValueError(f"{unknown[0]!r} is not one of the columns ({', '.join(names)})")
        values = [by_name.get(name) for name in names]
    else:
        values = list(row) if is_collection(row) else [row]
    if len(values) != len(columns):
        raise ValueError(f"{row!r} does not have one value for each of ({', '.join(names)})")
    return tuple([from_python(value, column.type) for value, column in zip(values, columns, strict=True)])


def unwrapped(value: Any) -> Any:
    """Unwrap the values of NumPy and pandas, without importing either."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    return value.tolist() if type(value).__module__ == "numpy" else value


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def _cast(value: Any, target: HiveType) -> Value:
    """Cast as Hive does, but give None where a number would lose its fraction or wrap around."""
    match value:
        case bool():
            return converter(types.BOOLEAN, target)(value)
        case int() | float() | Decimal() if target.is_integral:
            is_whole = math.isfinite(value) and value == int(value)
            return converter(types.STRING, target)(str(int(value))) if is_whole else None
        case float() if target.is_numeric or target.is_text:
            return converter(types.DOUBLE, target)(value)
        case int() | Decimal() if target.is_numeric or target.is_text:
            return converter(types.STRING, target)(f"{Decimal(value):f}")
        case int() if target == types.BOOLEAN:
            return {0: False, 1: True}.get(value)
        case str() if target == types.BOOLEAN:
            return {"false": False, "true": True}.get(value.lower())
        case str():
            return converter(types.STRING, target)(value)
        case bytes() | bytearray() if target == types.BINARY:
            return bytes(value)
        case datetime() if target.is_instant:
            return make_timestamp(value.astimezone(UTC))
        case date() if target.is_text or target in (types.DATE, types.TIMESTAMP):
            if isinstance(value, datetime):
                return converter(types.TIMESTAMP, target)(_to_timestamp(value))
            return converter(types.DATE, target)(epoch_day(value))
    return None


def _to_timestamp(moment: datetime) -> Decimal:
    """A TIMESTAMP has no zone, so a moment that has one is read off the local clock."""
    return make_timestamp(moment.astimezone() if moment.tzinfo else moment)
