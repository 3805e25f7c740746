"""Follows a column up the graph, to what it was computed from."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.plan.expressions import Column, Expression, Widening
from hiveplay.plan.operators import (
    PTF,
    Filter,
    Forward,
    GroupBy,
    LateralViewForward,
    Limit,
    Operator,
    ReduceSink,
    Select,
)


def definitions(operator: Operator) -> dict[str, Expression]:
    """Return, for the operator's columns that are expressions on its one parent's, those expressions."""
    match operator:
        case Select(expressions=expressions) | ReduceSink(outputs=expressions):
            return dict(zip(operator.names, expressions, strict=True))
        case GroupBy():
            return {
                name: operator.keys[n]
                for name, n in key_positions(operator).items()
                if _is_always_kept(operator, n)
            }
        case PTF():
            return {slot.name: slot.column for slot in operator.schema[len(operator.calls) :]}
        case Filter() | Limit() | Forward() | LateralViewForward():
            return {slot.name: slot.column for slot in operator.schema}
    return {}


def key_positions(group: GroupBy) -> dict[str, int]:
    """Return, for each of a Group By's columns that is a key, its place among the keys."""
    pruned = group.grouping_id_position if group.prunes_grouping_id else None
    return dict(zip(group.names, [n for n in range(len(group.keys)) if n != pruned], strict=False))


def _is_always_kept(group: GroupBy, key: int) -> bool:
    """A key that some grouping set leaves out is not what went in."""
    if not group.grouping_sets or group.grouping_id_position is None or key > group.grouping_id_position:
        return True
    bit = group.grouping_id_position - 1 - key
    return bit >= 0 and not any(grouping_set >> bit & 1 for grouping_set in group.grouping_sets)


def step_up(expression: Expression, operator: Operator) -> Expression | None:
    """Restate an expression on the operator's columns as one on its parent's, if that can be done."""
    known = definitions(operator)
    return expression.substitute(known) if all(name in known for name in expression.column_names) else None


def restate(expression: Expression, operator: Operator, last: Operator) -> Expression | None:
    """Restate an expression on the columns of `operator` as one on the input of its ancestor `last`."""
    restated = step_up(expression, operator)
    return restated if restated is None or operator is last else restate(restated, operator.parent, last)


def sources_of(operator: Operator) -> dict[str, Expression]:
    """Return expressions that are equal for two of a Select's columns that hold the same: `a, a AS b`."""
    own = definitions(operator) if isinstance(operator, Select) else {}
    # Two calls of rand() differ, so each stays a source of its own.
    return {n: e if e.is_deterministic else Column(f"{operator.id}.{n}", e.type) for n, e in own.items()}


def in_terms_of(expression: Expression, known: Mapping[Expression, Expression]) -> Expression | None:
    """Replace the largest parts that are `known`. Return None if a column stands outside them all."""
    if expression in known:
        return known[expression].with_origin(expression.origin)
    if isinstance(expression, Column):
        return None
    operands = [new for operand in expression.operands if (new := in_terms_of(operand, known))]
    if len(operands) < len(expression.operands):
        return None
    return expression.with_operands(operands).with_origin(expression.origin)


def unwidened(key: Expression) -> Expression:
    return key.operand if isinstance(key, Widening) else key


def on_other_keys(expression: Expression, source: ReduceSink, target: ReduceSink) -> Expression | None:
    """Restate an expression on one input's join keys as one on another's, if it reads nothing else."""
    keys = dict(zip(reversed(source.keys), reversed(target.keys), strict=True))
    return in_terms_of(expression, keys) if expression.is_deterministic else None
