"""Turn a long chain of equalities into IN.

a = 1 OR a = 2 OR …   becomes   a IN (1, 2, …)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.java.hashes import hash_map_order, string_hash
from hiveplay.plan.expressions import Column, Constant, Expression, conjuncts
from hiveplay.plan.operators import Filter
from hiveplay.planner.calls import call, is_call
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph


def rewrite_or_to_in(graph: OperatorGraph, context: PlanningContext) -> None:
    least = context.settings.number("hive.optimize.point.lookup.min")
    for operator in graph.find(Filter):
        # Hive looks no deeper than the whole condition.
        whole = operator.predicate
        if (
            is_call(whole, "or")
            and len(whole.operands) >= least
            and (lookup := as_lookup(whole, _in_hives_order))
        ):
            operator.predicate = lookup.with_origin(whole.origin)


def _in_hives_order(columns: list[Column]) -> list[Column]:
    return hash_map_order(columns, lambda column: string_hash(f"Column[{column.name}]"))


def as_lookup(disjunction: Expression, ordered: Callable[[list[Column]], list[Column]]) -> Expression | None:
    rows = [_equalities(alternative) for alternative in disjunction.operands]
    columns = ordered(list(rows[0]))
    if not columns or any(set(row) != set(columns) for row in rows):
        return None
    lists: list[Sequence[Expression]] = [columns, *[[row[column] for column in columns] for row in rows]]
    return call("in", *[call("struct", *each) if len(each) > 1 else each[0] for each in lists])


def _equalities(condition: Expression) -> dict[Column, Expression]:
    """Return the constant that each column must equal, or nothing if the condition says anything else."""
    found: dict[Column, Expression] = {}
    for part in conjuncts(condition):
        match part.operands if is_call(part, "=") else ():
            case (Column() as column, Constant() as value) | (Constant() as value, Column() as column) if (
                column not in found and column.type == value.type and value.value is not None
            ):
                found[column] = value
            case _:
                return {}
    return found
