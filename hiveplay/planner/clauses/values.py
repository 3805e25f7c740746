"""INSERT … VALUES, which Hive plans as `inline(array(struct(…), …))`."""

from __future__ import annotations

from hiveplay.datatypes.types import VOID
from hiveplay.errors import ArgumentError, SemanticError
from hiveplay.functions.definitions import TableFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Constant, Expression, Origin
from hiveplay.planner.calls import call
from hiveplay.planner.clauses.constraints import default_value
from hiveplay.planner.clauses.lateral_views import plan_table_function
from hiveplay.planner.clauses.relations import projected
from hiveplay.planner.messages import error_at
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.lookup import find_table
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Relation, Scope
from hiveplay.syntax import tree


def plan_values(environment: Environment, source: Relation, branch: tree.Branch) -> Relation:
    assert branch.values and isinstance(branch.destination, tree.InsertTable)
    table = find_table(environment.context, branch.destination.table)
    names = [column.name for column in branch.destination.columns or table.columns]
    resolver = Resolver(environment, Scope())

    def value(node: tree.Expression, position: int) -> Expression:
        if isinstance(node, tree.Name) and node.name == "default" and position < len(names):
            return default_value(environment, table, names[position]) or Constant(None, VOID)
        return resolver.resolve(node)

    rows = []
    for row in branch.values:
        if len(row) != len(branch.values[0]):
            hint = f"This row has {len(row)} values, and the first has {len(branch.values[0])}."
            raise error_at(
                row[-1], 10016, "Argument type mismatch", "The rows of VALUES differ in length", hint=hint
            )
        rows.append(call("struct", *[value(node, position) for position, node in enumerate(row)]))
    try:
        array = call("array", *rows)
    except ArgumentError as error:
        raise SemanticError(f"Argument type mismatch in VALUES: {error.detail}", span=branch.span) from None
    inline = builtin("inline")
    assert isinstance(inline, TableFunction)
    made = plan_table_function(environment, source, inline, [array], [], Origin("VALUES", branch.span))
    attributes = [Attribute(attribute.type, attribute.label) for attribute in made.attributes]
    return projected(environment.graph, made, made.attributes, attributes, Scope())
