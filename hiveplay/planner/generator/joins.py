"""Builds the operators of one join: for each input its filters and a shuffle, then the Join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from hiveplay.datatypes.coercion import comparison_type
from hiveplay.datatypes.types import HiveType
from hiveplay.errors import SemanticError
from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute, numbered_slots
from hiveplay.plan.expressions import Column, Expression, Widening, conjuncts
from hiveplay.plan.operators import Filter, GroupBy, GroupByMode, Join, JoinCondition, JoinType, Select
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.calls import call, cast, conjunction
from hiveplay.planner.generator.context import GeneratorContext
from hiveplay.planner.generator.streams import Stream, filtered, send
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.messages import strict_refusal
from hiveplay.planner.provenance import unwidened


@dataclass(eq=False, repr=False)
class JoinInput:
    """Its expressions are on attributes."""

    rows: Stream
    keys: list[Expression]
    #: As `Join.filters`.
    filters: list[tuple[int, Expression]] = field(default_factory=list)
    #: For the right side of a semi join: each use of one of its columns in the condition.
    used: list[Attribute] = field(default_factory=list)


def generate_join(
    context: GeneratorContext,
    inputs: Sequence[JoinInput],
    conditions: Sequence[JoinCondition],
    null_safe: Sequence[bool],
    residual: Sequence[Expression] = (),
) -> Stream:
    graph, origin = context.graph, conditions[0].origin or Origin(Clause.JOIN)
    kinds = {condition.type for condition in conditions}
    keeps_residual = bool(residual) and kinds != {JoinType.INNER}
    tested_only = {condition.right for condition in conditions if condition.type is JoinType.SEMI}
    if not null_safe and (
        refusal := strict_refusal(context.settings, "cartesian.product", "Cartesian products")
    ):
        raise SemanticError(refusal, span=origin.span)
    join = Join(conditions=list(conditions), keys=[], null_safe=list(null_safe), filters=[], outputs=[])
    join.origin, join.path = origin, context.path
    sinks, attributes, shown = [], [], []
    for tag, (each, keys) in enumerate(zip(inputs, _comparable_keys(inputs), strict=True)):
        rows = _deduplicated(graph, each.rows, each.used, origin) if each.used else each.rows
        if kinds <= {JoinType.INNER, JoinType.SEMI} and not context.statement.is_optimised:
            rows = _without_null_keys(graph, rows, keys, null_safe, origin)
        sink, beyond = send(graph, rows, keys, origin, for_join=True)
        sink.reducers = None if keys else 1
        sinks.append(sink)
        sent = {attribute.name: value for attribute, value in zip(rows.attributes, beyond, strict=True)}
        join.keys.append([slot.column for slot in sink.schema[: len(keys)]])
        join.planned_keys.append(sink.keys)
        join.filters.append([(index, condition.substitute(sent)) for index, condition in each.filters])
        if tag not in tested_only or keeps_residual:
            own = list(dict.fromkeys(rows.attributes))
            join.outputs += [(tag, sent[attribute.name]) for attribute in own]
            attributes += own
            shown += own if tag not in tested_only else []
    join.schema = numbered_slots(attributes)
    joined = Stream(graph.add(join, *sinks), attributes)
    if not keeps_residual:
        for condition in residual:
            joined = filtered(graph, joined, condition)
        return joined
    join.residual = joined.place_all(residual)
    return _only(graph, joined, shown) if tested_only else joined


def generate_unique_join(
    context: GeneratorContext, node: logical.UniqueJoin, streams: Sequence[Stream]
) -> Stream:
    inputs = [JoinInput(rows, list(keys)) for rows, keys in zip(streams, node.keys, strict=True)]
    conditions = [JoinCondition(JoinType.UNIQUE, 0, 0, node.origin)] * len(inputs)
    joined = generate_join(context, inputs, conditions, [False] * len(node.keys[0]))
    assert isinstance(joined.operator, Join)
    joined.operator.preserved = list(node.preserved)
    return joined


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


def _deduplicated(graph: OperatorGraph, rows: Stream, used: Sequence[Attribute], origin: Origin) -> Stream:
    """A semi join only asks whether a match exists, so its right side sends each combination once."""
    schema = numbered_slots(used)
    select = graph.add(Select(expressions=rows.place_all(used), schema=schema), rows.operator)
    keys = Stream(select, used).place_all(used)
    group = GroupBy(mode=GroupByMode.HASH, keys=keys, aggregations=[], schema=schema, origin=origin)
    return Stream(graph.add(group, select), used)


def _without_null_keys(
    graph: OperatorGraph,
    rows: Stream,
    keys: Sequence[Expression],
    null_safe: Sequence[bool],
    origin: Origin,
) -> Stream:
    above = rows.operator
    tested = above.predicate.column_names if isinstance(above, Filter) else ()
    checks = []
    for key, is_null_safe in zip(keys, null_safe, strict=True):
        plain = unwidened(key)
        placed = rows.place(key)
        is_exempt = isinstance(plain, Attribute) and (
            plain.is_virtual or (isinstance(placed, Column) and placed.name in tested)
        )
        if not is_null_safe and not is_exempt and key.is_deterministic:
            checks.append(call("isnotnull", key).with_origin(Origin(Clause.KEY_CHECK, origin.span)))
    if checks and isinstance(above, Filter) and not above.children:
        above.predicate = conjunction([*conjuncts(above.predicate), *rows.place_all(checks)])
        return rows
    return filtered(graph, rows, conjunction(checks))


def _only(graph: OperatorGraph, rows: Stream, attributes: Sequence[Attribute]) -> Stream:
    slots = dict(zip(rows.attributes, rows.operator.schema, strict=True))
    schema = [slots[attribute] for attribute in attributes]
    select = Select(expressions=[slot.column for slot in schema], schema=schema)
    return Stream(graph.add(select, rows.operator), attributes)
