"""How many rows Hive expects to pass a condition."""

from __future__ import annotations

from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.planner.calls import is_call
from hiveplay.planner.statistics.columns import ColumnGuess, Guesses

#: Stands for a partition column, of which pruning has left only the value that is asked for.
SETTLED = ColumnGuess(0, 0)
_COMPOUND = ("and", "or", "not", "in", "between")


def passing(predicate: Expression, rows: int, guesses: Guesses) -> int:
    return 1 if rows <= 1 else _passing(predicate, rows, guesses)


def _passing(predicate: Expression, rows: int, guesses: Guesses) -> int:
    if isinstance(predicate, Constant):
        return 0 if predicate.value is False else rows
    if rows <= 1 and is_call(predicate, *_COMPOUND):
        return 1
    operands = predicate.operands
    known = next((guesses.get(each.name) for each in operands if isinstance(each, Column)), None)
    match predicate.name if isinstance(predicate, Call) else None:
        case "and":
            for operand in operands:
                rows = _passing(operand, rows, guesses)
            return rows
        case "or":
            return min(rows, sum([_passing(operand, rows, guesses) for operand in operands]))
        case "not" if not isinstance(operands[0], Column):
            return rows - _passing(operands[0], rows, guesses)
        case "in" if isinstance(operands[0], Column) and all(each.is_constant for each in operands[1:]):
            return (rows + 1) // 2
        case "in" if is_call(operands[0], "struct"):
            return int(rows / 2 ** len(operands[0].operands) + 0.5)
        case "between":
            return rows // 3 // 3
        case "<" | "<=" | ">" | ">=":
            return rows // 3
        case "isnull" if known and known is not SETTLED:
            return known.nulls
        case "isnotnull":
            return rows - (known.nulls if known else 0)
        case "<>" | "is distinct from":
            return rows
        case "=" | "<=>" if known is SETTLED and any(isinstance(each, Constant) for each in operands):
            return rows
        case "=" | "<=>" if known and known.distinct and any(isinstance(each, Constant) for each in operands):
            return int(rows / known.distinct + 0.5)
    return rows // 2
