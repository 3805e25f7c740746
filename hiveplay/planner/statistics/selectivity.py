"""How many rows Hive expects to pass a condition."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.planner.calls import is_call
from hiveplay.planner.statistics.estimate import Estimate

_COMPOUND = ("and", "or", "not", "in", "between")
#: The least share of the rows that pass IN.
_LEAST_FOUND = to_float(0.05)


def filtered(estimate: Estimate, predicate: Expression, settled: Container[str] = ()) -> Estimate:
    """`settled` names the partition columns, of which pruning has left only the values that are asked for."""
    is_small = estimate.rows <= 1 or estimate.size <= 0
    rows = 1 if is_small else _Selectivity(estimate, settled).passing(predicate, estimate.rows)
    return estimate.with_rows(rows) if rows <= estimate.rows else estimate


@dataclass(frozen=True)
class _Selectivity:
    estimate: Estimate
    settled: Container[str]

    def passing(self, predicate: Expression, rows: int) -> int:
        if isinstance(predicate, Constant):
            return 0 if predicate.value is False else rows
        if rows <= 1 and is_call(predicate, *_COMPOUND):
            return 1
        operands, guesses = predicate.operands, self.estimate.columns
        tested = operands[0] if is_call(predicate, "not") else predicate
        if isinstance(tested, Column) and tested.name in guesses:
            return 0  # A guess at a boolean column counts neither true nor false values.
        column = next((each.name for each in operands if isinstance(each, Column)), "")
        constant = next((each for each in operands if isinstance(each, Constant)), None)
        match predicate.name if isinstance(predicate, Call) else None:
            case "and":
                return self._all(operands, rows)
            case "or":
                return min(rows, sum([self.passing(operand, rows) for operand in operands]))
            case "not" if not isinstance(operands[0], Column):
                return rows - self.passing(operands[0], rows)
            case "in":
                return self._found(operands[0], operands[1:], rows)
            case "between":
                return rows // 3 // 3
            case "<" | "<=" | ">" | ">=":
                return 0 if column and constant and constant.value is None else rows // 3
            case "isnull" if column in guesses:
                return guesses[column].nulls
            case "isnotnull":
                nulls = max([0, *[guesses[name].nulls for name in predicate.column_names if name in guesses]])
                return rows - nulls if nulls < rows else rows
            case "<>" | "is distinct from":
                return rows
            case "=" | "<=>" if constant and column in self.settled:
                return rows
            case "=" | "<=>" if constant and column in guesses and guesses[column].distinct:
                return int(rows / guesses[column].distinct + 0.5)
        return rows // 2

    def _all(self, conjuncts: Sequence[Expression], rows: int) -> int:
        remaining = self
        for conjunct in conjuncts:
            rows = remaining.passing(conjunct, rows)
            if self.estimate.trusts_columns:
                remaining = _Selectivity(remaining.estimate.with_rows(rows), self.settled)
        return rows

    def _found(self, sought: Expression, listed: Sequence[Expression], rows: int) -> int:
        is_struct = is_call(sought, "struct")
        columns = sought.operands if is_struct else [sought]
        names = [each.name for each in columns if isinstance(each, Column) and each.name not in self.settled]
        values = [each.value for each in listed if isinstance(each, Constant)]
        if len(names) < len(columns) or len(values) < len(listed):
            return rows // 2
        share = 1.0
        for position, name in enumerate(names):
            guess = self.estimate.columns.get(name)
            different = {repr(value and value[position] if is_struct else value) for value in values}
            share *= min(len(different) / guess.distinct, 1) if guess and guess.distinct else 0.5
        return int(rows * max(share, _LEAST_FOUND) + 0.5)
