"""Whether two operators, or two whole branches, compute the same."""

from __future__ import annotations

from collections.abc import Iterable

from hiveplay.plan import operators as op
from hiveplay.plan.expressions import Expression, conjuncts


def is_same_branch(first: op.Operator, second: op.Operator) -> bool:
    """Compare two operators and everything above them."""
    return first is second or (
        is_same(first, second) and all(map(is_same_branch, first.parents, second.parents))
    )


def is_same(first: op.Operator, second: op.Operator) -> bool:
    """Whether they would make the same rows of the same input. Two calls of rand() would not."""
    if type(first) is not type(second) or len(first.parents) != len(second.parents):
        return False
    signature = _signature(first)
    return signature is not None and signature == _signature(second) and _are_deterministic(signature)


def tests_the_same(first: op.Operator, second: op.Operator) -> bool:
    """Whether they are Filters with the same conjuncts, in any order."""
    return (
        isinstance(first, op.Filter)
        and isinstance(second, op.Filter)
        and first.predicate.is_deterministic
        and set(conjuncts(first.predicate)) == set(conjuncts(second.predicate))
    )


def _are_deterministic(parts: Iterable[object]) -> bool:
    return all(
        part.is_deterministic if isinstance(part, Expression) else _are_deterministic(part)
        for part in parts
        if isinstance(part, Expression | list | tuple)
    )


def _signature(operator: op.Operator) -> list[object] | None:
    """Return all that decides its rows, or None for a kind that is never shared."""
    columns = [(slot.name, slot.type) for slot in operator.schema]
    match operator:
        case op.TableScan(table=table) if table:
            files = [(each.partition and each.partition.values, each.files) for each in operator.inputs]
            return [table.qualified_name, operator.listed, operator.nested_paths, operator.row_limit, files]
        case op.Filter():
            return [operator.predicate]
        case op.Select():
            return [columns, operator.expressions]
        case op.GroupBy():
            calls = [
                (a.function.name, a.arguments, a.distinct, a.takes_partial) for a in operator.aggregations
            ]
            return [columns, operator.mode, operator.keys, calls, operator.grouping_sets]
        case op.ReduceSink():
            tag = (
                operator.children[0].parents.index(operator)
                if isinstance(operator.children[0], op.Join)
                else -1
            )
            spread = [operator.partition_by, operator.reducers, operator.is_in_place, operator.is_tied]
            return [columns, operator.keys, operator.orders, operator.outputs, operator.top_n, spread, tag]
        case op.MapJoin() | op.MergeJoin():
            conditions = [(each.type, each.left, each.right) for each in operator.conditions]
            tests = [operator.keys, operator.null_safe, operator.filters, operator.residual]
            return [columns, conditions, tests, operator.outputs, operator.preserved, operator.big]
        case op.Limit():
            return [operator.count, operator.offset]
        case op.UDTF():
            return [columns, operator.function.name, operator.outer]
        case op.PruningEvent():
            return [operator.key]
    return None
