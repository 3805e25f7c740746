"""A table's DEFAULT, NOT NULL and CHECK constraints, as an insert applies them."""

from __future__ import annotations

from hiveplay.catalog.model import Table
from hiveplay.plan.expressions import Expression, Origin
from hiveplay.planner.calls import call, conjunction
from hiveplay.planner.clauses.relations import filtered
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Binding, Relation, Scope
from hiveplay.syntax.parser import parse_expression


def default_value(environment: Environment, table: Table, column: str) -> Expression | None:
    for constraint in table.constraints:
        if (
            constraint.kind == "DEFAULT"
            and constraint.enabled
            and constraint.expression
            and column in constraint.columns
        ):
            return Resolver(environment, Scope()).resolve(parse_expression(constraint.expression))
    return None


def enforce_constraints(environment: Environment, relation: Relation, table: Table) -> Relation:
    """Stop the insert at a row that breaks an enabled constraint. The relation has the table's columns."""
    columns = {
        field.name: attribute for field, attribute in zip(table.columns, relation.attributes, strict=False)
    }
    resolver = Resolver(environment, Scope([Binding(table.name, name, a) for name, a in columns.items()]))
    enabled = [constraint for constraint in table.constraints if constraint.enabled]
    required = {
        name for constraint in enabled if constraint.kind == "NOT NULL" for name in constraint.columns
    }
    tests = [call("isnotnull", attribute) for name, attribute in columns.items() if name in required]
    for constraint in enabled:
        if constraint.kind == "CHECK" and constraint.expression:
            tests.append(call("isnotfalse", resolver.resolve(parse_expression(constraint.expression))))
    if not tests:
        return relation
    enforced = call("enforce_constraint", conjunction(tests)).with_origin(Origin("constraint"))
    return filtered(environment.graph, relation, enforced)
