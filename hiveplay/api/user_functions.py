"""Functions that users write in Python: `@hiveplay.udf`, `@hiveplay.udtf` and `@hiveplay.udaf`."""

from __future__ import annotations

import inspect
import os
import reprlib
import runpy
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, TypeAlias

from hiveplay.api.python_values import from_python, row_converter, row_from_python
from hiveplay.datatypes.types import ArrayType, Field, HiveType, StructType, Value
from hiveplay.errors import ArgumentCountError, CommandError, DataError, HiveError
from hiveplay.functions.definitions import (
    AggregateFunction,
    Argument,
    BoundAggregate,
    BoundScalar,
    BoundTable,
    Function,
    ScalarFunction,
    TableFunction,
)
from hiveplay.syntax.parser import parse_columns, parse_type

_Code: TypeAlias = Callable[..., Any]
_Decorator: TypeAlias = Callable[[_Code], "UserFunction"]


def udf(returns: str, *, name: str | None = None, java_class: str | None = None) -> _Decorator:
    """Make a scalar function. It gets one row's values, and returns one of the Hive type `returns`."""
    return partial(UserFunction, _Scalar, _declared(returns, parse_type, "udf"), name, java_class)


def udtf(columns: str, *, name: str | None = None, java_class: str | None = None) -> _Decorator:
    """Make a table function. It gets one row's values, and yields rows of `columns`: "a INT, b STRING"."""
    output = _declared(columns, lambda text: StructType(tuple(parse_columns(text))), "udtf")
    return partial(UserFunction, _Table, output, name, java_class)


def udaf(returns: str, *, name: str | None = None, java_class: str | None = None) -> _Decorator:
    """Make an aggregate. For each argument it gets the list of a group's values, and returns one value."""
    return partial(UserFunction, _Aggregate, _declared(returns, parse_type, "udaf"), name, java_class)


def load_functions(path: str) -> list[_Adapter]:
    """Run a Python file and return the functions that it decorates or imports."""
    if not os.path.isfile(path):
        raise CommandError(f"Cannot load functions: {path} is not a file")
    # As for any Python script, the modules beside it can be imported.
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    try:
        names = runpy.run_path(path)
    except Exception as error:
        raise CommandError(f"Cannot load functions: {_describe(error, path)}") from error
    functions = [value._adapter for value in names.values() if isinstance(value, UserFunction)]
    if not functions:
        hint = "Put @hiveplay.udf('STRING'), @hiveplay.udtf(…) or @hiveplay.udaf(…) above each."
        raise CommandError(f"Cannot load functions: {path} has none", hint=hint)
    return functions


class UserFunction:
    """A decorated function. Python can still call it as it was written."""

    def __init__(
        self, kind: type[_Adapter], output: HiveType, name: str | None, java_class: str | None, code: _Code
    ) -> None:
        update_wrapper(self, code)
        self._code = code
        self._adapter = kind(code, output, name, java_class)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._code(*arguments, **keywords)


class _Adapter:
    """Makes a Hive function of Python code. It is a `PythonFunction`."""

    def __init__(self, code: _Code, output: HiveType, name: str | None, java_class: str | None) -> None:
        self.name = (name or code.__name__).lower()
        self.java_class = java_class
        self._code = code
        self._output = output
        self._definitions: dict[str, Function] = {}

    def definition(self, name: str) -> Function:
        """Return the function under `name`: always the same object, since plans compare by identity."""
        if name not in self._definitions:
            doc = inspect.getdoc(self._code) or f"The Python function {self._signature()}."
            self._definitions[name] = self._define(name, doc)
        return self._definitions[name]

    def _define(self, name: str, doc: str) -> Function:
        raise NotImplementedError

    def _signature(self) -> str:
        return f"{self.name}({', '.join(inspect.signature(self._code).parameters)})"

    def _takes(self, arguments: Sequence[Argument]) -> tuple[HiveType, ...]:
        try:
            inspect.signature(self._code).bind(*arguments)
        except TypeError as error:
            raise ArgumentCountError(f"{self._signature()}: {error}") from None
        return tuple(argument.type for argument in arguments)

    def _caller(self, takes: Sequence[HiveType], finish: Callable[[Any], Value]) -> Callable[..., Value]:
        """Return what calls the code on Hive's values. `finish` turns its answer into Hive's."""
        to_python = row_converter(_numbered(takes))

        def call(*values: Value) -> Value:
            try:
                return finish(self._code(*to_python(values)))
            except Exception as error:
                raise self._failure(error, to_python(values)) from error

        return call

    def _failure(self, error: Exception, arguments: Sequence[Any]) -> HiveError:
        shown = reprlib.Repr()
        shown.maxstring = shown.maxother = 200
        call = f"{self.name}({', '.join(map(shown.repr, arguments))})"
        code = getattr(inspect.unwrap(self._code), "__code__", None)
        problem = _describe(error, code.co_filename, code.co_firstlineno) if code else repr(error)
        hint = "A NULL reaches a function as None." if "NoneType" in str(error) else None
        return DataError(f"{call} failed: {problem}", hint=hint)


