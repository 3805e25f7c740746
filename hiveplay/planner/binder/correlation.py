"""Checks how a subquery's WHERE refers to the query around it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.planner.binder.aggregation import aggregate_calls
from hiveplay.planner.binder.block_context import BlockContext, Enclosing
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Scope
from hiveplay.planner.binder.subquery_checks import (
    check_outer_names,
    correlated_window,
    exists_of_aggregate,
    only_outer,
    uncorrelated_exists,
)
from hiveplay.planner.binder.syntax_walks import and_parts, descendants, subqueries_in
from hiveplay.planner.binder.windows import window_calls
from hiveplay.planner.calls import COMPARISONS
from hiveplay.syntax import tree


def checked_correlation(
    block: BlockContext, enclosing: Enclosing, scope: Scope, branch: tree.Branch
) -> tree.Branch:
    """Return the branch, without an ORDER BY and a LIMIT that mean nothing in a correlated subquery."""
    node, resolver = enclosing.node, Resolver(block, replace(scope, outer=enclosing.scope))
    correlated = [part for part in and_parts(branch.where) if _outer_columns(resolver, part)]
    if error := _rule_based_error(resolver, scope, node, correlated):
        block.statement.refuse_without_optimiser(error)
    if not correlated:
        return branch
    outer_columns = [column for part in correlated for column in _outer_columns(resolver, part)]
    check_outer_names(Resolver(block, enclosing.scope), None, outer_columns)
    selected = [item.expression for item in branch.items]
    if window_calls(selected):
        raise correlated_window(node)
    is_one_row = not branch.group_by and bool(aggregate_calls(block, [*selected, *and_parts(branch.having)]))
    is_exists = node.kind is tree.SubqueryKind.EXISTS
    if is_one_row and is_exists:
        raise exists_of_aggregate(node)
    if branch.limit is not None and not (branch.limit and not branch.offset and (is_exists or is_one_row)):
        raise UnsupportedError("LIMIT in a correlated subquery", span=branch.span)
    return replace(branch, limit=None, order_by=[])


def _rule_based_error(
    resolver: Resolver, own: Scope, subquery: tree.Subquery, correlated: Sequence[tree.Expression]
) -> SemanticError | None:
    """That planner takes only a comparison of the subquery's columns with qualified outer ones."""
    unseen, is_correlated = [], False
    for part in correlated:
        outer = _outer_columns(resolver, part)
        is_bare = any(isinstance(node, tree.Name) for node in outer)
        if not is_bare and len(outer) == len(_columns(resolver, part)):
            return only_outer(part)
        is_correlated |= not is_bare
        if is_bare or not _compares_both_queries(resolver, part):
            unseen += outer
    if subquery.kind is tree.SubqueryKind.EXISTS and not is_correlated:
        return uncorrelated_exists(subquery)
    try:
        Resolver(resolver.block, own).resolve_all(unseen)
    except SemanticError as error:
        error.hint = None
        return error
    return None


def _columns(resolver: Resolver, root: tree.Expression) -> list[tree.Expression]:
    def is_column(node: tree.Expression) -> bool:
        return bool(resolver.binding_of(node) or resolver.outer_value(node))

    return list(filter(is_column, descendants([root], stop=is_column)))


def _outer_columns(resolver: Resolver, root: tree.Expression) -> list[tree.Expression]:
    return list(filter(resolver.outer_value, _columns(resolver, root)))


def _compares_both_queries(resolver: Resolver, node: tree.Expression) -> bool:
    if not isinstance(node, tree.Call) or node.name not in COMPARISONS or subqueries_in([node]):
        return False
    sides = [
        {bool(resolver.outer_value(each)) for each in _columns(resolver, side)} for side in node.arguments
    ]
    return sides in ([{False}, {True}], [{True}, {False}])
