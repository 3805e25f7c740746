"""Tells the expressions that the planner made from those that the user wrote."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class StandIn:
    """Prints `if(true, a, b)` as `a OPERATOR b`, which Hive computes where hiveplay knows the result."""

    operator: str

    def __call__(self, shown: Sequence[str]) -> str:
        return f"({shown[1]} {self.operator} {shown[2]})"


def stands_for(call: Call) -> str | None:
    return call.function.display.operator if isinstance(call.function.display, StandIn) else None
