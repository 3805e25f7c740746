"""INSERT … VALUES, which Hive plans as `inline(array(struct(…), …))`."""

from __future__ import annotations

from hiveplay.datatypes.types import VOID
from hiveplay.errors import ArgumentError, ArgumentTypeError
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.constraints import default_value
from hiveplay.planner.binder.lateral_views import bind_table_function
from hiveplay.planner.binder.lookup import find_table
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Relation, Scope
from hiveplay.planner.calls import call, table_function
from hiveplay.planner.messages import error_on, last_leaf
from hiveplay.syntax import tree


def bind_values(block: BlockContext, source: Relation, branch: tree.Branch) -> Relation:
    assert branch.values
    target = branch.destination if isinstance(branch.destination, tree.InsertTable) else None
    table = find_table(block.context, target.table) if target else None
    names = [column.name for column in target.columns or table.columns] if target and table else []
    if target and len(target.columns or ()) == 1 and len(branch.values[0]) > 1:
        hint = "The column list names one column, and VALUES gives several."
        raise ArgumentError("UDF tables only one argument", hint=hint)
    resolver = Resolver(block, Scope())

    def value(node: tree.Expression, position: int) -> Expression:
        if table and isinstance(node, tree.Name) and node.name == "default" and position < len(names):
            return default_value(block, table, names[position]) or Constant(None, VOID)
        return resolver.resolve(node)

    rows = [call("struct", *[value(node, n) for n, node in enumerate(row)]) for row in branch.values]
    try:
        array = call("array", *rows)
    except ArgumentTypeError as error:
        row = branch.values[error.index]
        hint = "Every row of VALUES needs the same number of values, and each column one kind of type."
        failure = error_on(None, last_leaf(row[-1]), 10016, "Argument type mismatch", error.detail, hint=hint)
        failure.span = row[-1].span
        raise failure from None
    origin = Origin(Clause.VALUES, branch.span)
    return bind_table_function(block, source, table_function("inline"), [array], [], origin)
