"""Simplifies an expression whose columns may be known constants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import is_not

from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess, Widening
from hiveplay.planner.calls import (
    COMPARISONS,
    FALSE,
    TRUE,
    apply,
    call,
    inner_types,
    is_call,
    retype,
    scalar_function,
)

_OPPOSITES = {"=": "<>", "<": ">=", ">": "<=", "isnull": "isnotnull", "and": "or"}
_OPPOSITES |= {opposite: name for name, opposite in _OPPOSITES.items()}

#: Their results depend on more than their arguments.
NEVER_FOLDED = ("in_file",)


def _bind_distinct(arguments: Sequence[Argument]) -> BoundScalar:
    same = scalar_function("<=>").bind(arguments)
    return replace(same, evaluate=lambda left, right: not same.evaluate(left, right))


_IS_DISTINCT = ScalarFunction("is distinct from", "", _bind_distinct, lambda sides: f"({' <> '.join(sides)})")


def fold(expression: Expression, constants: Mapping[str, Constant], *, is_filter: bool = False) -> Expression:
    """In a filter NULL counts as false, which allows more."""
    if not expression.operands and not isinstance(expression, Call):
        return expression.substitute(constants) if expression.column_names else expression
    if expression.type.is_text and _is_widened_column(expression):
        return expression  # Hive does not convert constants between lengths.
    folded = _pushed_negation(expression)
    if isinstance(folded, Column):  # NOT NOT column
        folded = constants.get(folded.name, folded)
    elif folded.operands and not isinstance(folded, FieldAccess):
        passes_on = is_filter and is_call(folded, "and", "or")
        operands = [fold(operand, constants, is_filter=passes_on) for operand in folded.operands]
        if any(map(is_not, operands, folded.operands)):
            folded = folded.with_operands(operands)
    folded = evaluated(folded)
    if isinstance(folded, Call):
        folded = retype(_shortcut(folded, is_filter) or folded, expression.type)
    return folded.with_origin(expression.origin) if expression.origin else folded


def evaluated(expression: Expression) -> Expression:
    """Replace a call on primitive constants by its value, if that is primitive too, or a `struct`."""
    if not expression.is_constant or not isinstance(expression, Call | Cast):
        return expression
    if is_call(expression, *NEVER_FOLDED) or not all(map(_is_primitive_constant, expression.operands)):
        return expression
    known = as_argument(expression)
    if known.is_constant and (
        expression.type.is_primitive or known.value is None or is_call(expression, "struct")
    ):
        return Constant(known.value, expression.type)
    return expression


def _is_primitive_constant(expression: Expression) -> bool:
    return isinstance(expression, Constant) and expression.type.is_primitive


def _pushed_negation(expression: Expression) -> Expression:
    while is_call(expression, "not") and isinstance(inner := expression.operands[0], Call):
        if inner.name == "not":
            expression = inner.operands[0]
        elif inner.name == "<=>":
            return apply(_IS_DISTINCT, inner.operands)
        elif inner.name in ("and", "or"):
            return call(_OPPOSITES[inner.name], *[call("not", operand) for operand in inner.operands])
        else:
            return call(_OPPOSITES[inner.name], *inner.operands) if inner.name in _OPPOSITES else expression
    return expression


def _shortcut(expression: Call, is_filter: bool) -> Expression | None:
    operands = expression.operands
    match expression.name:
        case "and":
            return _and(expression, is_filter)
        case "or":
            return _connective(expression, operands, neutral=FALSE, decisive=TRUE)
        case "unix_timestamp":
            return call("to_unix_timestamp", *operands)
        case "=":
            left, right = operands
            return _equality_inside_case(left, right) or _equality_inside_case(right, left)
        case "when" if len(operands) <= 3:
            return _choice(expression, operands[0], operands[1:], is_filter)
        case "case" if len(operands) <= 4 and not operands[0].is_constant and operands[0].is_deterministic:
            return _choice(expression, call("=", *operands[:2]), operands[2:], is_filter)
    return None


def _connective(
    whole: Call, operands: Sequence[Expression], neutral: Constant, decisive: Constant
) -> Expression:
    constants = [operand for operand in operands if isinstance(operand, Constant)]
    if decisive in constants:
        return constants[constants.index(decisive)]
    kept = [operand for operand in operands if operand != neutral] if constants else operands
    if len(kept) == len(whole.operands):
        return whole
    return call(whole.name, *kept) if len(kept) > 1 else kept[0] if kept else neutral


def _and(whole: Call, is_filter: bool) -> Expression:
    operands: Sequence[Expression] = whole.operands
    if is_filter:
        if nulls := [each for each in operands if isinstance(each, Constant) and each.value is None]:
            return nulls[0]
        # A comparison is never true of NULL, so it makes a test for NULL needless.
        compared = {
            _first_column(each)
            for each in operands
            if is_call(each, *COMPARISONS) and not is_call(each, "<>", "<=>")
        }
        operands = [
            each for each in operands if not (is_call(each, "isnotnull") and each.operands[0] in compared)
        ]
    return _connective(whole, operands, neutral=TRUE, decisive=FALSE)


def _first_column(comparison: Expression) -> Expression | None:
    for operand in comparison.operands:
        while isinstance(operand, Cast) and not _is_widened_column(operand):
            operand = operand.operand
        if isinstance(operand, Column | Widening):
            return operand
    return None


def _is_widened_column(expression: Expression) -> bool:
    """To Hive that is another column than the plain one."""
    return isinstance(expression, Widening) and isinstance(expression.operand, Column)


def _equality_inside_case(case: Expression, other: Expression) -> Expression | None:
    """`CASE WHEN a THEN b END = c` becomes `CASE WHEN a THEN b = c END`."""
    if not isinstance(case, Call) or case.name not in ("when", "case") or not other.is_deterministic:
        return None
    first, operands = (1 if case.name == "when" else 2), list(case.operands)
    for position in {*range(first, len(operands), 2), len(operands) - 1}:
        result = operands[position]
        operands[position] = call(
            "=", result if result.type.name == "void" else retype(result, case.type), other
        )
    return call(case.name, *operands)


def _choice(
    whole: Call, test: Expression, results: Sequence[Expression], is_filter: bool
) -> Expression | None:
    """Simplify a CASE with one WHEN."""
    then, otherwise = results[0], results[1] if len(results) > 1 else Constant(None, whole.type)
    if isinstance(test, Constant):
        return then if test.value else otherwise
    if not isinstance(then, Constant) or not isinstance(otherwise, Constant):
        return None
    match then.value, otherwise.value:
        case a, b if repr(a) == repr(b):
            return then
        case True, False:
            return call("nvl", test, FALSE)
        case False, True:
            return call("not", call("nvl", test, FALSE))
        case True, None if is_filter:
            return test
        case (None, False) | (False, None) if is_filter:
            return FALSE
    return None


def selected_constant(value: Expression) -> Constant | None:
    """Return what Hive writes in place of a select list's column, wherever the next block names it."""
    if value.is_constant and all(each.is_primitive for each in inner_types(value.type)):
        known = as_argument(value)
        return Constant(known.value, known.type) if known.is_constant else None
    return None
