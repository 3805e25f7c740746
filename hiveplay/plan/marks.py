"""The clauses in an `Origin` that traces and warnings go by."""

from __future__ import annotations

from hiveplay.plan.expressions import Expression

#: The clauses by which the planner marks tests of its own: on the keys of an inner join, and for IN whether
#: the subquery gave the value and whether it gave a NULL.
KEY_CHECK, SUBQUERY_MATCH, SUBQUERY_NULL = "join key is not null", "subquery match", "subquery null"
SUBQUERY_CLAUSES = ("IN", "NOT IN", "EXISTS", "NOT EXISTS")


def subquery_mark(expression: Expression) -> str:
    clause = expression.origin.clause if expression.origin else ""
    return clause if clause in (SUBQUERY_MATCH, SUBQUERY_NULL) else ""
