"""Functions that lay numbers and other values out as text."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.datatypes.printing import primitive_formatter
from hiveplay.datatypes.types import (
    BIGINT,
    BINARY,
    DOUBLE,
    SMALLINT,
    STRING,
    TINYINT,
    VOID,
    DecimalType,
    HiveType,
    Value,
)
from hiveplay.errors import ArgumentCountError, ArgumentTypeError, DataError
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.java.exceptions import JavaError
from hiveplay.java.formatter import Boxed, java_format

_JAVA_CLASSES = {
    "boolean": "java.lang.Boolean",
    "tinyint": "java.lang.Byte",
    "smallint": "java.lang.Short",
    "int": "java.lang.Integer",
    "bigint": "java.lang.Long",
    "float": "java.lang.Float",
    "double": "java.lang.Double",
    "char": "org.apache.hadoop.hive.common.type.HiveChar",
    "varchar": "org.apache.hadoop.hive.common.type.HiveVarchar",
    "timestamp": "org.apache.hadoop.hive.common.type.Timestamp",
    "date": "org.apache.hadoop.hive.serde2.io.DateWritableV2",
    "binary": "org.apache.hadoop.io.BytesWritable",
    "interval_year_month": "org.apache.hadoop.hive.serde2.io.HiveIntervalYearMonthWritable",
    "interval_day_time": "org.apache.hadoop.hive.serde2.io.HiveIntervalDayTimeWritable",
}


def _wrong_type(name: str, index: int, wanted: Sequence[str], found: HiveType) -> ArgumentTypeError:
    choices = " or ".join([f'"{word}"' for word in wanted])
    problem = f'Argument {index + 1} of function {name} must be {choices}, but "{found}" was found.'
    return ArgumentTypeError(index, problem)


def _boxer(type: HiveType) -> Callable[[Value], Boxed | None]:
    java_class = _JAVA_CLASSES.get(type.name, "java.lang.String")
    write = (lambda data: data.hex(" ")) if type == BINARY else primitive_formatter(type)
    return lambda value: None if value is None else Boxed(java_class, value, write(value))


@generic("printf")
def printf(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the first argument with its `%s`, `%d`, `%.2f` and so on filled in by Java's `String.format`.

    > SELECT printf('%s: %05d, %.1f%%', 'shop', 42, 12.35);
    shop: 00042, 12.4%
    """
    if not arguments:
        raise ArgumentCountError(
            "The function PRINTF(String format, Obj... args) needs at least one arguments."
        )
    if not (arguments[0].type.is_text or arguments[0].type == VOID):
        raise _wrong_type("PRINTF", 0, ["string"], arguments[0].type)
    for index, argument in enumerate(arguments):
        if not argument.type.is_primitive:
            raise _wrong_type("PRINTF", index, ["PRIMITIVE"], argument.type)
    takes = [DOUBLE if isinstance(a.type, DecimalType) else a.type for a in arguments[1:]]
    boxers = [_boxer(type) for type in takes]

    def fill(template: str | None, *values: Value) -> str | None:
        if template is None:
            return None
        return java_format(template, [box(value) for box, value in zip(boxers, values, strict=True)])

    return BoundScalar((STRING, *takes), STRING, fill, accepts_nulls=True)


@generic("format_number")
def format_number(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a number with commas and so many decimals, or in a pattern of Java's `DecimalFormat`.

    > SELECT format_number(1234567.891, 2), format_number(0.256, '0.0%');
    1,234,567.89	25.6%
    """
    from hiveplay.java.decimal_format import decimal_format, format_places

    if len(arguments) != 2:
        raise ArgumentCountError("The function FORMAT_NUMBER(X, D or F) needs two arguments.")
    number, layout = arguments
    integers = ["tinyint", "smallint", "int", "bigint"]
    if not (number.type.is_numeric or number.type == VOID):
        raise _wrong_type("FORMAT_NUMBER", 0, [*integers, "double", "float", "decimal"], number.type)
    if not (layout.type.is_integral or layout.type in (STRING, VOID)):
        raise _wrong_type("FORMAT_NUMBER", 1, [*integers, "string"], layout.type)
    takes = (number.type, layout.type)
    if number.type in (TINYINT, SMALLINT) or layout.type in (TINYINT, SMALLINT, BIGINT):
        # Hive's checks let these types through, and then it fails on every value.
        problem = f"format_number cannot take ({number.type}, {layout.type})"
        raise JavaError("ClassCastException", problem, hint="Write CAST(… AS INT) around the integer.")

    def with_places(value: Value, places: int) -> str:
        if places < 0:
            raise DataError(f'Argument 2 of function FORMAT_NUMBER must be >= 0, but "{places}" was found')
        return format_places(value, places)

    if layout.type != STRING:
        return BoundScalar(takes, STRING, with_places)
    if not layout.is_constant:
        raise ArgumentTypeError(1, "Format string passed must be a constant STRING.")
    write = decimal_format(layout.value or "").format
    return BoundScalar(takes, STRING, lambda value, _: write(value))
