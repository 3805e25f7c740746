"""WHERE and HAVING, and subqueries in expressions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hiveplay.plan.logical import Filter
from hiveplay.plan.logical_expressions import Subquery
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.aliasing import aliased
from hiveplay.planner.binder.block_context import BlockContext, Enclosing
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Relation, Scope
from hiveplay.planner.binder.subquery_checks import (
    check_outer_names,
    check_subquery,
    invalid_subquery,
    refuse_subquery,
    selected_subquery,
)
from hiveplay.planner.binder.syntax_walks import and_parts, subqueries_in
from hiveplay.planner.calls import key_equality
from hiveplay.syntax import tree

_Kind = tree.SubqueryKind
_CLAUSES = {
    (_Kind.SCALAR, False): Clause.SUBQUERY,
    (_Kind.IN, False): Clause.IN,
    (_Kind.IN, True): Clause.NOT_IN,
    (_Kind.EXISTS, False): Clause.EXISTS,
    (_Kind.EXISTS, True): Clause.NOT_EXISTS,
}


def bind_condition(
    block: BlockContext,
    relation: Relation,
    condition: tree.Expression,
    clause: Clause,
    outer: Scope | None = None,
) -> Relation:
    """Keep the rows for which WHERE or HAVING holds. `outer` is the scope around a subquery."""
    scope = replace(relation.scope, outer=outer) if outer else relation.scope
    rivals: set[str] = set()
    if found := subqueries_in([condition]):
        if len(found) > 1:
            refuse_subquery(block, found[1], "Only 1 SubQuery expression is supported.")
        for part in and_parts(condition):
            is_negated = isinstance(part, tree.Call) and part.name in ("not", "!")
            node = part.arguments[0] if isinstance(part, tree.Call) and is_negated else part
            if isinstance(node, tree.Subquery) and node.kind is not _Kind.SCALAR:
                scope, rows = _with_subquery(block, scope, node, is_negated)
                rivals.update([binding.name for binding in rows.bindings] if is_negated else [])
            scope = _with_subqueries(block, scope, [part])
    predicate = Resolver(block, scope.with_rivals(rivals)).condition(condition, clause)
    return Relation(Filter(relation.node, predicate), relation.scope.with_rivals(rivals))


def bind_selected_subqueries(
    block: BlockContext, relation: Relation, selected: Sequence[tree.Expression]
) -> Relation:
    if not (found := subqueries_in(selected)):
        return relation
    block.statement.refuse_without_optimiser(selected_subquery(found[0]))
    return relation.seen_as(_with_subqueries(block, relation.scope, selected))


def _with_subqueries(block: BlockContext, scope: Scope, nodes: Iterable[tree.Expression]) -> Scope:
    """Put each subquery among the nodes into the scope."""
    for node in subqueries_in(nodes):
        if block.statement.fingerprint(node) not in scope.computed:
            refuse_subquery(block, node, "Only SubQuery expressions that are top level conjuncts are allowed")
            scope, _ = _with_subquery(block, scope, node, is_negated=False)
    return scope


def _with_subquery(
    block: BlockContext, scope: Scope, node: tree.Subquery, is_negated: bool
) -> tuple[Scope, Scope]:
    """Return the scope with the subquery in it, and that of the subquery's own columns."""
    check_subquery(Resolver(block, scope), node)
    scope = _with_subqueries(block, scope, [node.operand] if node.operand else [])
    resolver = Resolver(block, scope)
    left = resolver.resolve(node.operand) if node.operand else None
    alias = f"sq_{next(block.subqueries)}"
    inner = replace(block.inside(), drops_order=False, enclosing=Enclosing(node, replace(scope, outer=None)))
    rows = aliased(block, inner.bind(node.query), alias, tolerant=True, by_position=True)
    check_outer_names(resolver, node.operand, [])
    if len(rows.attributes) > 1 and node.kind is not _Kind.EXISTS:
        raise invalid_subquery(node, "SubQuery can contain only 1 item in Select List.")
    if left:
        key_equality("=", left, rows.attributes[0])  # For the error, if the two have no type in common.
    subquery = Subquery(rows.node, Origin(_CLAUSES[node.kind, is_negated], node.span), alias, left)
    return scope.plus(computed={block.statement.fingerprint(node): subquery}), rows.scope
