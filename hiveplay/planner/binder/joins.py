"""The joins of a FROM clause."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from hiveplay.errors import HiveError, SemanticError, did_you_mean
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Join, UniqueJoin
from hiveplay.plan.operators import JoinType
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.binder.syntax_walks import and_parts, descendants, is_equality
from hiveplay.planner.calls import conjunction, key_equality
from hiveplay.planner.messages import error_at, written
from hiveplay.syntax import tree


def bind_joins(
    block: BlockContext, last: tree.Join, bind_input: Callable[[tree.Source], Relation]
) -> Relation:
    joins = [last]
    while isinstance(joins[0].left, tree.Join):
        joins.insert(0, joins[0].left)
    relation = bind_input(joins[0].left)
    for join in joins:
        if isinstance(join.right, tree.Join):
            message = "Invalid token on the right side of the join: TOK_JOIN; please rewrite your query"
            block.statement.refuse_without_optimiser(SemanticError(message))
        relation = _joined(block, join, relation, bind_input(join.right))
    if last.using:
        return relation.seen_as(replace(relation.scope, starred=_starred_after_using(last, relation.scope)))
    return relation


def _joined(block: BlockContext, join: tree.Join, left: Relation, right: Relation) -> Relation:
    both = left.scope.plus(right.scope.bindings)
    tests = _using(block, join, left.scope, right.scope) if join.using else []
    for part in and_parts(join.condition):
        _check_names(part, both)
        tests.append(_conjunct(Resolver(block, both, in_join=True), part))
    origin = Origin(Clause(join.kind.value), join.span)
    node = Join(left.node, right.node, JoinType[join.kind.name], conjunction(tests), origin)
    return Relation(node, left.scope if join.kind is tree.JoinKind.SEMI else both)


def _conjunct(resolver: Resolver, node: tree.Expression) -> Expression:
    if not isinstance(node, tree.Call) or not is_equality(node):
        return resolver.condition(node, Clause.ON)
    left, right = [resolver.resolve(side, node) for side in node.arguments]
    try:
        return resolver.condition(node, Clause.ON)
    except HiveError:
        # Keys escape the checks of a written comparison: Hive joins on arrays, and a BIGINT with a STRING.
        if not (left.column_names and right.column_names):
            raise
        resolver.statement.note_spelling(node)
        return key_equality(node.name, left, right).with_origin(Origin(Clause.ON, node.span))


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


def _using(block: BlockContext, join: tree.Join, left: Scope, right: Scope) -> list[Expression]:
    """Join on the named columns. Hive spells the condition out with one table's alias on each side."""
    statement, at = block.statement, join.using[-1]
    statement.refuse_without_optimiser(error_at(at, 10011, "Invalid function"))
    if isinstance(join.left, tree.Join) or join.kind is tree.JoinKind.SEMI:
        hint = "Hive takes USING only in the first join of a FROM, and not in a semi join. Write ON."
        raise statement.refusal_at(at.span, hint)
    tests: list[Expression] = []
    for name in join.using:
        ours, theirs = left.find(name.name), right.find(name.name)
        if not ours or not theirs:
            raise statement.refusal_at(name.span, f"USING needs a column {name.name} on both sides.")
        tests.append(key_equality("=", ours.attribute, theirs.attribute).with_origin(Origin(Clause.ON)))
    return tests


def _starred_after_using(join: tree.Join, scope: Scope) -> list[Binding]:
    """`*` shows each column of USING once, and first. Hive overlooks one that is written with a capital."""
    names = dict.fromkeys(name.name for name in join.using if written(name.span) == name.name)
    side = -1 if join.kind is tree.JoinKind.RIGHT else 0
    rest = [binding for binding in scope.visible if binding.name not in names]
    return [*[scope.named(name)[side] for name in names], *rest]


def bind_unique_join(block: BlockContext, node: tree.UniqueJoin, relations: Sequence[Relation]) -> Relation:
    keys = [
        tuple(Resolver(block, relation.scope).resolve_all(each.keys))
        for each, relation in zip(node.inputs, relations, strict=True)
    ]
    if len(set(map(len, keys))) > 1:
        message = "Number of keys of UNIQUEJOIN's inputs differ: Different number of keys"
        raise SemanticError(message, span=node.span)
    join = UniqueJoin(
        tuple([relation.node for relation in relations]),
        tuple(keys),
        tuple([each.preserve for each in node.inputs]),
        Origin(Clause.UNIQUE_JOIN, node.span),
    )
    return Relation(join, Scope([binding for relation in relations for binding in relation.scope.bindings]))
