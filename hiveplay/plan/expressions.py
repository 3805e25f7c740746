"""Typed expressions over an operator's input columns.

Expressions never change. Two are equal if they compute the same, wherever they were written. Generated SQL
nests very deeply, so equality rests on a digest, and the walks here keep their own stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Self

from hiveplay.datatypes.types import HiveType, Value
from hiveplay.errors import Span
from hiveplay.functions.definitions import BoundScalar, ScalarFunction


@dataclass(frozen=True, slots=True)
class Origin:
    """Why an operator or a condition exists, in the user's terms."""

    #: "WHERE", "ON", "HAVING", "GROUP BY", "LEFT JOIN", "LATERAL VIEW", "join key is not null"…
    clause: str
    span: Span | None = None


class Expression:
    type: HiveType
    operands: tuple[Expression, ...] = ()
    #: Set on each conjunct of a condition, and kept wherever a rule moves it.
    origin: Origin | None = None
    is_deterministic = True
    #: Whether it has the same value for every row.
    is_constant = False
    #: Where `evaluation.constant_value` keeps what it found.
    known_value: tuple[Value] | None = None
    _digest: bytes

    def _seal(self, label: str, type: HiveType, operands: Sequence[Expression] = ()) -> None:
        self.type = type
        self.operands = tuple(operands)
        head = f"{self.__class__.__name__} {type} {len(label)} {label}".encode(errors="surrogatepass")
        self._digest = blake2b(head + b"".join([o._digest for o in operands]), digest_size=16).digest()
        self.is_deterministic = all(o.is_deterministic for o in operands)
        self.is_constant = all(o.is_constant for o in operands)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        """Return the same computation on other operands of the same types."""
        return self

    def with_origin(self, origin: Origin | None) -> Self:
        if origin is self.origin:
            return self
        twin = copy(self)
        twin.origin = origin
        return twin

    def walk(self) -> Iterator[Expression]:
        """Yield this expression and all inside it, parents first, left to right."""
        pending: list[Expression] = [self]
        while pending:
            expression = pending.pop()
            yield expression
            pending.extend(reversed(expression.operands))

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The columns that it reads, in order and without repeats."""
        return tuple(dict.fromkeys(e.name for e in self.walk() if isinstance(e, Column)))

    def rewrite(self, change: Callable[[Expression], Expression]) -> Expression:
        """Apply `change` to every part, operands first. A replacement inherits the part's origin."""
        done: list[Expression] = []
        pending: list[tuple[Expression, bool]] = [(self, False)]
        while pending:
            old, is_ready = pending.pop()
            if old.operands and not is_ready:
                pending.append((old, True))
                pending.extend((operand, False) for operand in reversed(old.operands))
                continue
            new = old
            if old.operands:
                operands = done[-len(old.operands) :]
                del done[-len(old.operands) :]
                if any(a is not b for a, b in zip(operands, old.operands, strict=True)):
                    new = old.with_operands(operands)
            new = change(new)
            done.append(new.with_origin(old.origin) if old.origin else new)
        return done[0]

    def substitute(self, replacements: Mapping[str, Expression]) -> Expression:
        """Replace the columns that `replacements` names."""
        return self.rewrite(lambda e: replacements.get(e.name, e) if isinstance(e, Column) else e)


class Column(Expression):
    """A column of the operator's input, by its name in the plan: `key`, `_col3`, `VALUE._col0`."""

    __match_args__ = ("name",)

    def __init__(self, name: str, type: HiveType) -> None:
        self.name = name
        self._seal(name, type)
        self.is_constant = False


class Constant(Expression):
    __match_args__ = ("value",)

    def __init__(self, value: Value, type: HiveType) -> None:
        self.value = value
        self._seal(repr(value), type)


class Call(Expression):
    """A scalar function or an operator, bound to its arguments."""

    __match_args__ = ("name", "operands")

    def __init__(self, function: ScalarFunction, bound: BoundScalar, operands: Sequence[Expression]) -> None:
        self.function = function
        self.name = function.name
        self.bound = bound
        self._seal(function.name, bound.returns, operands)
        self.is_deterministic &= function.is_deterministic
        self.is_constant &= function.is_deterministic

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        return Call(self.function, self.bound, operands)


class Cast(Expression):
    __match_args__ = ("operand",)

    def __init__(self, operand: Expression, type: HiveType) -> None:
        self.operand = operand
        self._seal("", type, [operand])

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        return type(self)(operands[0], self.type)


class Widening(Cast):
    """A conversion that plans do not show, as of a join key to the other side's precision or length."""


class FieldAccess(Expression):
    """The field at `index` of a struct, or of each struct in an array."""

    __match_args__ = ("operand", "index")

    def __init__(self, operand: Expression, name: str, index: int, type: HiveType) -> None:
        self.operand = operand
        self.name = name
        self.index = index
        self._seal(str(index), type, [operand])

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        return FieldAccess(operands[0], self.name, self.index, self.type)


def columns_in(expressions: Iterable[Expression]) -> list[str]:
    """Return the columns that the expressions read, in order and without repeats."""
    return list(dict.fromkeys(name for expression in expressions for name in expression.column_names))


def conjuncts(condition: Expression) -> list[Expression]:
    """Return the parts of a condition that AND joins, each with its own origin or else the whole's."""
    parts: list[Expression] = []
    pending = [condition]
    while pending:
        part = pending.pop()
        if isinstance(part, Call) and part.name == "and":
            pending.extend(o.with_origin(o.origin or part.origin) for o in reversed(part.operands))
        else:
            parts.append(part)
    return parts
