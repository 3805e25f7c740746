"""Takes the optimiser's plan for each subquery that the rule-based planner's own join would get wrong."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.plan.expressions import conjuncts
from hiveplay.plan.logical import Filter, Node, transformed
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.planner.calls import conjunction
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.generator.subqueries import subquery_join


def with_subqueries_joined(statement: LogicalStatement, context: PlanningContext) -> LogicalStatement:
    def joined(node: Node) -> Node:
        if not isinstance(node, Filter) or not node.condition.is_opaque or subquery_join(node):
            return node
        from hiveplay.planner.cbo.driver import rewritten
        from hiveplay.planner.cbo.phases import DECORRELATE, REMOVE_SUBQUERIES

        # The other tests stay right above the FROM, whose joins take their keys from them.
        tests = conjuncts(node.condition)
        if others := [test for test in tests if not test.is_opaque]:
            node = Filter(
                Filter(node.input, conjunction(others)), conjunction([t for t in tests if t.is_opaque])
            )
        removed = REMOVE_SUBQUERIES.apply(node, context)
        assert removed
        return rewritten(removed, [DECORRELATE], context, None)

    groups = [
        tuple([replace(sink, query=transformed(sink.query, joined)) for sink in each])
        for each in statement.groups
    ]
    return replace(
        statement, groups=tuple(groups), source=statement.source and transformed(statement.source, joined)
    )
