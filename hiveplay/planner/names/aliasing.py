"""Puts a subquery's columns under its alias."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.errors import SemanticError
from hiveplay.plan.operators import Filter, Limit, Slot
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope


def aliased(
    environment: Environment,
    relation: Relation,
    alias: str,
    names: Sequence[str] = (),
    *,
    tolerant: bool = False,
    by_position: bool = False,
) -> Relation:
    """`names` replace the columns' own. If `tolerant`, two columns may have the same one.

    They are taken `by_position` in a set operation or under IN.
    """
    operator = relation.operator
    own_names = {binding.attribute.name: binding.name for binding in reversed(relation.scope.bindings)}
    bindings: dict[str, Binding] = {}
    constants = {}
    for position, (old, slot) in enumerate(zip(relation.attributes, operator.schema, strict=True)):
        name = names[position] if position < len(names) else own_names[old.name]
        is_hidden = False
        if name in bindings:
            is_hidden = _hides_twin(environment, relation, name, alias, tolerant, by_position)
            name = slot.name
        # The names that Hive makes up for unions and subqueries mean nothing to the user.
        label = old.label if alias.startswith(("_u", "sq_")) else f"{alias}.{name}"
        new = Attribute(old.type, label, alias, old.is_virtual)
        bindings[name] = Binding(alias, name, new, is_hidden)
        if old.name in relation.constants:
            constants[new.name] = relation.constants[old.name]
    attributes = [binding.attribute for binding in bindings.values()]
    schema = [
        Slot(slot.name, slot.type, attribute.label, alias, slot.is_virtual)
        for slot, attribute in zip(operator.schema, attributes, strict=True)
    ]
    operator.schema = schema
    while isinstance(operator, Limit | Filter):
        operator = operator.parent
        operator.schema = schema
    return Relation(relation.operator, attributes, Scope(list(bindings.values())), constants)


def _hides_twin(
    environment: Environment, relation: Relation, name: str, alias: str, tolerant: bool, by_position: bool
) -> bool:
    """The cost-based optimiser lets `a.id, b.id` pass, but not a bare `id` after either.

    The name then means the first, and `*` leaves the second out.
    """
    statement, tables = environment.statement, [binding.table for binding in relation.scope.named(name)]
    passes = not by_position and len(set(tables)) == len(tables) and None not in tables[1:]
    if not tolerant:
        hint = "Give the columns of a subquery different names."
        error = SemanticError(f"Ambiguous column reference {name} in {alias}", 10007, hint=hint)
        if not passes:
            raise error
        statement.needs_optimiser(error)
        return True
    if not (passes and statement.optimiser.is_on):
        return False
    statement.optimiser.has_rewritten = True
    return True
