"""Typed expressions over an operator's input columns.

Expressions never change. Two are equal if they compute the same, wherever they were written. Generated SQL
nests very deeply, so equality rests on a digest, and the walks here keep their own stack.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from operator import is_not
from typing import Self

from hiveplay.conf import limits
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.functions.definitions import BoundScalar, ScalarFunction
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
    _column_names: tuple[str, ...] | None = None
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

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns that it reads, in order and without repeats."""
        if self._column_names is None:
            names: dict[str, None] = {}
            pending: list[Expression] = [self]
            while pending:
                part = pending.pop()
                if part._column_names is not None:
                    names.update(dict.fromkeys(part._column_names))
                elif not part.is_constant:
                    pending.extend(reversed(part.operands))
            self._column_names = tuple(names)
        return self._column_names

    def rewrite(self, change: Callable[[Expression], Expression], *, in_constants: bool = True) -> Expression:
        """Apply `change` to every part, operands first. A replacement inherits the part's origin."""
        done: list[Expression] = []
        pending: list[tuple[Expression, bool]] = [(self, False)]
        while pending:
            old, is_ready = pending.pop()
            new = old
            if is_ready:
                operands = done[-len(old.operands) :]
                del done[-len(old.operands) :]
                if any(map(is_not, operands, old.operands)):
                    new = old.with_operands(operands)
            elif old.operands and (in_constants or not old.is_constant):
                pending.append((old, True))
                pending += [(operand, False) for operand in reversed(old.operands)]
                continue
            new = change(new)
            done.append(new.with_origin(old.origin) if old.origin else new)
        return done[0]

    def substitute(self, replacements: Mapping[str, Expression]) -> Expression:
        """Replace the columns that `replacements` names."""
        return self.rewrite(
            lambda part: replacements.get(part.name, part) if isinstance(part, Column) else part,
            in_constants=False,
        )


class Column(Expression):
    """A column of the operator's input, by its name in the plan: `key`, `_col3`, `VALUE._col0`."""

    __match_args__ = ("name",)

    def __init__(self, name: str, type: HiveType) -> None:
        self.name = name
        self._seal(name, type)
        self.is_constant, self._column_names = False, (name,)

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
