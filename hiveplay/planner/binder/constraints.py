"""A table's DEFAULT, NOT NULL and CHECK constraints, as an insert applies them."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.catalog.model import Table
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical_statement import RowCheck
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Scope
from hiveplay.planner.calls import call, conjunction
from hiveplay.syntax.parser import parse_expression


def default_value(block: BlockContext, table: Table, column: str) -> Expression | None:
    for constraint in table.constraints:
        if (
            constraint.kind == "DEFAULT"
            and constraint.enabled
            and constraint.expression
            and column in constraint.columns
        ):
            return Resolver(block, Scope()).resolve(parse_expression(constraint.expression))
    return None


def row_check(block: BlockContext, table: Table, row: Sequence[Expression]) -> RowCheck | None:
    """Return what stops an insert at a row that breaks an enabled constraint."""
    columns = {
        field.name: Attribute(value.type, field.name)
        for field, value in zip(table.columns, row, strict=False)
    }
    resolver = Resolver(block, Scope([Binding(table.name, name, a) for name, a in columns.items()]))
    enabled = [constraint for constraint in table.constraints if constraint.enabled]
    required = {
        name for constraint in enabled if constraint.kind == "NOT NULL" for name in constraint.columns
    }
    tests = [call("isnotnull", attribute) for name, attribute in columns.items() if name in required]
    for constraint in enabled:
        if constraint.kind == "CHECK" and constraint.expression:
            tests.append(call("isnotfalse", resolver.resolve(parse_expression(constraint.expression))))
    if not tests:
        return None
    enforced = call("enforce_constraint", conjunction(tests)).with_origin(Origin(Clause.CONSTRAINT))
    return RowCheck(tuple(columns.values()), enforced)
