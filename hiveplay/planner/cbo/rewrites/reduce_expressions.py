"""Fold constants and simplify, using what is known of the input's rows (Calcite's `ReduceExpressionsRule`).

If anything folds, a test of a CASE also moves into its branches:

    CASE WHEN a THEN 1 ELSE b END > 0   becomes   CASE WHEN a THEN true ELSE b > 0 END
"""

from __future__ import annotations

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.plan.expressions import Call, Column, Expression, columns_in
from hiveplay.plan.logical import Filter, Join, Node, Project
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import TRUE, call, is_call, retype
from hiveplay.planner.cbo.builder import projected
from hiveplay.planner.cbo.predicates import constants_under, pulled_up
from hiveplay.planner.cbo.properties import never_null
from hiveplay.planner.cbo.simplify import Simplifier
from hiveplay.planner.cbo.simplify_filter import Bound
from hiveplay.planner.context import PlanningContext

#: Each branch gets a copy of the rest of the test. Past this many terms, the test stays outside.
_LARGEST_COPY = 10_000


def reduce_expressions(node: Filter | Project | Join, context: PlanningContext) -> Node | None:
    if isinstance(node, Join) and node.type is JoinType.SEMI:
        return None
    read = set(columns_in(node.expressions))
    tests = [
        test
        for each in node.inputs
        for test in pulled_up(each)
        if not read.isdisjoint(test.column_names) or not test.column_names
    ]
    constants = constants_under(tests)
    if not constants and all(map(_is_irreducible, node.expressions)):
        return None
    certain = frozenset().union(*map(never_null, node.inputs))
    simplifier = Simplifier(certain, [bound for test in tests if (bound := Bound.of(test))])

    def reduced(expression: Expression) -> Expression:
        if not constants.keys().isdisjoint(expression.column_names):
            expression = expression.substitute(constants)
        if not expression.operands and not expression.is_constant:
            return expression
        moved = expression
        is_nested = expression.size > len(expression.operands) + 1
        if is_nested and any(is_call(part, "when") for part in expression.walk()):
            moved = expression.rewrite(_inside_case)
        simple = simplifier.simplify(moved, is_filter=not isinstance(node, Project))
        return expression if simple == moved else simple

    result = [reduced(expression) for expression in node.expressions]
    if isinstance(node, Filter) and result == [TRUE]:
        return node.input
    if result == list(node.expressions):
        return None
    if isinstance(node, Project):
        return projected(node.input, result, node.columns, node.origin)
    return node.but(condition=result[0])


def _is_irreducible(expression: Expression) -> bool:
    """Most expressions are a column, or the equality of two."""
    parts = expression.operands if is_call(expression, "=") else [expression]
    return all(isinstance(part, Column) for part in parts)


def _inside_case(test: Expression) -> Expression:
    if not isinstance(test, Call) or test.type != BOOLEAN or test.name in ("when", "and", "or"):
        return test
    position = max([n for n, operand in enumerate(test.operands) if is_call(operand, "when")], default=None)
    if position is None or _could_be_key(test):
        return test
    case, operands = test.operands[position], list(test.operands)
    if (test.size - case.size) * len(case.operands) > _LARGEST_COPY:
        return test
    branches = list(case.operands)
    for place in (*range(1, len(branches), 2), len(branches) - 1):
        operands[position] = retype(branches[place], case.type)
        branches[place] = _inside_case(test.with_operands(operands))
    return call("when", *branches)


def _could_be_key(test: Call) -> bool:
    left, right = [set(side.column_names) for side in test.operands] if test.name == "=" else (set(), set())
    return bool(left and right) and left.isdisjoint(right)