class _Scalar(_Adapter):
    def _define(self, name: str, doc: str) -> Function:
        return ScalarFunction(name, doc, self._bind)

    def _bind(self, arguments: Sequence[Argument]) -> BoundScalar:
        takes = self._takes(arguments)
        evaluate = self._caller(takes, partial(from_python, hive_type=self._output))
        return BoundScalar(takes, self._output, evaluate, accepts_nulls=True)


class _Table(_Adapter):
    _output: StructType

    def _define(self, name: str, doc: str) -> Function:
        return TableFunction(name, doc, self._bind)

    def _bind(self, arguments: Sequence[Argument]) -> BoundTable:
        takes = self._takes(arguments)
        return BoundTable(takes, self._output.fields, self._caller(takes, self._rows))

    def _rows(self, rows: Any) -> list[tuple[Value, ...]]:
        columns = self._output.fields
        # With one column, only a tuple is a row. A list or a dict is that column's value.
        return [
            row_from_python((row,) if len(columns) == 1 and not isinstance(row, tuple) else row, columns)
            for row in (() if rows is None else rows)
        ]


class _Aggregate(_Adapter):
    def _define(self, name: str, doc: str) -> Function:
        return AggregateFunction(name, doc, self._bind)

    def _bind(self, arguments: Sequence[Argument]) -> BoundAggregate:
        takes = self._takes(arguments)
        reduce = self._caller([ArrayType(t) for t in takes], partial(from_python, hive_type=self._output))
        state = ArrayType(StructType(_numbered(takes)))
        return BoundAggregate(takes, state, self._output, partial(_Collector, reduce, len(takes)))


class _Collector:
    """Keeps a group's rows, so that a user's aggregate needs no steps for merging."""

    def __init__(self, reduce: Callable[..., Value], width: int) -> None:
        self._reduce = reduce
        self._width = width
        self._rows: list[tuple[Value, ...]] = []

    def add(self, *values: Value) -> None:
        self._rows.append(values)

    def merge(self, partial: Value) -> None:
        self._rows += partial or ()

    def partial(self) -> Value:
        return self._rows

    def result(self) -> Value:
        return self._reduce(*[[row[index] for row in self._rows] for index in range(self._width)])


def _numbered(types: Sequence[HiveType]) -> tuple[Field, ...]:
    return tuple(Field(f"_{index}", hive_type) for index, hive_type in enumerate(types))


def _declared(text: object, parse: Callable[[str], HiveType], decorator: str) -> HiveType:
    example = "word STRING, size INT" if decorator == "udtf" else "STRING"
    usage = f'@hiveplay.{decorator} takes what the function gives, as in @hiveplay.{decorator}("{example}")'
    if not isinstance(text, str):
        raise TypeError(usage)
    try:
        return parse(text)
    except HiveError as error:
        raise ValueError(f"{usage}, not {text!r}: {error.message}") from None


def _describe(error: Exception, file: str, line: int | None = None) -> str:
    """Name the error and the last line of `file` that it came through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line = lines[-1] if lines else line
    return f"{type(error).__name__}: {error}" + (f" ({file}, line {line})" if line else "")
