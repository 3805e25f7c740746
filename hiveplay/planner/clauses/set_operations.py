"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import common_type, union_type
from hiveplay.datatypes.types import BIGINT, DecimalType, Field
from hiveplay.errors import SemanticError
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Cast, Constant, Expression, Origin
from hiveplay.plan.operators import Operator, Select, Union
from hiveplay.planner.calls import call, cast, table_function
from hiveplay.planner.clauses.group_by import Grouping, builtin_aggregate, plan_group_by
from hiveplay.planner.clauses.lateral_views import plan_table_function
from hiveplay.planner.clauses.relations import filtered, projected, select_all
from hiveplay.planner.graph import OperatorGraph, link
from hiveplay.planner.messages import error_near
from hiveplay.planner.names.aliasing import aliased
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope, numbered_slots
from hiveplay.syntax import tree

_NONE, _ONE = Constant(0, BIGINT), Constant(1, BIGINT)


def name_set_operations(query: tree.Query, aliases: dict[tree.SetOperation, str]) -> None:
    """Give each operation Hive's alias for it: `_u1`, `_u2`… in the order in which they end in the text.

    A chain of UNION ALL has only one.
    """

    def visit(part: tree.Source | tree.Query | None, is_continued: bool = False) -> None:
        match part:
            case tree.Query():
                for table in part.common_tables:
                    visit(table.query)
                visit(part.source)
            case tree.DerivedTable(query=inner) | tree.LateralView(source=inner):
                visit(inner)
            case tree.Join() | tree.SetOperation():
                visit(part.left, is_continued=True)
                visit(part.right)
        if isinstance(part, tree.SetOperation) and (part.distinct or not is_continued):
            aliases[part] = f"_u{len(aliases) + 1}"

    visit(query)


def plan_set_operation(environment: Environment, node: tree.SetOperation, *, tolerant: bool) -> Relation:
    """If `tolerant`, a side may have two columns of one name."""
    aliases = environment.statement.set_aliases
    alias = aliases.setdefault(node, f"_u{len(aliases) + 1}")
    return _plan(environment, node, alias, alias, tolerant)


def _plan(
    environment: Environment, node: tree.SetOperation, side_alias: str, alias: str, tolerant: bool
) -> Relation:
    """Hive calls the sides of `u` `u-subquery1` and `u-subquery2`."""
    sides = []
    for number, side in enumerate((node.left, node.right), 1):
        inner_alias = f"{side_alias}-subquery{number}"
        inner = environment.inside(inner_alias)
        if isinstance(side, tree.Query):
            sides.append(
                aliased(environment, inner.plan(side), inner_alias, tolerant=tolerant, by_position=True)
            )
        elif side.distinct:
            sides.append(plan_set_operation(inner, side, tolerant=False))
        else:
            sides.append(_plan(environment, side, inner_alias, alias, tolerant))
    fields = _common_fields(node, *sides)
    graph, origin = environment.graph, Origin(node.kind.value, node.span)
    if node.kind is not tree.SetKind.UNION:
        environment.statement.needs_optimiser(
            error_near(node.span, f"{node.kind.value} is not supported here")
        )
        return _named(graph, _by_counting(environment, node, sides, fields, origin), fields, alias)
    united = _union(graph, sides, fields, alias, origin)
    if not node.distinct:
        return united
    grouping = Grouping(list(united.attributes), [], origin)
    return _named(graph, plan_group_by(environment, select_all(graph, united), grouping), fields, alias)


def _common_fields(node: tree.SetOperation, left: Relation, right: Relation) -> list[Field]:
    if len(left.attributes) != len(right.attributes):
        hint = (
            f"The left side has {len(left.attributes)} columns, and the right side {len(right.attributes)}."
        )
        raise SemanticError("Schema of both sides of union should match.", span=node.span, hint=hint)
    fields = []
    for position, (ours, theirs) in enumerate(zip(left.scope.bindings, right.attributes, strict=True)):
        type = union_type(ours.attribute.type, theirs.type)
        if isinstance(type, DecimalType) and not all(
            _fits(side.operator, position, type) for side in (left, right)
        ):
            type = common_type(ours.attribute.type, theirs.type)
        if type is None:
            raise error_near(
                node.span,
                f"Schema of both sides of union should match: Column {ours.name} is of type "
                f"{ours.attribute.type} on first table and type {theirs.type} on second table",
                hint=f"Cast {ours.name} to the same type on both sides.",
            )
        fields.append(Field(ours.name, type))
    return fields


