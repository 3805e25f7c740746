"""Finds functions by name. Built-in functions register themselves with the decorators here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from inspect import cleandoc
from pkgutil import iter_modules
from typing import Any, TypeVar

from hiveplay.functions.decoding import DECODING_FUNCTIONS, decoding
from hiveplay.functions.definitions import (
    AggregateFunction,
    Argument,
    BoundAggregate,
    BoundScalar,
    BoundTable,
    BoundWindow,
    Function,
    ScalarFunction,
    TableFunction,
    WindowFunction,
)

_Bound = TypeVar("_Bound")
Binder = Callable[[Sequence[Argument]], _Bound]

_BUILTINS: dict[str, Function] = {}

#: Families load in turn until a name turns up, so those that most queries need come first.
_COMMON_FAMILIES = (
    "comparisons",
    "logic",
    "arithmetic",
    "aggregates",
    "averages",
    "strings",
    "conditionals",
    "patterns",
    "rounding",
    "date_fields",
    "date_arithmetic",
    "containers",
    "windows",
    "grouping",
    "mathematics",
    "table_functions",
)


def register(function: Function, *aliases: str) -> None:
    if isinstance(function, ScalarFunction) and function.name in DECODING_FUNCTIONS:
        function = decoding(function)
    for name in (function.name, *aliases):
        _BUILTINS[name] = function


def _decorator(
    kind: Callable[..., Function], name: str, aliases: Sequence[str], options: dict[str, Any]
) -> Callable[[Binder[_Bound]], Binder[_Bound]]:
    def decorate(bind: Binder[_Bound]) -> Binder[_Bound]:
        register(kind(name, cleandoc(bind.__doc__ or ""), bind, **options), *aliases)
        return bind

    return decorate


def generic(name: str, *aliases: str, **options: Any) -> Callable[[Binder[BoundScalar]], Binder[BoundScalar]]:
    """Register a scalar function whose types depend on its arguments. `options` are `ScalarFunction`'s."""
    return _decorator(ScalarFunction, name, aliases, options)


def aggregate(
    name: str, *aliases: str, **options: Any
) -> Callable[[Binder[BoundAggregate]], Binder[BoundAggregate]]:
    return _decorator(AggregateFunction, name, aliases, options)


def window(name: str, **options: Any) -> Callable[[Binder[BoundWindow]], Binder[BoundWindow]]:
    return _decorator(WindowFunction, name, (), options)


def table(name: str, **options: Any) -> Callable[[Binder[BoundTable]], Binder[BoundTable]]:
    return _decorator(TableFunction, name, (), options)


@cache
def _families() -> list[str]:
    package = import_module("hiveplay.functions.builtin")
    names = dict.fromkeys([*_COMMON_FAMILIES, *[family.name for family in iter_modules(package.__path__)]])
    return [f"{package.__name__}.{name}" for name in names]


def builtins() -> dict[str, Function]:
    """Return every built-in function by name, aliases included."""
    for family in _families():
        import_module(family)
    return _BUILTINS


def builtin(name: str) -> Function | None:
    """Find a built-in function, loading no more families than it takes."""
    for family in _families():
        if name in _BUILTINS:
            break
        import_module(family)
    return _BUILTINS.get(name)


def is_built_in(function: ScalarFunction) -> bool:
    """A user's function may bear the name of a built-in one, and a plan may print one in another way."""
    return (own := builtin(function.name)) is not None and own.bind is function.bind


class Registry:
    """The functions that one session sees: its own, then the built-in ones."""

    def __init__(self) -> None:
        self.own: dict[str, Function] = {}

    def find(self, name: str) -> Function | None:
        return self.own.get(name.lower()) or builtin(name.lower())

    def find_documented(self, name: str) -> Function | None:
        """Find a function in order to describe it, not to call it."""
        return self.find(name)

    def names(self) -> list[str]:
        return sorted({*self.own, *builtins()})
