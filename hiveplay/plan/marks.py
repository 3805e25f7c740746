"""Tells the tests that the planner made of subqueries from those that the user wrote."""

from __future__ import annotations

from hiveplay.plan.expressions import Call, Expression
from hiveplay.plan.origins import Clause

_MARKS = (Clause.SUBQUERY_MATCH, Clause.SUBQUERY_ROWS, Clause.SUBQUERY_VALUES)


def subquery_marks(test: Expression) -> dict[Clause, Expression]:
    """Return the columns in a test from which the value of IN or EXISTS is computed."""
    return {part.origin.clause: part for part in test.walk() if part.origin and part.origin.clause in _MARKS}


def is_subquery_machinery(test: Expression) -> bool:
    """Tell a test that the planner made of a subquery, whose own parts would mean nothing to the user."""
    return bool((test.origin and test.origin.clause.tests_subquery) or subquery_marks(test))


def checks_scalar_subquery(test: Expression) -> bool:
    return any(isinstance(part, Call) and part.name == "sq_count_check" for part in test.walk())
