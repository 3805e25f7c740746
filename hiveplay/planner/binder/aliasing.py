"""Puts a subquery's columns under its alias."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.logical import Alias
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.scope import Binding, Relation, Scope


def aliased(
    block: BlockContext,
    relation: Relation,
    alias: str,
    names: Sequence[str] = (),
    *,
    is_named: bool = False,
    tolerant: bool = False,
    by_position: bool = False,
) -> Relation:
    """`names` replace the columns' own. If `tolerant`, two columns may have the same one.

    They are taken `by_position` in a set operation or under IN, whose aliases mean nothing to the user.
    """
    own_names = {binding.attribute.name: binding.name for binding in reversed(relation.scope.bindings)}
    bindings: dict[str, Binding] = {}
    for position, old in enumerate(relation.attributes):
        name = names[position] if position < len(names) else own_names[old.name]
        is_twin = name in bindings
        if is_twin:
            _check_twin(block, relation, position, name, alias, tolerant, by_position)
            name = f"_col{position}"
        new = Attribute(old.type, old.label if by_position else f"{alias}.{name}", alias, old.is_virtual)
        bindings[name] = Binding(alias, name, new, is_hidden=is_twin and not tolerant)
    attributes = tuple([binding.attribute for binding in bindings.values()])
    return Relation(Alias(relation.node, alias, attributes, is_named), Scope(list(bindings.values())))


def _check_twin(
    block: BlockContext,
    relation: Relation,
    position: int,
    name: str,
    alias: str,
    tolerant: bool,
    by_position: bool,
) -> None:
    """The cost-based optimiser lets `a.id, b.id` pass, but not a bare `id` after either.

    The name then means the first, and `*` leaves the second out.
    """
    tables = [binding.table for binding in relation.scope.named(name)]
    passes = not by_position and len(set(tables)) == len(tables) and None not in tables[1:]
    if tolerant:
        block.statement.twins.update([position] if passes else [])
        return
    hint = "Give the columns of a subquery different names."
    error = SemanticError(f"Ambiguous column reference {name} in {alias}", 10007, hint=hint)
    if not passes:
        raise error
    block.statement.refuse_without_optimiser(error)
