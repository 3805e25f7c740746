"""Move the tests above and in a join to the input that they read (Calcite's `FilterJoinRule`).

    a, b WHERE a.k = b.k AND a.x > 1     becomes   (a WHERE x > 1) JOIN b ON a.k = b.k
    a LEFT JOIN b ON … WHERE b.y > 1     becomes   a JOIN (b WHERE y > 1) ON …

The second holds because no row that the outer join pads with NULLs could pass the test.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Filter, Join, Node, Project, Scan
from hiveplay.plan.operators import JoinType, Narrowing
from hiveplay.plan.origins import Clause
from hiveplay.planner.calls import is_call
from hiveplay.planner.cbo.builder import filtered
from hiveplay.planner.cbo.conditions import all_of, rejects_nulls, tests_of
from hiveplay.planner.cbo.properties import pads_left, pads_right
from hiveplay.planner.context import PlanningContext


def push_filter_into_join(node: Filter, context: PlanningContext) -> Node | None:
    if not isinstance(node.input, Join) or not node.condition.is_deterministic:
        return None
    join = _narrowed(node.input, tests_of(node.condition))
    result = _pushed(join, tests_of(node.condition), node.input)
    if result and join is not node.input and join.origin.clause is Clause.SUBQUERY:
        # Calcite casts the subquery's mark back to a nullable type, in a Project that drops unused columns.
        return Project(result, result.outputs, result.outputs)
    return result


def push_join_condition(node: Join, context: PlanningContext) -> Node | None:
    return _pushed(node, [], node)


def _narrowed(join: Join, tests: Sequence[Expression]) -> Join:
    # IS NOT NULL comes first, since it shows that the user means an inner join.
    for test in sorted(tests, key=lambda test: not is_call(test, "isnotnull")) if join.type.is_outer else ():
        left = pads_left(join.type) and not rejects_nulls(test, join.left.names)
        right = pads_right(join.type) and not rejects_nulls(test, join.right.names)
        type = (JoinType.INNER, JoinType.LEFT, JoinType.RIGHT, JoinType.FULL)[2 * left + right]
        if type is not join.type:
            side = join.left if left != pads_left(join.type) else join.right
            scans = frozenset([node.origin for node in side.walk() if isinstance(node, Scan)])
            join = join.but(type=type, narrowing=Narrowing(test, scans))
    return join


def _pushed(join: Join, above: Sequence[Expression], original: Join) -> Node | None:
    pads = pads_left(join.type), pads_right(join.type)
    sides: tuple[list[Expression], list[Expression]] = [], []

    def moved(test: Expression, allowed: Sequence[bool]) -> bool:
        # The columns of an enclosing query are on neither side.
        for side, other in enumerate((join.right, join.left)):
            if allowed[side] and test.is_deterministic and other.names.isdisjoint(test.column_names):
                sides[side].append(test)
                return True
        return False

    condition = tests_of(join.condition)
    staying: list[Expression] = []
    for test in above:
        if not moved(test, (not pads[0], not pads[1])):
            joins = join.type is JoinType.INNER and join.names.issuperset(test.column_names)
            (condition if joins else staying).append(test)
    if join.condition.is_deterministic:
        condition = [test for test in condition if not moved(test, (not pads[1], not pads[0]))]
    if not any(sides) and len(staying) == len(above) and join is original:
        return None
    left, right = map(filtered, join.inputs, sides)
    return filtered(join.but(left=left, right=right, condition=all_of(condition)), staying)
