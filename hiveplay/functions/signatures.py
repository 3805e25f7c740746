"""Define a scalar function with fixed types: a plain Python function under `@scalar`.

Hive has two kinds of function, which refuse arguments in different words. The newer kind checks each
argument itself. The older kind is a Java class whose methods Hive searches for the nearest signature.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import CO_VARARGS, cleandoc
from typing import Any, NamedTuple, TypeVar

from hiveplay.datatypes.coercion import NUMERIC_RANK, group_of, is_implicitly_convertible
from hiveplay.datatypes.types import VOID, ArrayType, HiveType, Value
from hiveplay.errors import ArgumentError, NoMatchingMethodError
from hiveplay.functions.checks import check_convertible, check_count
from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction, types_of
from hiveplay.functions.registry import register

_Evaluate = TypeVar("_Evaluate", bound=Callable[..., Value])
Check = Callable[[Sequence[Argument]], None]

#: What Java's `Integer.MAX_VALUE` prints as in "requires 2..2147483647 argument(s)".
_ANY_NUMBER = 2**31 - 1


class _Overload(NamedTuple):
    takes: tuple[HiveType, ...]
    returns: HiveType
    evaluate: Callable[..., Value]
    accepts_nulls: bool
    least: int
    most: int

    def types(self, count: int) -> tuple[HiveType, ...]:
        return (self.takes + self.takes[-1:] * (count - len(self.takes)))[:count]

    def bind(self, passed: Sequence[HiveType]) -> BoundScalar:
        # An instant that a function gives is shown in the zone of the one that it took.
        returns = passed[0] if self.returns.is_instant and passed[0].is_instant else self.returns
        return BoundScalar(self.types(len(passed)), returns, self.evaluate, accepts_nulls=self.accepts_nulls)


_OVERLOADS: dict[str, list[_Overload]] = {}


def scalar(
    name: str,
    *aliases: str,
    takes: Sequence[HiveType],
    returns: HiveType,
    java: str | None = None,
    check: Check | None = None,
    called: str | None = None,
    accepts_nulls: bool = False,
    **options: Any,
) -> Callable[[_Evaluate], _Evaluate]:
    """Register the decorated function. A parameter with a default is optional, and `*rest` repeats.

    Using a name again adds an overload, of which only `takes`, `returns` and `accepts_nulls` count.

    `java` names the class of a function of the older kind, as in "UDFRepeat". For the newer kind, `check`
    replaces the standard checks, and `called` is the function's name in their messages. `options` are
    `ScalarFunction`'s.
    """

    def decorate(evaluate: _Evaluate) -> _Evaluate:
        code = evaluate.__code__
        least = min(code.co_argcount - len(evaluate.__defaults__ or ()), len(takes))
        most = _ANY_NUMBER if code.co_flags & CO_VARARGS else len(takes)
        overloads = _OVERLOADS.setdefault(name, [])
        overloads.append(_Overload(tuple(takes), returns, evaluate, accepts_nulls, least, most))
        if len(overloads) > 1:
            return evaluate

        def bind(arguments: Sequence[Argument]) -> BoundScalar:
            if java:
                return _resolve_method(java, overloads, types_of(arguments)).bind(types_of(arguments))
            return _bind_checked(called or name, overloads, arguments, check)

        doc = cleandoc(evaluate.__doc__ or "")
        # An older function prints under the name that it was called by, a newer one under its first name.
        for spelling in (name, *aliases) if java else (name,):
            register(ScalarFunction(spelling, doc, bind, **options), *(() if java else aliases))
        return evaluate

    return decorate


def _bind_checked(
    name: str, overloads: Sequence[_Overload], arguments: Sequence[Argument], check: Check | None
) -> BoundScalar:
    if check:
        check(arguments)
    check_count(name, arguments, min(o.least for o in overloads), max(o.most for o in overloads))
    fitting = [o for o in overloads if o.least <= len(arguments) <= o.most]
    nearest = fitting[1:] and _cheapest(fitting, types_of(arguments))
    bound = (nearest or fitting)[0].bind(types_of(arguments))
    if not check:
        for index, type in enumerate(bound.takes):
            check_convertible(name, arguments, index, type)
    return bound


def _cost(passed: HiveType, taken: HiveType) -> int | None:
    """Return how many conversions the argument needs, or None if there is no way."""
    if isinstance(passed, ArrayType) and isinstance(taken, ArrayType):
        return _cost(passed.element, taken.element)
    if passed in (VOID, taken) or (passed.is_primitive and passed.name == taken.name):
        return 0
    return 1 if is_implicitly_convertible(passed, taken) else None


def _cheapest(overloads: Sequence[_Overload], passed: Sequence[HiveType]) -> list[_Overload]:
    by_cost: dict[int, list[_Overload]] = {}
    for overload in overloads:
        if overload.least <= len(passed) <= overload.most:
            costs = [_cost(*pair) for pair in zip(passed, overload.types(len(passed)), strict=True)]
            if None not in costs:
                by_cost.setdefault(sum(filter(None, costs)), []).append(overload)
    if 0 in by_cost:
        return by_cost[0][:1]
    return by_cost[min(by_cost)] if by_cost else []


def _resolve_method(java: str, overloads: Sequence[_Overload], passed: Sequence[HiveType]) -> _Overload:
    """Choose by the fewest conversions, then the most arguments kept in their family, then the narrowest."""
    candidates = _cheapest(overloads, passed)
    if not candidates:
        raise NoMatchingMethodError(method_message("No matching", java, passed, _choices(overloads)))
    if len(candidates) == 1:
        return candidates[0]
    signatures = [overload.types(len(passed)) for overload in candidates]
    kinship = [sum(group_of(a) == group_of(b) for a, b in zip(passed, s, strict=True)) for s in signatures]
    if kinship.count(max(kinship)) == 1:
        return candidates[kinship.index(max(kinship))]
    differ_in_numbers = all(
        type.name in NUMERIC_RANK or type == first
        for signature in signatures
        for type, first in zip(signature, signatures[0], strict=True)
    )
    widths = [max(NUMERIC_RANK.get(type.name, 0) for type in signature) for signature in signatures]
    if differ_in_numbers and widths.count(min(widths)) == 1:
        return candidates[widths.index(min(widths))]
    raise ArgumentError(method_message("Ambiguous", java, passed, _choices(overloads)))


def _choices(overloads: Sequence[_Overload]) -> list[Sequence[HiveType]]:
    return [o.takes[:count] for o in overloads for count in range(o.least, len(o.takes) + 1)]


def method_message(
    verdict: str, java: str, passed: Sequence[HiveType], choices: Sequence[Sequence[HiveType]] = ()
) -> str:
    """Word "No matching" or "Ambiguous" for a class, which is named from Hive's package `udf` down."""
    types = ", ".join(map(str, passed))
    message = f"{verdict} method for class org.apache.hadoop.hive.ql.udf.{java} with ({types})"
    if not choices:
        return message
    listed = sorted([str(type) for type in choice] for choice in choices)
    return f"{message}. Possible choices: " + "".join(f"_FUNC_({', '.join(names)})  " for names in listed)
