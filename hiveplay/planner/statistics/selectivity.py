"""How many rows Hive expects to pass a condition, as its `FilterStatsRule` works that out."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import BOOLEAN
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.planner.calls import TRUE, is_call
from hiveplay.planner.statistics.estimate import Estimate
from hiveplay.planner.statistics.ranges import placed
from hiveplay.planner.statistics.table_statistics import factor

_COMPOUND = ("and", "or", "not", "in", "between")


def filtered(
    estimate: Estimate, predicate: Expression, settings: Settings, settled: Container[str] = ()
) -> Estimate:
    """`settled` names the partition columns, of which pruning has left only the values that are asked for."""
    if estimate.rows <= 1 or estimate.size <= 0:
        rows = 1
    elif isinstance(predicate, Column) and predicate.name in estimate.columns and predicate.type == BOOLEAN:
        rows = estimate.columns[predicate.name].trues
    else:
        rows = _Selectivity(settings, settled, estimate).passing(predicate, estimate, estimate.rows)
    return estimate.with_rows(rows) if rows <= estimate.rows else estimate


@dataclass(eq=False, repr=False)
class _Selectivity:
    settings: Settings
    settled: Container[str]
    #: What the latest AND has left. Hive has one place for it, so an inner AND's goes on into the outer one.
    narrowed: Estimate

    def passing(self, predicate: Expression, known: Estimate, rows: int) -> int:
        if isinstance(predicate, Constant):
            return 0 if predicate.value is False else rows
        if (rows <= 1 or known.size <= 0) and is_call(predicate, *_COMPOUND):
            return 1
        operands, columns = predicate.operands, known.columns
        column = next((each.name for each in operands if isinstance(each, Column)), "")
        has_constant = any(isinstance(each, Constant) for each in operands)
        match predicate.name if isinstance(predicate, Call) else None:
            case "and":
                return self._all(operands, known, rows)
            case "or":
                return min(rows, sum([self.passing(operand, known, rows) for operand in operands]))
            case "not" if column in columns:
                return columns[column].falses
            case "not" if not column:
                return rows - self.passing(operands[0], known, rows)
            case "in":
                return self._found(operands[0], operands[1:], known, rows)
            case "between":
                self.narrowed, (inverted, value, low, high) = known, operands
                inside = self._narrow(_ordered(low, value, known, rows))
                inside = self._narrow(_ordered(value, high, self.narrowed, inside))
                return rows - inside if inverted == TRUE else inside
            case "<" | "<=":
                return _ordered(operands[0], operands[1], known, rows)
            case ">" | ">=":
                return _ordered(operands[1], operands[0], known, rows)
            case "isnull" if column in columns:
                return columns[column].nulls
            case "isnotnull":
                nulls = max([_nulls(part, known) for part in predicate.walk()])
                return rows - nulls if nulls < rows else rows
            case "<>" | "is distinct from":
                return rows
            case "=" | "<=>" if has_constant and column in self.settled:
                return rows
            case "=" | "<=>" if has_constant and column in columns and columns[column].distinct:
                return int(rows / columns[column].distinct + 0.5)
        return rows // 2

    def _all(self, conjuncts: Sequence[Expression], known: Estimate, rows: int) -> int:
        self.narrowed = known
        for conjunct in conjuncts:
            rows = self._narrow(self.passing(conjunct, self.narrowed, rows))
        return rows

    def _narrow(self, rows: int) -> int:
        self.narrowed = self.narrowed.with_rows(rows)
        return rows

    def _found(self, sought: Expression, listed: Sequence[Expression], known: Estimate, rows: int) -> int:
        """IN keeps the share of each column's distinct values that it lists within the column's range."""
        is_struct = is_call(sought, "struct")
        parts = sought.operands if is_struct else [sought]
        names = [each.name for each in parts if isinstance(each, Column) and each.name not in self.settled]
        constants = [each for each in listed if isinstance(each, Constant)]
        if len(names) < len(parts) or len(constants) < len(listed):
            return rows // 2
        share, columns = 1.0, [known.columns.get(name) for name in names]
        for position, column in enumerate(columns):
            if not (column and column.distinct):
                share *= 0.5
                continue
            values = [each.value and each.value[position] if is_struct else each.value for each in constants]
            possible = {repr(v) for v in values if not (at := placed(v, column)) or at.is_inside}
            share *= min(len(possible) / column.distinct, 1)
        if not all(column and column.range for column in columns):
            share = max(share, factor(self.settings, "hive.stats.filter.in.min.ratio"))
        return int(rows * share * factor(self.settings, "hive.stats.filter.in.factor") + 0.5)


def _ordered(lesser: Expression, greater: Expression, known: Estimate, rows: int) -> int:
    """A comparison keeps a third, unless a column's range decides it. Hive does not tell < from <=."""
    match lesser, greater:
        case (Column(), Constant(None)) | (Constant(None), Column()):
            return 0
        case Column(name), Constant(bound) if at := placed(bound, known.columns.get(name)):
            return rows if at.value > at.high else 0 if at.value < at.low else rows // 3
        case Constant(bound), Column(name) if at := placed(bound, known.columns.get(name)):
            return rows if at.value <= at.low else 0 if at.value > at.high else rows // 3
    return rows // 3


def _nulls(part: Expression, known: Estimate) -> int:
    if isinstance(part, Column) and part.name in known.columns:
        return known.columns[part.name].nulls
    return known.rows if isinstance(part, Constant) and part.value is None else 0
