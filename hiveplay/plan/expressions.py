"""Typed expressions over an operator's input columns.

Expressions never change. Two are equal if they compute the same, wherever they were written. Generated SQL
nests very deeply, so equality rests on a digest, and the walks here never recurse through C.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from operator import is_not
from typing import Self

from hiveplay.conf import limits
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.functions.definitions import BoundScalar, ScalarFunction
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.origins import Origin


class Expression:
    type: HiveType
    operands: tuple[Expression, ...] = ()
    #: Set on each conjunct of a condition, and kept wherever a rule moves it.
    origin: Origin | None = None
    is_deterministic = True
    #: Whether it has the same value for every row.
    is_constant = False
    #: Whether it holds a subquery or a window function, and so cannot be evaluated on one row.
    is_opaque = False
    #: How many parts it has, itself included. One that it shares counts at each use.
    size = 1
    #: Where `evaluation.constant_value` keeps what it found.
    known_value: tuple[Value] | None = None
    _digest: bytes

    def _seal(self, label: str, type: HiveType, operands: Sequence[Expression] = ()) -> None:
        self.type = type
        head = f"{self.__class__.__name__} {type} {len(label)} {label}".encode(errors="surrogatepass")
        digest = blake2b(head, digest_size=16)
        size, is_constant, is_deterministic = 1, True, True
        for operand in operands:
            digest.update(operand._digest)
            size += operand.size
            is_constant &= operand.is_constant
            is_deterministic &= operand.is_deterministic
            if operand.is_opaque:
                self.is_opaque = True
        limits.EXPRESSION_SIZE.check(size)
        self.operands, self.size, self._digest = tuple(operands), size, digest.digest()
        self.is_constant, self.is_deterministic = is_constant, is_deterministic

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        """Return the same computation on other operands of the same types."""
        return self

    def shown(self, operands: Sequence[str]) -> str:
        """Return the text of an expression that Hive's plans never print, given that of its operands."""
        raise NotImplementedError

    def with_origin(self, origin: Origin | None) -> Self:
        if origin is self.origin:
            return self
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, origin=origin)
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
        names: list[str] = []
        pending = list(reversed(self.operands))
        while pending:
            part = pending.pop()
            if isinstance(part, Column) or (part.operands and "column_names" in vars(part)):
                names += part.column_names
            elif not part.is_constant:
                pending += part.operands[::-1]
        return tuple(dict.fromkeys(names))

    def rewrite(self, change: Callable[[Expression], Expression], *, in_constants: bool = True) -> Expression:
        """Apply `change` to every part, operands first. A replacement inherits the part's origin."""
        new = self
        if self.operands and (in_constants or not self.is_constant):
            operands = [operand.rewrite(change, in_constants=in_constants) for operand in self.operands]
            if any(map(is_not, operands, self.operands)):
                new = self.with_operands(operands)
        return change(new).with_origin(self.origin) if self.origin else change(new)

    def substitute(self, replacements: Mapping[str, Expression]) -> Expression:
        """Replace the columns that `replacements` names."""
        if self.is_constant:
            return self
        operands = [operand.substitute(replacements) for operand in self.operands]
        if not any(map(is_not, operands, self.operands)):
            return self
        return self.with_operands(operands).with_origin(self.origin)


class Column(Expression):
    """A column of the operator's input, by its name in the plan: `key`, `_col3`, `VALUE._col0`."""

    __match_args__ = ("name",)

    def __init__(self, name: str, type: HiveType) -> None:
        self.name, self.type, self.column_names = name, type, (name,)
        self._digest = f"Column {type} {len(name)} {name}".encode(errors="surrogatepass")

    def substitute(self, replacements: Mapping[str, Expression]) -> Expression:
        replacement = replacements.get(self.name, self)
        return replacement.with_origin(self.origin) if self.origin else replacement


class Constant(Expression):
    __match_args__ = ("value",)

    def __init__(self, value: Value, type: HiveType) -> None:
        self.value = value
        self._seal(repr(value), type)


@dataclass(eq=False, repr=False, kw_only=True)
class MacroFunction(ScalarFunction):
    """A macro. The executor computes its body on whole columns, in place of calling it."""

    #: The columns by which `body` refers to the arguments.
    parameters: tuple[str, ...]
    body: Expression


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
    return list({name: None for expression in expressions for name in expression.column_names})


def calls_only_built_ins(expression: Expression) -> bool:
    return all(is_built_in(part.function) for part in expression.walk() if isinstance(part, Call))


def conjuncts(condition: Expression) -> list[Expression]:
    """Return the parts of a condition that AND joins, each with its own origin or else the whole's."""
    if not (isinstance(condition, Call) and condition.name == "and"):
        return [condition]
    parts: list[Expression] = []
    for operand in condition.operands:
        parts += conjuncts(operand if operand.origin else operand.with_origin(condition.origin))
    return parts
