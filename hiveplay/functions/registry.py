"""Finds functions by name. Built-in functions register themselves with the decorators here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from inspect import cleandoc
from pathlib import Path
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
_INTERNAL: dict[str, Function] = {}


def register(function: Function, *aliases: str) -> None:
    if isinstance(function, ScalarFunction) and function.name in DECODING_FUNCTIONS:
        function = decoding(function)
    for name in (function.name, *aliases):
        _BUILTINS[name] = function


def register_internal(function: Function) -> None:
    """Register a function that the planner calls, and that no statement can name."""
    _INTERNAL[function.name] = function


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
def _families() -> dict[str, str]:
    """Return the module that registers each name, from the index that tools/function_reference.py writes."""
    lines = Path(__file__).with_name("families.tsv").read_text().splitlines()
    return {name: family for family, *names in map(str.split, lines) for name in names}


def load_family(family: str) -> dict[str, Function]:
    """Return the functions of this family, and of those that were loaded before."""
    import_module(f"hiveplay.functions.builtin.{family}")
    return _BUILTINS


def builtins() -> dict[str, Function]:
    """Return every built-in function by name, aliases included."""
    for family in dict.fromkeys(_families().values()):
        load_family(family)
    return _BUILTINS


def builtin(name: str) -> Function | None:
    """Find a built-in function, loading only its family."""
    if name not in _BUILTINS and name in _families():
        load_family(_families()[name])
    return _BUILTINS.get(name)


def is_built_in(function: Function) -> bool:
    """A user's function may bear the name of a built-in one, and a plan may print one in another way."""
    own = builtin(function.name) or _INTERNAL.get(function.name)
    return own is not None and own.bind is function.bind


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
