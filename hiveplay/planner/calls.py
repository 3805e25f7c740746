"""Builds the expressions that the planner adds to the user's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import eq

from hiveplay.conf import limits
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import comparison_type
from hiveplay.datatypes.types import BOOLEAN, INT, ArrayType, HiveType, MapType, StructType
from hiveplay.errors import SemanticError
from hiveplay.functions.definitions import (
    AggregateFunction,
    Argument,
    BoundScalar,
    ScalarFunction,
    TableFunction,
)
from hiveplay.functions.registry import builtin
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Cast, Constant, Expression, conjuncts
from hiveplay.plan.logical import AggregateCall

TRUE = Constant(True, BOOLEAN)
FALSE = Constant(False, BOOLEAN)
ZERO = Constant(0, INT)

EQUALS = ("=", "==")
COMPARISONS = (*EQUALS, "<=>", "<>", "!=", "<", "<=", ">", ">=")
#: The optimiser builds these again and again, and the values of their arguments do not matter to binding.
_BOUND_BY_TYPES = ("and", "or", "not", "isnull", "isnotnull")


def apply(function: ScalarFunction, operands: Sequence[Expression]) -> Call:
    bound = function.bind([as_argument(operand) for operand in operands])
    if not bound.returns.is_primitive:
        _check_size(bound.returns)
    return Call(function, bound, operands)


def _check_size(type: HiveType) -> None:
    """`struct(s, s)` in nested subqueries doubles a type at each level."""
    pending, parts = [(type, 1)], 0
    while pending:
        type, depth = pending.pop()
        parts += 1
        limits.TYPE_DEPTH.check(depth)
        limits.COLUMNS.check(parts)
        pending += [(part, depth + 1) for part in inner_types(type)]


def inner_types(type: HiveType) -> list[HiveType]:
    match type:
        case ArrayType(element):
            return [element]
        case MapType(key, value):
            return [key, value]
        case StructType(fields):
            return [field.type for field in fields]
    return []


def contains_type(type: HiveType, name: str) -> bool:
    return type.name == name or any(contains_type(inner, name) for inner in inner_types(type))


def scalar_function(name: str) -> ScalarFunction:
    function = builtin(name)
    assert isinstance(function, ScalarFunction), name
    return function


def table_function(name: str) -> TableFunction:
    function = builtin(name)
    assert isinstance(function, TableFunction), name
    return function


def call(name: str, *operands: Expression) -> Call:
    function = scalar_function(name)
    if name in _BOUND_BY_TYPES and all(operand.type.is_primitive for operand in operands):
        return Call(function, _bound_by_types(function, *[operand.type for operand in operands]), operands)
    return apply(function, operands)


@lru_cache(maxsize=256)
def _bound_by_types(function: ScalarFunction, *types: HiveType) -> BoundScalar:
    return function.bind([Argument(type) for type in types])


def key_equality(name: str, left: Expression, right: Expression) -> Call:
    """Return `=` or `<=>` as a join compares its keys, which unlike a comparison takes nested values."""
    if left.type.is_primitive and right.type.is_primitive:
        return call(name, left, right)
    common = left.type if left.type == right.type else comparison_type(left.type, right.type)
    if common is None:
        raise SemanticError(f"Cannot do equality join on different types: {left.type} and {right.type}")
    bound = BoundScalar((common, common), BOOLEAN, eq, accepts_nulls=name == "<=>")
    return Call(replace(scalar_function(name), bind=lambda arguments: bound), bound, [left, right])


def is_call(expression: Expression, *names: str) -> bool:
    return isinstance(expression, Call) and expression.name in names


def conjunction(conditions: Iterable[Expression]) -> Expression:
    """Return one flat AND."""
    parts = [part for condition in conditions for part in conjuncts(condition)]
    if len(parts) < 2:
        return parts[0] if parts else TRUE
    return call("and", *parts)


def distinct_conjuncts(conditions: Iterable[Expression]) -> list[Expression]:
    return list(dict.fromkeys(part for condition in conditions for part in conjuncts(condition)))


def cast(expression: Expression, type: HiveType) -> Expression:
    return expression if expression.type == type else Cast(expression, type)


def retype(expression: Expression, type: HiveType) -> Expression:
    """Like `cast`, but a constant is converted at once."""
    if isinstance(expression, Constant) and expression.type != type:
        return Constant(converter(expression.type, type)(expression.value), type)
    return cast(expression, type)


def builtin_aggregate(name: str, *arguments: Expression) -> AggregateCall:
    function = builtin(name)
    assert isinstance(function, AggregateFunction), name
    return AggregateCall(function, function.bind([as_argument(each) for each in arguments]), arguments)
