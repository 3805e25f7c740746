"""The functions that a session sees, with the Python functions that stand in for Java classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn, Protocol

from hiveplay.commands.context import Context
from hiveplay.errors import UnsupportedError
from hiveplay.functions.definitions import Argument, BoundScalar, Function, ScalarFunction
from hiveplay.functions.java_classes import function_of
from hiveplay.functions.registry import Registry

_HOW_TO_STAND_IN = """\
Write a stand-in in Python, and load it with --functions FILE.py.
    import hiveplay

    @hiveplay.udf("STRING", java_class="{java_class}")
    def {name}(value):
        return value
For a table function use @hiveplay.udtf("a STRING, b INT") and yield rows,
and for an aggregate @hiveplay.udaf."""


class PythonFunction(Protocol):
    """What the decorators of `hiveplay.api.user_functions` make."""

    name: str
    java_class: str | None

    def definition(self, name: str) -> Function: ...


class MissingClassError(UnsupportedError):
    """A call of a Java function that has no stand-in."""

    def __init__(self, name: str, java_class: str) -> None:
        hint = _HOW_TO_STAND_IN.format(java_class=java_class, name=name.rpartition(".")[2])
        super().__init__(f"{name} is the Java class {java_class}, and hiveplay runs no Java", hint=hint)
        self.java_class = java_class

    def refuse(self, arguments: object) -> NoReturn:
        raise self


class SessionFunctions(Registry):
    """Finds temporary functions first, then Python's and the built-in ones, then the warehouse's."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        #: The Java class of each temporary function.
        self.temporary: dict[str, str] = {}
        self._stand_ins: dict[str, PythonFunction] = {}
        #: Kept because plans compare functions by identity.
        self._reflectives: dict[str, Function] = {}
        self._context = context

    def copy(self, context: Context) -> SessionFunctions:
        """Return the same functions for another context, which may change them."""
        copied = SessionFunctions(context)
        copied.own, copied.temporary, copied._stand_ins = {**self.own}, {**self.temporary}, self._stand_ins
        return copied

    def add(self, function: PythonFunction) -> None:
        self.own[function.name] = function.definition(function.name)
        if function.java_class:
            self._stand_ins[function.java_class] = function

    def find(self, name: str) -> Function | None:
        """Raises `MissingClassError` for a Java function without a stand-in."""
        name = name.lower()
        if name in self.temporary:
            return self._stand_in(name, self.temporary[name])
        if function := super().find(name):
            is_reflective = function.name in ("reflect", "reflect2") and name not in self.own
            return self._reflective(function) if is_reflective and self._stand_ins else function
        database, _, bare_name = name.rpartition(".")
        with self._context.warehouse.reading():
            stored = self._context.catalog.find_function(database or self._context.database, bare_name)
        return self._stand_in(f"{stored.database}.{stored.name}", stored.java_class) if stored else None

    def find_documented(self, name: str) -> Function | None:
        """Find a function in order to describe it, which takes no stand-in."""
        try:
            return self.find(name)
        except MissingClassError as missing:
            doc = f"The Java class {missing.java_class}, which needs a stand-in in Python."
            return ScalarFunction(name, doc, missing.refuse)

    def names(self) -> list[str]:
        with self._context.warehouse.reading():
            stored = [
                f"{function.database}.{function.name}" for function in self._context.catalog.functions()
            ]
        return sorted({*super().names(), *self.temporary, *stored})

    def _stand_in(self, name: str, java_class: str) -> Function:
        if java_class in self._stand_ins:
            return self._stand_ins[java_class].definition(name)
        if function := function_of(java_class, name):
            return function
        raise MissingClassError(name, java_class)

    def _reflective(self, function: Function) -> Function:
        """Return `reflect` or `reflect2`, trying first the stand-ins whose `java_class` is "class.method"."""
        from hiveplay.functions.builtin.reflection import bind_stand_in, method_name

        assert isinstance(function, ScalarFunction)
        name, bind_known, stand_ins = function.name, function.bind, self._stand_ins

        def bind(arguments: Sequence[Argument]) -> BoundScalar:
            stand_in = stand_ins.get(method_name(name, arguments) or "")
            if stand_in and isinstance(defined := stand_in.definition(stand_in.name), ScalarFunction):
                return bind_stand_in(name, arguments, defined.bind)
            return bind_known(arguments)

        return self._reflectives.setdefault(name, replace(function, bind=bind))
