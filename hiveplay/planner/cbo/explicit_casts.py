"""Spells an expression as Hive gives it to Calcite (its `RexNodeConverter`).

name < 10                 becomes   CAST(name AS DOUBLE) < CAST(10 AS DOUBLE)
CASE a WHEN 1 THEN b END  becomes   CASE WHEN a = 1 THEN b ELSE NULL END
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import is_

from hiveplay.datatypes.coercion import as_decimal, comparison_type
from hiveplay.datatypes.types import DATE, TIMESTAMP, DecimalType, HiveType
from hiveplay.plan.expressions import Call, Cast, Constant, Expression
from hiveplay.planner.calls import apply, call
from hiveplay.planner.cbo.assumed_types import assume
from hiveplay.planner.cbo.conditions import STRICT_COMPARISONS

_ARITHMETIC = ("+", "-", "*", "/", "%", "pmod")
DATE_PARTS = dict.fromkeys(("year", "quarter", "month", "weekofyear", "day"), DATE)
DATE_PARTS |= dict.fromkeys(("hour", "minute", "second"), TIMESTAMP)


def made_explicit(expression: Expression) -> Expression:
    """Rewrite one call, whose operands have been rewritten."""
    if not isinstance(expression, Call):
        return expression
    name, operands = expression.name, expression.operands
    if name == "case" and operands[0].is_deterministic:
        subject, *rest = operands
        rest[:-1:2] = [call("=", subject, value) for value in rest[:-1:2]]
        return made_explicit(call("when", *rest))
    if name == "when" and len(operands) % 2 == 0:
        return call(name, *operands, Constant(None, expression.type))
    if name == "unix_timestamp":
        return call("to_unix_timestamp", *operands)
    if expression.is_constant or not all(operand.type.is_primitive for operand in operands):
        return expression
    converted = _converted(expression)
    if name == "in" and len(converted) == 2:
        return call("=", *converted)
    if all(map(is_, converted, operands)):
        return expression
    return assume(apply(expression.function, converted), expression.type)


def _converted(expression: Call) -> Sequence[Expression]:
    name, operands, result = expression.name, expression.operands, expression.type
    if name in _ARITHMETIC and len(operands) == 2 and result.is_numeric:
        is_decimal = isinstance(result, DecimalType)
        return [_in_type(each, as_decimal(each.type) if is_decimal else result) for each in operands]
    if name in (*STRICT_COMPARISONS, "in", "between"):
        first = int(name == "between")  # Its first operand says whether it is NOT BETWEEN.
        types = [operand.type for operand in operands[first:]]
        common = comparison_type(types[0], types[1])
        for type in dict.fromkeys(types[2:]):
            # Hive goes by the first value of IN alone, and so cuts the 2.5 of `a IN (1, 2.5)` to 2.
            if common and (name == "between" or (common.is_numeric and type.is_numeric)):
                common = comparison_type(common, type)
        return [*operands[:first], *[_in_type(each, common or each.type) for each in operands[first:]]]
    if name in DATE_PARTS and operands[0].type.is_text:
        return [Cast(operands[0], DATE_PARTS[name])]
    return operands


def _in_type(operand: Expression, type: HiveType) -> Expression:
    return operand if operand.type.name == type.name else Cast(operand, type)
