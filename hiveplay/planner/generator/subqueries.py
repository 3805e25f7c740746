"""The join that Hive's rule-based planner makes of a subquery (its `QBSubQuery`).

    WHERE x IN (SELECT y FROM s WHERE s.k = t.k)  becomes  LEFT SEMI JOIN (SELECT y, k FROM s) ON x = y AND …

EXISTS goes the same way, and NOT EXISTS becomes an outer join that keeps the unmatched rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute, attribute_for, label_of
from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.logical import block_nodes
from hiveplay.plan.logical_expressions import Subquery, subqueries_in
from hiveplay.plan.operators import JoinType
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import call, conjunction, is_call, key_equality
from hiveplay.planner.whole_aggregation import whole_aggregation


class SubqueryJoin(NamedTuple):
    type: JoinType
    #: The subquery, which also selects its side of each correlated comparison.
    rows: logical.Node
    origin: Origin
    conditions: list[Expression]
    #: What is left to test after the join.
    remaining: list[Expression]


def subquery_join(node: logical.Filter) -> SubqueryJoin | None:
    """Return None where that planner's join gives wrong rows, as its NOT IN does with NULLs."""
    tests = conjuncts(node.condition)
    (subquery,) = subqueries_in(tests)
    origin, outer = subquery.source, {attribute.name for attribute in subquery.correlated}
    links = [
        test
        for each in subquery.plan.walk()
        if isinstance(each, logical.Filter)
        for test in conjuncts(each.condition)
        if not outer.isdisjoint(test.column_names)
    ]
    if origin.clause is Clause.NOT_IN or (links and not _can_hoist(subquery, links)):
        return None
    sides = [int(not outer.isdisjoint(link.operands[0].column_names)) for link in links]
    rows, keys = _hoisted(
        subquery.plan, links, [link.operands[n] for link, n in zip(links, sides, strict=True)]
    )
    conditions: list[Expression] = []
    if subquery.left:
        conditions.append(key_equality("=", subquery.left, rows.outputs[0]).with_origin(origin))
    for link, side, key in zip(links, sides, keys, strict=True):
        moved = link.with_operands([link.operands[0], key] if side else [key, link.operands[1]])
        conditions.append(moved.with_origin((link.origin or origin)._replace(clause=origin.clause)))
    remaining = [test for test in tests if not test.is_opaque]
    if origin.clause is not Clause.NOT_EXISTS:
        return SubqueryJoin(JoinType.SEMI, rows, origin, conditions, remaining)
    unmatched = call("isnull", keys[-1]).with_origin(origin)
    return SubqueryJoin(JoinType.LEFT, rows, origin, conditions, [*remaining, unmatched])


def _can_hoist(subquery: Subquery, links: Sequence[Expression]) -> bool:
    if subquery.source.clause is Clause.NOT_EXISTS and any(is_call(link, "<=>") for link in links):
        return False
    nodes = block_nodes(subquery.plan)
    if any(isinstance(node, logical.TableFunctionScan | logical.Transform) for node in nodes[:2]):
        return False
    if not any(
        isinstance(node, logical.Aggregate) and node.origin.clause is not Clause.DISTINCT for node in nodes
    ):
        return True
    whole = whole_aggregation(subquery.plan)
    return all(is_call(link, "=") for link in links) and (not whole or whole.is_null_on_no_rows)


def _hoisted(
    node: logical.Node, links: Sequence[Expression], keys: Sequence[Expression]
) -> tuple[logical.Node, Sequence[Expression]]:
    """Take the `links` out of the WHERE, and bring the `keys` out as further columns."""
    if not links:
        return node, keys
    if isinstance(node, logical.Filter) and links[0] in (tests := conjuncts(node.condition)):
        return node.but(condition=conjunction([test for test in tests if test not in links])), keys
    below, keys = _hoisted(node.inputs[0], links, keys)
    added = tuple([attribute_for(key) for key in keys])
    match node := node.with_inputs([below]):
        case logical.Project():
            return node.but(values=(*node.values, *keys), columns=node.columns + added, is_star=False), added
        case logical.Alias():
            added = tuple([Attribute(key.type, key.label, node.alias) for key in added])
            return node.but(columns=node.columns + added), added
        case logical.Aggregate():
            return _also_grouped_by(node, keys)
    return node, keys


def _also_grouped_by(
    node: logical.Aggregate, keys: Sequence[Expression]
) -> tuple[logical.Node, list[Expression]]:
    """Where there are aggregates, Hive puts each key in front and turns the others round as it does so."""
    grouped = list(zip(node.keys, node.columns, strict=False))
    columns: list[Expression] = []
    for key in keys:
        known = None if node.sets else next((pair for pair in grouped if pair[0] == key), None)
        added = key, Attribute(key.type, label_of(key), "")
        if node.origin.clause is Clause.DISTINCT:
            # A key that is there twice is known by its later place.
            grouped = [*[added if pair is known else pair for pair in grouped], known or added]
        elif node.calls and not node.sets:
            grouped = [known or added, *[pair for pair in reversed(grouped) if pair is not known]]
        elif not known:
            grouped = [added, *grouped]
        columns.append((known or added)[1])
    outputs = (*[column for _, column in grouped], *node.columns[len(node.keys) :])
    return node.but(keys=tuple([key for key, _ in grouped]), columns=outputs), columns
