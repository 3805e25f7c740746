"""Drop rows with a NULL key before an inner join, where they match nothing (`HiveJoinAddNotNullRule`)."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Filter, Join, Node
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import call, is_call
from hiveplay.planner.cbo.conditions import all_of, key_pair, tests_of
from hiveplay.planner.context import PlanningContext


def add_key_checks(node: Join, context: PlanningContext) -> Node | None:
    if node.type.is_outer:
        return None
    origin = Origin(Clause.KEY_CHECK, node.origin.span)
    pairs = [
        pair for test in tests_of(node.condition) if test.is_deterministic and (pair := key_pair(test, node))
    ]
    checked = {test.operands[0] for test in node.derived if is_call(test, "isnotnull")}
    checks = [
        [call("isnotnull", pair[side]).with_origin(origin) for pair in pairs if pair[side] not in checked]
        for side in (0, 1)
    ]
    return with_derived_tests(node, checks)


def with_derived_tests(join: Join, tests: Sequence[Sequence[Expression]]) -> Node | None:
    """Filter each input by those of its tests that the join has not given it before."""
    new = [[test for test in own if test not in join.derived] for own in tests]
    if not any(new):
        return None
    inputs = [Filter(each, all_of(own)) if own else each for each, own in zip(join.inputs, new, strict=True)]
    return join.but(left=inputs[0], right=inputs[1], derived=join.derived.union(*new))
