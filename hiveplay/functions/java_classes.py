"""The Java classes of Hive's own functions, which CREATE FUNCTION may give another name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import count

from hiveplay.datatypes.types import BIGINT
from hiveplay.errors import NoMatchingMethodError
from hiveplay.functions.definitions import Argument, BoundScalar, Function, ScalarFunction, types_of
from hiveplay.functions.registry import builtin

#: The classes in `java_classes.tsv` are named from here down.
_PACKAGE = "org.apache.hadoop.hive.ql.udf."
_ROW_SEQUENCE = "org.apache.hadoop.hive.contrib.udf.UDFRowSequence"


@cache
def function_names() -> dict[str, str]:
    """Return the name of the built-in function of each class."""
    lines = (files(__package__) / "java_classes.tsv").read_text().splitlines()
    return {_PACKAGE + java_class: name for java_class, name in map(str.split, lines)}


@cache
def function_of(java_class: str, name: str) -> Function | None:
    """Return the function that a class of Hive's implements, if any. `name` is what the user calls it."""
    if java_class == _ROW_SEQUENCE:
        doc = "Number the rows from 1."
        return ScalarFunction(name, doc, _row_sequence, is_deterministic=False, is_stateful=True)
    return builtin(function_names()[java_class]) if java_class in function_names() else None


def _row_sequence(arguments: Sequence[Argument]) -> BoundScalar:
    if arguments:
        passed = ", ".join(map(str, types_of(arguments)))
        problem = f"No matching method for class {_ROW_SEQUENCE} with ({passed})"
        raise NoMatchingMethodError(f"{problem}. Possible choices: _FUNC_()  ")
    return BoundScalar((), BIGINT, count(1).__next__)
