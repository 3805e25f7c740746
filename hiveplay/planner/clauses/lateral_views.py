"""Table functions, alone in a select list or in a LATERAL VIEW."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.errors import HiveError, SemanticError
from hiveplay.functions.definitions import TableFunction
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Expression, Origin
from hiveplay.plan.operators import UDTF, LateralViewForward, LateralViewJoin
from hiveplay.planner.clauses.relations import projected, select_all
from hiveplay.planner.messages import did_you_mean, error_near
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope, label_of, numbered_slots
from hiveplay.syntax import tree


def table_function_of(environment: Environment, node: tree.Expression) -> TableFunction | None:
    function = environment.context.find_function(node.name) if isinstance(node, tree.Call) else None
    return function if isinstance(function, TableFunction) else None


def plan_table_function(
    environment: Environment,
    relation: Relation,
    function: TableFunction,
    arguments: Sequence[Expression],
    names: Sequence[tree.Name],
    origin: Origin,
    alias: str | None = None,
) -> Relation:
    """Add the Select of the arguments and the UDTF."""
    try:
        bound = function.bind([as_argument(argument) for argument in relation.place_all(arguments)])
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
    environment.statement.quote(*names)
    inputs = [Attribute(argument.type, label_of(argument)) for argument in arguments]
    select = projected(environment.graph, relation, arguments, inputs, Scope(), origin)
    column_names = [name.name for name in names] or [field.name.lower() for field in bound.columns]
    bindings = [
        Binding(alias, name, Attribute(field.type, f"{alias}.{name}" if alias else name, alias))
        for name, field in zip(column_names, bound.columns, strict=True)
    ]
    schema = [b.attribute.slot(field.name) for b, field in zip(bindings, bound.columns, strict=True)]
    udtf = environment.graph.add(
        UDTF(function=function, bound=bound, schema=schema, origin=origin), select.operator
    )
    return Relation(udtf, [binding.attribute for binding in bindings], Scope(bindings))


def plan_lateral_view(environment: Environment, relation: Relation, view: tree.LateralView) -> Relation:
    function = table_function_of(environment, view.call)
    if not function:
        name = view.call.name
        hint = did_you_mean(
            name, ["explode", "posexplode", "inline", "stack", "json_tuple", "parse_url_tuple"]
        )
        hint = hint or f"LATERAL VIEW needs a table function such as explode, which {name} is not."
        raise error_near(view.alias, "AS clause has an invalid number of aliases", hint=hint)
    # The cost-based optimiser knows only the view that LATERAL TABLE (VALUES …) stands for.
    environment.statement.is_rule_based |= function.name != "inline"
    graph, origin = environment.graph, Origin("LATERAL VIEW", view.span)
    forward = LateralViewForward(schema=relation.operator.schema, origin=origin)
    forwarded = relation.through(graph.add(forward, relation.operator))
    kept = select_all(graph, forwarded)
    arguments = Resolver(environment, relation.scope).arguments(view.call)
    made = plan_table_function(
        environment, forwarded, function, arguments, view.columns, origin, view.alias.name
    )
    assert isinstance(made.operator, UDTF)
    made.operator.outer = view.outer
    environment.statement.quote(view.alias)
    environment.statement.viewed.update(attribute.name for attribute in made.attributes)
    attributes = [*kept.attributes, *made.attributes]
    join = graph.add(
        LateralViewJoin(schema=numbered_slots(attributes), origin=origin), kept.operator, made.operator
    )
    return Relation(join, attributes, relation.scope.plus(made.scope.bindings))
