"""The clauses in an `Origin` that traces and warnings go by."""

from __future__ import annotations

from hiveplay.plan.expressions import Call, Expression

#: The clauses by which the planner marks tests of its own: on the keys of an inner join, and for IN whether
#: the subquery gave the value and whether it gave a NULL.
KEY_CHECK, SUBQUERY_MATCH, SUBQUERY_NULL = "join key is not null", "subquery match", "subquery null"
SUBQUERY_CLAUSES = ("IN", "NOT IN", "EXISTS", "NOT EXISTS")


def subquery_mark(expression: Expression) -> str:
    clause = expression.origin.clause if expression.origin else ""
    return clause if clause in (SUBQUERY_MATCH, SUBQUERY_NULL) else ""


def is_subquery_machinery(test: Expression) -> bool:
    """Tell a test that the planner made of a subquery, whose own parts would mean nothing to the user."""
    if test.origin and test.origin.clause in SUBQUERY_CLAUSES:
        return True
    return any(subquery_mark(part) for part in test.walk())


def checks_scalar_subquery(test: Expression) -> bool:
    return any(isinstance(part, Call) and part.name == "sq_count_check" for part in test.walk())
