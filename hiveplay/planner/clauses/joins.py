"""Builds the operators of one join: for each input its filters and a shuffle, then the Join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from hiveplay.datatypes.coercion import comparison_type
from hiveplay.datatypes.types import HiveType
from hiveplay.errors import SemanticError
from hiveplay.plan.expressions import Column, Expression, Origin, Widening, conjuncts
from hiveplay.plan.marks import KEY_CHECK
from hiveplay.plan.operators import Filter, GroupBy, GroupByMode, Join, JoinCondition, JoinType, Select
from hiveplay.planner.calls import call, cast, conjunction
from hiveplay.planner.clauses.relations import filtered, send
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.messages import strict_refusal
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Relation, Scope, numbered_slots
from hiveplay.planner.provenance import unwidened
from hiveplay.syntax import tree


@dataclass
class JoinInput:
    """Its expressions are on attributes."""

    relation: Relation
    keys: list[Expression]
    #: As `Join.filters`.
    filters: list[tuple[int, Expression]] = field(default_factory=list)
    #: For the right side of a semi join: each use of one of its columns in the condition.
    used: list[Attribute] = field(default_factory=list)


def plan_join(
    environment: Environment,
    inputs: Sequence[JoinInput],
    conditions: Sequence[JoinCondition],
    null_safe: Sequence[bool],
    residual: Sequence[Expression] = (),
) -> Relation:
    """Return the joined rows, in an empty scope."""
    graph, origin = environment.graph, conditions[0].origin or Origin("JOIN")
    kinds = {condition.type for condition in conditions}
    keeps_residual = bool(residual) and kinds != {JoinType.INNER}
    tested_only = {condition.right for condition in conditions if condition.type is JoinType.SEMI}
    if not (null_safe or environment.allows_products) and (
        refusal := strict_refusal(environment.settings, "cartesian.product", "Cartesian products")
    ):
        if hidden := environment.statement.rule_based_error:
            hidden.hint = f"Hive's message hides the cause: {refusal}"
            raise hidden
        raise SemanticError(refusal, span=origin.span)

    join = Join(conditions=list(conditions), keys=[], null_safe=list(null_safe), filters=[], outputs=[])
    join.origin, join.path = origin, environment.path
    sinks, attributes, shown = [], [], []
    for tag, (each, keys) in enumerate(zip(inputs, _comparable_keys(inputs), strict=True)):
        relation = _deduplicated(graph, each.relation, each.used, origin) if each.used else each.relation
        if kinds <= {JoinType.INNER, JoinType.SEMI}:
            relation = _without_null_keys(graph, relation, keys, null_safe, origin)
        sink, beyond = send(graph, relation, keys, origin, for_join=True)
        sink.reducers = None if keys else 1
        sinks.append(sink)
        sent = {attribute.name: value for attribute, value in zip(relation.attributes, beyond, strict=True)}
        join.keys.append([slot.column for slot in sink.schema[: len(keys)]])
        join.planned_keys.append(sink.keys)
        join.filters.append([(index, condition.substitute(sent)) for index, condition in each.filters])
        if tag not in tested_only or keeps_residual:
            own = list(dict.fromkeys(relation.attributes))
            join.outputs += [(tag, sent[attribute.name]) for attribute in own]
            attributes += own
            shown += own if tag not in tested_only else []
    join.schema = numbered_slots(attributes)
    joined = Relation(graph.add(join, *sinks), attributes, Scope())
    if not keeps_residual:
        for condition in residual:
            joined = filtered(graph, joined, condition)
        return joined
    join.residual = joined.place_all(residual)
    return _only(graph, joined, shown) if tested_only else joined


def plan_unique_join(
    environment: Environment, node: tree.UniqueJoin, relations: Sequence[Relation]
) -> Relation:
    environment.statement.is_rule_based = True
    inputs = [
        JoinInput(relation, Resolver(environment, relation.scope).resolve_all(each.keys))
        for each, relation in zip(node.inputs, relations, strict=True)
    ]
    if len({len(each.keys) for each in inputs}) > 1:
        raise SemanticError(
            "Number of keys of UNIQUEJOIN's inputs differ: Different number of keys", span=node.span
        )
    conditions = [JoinCondition(JoinType.UNIQUE, 0, 0, Origin("UNIQUEJOIN", node.span))] * len(inputs)
    joined = plan_join(environment, inputs, conditions, [False] * len(inputs[0].keys))
    assert isinstance(joined.operator, Join)
    joined.operator.preserved = [each.preserve for each in node.inputs]
    return joined.seen_as(Scope([binding for relation in relations for binding in relation.scope.bindings]))


def _comparable_keys(inputs: Sequence[JoinInput]) -> list[list[Expression]]:
    """A shuffle compares bytes, so the keys in one position get one type."""
    types = [key.type for key in inputs[0].keys]
    for each in inputs[1:]:
        for position, key in enumerate(each.keys):
            common = key.type if key.type == types[position] else comparison_type(types[position], key.type)
            if common is None:
                raise SemanticError(
                    f"Cannot do equality join on different types: {types[position]} and {key.type}"
                )
            types[position] = common
    return [[_as_key(key, type) for key, type in zip(each.keys, types, strict=True)] for each in inputs]


def _as_key(key: Expression, type: HiveType) -> Expression:
    return Widening(key, type) if key.type != type and key.type.name == type.name else cast(key, type)


def _deduplicated(
    graph: OperatorGraph, relation: Relation, used: Sequence[Attribute], origin: Origin
) -> Relation:
    """A semi join only asks whether a match exists, so its right side sends each combination once."""
    schema = numbered_slots(used)
    select = graph.add(Select(expressions=relation.place_all(used), schema=schema), relation.operator)
    keys = Relation(select, used, Scope()).place_all(used)
    group = GroupBy(mode=GroupByMode.HASH, keys=keys, aggregations=[], schema=schema, origin=origin)
    return Relation(graph.add(group, select), used, Scope())


def _without_null_keys(
    graph: OperatorGraph,
    relation: Relation,
    keys: Sequence[Expression],
    null_safe: Sequence[bool],
    origin: Origin,
) -> Relation:
    above = relation.operator
    tested = above.predicate.column_names if isinstance(above, Filter) else ()
    checks = []
    for key, is_null_safe in zip(keys, null_safe, strict=True):
        plain = unwidened(key)
        placed = relation.place(key)
        is_exempt = isinstance(plain, Attribute) and (
            plain.is_virtual or (isinstance(placed, Column) and placed.name in tested)
        )
        if not is_null_safe and not is_exempt and key.is_deterministic:
            checks.append(call("isnotnull", key).with_origin(Origin(KEY_CHECK, origin.span)))
    if checks and isinstance(above, Filter) and not above.children:
        above.predicate = conjunction([*conjuncts(above.predicate), *relation.place_all(checks)])
        return relation
    return filtered(graph, relation, conjunction(checks))


def _only(graph: OperatorGraph, relation: Relation, attributes: Sequence[Attribute]) -> Relation:
    slots = dict(zip(relation.attributes, relation.operator.schema, strict=True))
    schema = [slots[attribute] for attribute in attributes]
    select = Select(expressions=[slot.column for slot in schema], schema=schema)
    return Relation(graph.add(select, relation.operator), attributes, relation.scope)
