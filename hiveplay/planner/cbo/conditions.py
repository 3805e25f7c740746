"""Takes conditions apart and puts them together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set

from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Cast, Column, Constant, Expression, FieldAccess, conjuncts
from hiveplay.plan.logical import Binary
from hiveplay.plan.origins import Clause
from hiveplay.planner.calls import FALSE, TRUE, call, conjunction, is_call

#: The comparisons that are NULL if either side is.
STRICT_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
#: `a < b` is `b > a`, and is false where `a >= b` is true.
MIRRORED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
NEGATED = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
#: The calls that Calcite knows to be NULL if an operand is (its `Strong`).
STRICT = (*STRICT_COMPARISONS, "not", "+", "-", "*", "/", "negative", "floor", "ceil")


def without_repeats(parts: Iterable[Expression]) -> list[Expression]:
    """Of a test that both the user and the optimiser made, the user's is kept."""
    kept: dict[object, Expression] = {}
    for position, part in enumerate(parts):
        first = kept.setdefault(key := part if part.is_deterministic else position, part)
        if first is not part and is_key_check(first):
            kept[key] = part
    return list(kept.values())


def is_key_check(test: Expression) -> bool:
    return test.origin is not None and test.origin.clause is Clause.KEY_CHECK


def tests_of(condition: Expression) -> list[Expression]:
    return [test for test in conjuncts(condition) if not test.is_constant or test != TRUE]


def all_of(tests: Iterable[Expression]) -> Expression:
    return conjunction(without_repeats(part for test in tests for part in tests_of(test)))


def disjuncts(condition: Expression) -> list[Expression]:
    if not is_call(condition, "or"):
        return [condition]
    return [part for operand in condition.operands for part in disjuncts(operand)]


def any_of(alternatives: Iterable[Expression]) -> Expression:
    parts = without_repeats(part for each in alternatives for part in disjuncts(each) if part != FALSE)
    if TRUE in parts:
        return TRUE
    return call("or", *parts) if len(parts) > 1 else parts[0] if parts else FALSE


def negations_last(tests: Sequence[Expression]) -> list[Expression]:
    return sorted(tests, key=lambda test: is_call(test, "not"))


def is_null(expression: Expression) -> bool:
    return isinstance(expression, Constant) and expression.value is None


def is_reference(expression: Expression) -> bool:
    """Whether it is a column, a field of one, or a cast of either."""
    while isinstance(expression, Cast):
        expression = expression.operand
    return isinstance(expression, Column | FieldAccess)


def rejects_nulls(test: Expression, names: Set[str]) -> bool:
    """Whether the test cannot be true where all the named columns are NULL."""
    return _is_null_with(test.operands[0] if is_call(test, "isnotnull") else test, names)


def _is_null_with(expression: Expression, names: Set[str]) -> bool:
    if isinstance(expression, Column):
        return expression.name in names
    if isinstance(expression, Cast) or is_call(expression, *STRICT, "like"):
        return any(_is_null_with(operand, names) for operand in expression.operands)
    if is_call(expression, "and", "or"):
        return all(_is_null_with(operand, names) for operand in expression.operands)
    if is_call(expression, "when") and len(expression.operands) % 2:
        return all(
            _is_null_with(value, names) for value in (*expression.operands[1::2], expression.operands[-1])
        )
    return is_null(expression)


def key_pair(test: Expression, join: Binary) -> tuple[Expression, Expression] | None:
    """For an equality between the inputs of a join, return the left input's side and the right's."""
    if not is_call(test, "="):
        return None
    for left, right in (test.operands, test.operands[::-1]):
        ours, theirs = left.column_names, right.column_names
        if ours and theirs and join.left.names.issuperset(ours) and join.right.names.issuperset(theirs):
            return left, right
    return None


def column_pair(test: Expression, join: Binary) -> tuple[Attribute, Attribute] | None:
    """Like `key_pair`, but only for two bare columns."""
    match key_pair(test, join):
        case (Attribute() as left, Attribute() as right):
            return left, right
    return None
