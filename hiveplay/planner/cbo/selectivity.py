"""The share of a node's rows that pass some tests (Hive's `FilterSelectivityEstimator`)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING

from hiveplay.plan.expressions import Call, Expression
from hiveplay.plan.logical import Aggregate, Filter, Join, Node, Project, Scan, Sort, Union
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import FALSE
from hiveplay.planner.cbo.conditions import STRICT_COMPARISONS, tests_of

if TYPE_CHECKING:
    from hiveplay.planner.cbo.estimates import Estimator


class Selectivity:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def of(self, node: Node, tests: tuple[Expression, ...]) -> float:
        """Follow the tests down to a scan or a join.

        Where none is left, Calcite takes the next Filter's or join's own share again, and so underestimates.
        """
        estimator = self.estimator
        match node:
            case Scan():
                return self._all(node, tests)
            case Filter():
                own = tests_of(node.condition)
                return self.of(
                    node.input, tuple([test for test in tests if test not in own] if tests else own)
                )
            case Project():
                return self.of(node.input, tuple([test.substitute(node.definitions) for test in tests]))
            case Aggregate():
                below, above = split_at_aggregate(node, tests)
                return self.of(node.input, below) * guessed_selectivity(above)
            case Sort():
                return self.of(node.input, tests)
            case Union() if tests:
                passing = 0.0
                for branch in node.branches:
                    own_names = {c.name: own for c, own in zip(node.columns, branch.outputs, strict=True)}
                    passing += estimator.rows(branch) * self.of(
                        branch, tuple([t.substitute(own_names) for t in tests])
                    )
                return passing / estimator.rows(node)
            case Join(type=JoinType.SEMI):
                return self.of(node.left, tests) if tests else 1.0
            case Join() if node.type is not JoinType.FULL:
                if not (rest := [test for test in tests if test not in tests_of(node.condition)]):
                    return estimator.matching(node)
                padded = {JoinType.LEFT: node.right, JoinType.RIGHT: node.left}.get(node.type)
                return max(self._all(node, rest), 1 / estimator.rows(padded) if padded else 0)
            case Join():
                return 1.0
        return guessed_selectivity(tests)

    def _all(self, node: Node, tests: Iterable[Expression]) -> float:
        return prod([self._one(node, test) for test in tests], start=1.0)

    def _one(self, node: Node, test: Expression) -> float:
        estimator = self.estimator
        if not isinstance(test, Call):
            return 0.0 if test == FALSE else 1.0
        if isinstance(node, Scan) and estimator.tables.partition_columns(node).issuperset(test.column_names):
            return 1.0  # The rows are those of the partitions that pass.
        rows = estimator.rows(node)
        match test.name:
            case "and":
                return self._all(node, test.operands)
            case "or":
                passing = [rows * self._one(node, operand) for operand in test.operands]
                return 1 - prod([1 - each / rows if 1 < each < rows else 1.0 for each in passing])
            case "isnotnull" if isinstance(node, Scan):
                return (
                    max(
                        rows - max(estimator.tables.column(node, name).nulls for name in test.column_names), 0
                    )
                    / rows
                )
            case "<" | "<=" | ">" | ">=":
                return 1 / 3
        values = max([estimator.distinct(node, frozenset([name])) for name in test.column_names], default=1.0)
        if test.name in ("not", "<>", "isnotnull"):
            return (values - 1) / values if values > 1 else 1.0
        return min(1 / values * (len(test.operands) - 1), 1.0) if test.name == "in" else 1 / values


def split_at_aggregate(
    node: Aggregate, tests: Sequence[Expression]
) -> tuple[tuple[Expression, ...], list[Expression]]:
    """Return the tests of the keys, restated on the input, and the others."""
    keys = {column.name: key for column, key in zip(node.columns, node.keys, strict=False)}
    below = [test for test in tests if all(name in keys for name in test.column_names)]
    return tuple([test.substitute(keys) for test in below]), [test for test in tests if test not in below]


def guessed_selectivity(tests: Iterable[Expression]) -> float:
    """Calcite's figures for where it knows nothing of the values."""
    guesses = {"isnotnull": 0.9, **dict.fromkeys((*STRICT_COMPARISONS, "in"), 0.5), "=": 0.15}
    return prod(
        [guesses.get(test.name, 0.25) if isinstance(test, Call) else 0.25 for test in tests], start=1.0
    )
