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
) -> Relation:
    """`names` replace the columns' own. If `tolerant`, two columns may have the same one."""
    operator = relation.operator
    own_names = {binding.attribute.name: binding.name for binding in reversed(relation.scope.bindings)}
    bindings: dict[str, Binding] = {}
    constants = {}
    for position, (old, slot) in enumerate(zip(relation.attributes, operator.schema, strict=True)):
        name = names[position] if position < len(names) else own_names[old.name]
        if name in bindings:
            if not tolerant:
                _refuse_twin(environment, relation, name, alias)
            name = slot.name
        # The names that Hive makes up for unions and subqueries mean nothing to the user.
        label = old.label if alias.startswith(("_u", "sq_")) else f"{alias}.{name}"
        new = Attribute(old.type, label, alias, old.is_virtual)
        bindings[name] = Binding(alias, name, new)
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


def _refuse_twin(environment: Environment, relation: Relation, name: str, alias: str) -> None:
    """The cost-based optimiser lets `a.id, b.id` pass, and the name then means the first."""
    hint = "Give the columns of a subquery different names."
    error = SemanticError(f"Ambiguous column reference {name} in {alias}", 10007, hint=hint)
    tables = [binding.table for binding in relation.scope.named(name)]
    if len(set(tables)) < len(tables):
        raise error
    environment.statement.needs_optimiser(error)
