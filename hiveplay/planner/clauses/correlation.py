"""Frees a subquery of its references to the outer query, so that it can be planned once and joined.

WHERE inner = outer      the subquery also selects (and groups by) `inner`, which the join compares
any other reference      it is joined to the different values of the outer columns, and selects those
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.plan.expressions import Origin
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import COMPARISONS, EQUALS
from hiveplay.planner.clauses.aggregation import aggregate_calls
from hiveplay.planner.clauses.group_by import Grouping, plan_group_by
from hiveplay.planner.clauses.join_chains import JoinChain
from hiveplay.planner.clauses.join_clauses import take_keys_from
from hiveplay.planner.clauses.subquery_checks import (
    correlated_window,
    exists_of_aggregate,
    only_outer,
    uncorrelated_exists,
)
from hiveplay.planner.clauses.windows import window_calls
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import all_of, and_parts, descendants, subqueries_in
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Relation, Scope
from hiveplay.syntax import tree


@dataclass(frozen=True)
class Link:
    """A comparison of the subquery's `inner` with the outer query's `outer`."""

    node: tree.Call
    inner: tree.Expression
    outer: tree.Expression


@dataclass
class Correlation:
    node: tree.Subquery
    outer: Relation
    origin: Origin
    #: Whether the join only asks if there is a match, and so can take any comparison.
    tests_existence: bool
    #: The subquery selects one more column for each of these.
    links: list[Link] = field(default_factory=list)
    #: If the subquery aggregates without GROUP BY: its aggregates, and the scope that they are read in.
    whole: tuple[list[tree.Call], Scope] | None = None

    def __call__(
        self, inner: Relation, branch: tree.Branch, environment: Environment
    ) -> tuple[Relation, tree.Branch]:
        selected = [item.expression for item in branch.items]
        aggregates = aggregate_calls(environment, [*selected, *and_parts(branch.having)])
        if aggregates and not branch.group_by:
            self.whole = aggregates, inner.scope
        parts = and_parts(branch.where)
        correlated = [part for part in parts if self._outer_names(environment, inner.scope, part)]
        if error := self._rule_based_error(environment, inner.scope, correlated):
            environment.statement.needs_optimiser(error)
        if not correlated:
            return inner, branch
        if window_calls(selected):
            raise correlated_window(self.node)
        if self.whole and self.node.kind is tree.SubqueryKind.EXISTS:
            raise exists_of_aggregate(self.node)
        if branch.limit is not None and not self._ignores_limit(branch):
            raise UnsupportedError("LIMIT in a correlated subquery", span=branch.span)

        is_grouped = bool(aggregates or branch.group_by)
        comparisons = COMPARISONS if self.tests_existence and not is_grouped else EQUALS
        links = [self._link(environment, inner.scope, part, comparisons) for part in correlated]
        if all(links):
            self.links = [link for link in links if link]
            parts = [part for part in parts if part not in correlated]
        else:
            inner = self._joined_to_outer_values(environment, inner, correlated)
        keys = [link.inner for link in self.links]
        items = [tree.SelectItem(key, [tree.Name(key.span, f"sq_corr_{n}")]) for n, key in enumerate(keys)]
        group_by = branch.group_by
        if is_grouped:
            group_by = _also_grouped_by(
                environment, group_by or tree.GroupBy(branch.span, []), keys, bool(aggregates)
            )
        return inner, replace(
            branch,
            items=[*branch.items, *items],
            where=all_of(parts),
            group_by=group_by,
            limit=None,
            order_by=[],
        )

    def _rule_based_error(
        self, environment: Environment, inner: Scope, correlated: Sequence[tree.Expression]
    ) -> SemanticError | None:
        """That planner takes only a comparison of the subquery's columns with qualified outer ones."""
        unseen, is_correlated = [], False
        for part in correlated:
            names = self._names(environment, inner, part)
            is_bare = any(is_outer and isinstance(node, tree.Name) for node, is_outer in names)
            if not is_bare and all(is_outer for _, is_outer in names):
                return only_outer(part)
            is_correlated |= not is_bare
            if is_bare or not self._link(environment, inner, part, COMPARISONS):
                unseen += [node for node, is_outer in names if is_outer]
        if self.node.kind is tree.SubqueryKind.EXISTS and not is_correlated:
            return uncorrelated_exists(self.node)
        try:
            Resolver(environment, inner).resolve_all(unseen)
        except SemanticError as error:
            error.hint = None
            return error
        return None

    def _ignores_limit(self, branch: tree.Branch) -> bool:
        """A LIMIT changes nothing for EXISTS, nor for a subquery that gives one row anyway."""
        return (
            bool(branch.limit)
            and not branch.offset
            and (self.node.kind is tree.SubqueryKind.EXISTS or bool(self.whole))
        )

    def _outer_names(
        self, environment: Environment, inner: Scope, root: tree.Expression
    ) -> list[tree.Expression]:
        return [node for node, is_outer in self._names(environment, inner, root) if is_outer]

    def _names(
        self, environment: Environment, inner: Scope, root: tree.Expression
    ) -> list[tuple[tree.Expression, bool]]:
        """Return the columns named in `root`, each with whether it is the outer query's."""
        near, far = Resolver(environment, inner), Resolver(environment, self.outer.scope)
        fingerprint = environment.statement.fingerprint

        def is_outer(node: tree.Expression) -> bool:
            if isinstance(node, tree.Call):  # After HAVING, an aggregate of the outer query.
                return fingerprint(node) in self.outer.scope.computed and not any(
                    map(near.binding_of, descendants([node]))
                )
            return not near.binding_of(node) and bool(far.binding_of(node))

        def is_column(node: tree.Expression) -> bool:
            return bool(near.binding_of(node)) or is_outer(node)

        return [(node, is_outer(node)) for node in descendants([root], stop=is_column) if is_column(node)]

    def _link(
        self, environment: Environment, inner: Scope, node: tree.Expression, comparisons: Sequence[str]
    ) -> Link | None:
        if not isinstance(node, tree.Call) or node.name not in comparisons or subqueries_in([node]):
            return None
        sides = [
            {is_outer for _, is_outer in self._names(environment, inner, side)} for side in node.arguments
        ]
        if sides == [{False}, {True}]:
            return Link(node, node.arguments[0], node.arguments[1])
        return Link(node, node.arguments[1], node.arguments[0]) if sides == [{True}, {False}] else None

    def _joined_to_outer_values(
        self, environment: Environment, inner: Relation, conditions: Sequence[tree.Expression]
    ) -> Relation:
        fingerprint = environment.statement.fingerprint
        names = {
            fingerprint(node): node
            for part in conditions
            for node in self._outer_names(environment, inner.scope, part)
        }
        twin = self.outer.through(environment.graph.copy_upstream(self.outer.operator))
        grouping = Grouping(
            Resolver(environment, twin.scope).resolve_all(list(names.values())), [], self.origin
        )
        values = plan_group_by(environment, twin, grouping)
        scope = inner.scope.plus(computed=dict(zip(names, grouping.key_results, strict=True)))
        chain = JoinChain(environment, inner)
        chain.join(JoinType.INNER, values, self.origin)
        take_keys_from(conditions, chain, Resolver(environment, scope))
        for node in names.values():
            inside = replace(node)  # The join tells the two sides apart by identity.
            self.links.append(
                Link(tree.Call(node.span, "<=>", node.span, [inside, node], True), inside, node)
            )
        return chain.plan().seen_as(scope)


def _also_grouped_by(
    environment: Environment, clause: tree.GroupBy, keys: Sequence[tree.Expression], has_aggregates: bool
) -> tree.GroupBy:
    """Where there are aggregates, Hive puts each key in front and turns the others round as it does so."""
    fingerprint, grouped = environment.statement.fingerprint, list(clause.keys)
    for key in keys:
        if has_aggregates and not clause.rollup:
            grouped = [key, *reversed(grouped)]
        elif fingerprint(key) not in map(fingerprint, grouped):
            grouped = [key, *grouped]
    return replace(clause, keys=grouped)
