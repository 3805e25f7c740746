"""How Hive words the failure of one of its older, reflective functions on a value."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import Value
from hiveplay.errors import DataError

_JAVA_TYPES = {
    "String": "java.lang.String",
    "Integer": "java.lang.Integer",
    "Text": "org.apache.hadoop.io.Text",
    "IntWritable": "org.apache.hadoop.io.IntWritable",
    "LongWritable": "org.apache.hadoop.io.LongWritable",
}


def method_failure(method: str, values: Sequence[Value], problem: str, hint: str | None = None) -> DataError:
    """`method` lists a result type, a class and the parameters' types: "Text UDFReplace Text Text Text"."""
    returns, java_class, *parameters = [_JAVA_TYPES.get(word, word) for word in method.split()]
    passed = ",".join(["null" if value is None else str(value) for value in values[: len(parameters)]])
    return DataError(
        f"Unable to execute method public {returns} org.apache.hadoop.hive.ql.udf.{java_class}"
        f".evaluate({','.join(parameters)}) with arguments {{{passed}}}:{problem}",
        hint=hint,
    )
