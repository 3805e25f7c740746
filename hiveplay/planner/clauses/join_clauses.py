"""Reads the joins of a FROM clause into a `JoinChain`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hiveplay.errors import HiveError, SemanticError
from hiveplay.plan.expressions import Origin
from hiveplay.plan.operators import JoinType
from hiveplay.planner.calls import call
from hiveplay.planner.clauses.join_chains import JoinChain, Key
from hiveplay.planner.messages import did_you_mean, error_at, written
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.nodes import and_parts, descendants, is_equality
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Binding, Relation, Scope
from hiveplay.syntax import tree


def plan_join_clause(
    environment: Environment,
    last: tree.Join,
    plan_input: Callable[[tree.Source], Relation],
    where: tree.Expression | None,
) -> Relation:
    joins = [last]
    while isinstance(joins[0].left, tree.Join):
        joins.insert(0, joins[0].left)
    first = plan_input(joins[0].left)
    chain, scope = JoinChain(environment, first), first.scope
    for join in joins:
        if isinstance(join.right, tree.Join):
            error = SemanticError(
                "Invalid token on the right side of the join: TOK_JOIN; please rewrite your query"
            )
            environment.statement.needs_optimiser(error)
        right = plan_input(join.right)
        chain.join(JoinType[join.kind.name], right, Origin(join.kind.value, join.span))
        if join.using:
            _add_using(chain, join, scope, right.scope)
        joined = scope.plus(right.scope.bindings)
        for part in and_parts(join.condition):
            _check_names(part, joined)
            add_conjunct(chain, Resolver(environment, joined, in_join=True), part, "ON")
        scope = scope if join.kind is tree.JoinKind.SEMI else joined
    if last.kind in (tree.JoinKind.INNER, tree.JoinKind.SEMI):
        take_keys_from(and_parts(where), chain, Resolver(environment, scope))
    if last.using:
        scope = replace(scope, starred=_starred_after_using(last, scope))
    return chain.plan().seen_as(scope)


def add_conjunct(chain: JoinChain, resolver: Resolver, node: tree.Expression, clause: str) -> None:
    """Add a part of the last join's condition."""
    if not is_equality(node):
        is_disjunction = isinstance(node, tree.Call) and node.name == "or"
        chain.add_condition(resolver.condition(node, clause), is_disjunction=is_disjunction)
        return
    assert isinstance(node, tree.Call)
    left, right = [
        Key(resolver.resolve(side, node), resolver.statement.fingerprint(side)) for side in node.arguments
    ]
    resolver.statement.optimiser.gives_up |= node.name == "<=>"
    # Keys escape the checks of a written comparison: Hive joins on arrays, and a BIGINT with a STRING.
    chain.add_equality(left, right, node.name == "<=>", lambda: resolver.condition(node, clause))


def take_keys_from(where: Sequence[tree.Expression], chain: JoinChain, resolver: Resolver) -> None:
    """Equalities between columns in WHERE become keys, and stay in WHERE too, which reports their errors."""
    for part in where:
        if isinstance(part, tree.Call) and is_equality(part):
            with suppress(HiveError):
                sides = resolver.resolve_all(part.arguments)
                if all(side.column_names and side.is_deterministic for side in sides):
                    add_conjunct(chain, resolver, part, "WHERE")


def _check_names(condition: tree.Expression, scope: Scope) -> None:
    """Hive looks for the table of each name in ON before anything else, and has other words for a miss."""
    for node in descendants([condition]):
        if isinstance(node, tree.Name) and node.name not in scope.tables:
            tables = [f"{binding.table}.{node.name}" for binding in scope.named(node.name)]
            if not tables:
                names = [*filter(None, scope.tables), *[binding.name for binding in scope.visible]]
                raise error_at(node, 10009, "Invalid table alias", hint=did_you_mean(node.name, names))
            if len(tables) > 1:
                raise error_at(node, 10008, "Ambiguous table alias", hint=f"Write {' or '.join(tables)}.")


def _add_using(chain: JoinChain, join: tree.Join, left: Scope, right: Scope) -> None:
    """Join on the named columns. Hive spells the condition out with one table's alias on each side."""
    statement, at = chain.environment.statement, join.using[-1]
    statement.needs_optimiser(error_at(at, 10011, "Invalid function"))
    if isinstance(join.left, tree.Join) or join.kind is tree.JoinKind.SEMI:
        hint = "Hive takes USING only in the first join of a FROM, and not in a semi join. Write ON."
        raise statement.refusal(at.span, hint)
    for name in join.using:
        ours, theirs = left.find(name.name), right.find(name.name)
        if not ours or not theirs:
            raise statement.refusal(name.span, f"USING needs a column {name.name} on both sides.")
        chain.add_equality(
            Key(ours.attribute),
            Key(theirs.attribute),
            False,
            partial(call, "=", ours.attribute, theirs.attribute),
        )


def _starred_after_using(join: tree.Join, scope: Scope) -> list[Binding]:
    """`*` shows each column of USING once, and first. Hive overlooks one that is written with a capital."""
    names = dict.fromkeys(name.name for name in join.using if written(name.span) == name.name)
    side = -1 if join.kind is tree.JoinKind.RIGHT else 0
    rest = [binding for binding in scope.visible if binding.name not in names]
    return [*[scope.named(name)[side] for name in names], *rest]
