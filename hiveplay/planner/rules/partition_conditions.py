"""What a condition says about a table's partition columns, and what is left of it in the partitions read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from hiveplay.datatypes.types import BOOLEAN, Value
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Call, Column, Constant, Expression, FieldAccess, Widening
from hiveplay.planner.calls import FALSE, TRUE, call, conjunction, is_call
from hiveplay.planner.folding import evaluated

#: The values of the partition columns in each partition.
_Rows = Sequence[Mapping[str, Value]]


def on_partition(predicate: Expression, names: set[str]) -> Expression | None:
    """Return a condition on the partition columns that holds wherever the predicate does."""
    if names.issuperset(predicate.column_names) and _may_prune(predicate):
        return predicate
    if _is_null_as_false(predicate):
        inner = on_partition(predicate.operands[0], names)
        return inner and call("nvl", inner, FALSE).with_origin(predicate.origin)
    if not is_call(predicate, "and", "or"):
        return None
    parts = [on_partition(operand, names) for operand in predicate.operands]
    known = [part for part in parts if part]
    if is_call(predicate, "and"):
        return conjunction(known) if known else None
    return call("or", *known).with_origin(predicate.origin) if all(parts) else None


def is_all_on_partition(predicate: Expression, names: set[str]) -> bool:
    """Whether Hive believes that pruning settles the predicate. It overlooks what it drops inside a call."""
    if is_call(predicate, "and", "or"):
        return all(is_all_on_partition(operand, names) for operand in predicate.operands)
    return on_partition(predicate, names) is not None


def _may_prune(test: Expression) -> bool:
    """Hive writes NULL for what it cannot prune by, and so gives up on a NULL of the user's too."""
    return test.is_deterministic and not any(
        isinstance(part, FieldAccess) or (isinstance(part, Constant) and part.value is None)
        for part in test.walk()
    )


def _is_null_as_false(expression: Expression) -> bool:
    return is_call(expression, "nvl") and expression.operands[1] == FALSE


class _Kind(Enum):
    """What Hive knows of a part of a condition."""

    #: A partition column, or a struct of them.
    COLUMN = auto()
    #: A truth value that it has worked out for each partition, and that differs.
    DIVIDED = auto()
    #: A constant, or something else that is no obstacle to working out the call around it.
    HARMLESS = auto()
    UNKNOWN = auto()


def without_settled(predicate: Expression, rows: _Rows) -> Expression:
    """Replace each call on partition columns that comes out alike in all the `rows` by its result."""
    return _settle(predicate, rows)[1]


def _settle(expression: Expression, rows: _Rows) -> tuple[_Kind, Expression]:
    if isinstance(expression, Column):
        return _Kind.COLUMN if expression.name in rows[0] else _Kind.UNKNOWN, expression
    if expression.is_constant:
        return _Kind.HARMLESS, expression
    parts = [_settle(operand, rows) for operand in expression.operands]
    if isinstance(expression, Call) and expression.name in ("and", "or"):
        kind, settled = _settle_connective(expression.name, parts, rows)
    else:
        whole = expression.with_operands([operand for _, operand in parts])
        kind, settled = _settle_call(whole, {kind for kind, _ in parts}, rows)
    return kind, settled.with_origin(expression.origin or settled.origin)


def _settle_connective(
    name: str, parts: Sequence[tuple[_Kind, Expression]], rows: _Rows
) -> tuple[_Kind, Expression]:
    neutral, decisive = (TRUE, FALSE) if name == "and" else (FALSE, TRUE)
    kept = [part for part in parts if part[1] == decisive][:1] or [p for p in parts if p[1] != neutral]
    if len(kept) < 2:
        return kept[0] if kept else (_Kind.HARMLESS, neutral)
    whole = call(name, *[operand for _, operand in kept])
    is_known = all(kind is _Kind.DIVIDED for kind, _ in kept)
    return _worked_out(whole, rows) if is_known else (_Kind.UNKNOWN, whole)


def _settle_call(whole: Expression, kinds: set[_Kind], rows: _Rows) -> tuple[_Kind, Expression]:
    if _Kind.UNKNOWN in kinds or not whole.is_deterministic:
        return _Kind.UNKNOWN, whole
    is_transparent = is_call(whole, "not") or isinstance(whole, Widening)
    if is_transparent or (is_call(whole, "struct") and kinds == {_Kind.COLUMN}):
        return kinds.pop(), evaluated(whole)
    if _Kind.COLUMN in kinds and whole.type.is_primitive:
        return _worked_out(whole, rows)
    return _Kind.HARMLESS, evaluated(whole)


def _worked_out(expression: Expression, rows: _Rows) -> tuple[_Kind, Expression]:
    results = {evaluate(expression, row) for row in rows}
    if len(results) == 1 and None not in results:
        return _Kind.HARMLESS, Constant(results.pop(), expression.type)
    return _Kind.DIVIDED if expression.type == BOOLEAN else _Kind.UNKNOWN, expression
