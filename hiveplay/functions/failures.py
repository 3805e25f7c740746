"""Failures that a function's own checks let through, and that Hive meets only with a value."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.casts import is_convertible
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.errors import DataError
from hiveplay.java.exceptions import JavaError

_JAVA_TYPES = {
    "String": "java.lang.String",
    "Integer": "java.lang.Integer",
    "Text": "org.apache.hadoop.io.Text",
    "IntWritable": "org.apache.hadoop.io.IntWritable",
    "LongWritable": "org.apache.hadoop.io.LongWritable",
}


def check_converts(source: HiveType, target: HiveType) -> None:
    """Refuse at once an argument on whose every value Hive would fail."""
    if not is_convertible(source, target):
        raise JavaError("RuntimeException", f"Cannot convert {source} to {target}")


def method_failure(method: str, values: Sequence[Value], problem: str, hint: str | None = None) -> DataError:
    """Word the failure of one of Hive's older, reflective functions.

    `method` lists its result type, its class and its parameters' types: "Text UDFReplace Text Text Text".
    """
    returns, java_class, *parameters = [_JAVA_TYPES.get(word, word) for word in method.split()]
    passed = ",".join(["null" if value is None else str(value) for value in values[: len(parameters)]])
    return DataError(
        f"Unable to execute method public {returns} org.apache.hadoop.hive.ql.udf.{java_class}"
        f".evaluate({','.join(parameters)}) with arguments {{{passed}}}:{problem}",
        hint=hint,
    )
