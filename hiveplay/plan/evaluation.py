"""The value of an expression for one row, from the functions' own definitions."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from hiveplay.datatypes.casts import cast_detour, converter
from hiveplay.datatypes.types import ArrayType, HiveType, Value
from hiveplay.errors import HiveError
from hiveplay.functions.definitions import Argument
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess

Row = Mapping[str, Value]


def evaluate(expression: Expression, row: Row) -> Value:
    if expression.known_value:
        return expression.known_value[0]
    match expression:
        case Constant(value):
            return value
        case Column(name):
            return row[name]
        case Cast(operand):
            detour = cast_detour(operand.type, expression.type)
            return converter(detour, expression.type)(_evaluate_as(operand, detour, row))
        case FieldAccess(operand, index):
            value = evaluate(operand, row)
            if value is not None and isinstance(operand.type, ArrayType):
                return [element and element[index] for element in value]
            return value and value[index]
        case Call():
            return _call(expression, row)
    raise TypeError(expression)


def constant_value(expression: Expression) -> Value:
    """Return the value of an expression that `is_constant`."""
    expression.known_value = (evaluate(expression, {}),)
    return expression.known_value[0]


def as_argument(expression: Expression) -> Argument:
    """Describe an expression for binding. A constant that fails is left to fail if a row ever reaches it."""
    if expression.is_constant:
        try:
            return Argument(expression.type, True, constant_value(expression))
        except HiveError:
            pass
    return Argument(expression.type)


def _evaluate_as(expression: Expression, type: HiveType, row: Row) -> Value:
    value = evaluate(expression, row)
    return value if value is None or expression.type == type else converter(expression.type, type)(value)


def _call(call: Call, row: Row) -> Value:
    def deferred(operand: Expression, type: HiveType) -> Callable[[], Value]:
        return lambda: _evaluate_as(operand, type, row)

    bound = call.bound
    operands = list(zip(call.operands, bound.takes, strict=True))
    if bound.is_lazy:
        return bound.evaluate(*[deferred(operand, type) for operand, type in operands])
    values = [_evaluate_as(operand, type, row) for operand, type in operands]
    if not bound.accepts_nulls and any(value is None for value in values):
        return None
    return bound.evaluate(*values)
