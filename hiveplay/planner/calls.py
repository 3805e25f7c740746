"""Builds the expressions that the planner adds to the user's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import BOOLEAN, INT, HiveType
from hiveplay.functions.definitions import ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Cast, Constant, Expression, conjuncts

TRUE = Constant(True, BOOLEAN)
FALSE = Constant(False, BOOLEAN)
ZERO = Constant(0, INT)

EQUALS = ("=", "==")
COMPARISONS = (*EQUALS, "<=>", "<>", "!=", "<", "<=", ">", ">=")


def apply(function: ScalarFunction, operands: Sequence[Expression]) -> Call:
    return Call(function, function.bind([as_argument(operand) for operand in operands]), operands)


def scalar_function(name: str) -> ScalarFunction:
    function = builtin(name)
    assert isinstance(function, ScalarFunction), name
    return function


def call(name: str, *operands: Expression) -> Call:
    return apply(scalar_function(name), operands)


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
