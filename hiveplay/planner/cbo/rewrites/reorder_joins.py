"""Choose the order of joins by their estimated rows (Calcite's `LoptOptimizeJoinRule`).

Neighbouring inner joins, with at most one outer join above them, are taken apart into their inputs, the
factors. From each factor in turn, a tree is grown greedily: the next factor is the one with the strongest
condition and then the most distinct keys, and goes on top or further down, whichever is cheaper. The cheapest
tree wins.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import permutations
from operator import or_

from hiveplay.plan.expressions import Expression, columns_in
from hiveplay.plan.logical import Join, Node
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import conjunction, is_call
from hiveplay.planner.cbo.builder import selected
from hiveplay.planner.cbo.conditions import STRICT_COMPARISONS, tests_of
from hiveplay.planner.cbo.estimates import Estimator
from hiveplay.planner.cbo.properties import pads_left, pads_right
from hiveplay.planner.cbo.rewrites.commute_joins import MIRRORED_JOINS
from hiveplay.planner.context import PlanningContext

#: The search takes the cube of the number of factors in time. Past this many, the written order stays.
MOST_FACTORS = 30
_EPSILON = 1e-5


def reorder_joins(root: Node, context: PlanningContext) -> Node:
    estimator = Estimator(root, context)

    def visit(node: Node) -> Node:
        if not isinstance(node, Join) or node.type is JoinType.SEMI:
            return node.with_inputs([visit(each) for each in node.inputs])
        factors = [visit(each) for each in _factors(node)]
        if len(factors) > MOST_FACTORS or not all(each.condition.is_deterministic for each in _joins(node)):
            return _on_factors(node, iter(factors))
        return selected(_Search(node, factors, estimator).best(), node.outputs)

    return visit(root)


def _is_merged(join: Join, side: int) -> bool:
    below = join.inputs[side]
    is_padded = (pads_left, pads_right)[side](join.type)
    return isinstance(below, Join) and below.type is JoinType.INNER and not is_padded


def _joins(join: Node) -> list[Join]:
    assert isinstance(join, Join)
    return [join, *[each for side in (0, 1) if _is_merged(join, side) for each in _joins(join.inputs[side])]]


def _factors(join: Node) -> list[Node]:
    assert isinstance(join, Join)
    return [
        f
        for side, each in enumerate(join.inputs)
        for f in (_factors(each) if _is_merged(join, side) else [each])
    ]


def _on_factors(join: Node, factors: Iterator[Node]) -> Node:
    assert isinstance(join, Join)
    return join.with_inputs(
        [
            _on_factors(each, factors) if _is_merged(join, side) else next(factors)
            for side, each in enumerate(join.inputs)
        ]
    )


@dataclass(eq=False, repr=False)
class _Test:
    expression: Expression
    #: A bit for each factor that it reads.
    factors: int
    #: The join that it was written in.
    join: Join


@dataclass(eq=False, repr=False)
class _Tree:
    node: Node
    factors: int
    #: The columns of all its nodes, which breaks ties.
    width: int
    sides: tuple[_Tree, ...] = ()
    tests: tuple[_Test, ...] = ()


class _Search:
    def __init__(self, top: Join, factors: Sequence[Node], estimator: Estimator) -> None:
        self.top, self.estimator = top, estimator
        self.leaves = [_Tree(each, 1 << n, _width(each)) for n, each in enumerate(factors)]
        self._owners = {name: 1 << n for n, each in enumerate(factors) for name in each.names}
        tests = [
            _Test(test, self._bits(test), join) for join in _joins(top) for test in tests_of(join.condition)
        ]
        #: The factor that a left or right join pads, and that join's own tests.
        self.padded = {JoinType.LEFT: len(factors) - 1, JoinType.RIGHT: 0}.get(top.type)
        self.outer_tests = tuple([test for test in tests if test.join is top and self.padded is not None])
        self.tests = list({test.expression: test for test in tests if test not in self.outer_tests}.values())
        self.weights = [[0] * len(factors) for _ in factors]
        self.neighbours = [0] * len(factors)
        for test in tests:
            self._weigh(test)
        self.preserved = reduce(or_, [test.factors for test in self.outer_tests], 0) & ~(
            1 << (self.padded or 0)
        )
        self._made: dict[object, _Tree] = {}

    def _bits(self, expression: Expression) -> int:
        return reduce(or_, [self._owners[name] for name in expression.column_names], 0)

    def _weigh(self, test: _Test) -> None:
        """An equality of two factors counts most, then another comparison, then one of several factors."""
        if not is_call(test.expression, *STRICT_COMPARISONS, "in"):
            return
        read = [n for n in range(len(self.leaves)) if test.factors >> n & 1]
        weight = 1
        if len(read) == 2 and self._bits(test.expression.operands[0]).bit_count() == 1:
            weight = 3 if is_call(test.expression, "=") else 2
        for first, second in permutations(read, 2):
            self.neighbours[first] |= 1 << second
            self.weights[first][second] = max(self.weights[first][second], weight)

    def best(self) -> Node:
        trees = [self._grown(first).node for first in range(len(self.leaves)) if first != self.padded]
        return min(trees, key=self.estimator.cost)

    def _grown(self, first: int) -> _Tree:
        tree, added, pending = self.leaves[first], [first], self.tests
        while len(added) < len(self.leaves):
            factor = self._next(tree, added)
            needed = (
                self.neighbours[factor] | (self.preserved if factor == self.padded else 0)
            ) & tree.factors
            tree = self._with_factor(tree, factor, needed, pending)
            pending = [test for test in pending if test.factors & ~tree.factors]
            added.append(factor)
        return tree

    def _next(self, tree: _Tree, added: Sequence[int]) -> int:
        best, best_weight, best_keys = -1, 0, None
        for factor, leaf in enumerate(self.leaves):
            if tree.factors & leaf.factors or (factor == self.padded and self.preserved & ~tree.factors):
                continue
            weight = max([self.weights[factor][each] for each in added])
            keys = self._distinct_keys(tree, factor) if weight and weight >= best_weight else None
            if weight > best_weight or (
                weight == best_weight and (best_keys is None or (keys or 0) > best_keys)
            ):
                best, best_weight, best_keys = factor, weight, keys
        return best

    def _distinct_keys(self, tree: _Tree, factor: int) -> float | None:
        leaf = self.leaves[factor]
        tests = [*self.tests, *(self.outer_tests if factor == self.padded else ())]
        ready = [
            t.expression
            for t in tests
            if t.factors & leaf.factors and not t.factors & ~(tree.factors | leaf.factors)
        ]
        keys = leaf.node.names.intersection(columns_in(ready))
        return self.estimator.distinct(leaf.node, keys) if keys else None

    def _with_factor(self, tree: _Tree, factor: int, needed: int, pending: Sequence[_Test]) -> _Tree:
        leaf = self.leaves[factor]
        ready = [test for test in pending if not test.factors & ~(tree.factors | leaf.factors)]
        if factor == self.padded:
            on_top = self._joined(tree, leaf, JoinType.LEFT, self.outer_tests)
        else:
            on_top = self._joined(
                tree, leaf, JoinType.FULL if self.top.type is JoinType.FULL else JoinType.INNER, ready
            )
        if not (below := self._pushed_down(tree, factor, needed, ready)):
            return on_top
        saving = self.estimator.cost(on_top.node) - self.estimator.cost(below.node)
        return (
            below if saving >= _EPSILON or (abs(saving) < _EPSILON and below.width < on_top.width) else on_top
        )

    def _pushed_down(self, tree: _Tree, factor: int, needed: int, ready: Sequence[_Test]) -> _Tree | None:
        for side, (inner, pads) in enumerate(zip(tree.sides, (pads_left, pads_right), strict=False)):
            assert isinstance(tree.node, Join)
            if not needed & ~inner.factors and not pads(tree.node.type):
                sides = list(tree.sides)
                sides[side] = self._with_factor(inner, factor, needed, ready)
                rest = [test for test in ready if test.factors & ~sides[side].factors]
                return self._joined(sides[0], sides[1], tree.node.type, [*tree.tests, *rest])
        return None

    def _joined(self, left: _Tree, right: _Tree, type: JoinType, tests: Sequence[_Test]) -> _Tree:
        """The larger input goes to the left."""
        more = self.estimator.rows(left.node) - self.estimator.rows(right.node)
        if more < 0 or (abs(more) < _EPSILON and left.width < right.width):
            left, right, type = right, left, MIRRORED_JOINS.get(type, type)
        key = left, right, tuple(tests)
        if key not in self._made:
            written = (
                self.top if type is not JoinType.INNER else tests[0].join if tests else _joins(self.top)[-1]
            )
            condition = conjunction([test.expression for test in tests])
            join = Join(left.node, right.node, type, condition, written.origin, narrowing=written.narrowing)
            width = len(join.outputs) + left.width + right.width
            self._made[key] = _Tree(join, left.factors | right.factors, width, (left, right), tuple(tests))
        return self._made[key]


def _width(node: Node) -> int:
    is_join = isinstance(node, Join) and node.type is not JoinType.FULL
    return len(node.outputs) + (sum(map(_width, node.inputs)) if is_join else 0)