def _fits(side: Operator, position: int, type: DecimalType) -> bool:
    """The rule-based planner makes NULL of the 100 in `100 UNION 0.5`, but a stock Hive keeps it."""
    if isinstance(side, Union):
        return all(_fits(parent, position, type) for parent in side.parents)
    if not isinstance(side, Select) or not (known := as_argument(side.expressions[position])).is_constant:
        return True
    return known.value is None or converter(known.type, type)(known.value) is not None


def _union(
    graph: OperatorGraph, sides: Sequence[Relation], fields: Sequence[Field], alias: str, origin: Origin
) -> Relation:
    """A side that is itself a union takes the other in, so that a chain is one operator."""
    attributes = [
        Attribute(field.type, field.name, alias, first.is_virtual)
        for field, first in zip(fields, sides[0].attributes, strict=True)
    ]
    operators = [_converted(graph, side, attributes).operator for side in sides]
    for position, operator in enumerate(operators):
        if isinstance(operator, Select) and isinstance(operator.parent, Union) and _is_identity(operator):
            operators[position] = operator.parent
            graph.remove(operator)
            break
    earlier = next((each for each in operators if isinstance(each, Union)), None)
    union = earlier or graph.add(Union(origin=origin))
    for operator in operators:
        if operator is not union:
            link(operator, union)
    union.schema = numbered_slots(attributes)
    return Relation(
        union, attributes, Scope([Binding(alias, f.name, a) for f, a in zip(fields, attributes, strict=True)])
    )


def _is_identity(select: Select) -> bool:
    return (
        select.expressions == [slot.column for slot in select.parent.schema]
        and len(select.parent.children) == 1
    )


def _converted(graph: OperatorGraph, side: Relation, attributes: Sequence[Attribute]) -> Relation:
    casts = [cast(own, common.type) for own, common in zip(side.attributes, attributes, strict=True)]
    changed = [each for each in casts if isinstance(each, Cast)]
    widens_numbers = all(each.type.is_numeric and each.operand.type.is_numeric for each in changed)
    if not changed or (isinstance(side.operator, Union) and widens_numbers):
        return side  # The Union itself widens the numbers of its earlier branches.
    return projected(graph, replace(side, constants={}), casts, attributes, Scope())


def _named(graph: OperatorGraph, relation: Relation, fields: Sequence[Field], alias: str) -> Relation:
    """Keep the first columns, as those of `alias`."""
    bindings = [Binding(alias, field.name, Attribute(field.type, field.name, alias)) for field in fields]
    attributes = [binding.attribute for binding in bindings]
    return projected(graph, relation, relation.attributes[: len(fields)], attributes, Scope(bindings))


def _by_counting(
    environment: Environment,
    node: tree.SetOperation,
    sides: Sequence[Relation],
    fields: Sequence[Field],
    origin: Origin,
) -> Relation:
    """Count how often each side has each row, and work out from that how often the result has it."""
    graph = environment.graph
    tagged_fields = [*fields, Field("in left", BIGINT), Field("in right", BIGINT)]
    tagged = []
    for side, tags in zip(sides, ([_ONE, _NONE], [_NONE, _ONE]), strict=True):
        values = [
            cast(attribute, field.type) for attribute, field in zip(side.attributes, fields, strict=True)
        ]
        attributes = [Attribute(field.type, field.name) for field in tagged_fields]
        tagged.append(projected(graph, side, [*values, *tags], attributes, Scope()))
    united = _union(graph, tagged, tagged_fields, "", origin)
    *columns, in_left, in_right = united.attributes
    counts = [builtin_aggregate("sum", in_left), builtin_aggregate("sum", in_right)]
    counted = plan_group_by(environment, united, Grouping(list(columns), counts, origin))
    left, right = [count.result for count in counts]
    times: Expression
    if node.kind is tree.SetKind.INTERSECT:
        times = call("least", left, right)
    else:
        times = call("if", call(">", right, _NONE), _NONE, left) if node.distinct else call("-", left, right)
    kept = filtered(graph, counted, call(">", times, _NONE).with_origin(origin))
    if node.distinct:
        return kept
    arguments = [times, *kept.attributes[: len(fields)]]
    copies = plan_table_function(environment, kept, table_function("replicate_rows"), arguments, [], origin)
    return projected(graph, copies, copies.attributes[1:], copies.attributes[1:], Scope())
