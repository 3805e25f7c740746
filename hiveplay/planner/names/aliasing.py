"""Puts a subquery's columns under its alias."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.errors import SemanticError
from hiveplay.plan.operators import Filter, Limit
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope


def aliased(relation: Relation, alias: str, names: Sequence[str] = (), *, tolerant: bool = False) -> Relation:
    """`names` replace the columns' own. If `tolerant`, two columns may have the same one."""
    operator = relation.operator
    own_names = {binding.attribute.name: binding.name for binding in reversed(relation.scope.bindings)}
    bindings: dict[str, Binding] = {}
    constants = {}
    for position, (old, slot) in enumerate(zip(relation.attributes, operator.schema, strict=True)):
        name = names[position] if position < len(names) else own_names[old.name]
        if name in bindings:
            if not tolerant:
                hint = "Give the columns of a subquery different names."
                raise SemanticError(f"Ambiguous column reference {name} in {alias}", 10007, hint=hint)
            name = slot.name
        # The names that Hive makes up for unions and subqueries mean nothing to the user.
        label = old.label if alias.startswith(("_u", "sq_")) else f"{alias}.{name}"
        new = Attribute(old.type, label, alias, old.is_virtual)
        bindings[name] = Binding(alias, name, new)
        if old.name in relation.constants:
            constants[new.name] = relation.constants[old.name]
    attributes = [binding.attribute for binding in bindings.values()]
    schema = [
        replace(s, table=alias, label=a.label) for s, a in zip(operator.schema, attributes, strict=True)
    ]
    operator.schema = schema
    while isinstance(operator, Limit | Filter):
        operator = operator.parent
        operator.schema = schema
    return Relation(relation.operator, attributes, Scope(list(bindings.values())), constants)
