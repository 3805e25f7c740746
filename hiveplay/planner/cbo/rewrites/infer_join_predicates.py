"""Give one input of a join the tests that hold for the other's keys (`HiveJoinPushTransitivePredicatesRule`).

(a WHERE k > 1) JOIN b ON a.k = b.k   becomes   (a WHERE k > 1) JOIN (b WHERE k > 1) ON a.k = b.k
"""

from __future__ import annotations

from hiveplay.plan.logical import Join, Node
from hiveplay.planner.cbo.predicates import inferred
from hiveplay.planner.cbo.rewrites.add_key_checks import with_derived_tests
from hiveplay.planner.context import PlanningContext


def infer_join_predicates(node: Join, context: PlanningContext) -> Node | None:
    return with_derived_tests(node, inferred(node))
