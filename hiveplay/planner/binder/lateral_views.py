"""Table functions, alone in a select list or in a LATERAL VIEW."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.errors import HiveError, SemanticError, did_you_mean
from hiveplay.functions.definitions import TableFunction
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import LateralView, TableFunctionScan
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.column_sources import with_constants
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.messages import error_near
from hiveplay.syntax import tree


def table_function_of(block: BlockContext, node: tree.Expression) -> TableFunction | None:
    function = block.context.find_function(node.name) if isinstance(node, tree.Call) else None
    return function if isinstance(function, TableFunction) else None


def bind_table_function(
    block: BlockContext,
    relation: Relation,
    function: TableFunction,
    arguments: Sequence[Expression],
    names: Sequence[tree.Name],
    origin: Origin,
    alias: str | None = None,
) -> Relation:
    try:
        bound = function.bind([as_argument(with_constants(each, relation.node)) for each in arguments])
    except HiveError as error:
        error.span = error.span or origin.span
        raise
    if names and len(names) != len(bound.columns):
        raise SemanticError(
            "The number of aliases supplied in the AS clause does not match the number of columns output by "
            f"the UDTF expected {len(bound.columns)} aliases but got {len(names)}",
            10083,
            span=names[0].span,
            hint=f"Here {function.name} gives {', '.join(field.name for field in bound.columns)}.",
        )
    block.statement.quote(*names)
    column_names = [name.name for name in names] or [field.name.lower() for field in bound.columns]
    bindings = [
        Binding(alias, name, Attribute(field.type, f"{alias}.{name}" if alias else name, alias))
        for name, field in zip(column_names, bound.columns, strict=True)
    ]
    columns = tuple([binding.attribute for binding in bindings])
    return Relation(
        TableFunctionScan(relation.node, function, tuple(arguments), columns, origin), Scope(bindings)
    )


def bind_lateral_view(block: BlockContext, relation: Relation, view: tree.LateralView) -> Relation:
    function = table_function_of(block, view.call)
    if not function:
        name = view.call.name
        hint = did_you_mean(
            name, ["explode", "posexplode", "inline", "stack", "json_tuple", "parse_url_tuple"]
        )
        hint = hint or f"LATERAL VIEW needs a table function such as explode, which {name} is not."
        raise error_near(view.alias, "AS clause has an invalid number of aliases", hint=hint)
    origin, arguments = (
        Origin(Clause.LATERAL_VIEW, view.span),
        Resolver(block, relation.scope).arguments(view.call),
    )
    made = bind_table_function(block, relation, function, arguments, view.columns, origin, view.alias.name)
    block.statement.quote(view.alias)
    block.statement.viewed.update(made.node.names)
    node = LateralView(relation.node, function, tuple(arguments), made.attributes, origin, view.outer)
    return Relation(node, relation.scope.plus(made.scope.bindings))
