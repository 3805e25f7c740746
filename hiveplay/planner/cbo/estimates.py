"""The cost model: how many rows and distinct values each node gives, by Hive's `HiveRelMd…` providers.

The cost of a join is the rows that enter it, plus the cost of its dearer input. Nothing else costs anything.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from math import exp, prod
from sys import float_info
from typing import TypeAlias

from hiveplay.plan.expressions import Column, Constant, Expression, columns_in
from hiveplay.plan.logical import Aggregate, Filter, Join, Node, Project, Scan, Sort, Union
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import is_call
from hiveplay.planner.cbo.conditions import key_pair, tests_of
from hiveplay.planner.cbo.properties import matches_once, pads_left, pads_right, per_node
from hiveplay.planner.cbo.scan_statistics import MissingStatisticsError, ScanStatistics
from hiveplay.planner.cbo.selectivity import Selectivity, guessed_selectivity, split_at_aggregate
from hiveplay.planner.context import PlanningContext

_Tests: TypeAlias = tuple[Expression, ...]


class Estimator:
    def __init__(self, root: Node, context: PlanningContext) -> None:
        self.tables = ScanStatistics(root, context)
        self.selectivity = Selectivity(self)
        self._takes_keys_as_correlated = context.settings.flag("hive.stats.correlated.multi.key.joins")
        self.rows, self.cost, self.distinct = cache(self._rows), cache(self._cost), cache(self._distinct)
        self._keys = cache(self._key_columns)

    def rows_if_known(self, node: Node) -> float | None:
        with suppress(MissingStatisticsError):
            return self.rows(node)
        return None

    def _cost(self, node: Node) -> float:
        if isinstance(node, Join) and node.type is not JoinType.SEMI:
            return (
                self.rows(node.left)
                + self.rows(node.right)
                + max(self.cost(node.left), self.cost(node.right))
            )
        return sum(map(self.cost, node.inputs))

    def _rows(self, node: Node) -> float:
        rows: float
        match node:
            case Scan():
                rows = self.tables.rows(node)
            case Filter():
                rows = self.rows(node.input) * self.selectivity.of(
                    node.input, tuple(tests_of(node.condition))
                )
            case Aggregate():
                rows = self.distinct(node.input, frozenset(columns_in(node.keys))) * max(len(node.sets), 1)
            case Sort(limit=int(limit)):
                rows = min(self.rows(node.input), limit + node.offset)
            case Join() if node.type is not JoinType.SEMI:
                rows = self._by_foreign_key(node) or self.rows(node.left) * self.rows(
                    node.right
                ) * self.matching(node)
            case Union():
                rows = sum(map(self.rows, node.branches))
            case _:
                rows = self.rows(node.inputs[0])
        return min(max(rows, 1.0), float_info.max)

    def matching(self, join: Join) -> float:
        """Return the share of the pairs of rows that the join keeps."""
        if join.type is JoinType.FULL:
            return 1.0
        left, right = self.rows(join.left), self.rows(join.right)
        pairs = [pair for pair in _key_pairs(join) if pair]
        values = sorted([self._key_values(join, pair) for pair in pairs], reverse=True) or [1.0]
        combined = (
            values[0] if self._takes_keys_as_correlated else prod(v**0.5**n for n, v in enumerate(values))
        )
        share = 1 / min(left * right, combined)
        kept = {JoinType.LEFT: left, JoinType.RIGHT: right}.get(join.type, 0)
        return max(share, kept / (left * right))

    def _key_values(self, join: Join, pair: Sequence[Expression]) -> float:
        sides = zip(join.inputs, pair, strict=True)
        return max(self.distinct(rows, frozenset([name])) for rows, key in sides for name in key.column_names)

    def _by_foreign_key(self, join: Join) -> float | None:
        """Where one side is unique on the one key, the other's rows pass as far as that side's own did."""
        match _key_pairs(join):
            case [(left, right)] if len(left.column_names) == len(right.column_names) == 1:
                names = left.column_names + right.column_names
            case _:
                return None
        pads = pads_left(join.type), pads_right(join.type)
        sides = [
            side for side in (0, 1) if not pads[1 - side] and names[side] in self._keys(join.inputs[side])
        ]
        if not sides:
            return None
        side = min(sides, key=lambda side: self.rows(join.inputs[side]))
        primary, foreign = join.inputs[side], join.inputs[1 - side]
        scan, between = _scan_below(primary)
        share = self.rows(primary) / self.rows(scan) if scan else 1.0
        if scan and not any(isinstance(each, Filter) for each in between):
            share *= self.distinct(primary, frozenset([names[side]])) / self.distinct(
                foreign, frozenset([names[1 - side]])
            )
        return self.rows(foreign) * min(share, 1.0)

    def _key_columns(self, node: Node) -> frozenset[str]:
        """Return the columns that seem unique, each by itself. Only a Project asks a scan's statistics."""
        match node:
            case Project():
                sources = {
                    name: value.name for name, value in node.definitions.items() if isinstance(value, Column)
                }
                scan, between = _scan_below(node.input)
                if scan and all(isinstance(each, Filter) for each in between):
                    return frozenset(
                        name for name, source in sources.items() if self.tables.is_key(scan, source)
                    )
                return frozenset(name for name, source in sources.items() if source in self._keys(node.input))
            case Aggregate(keys=(_,)):
                return frozenset([node.columns[0].name])
            case Filter() | Sort() | Join(type=JoinType.SEMI):
                return self._keys(node.inputs[0])
            case Join():
                sides = [self._keys(each) for each in node.inputs]
                return frozenset().union(
                    *[keys for n, keys in enumerate(sides) if keys and matches_once(node, n)]
                )
        return frozenset()

    def _distinct(self, node: Node, names: frozenset[str], tests: _Tests = ()) -> float:
        """Count the different values of the columns together. The `tests` matter only to an aggregation."""
        if not names:
            return 1.0
        tests = tests if tests and _has_aggregate(node) else ()
        values: float
        match node:
            case Scan():
                values = min(
                    prod([float(self.tables.column(node, name).distinct) for name in names]), self.rows(node)
                )
            case Filter():
                own = tests_of(node.condition) if _has_aggregate(node) else ()
                values = self.distinct(node.input, names, tuple(dict.fromkeys([*tests, *own])))
            case Project():
                values = self._of_project(
                    node, names, tuple([test.substitute(node.definitions) for test in tests])
                )
            case Aggregate():
                keys: list[_Tests] = [(key,) for key in node.keys]
                sources = list(zip(node.columns, keys, strict=False))
                sources += zip(node.results, [each.arguments for each in node.calls], strict=True)
                read = columns_in(
                    [part for column, parts in sources if column.name in names for part in parts]
                )
                below, above = split_at_aggregate(node, tests)
                values = self.distinct(node.input, frozenset(read), below) * guessed_selectivity(above)
            case Union():
                places = [n for n, column in enumerate(node.columns) if column.name in names]
                values = sum(
                    self.distinct(b, frozenset([b.outputs[n].name for n in places])) for b in node.branches
                )
            case Join() if node.type is not JoinType.SEMI:
                sides = [
                    self.distinct(
                        each,
                        names & each.names,
                        tuple([t for t in tests if each.names.issuperset(t.column_names)]),
                    )
                    for each in node.inputs
                ]
                values = _drawn(max(sides), self.rows(node))
            case Sort() | Join():
                values = self.distinct(node.inputs[0], names, tests)
            case _:
                values = self.rows(node) / 10
        return max(values, 1.0)

    def _of_project(self, node: Project, names: frozenset[str], tests: _Tests) -> float:
        chosen = [value for name, value in node.definitions.items() if name in names]
        passed = frozenset([value.name for value in chosen if isinstance(value, Column)])
        values = self.distinct(node.input, passed, tests)
        computed = [self._of_expression(node, value) for value in chosen if not isinstance(value, Column)]
        return _drawn(prod(computed, start=values), self.rows(node)) if computed else values

    def _of_expression(self, node: Project, value: Expression) -> float:
        rows = self.rows(node)
        if isinstance(value, Column):
            return _drawn(self.distinct(node.input, frozenset([value.name])), rows)
        if is_call(value, "+", "-", "*", "/") or len(value.operands) == 1:
            operands = [self._of_expression(node, operand) for operand in value.operands]
            return _drawn(prod(operands) if is_call(value, "*", "/") else max(operands), rows)
        return _drawn(1.0 if isinstance(value, Constant) else rows / 10, rows)


def _drawn(domain: float, draws: float) -> float:
    """Return how many different values to expect in so many draws from a domain."""
    domain = min(domain, float_info.max)
    return min((1.0 - exp(-draws / domain)) * domain, domain, draws) if domain > 0 else 0.0


@per_node
def _key_pairs(join: Node) -> list[tuple[Expression, Expression] | None]:
    assert isinstance(join, Join)
    return [key_pair(test, join) for test in tests_of(join.condition)]


@per_node
def _has_aggregate(node: Node) -> bool:
    return isinstance(node, Aggregate) or any(map(_has_aggregate, node.inputs))


def _scan_below(node: Node) -> tuple[Scan | None, list[Node]]:
    """Return the scan that only Filters and Projects part from the node, and those."""
    between = []
    while isinstance(node, Filter | Project):
        between.append(node)
        node = node.input
    return node if isinstance(node, Scan) else None, list(between)
