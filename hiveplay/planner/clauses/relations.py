"""The small steps from one relation to the next that every clause is built from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Column, Constant, Expression, Origin
from hiveplay.plan.operators import Filter, GroupBy, Limit, Operator, Order, ReduceSink, Script, Select, Slot
from hiveplay.planner.calls import FALSE, TRUE, inner_types
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.names.scope import Attribute, Relation, Scope, numbered_slots
from hiveplay.planner.provenance import sources_of
from hiveplay.syntax import tree


def filtered(graph: OperatorGraph, relation: Relation, condition: Expression) -> Relation:
    predicate = relation.place(condition)
    if predicate == TRUE:
        return relation
    if predicate == Constant(None, BOOLEAN):
        predicate = FALSE.with_origin(predicate.origin)
    origin = next((part.origin for part in (predicate, *predicate.operands) if part.origin), None)
    operator = Filter(predicate=predicate, schema=relation.operator.schema, origin=origin)
    return relation.through(graph.add(operator, relation.operator))


def projected(
    graph: OperatorGraph,
    relation: Relation,
    expressions: Sequence[Expression],
    attributes: Sequence[Attribute],
    scope: Scope,
    origin: Origin | None = None,
) -> Relation:
    """Compute each attribute by its expression, under the names `_col0`, `_col1`…"""
    placed = relation.place_all(expressions)
    select = Select(expressions=placed, schema=numbered_slots(attributes), origin=origin)
    constants: dict[str, Expression] = {}
    for attribute, expression in zip(attributes, placed, strict=True):
        is_flat = expression.is_constant and all(each.is_primitive for each in inner_types(expression.type))
        if is_flat and (known := as_argument(expression)).is_constant:
            constants[attribute.name] = Constant(known.value, known.type)
    return Relation(graph.add(select, relation.operator), attributes, scope, constants)


def select_all(graph: OperatorGraph, relation: Relation) -> Relation:
    """Add a Select that changes nothing, for column pruning to narrow."""
    schema = relation.operator.schema
    select = Select(expressions=[slot.column for slot in schema], schema=schema, is_star=True)
    return relation.through(graph.add(select, relation.operator))


def limited(graph: OperatorGraph, relation: Relation, count: int, offset: int = 0) -> Relation:
    limit = Limit(count=count, offset=offset, schema=relation.operator.schema, origin=Origin("LIMIT"))
    return relation.through(graph.add(limit, relation.operator))


def send(
    graph: OperatorGraph,
    relation: Relation,
    keys: Sequence[Expression],
    origin: Origin,
    *,
    for_join: bool = False,
    constants_travel: bool = True,
) -> tuple[ReduceSink, list[Expression]]:
    """Add a shuffle on `keys`. Return it, and how to get each of the relation's attributes beyond it.

    A column that is a key travels only once. Except into a join, so do two columns with the same source.
    """
    parent = relation.operator
    placed = relation.place_all(keys)
    labels = [key.label if isinstance(key, Attribute) else "" for key in keys]
    schema = [Slot(f"KEY.reducesinkkey{n}", key.type, labels[n]) for n, key in enumerate(placed)]
    outputs = list(placed)
    sources = sources_of(parent)
    positions = {key.substitute(sources): n for n, key in reversed(list(enumerate(placed)))}
    untraced = _untraced(parent)
    beyond: list[Expression] = []
    for slot in parent.schema:
        source = sources.get(slot.name, slot.column)
        if isinstance(source, Constant) and not constants_travel:
            beyond.append(source)
            continue
        is_traced = slot not in untraced and not (for_join and isinstance(source, Constant))
        position = positions.get(source) if is_traced else None
        if position is None:
            position = len(schema)
            schema.append(replace(slot, name=f"VALUE._col{position - len(placed)}"))
            outputs.append(slot.column)
            if not for_join:
                positions[source] = position
        elif position < len(placed):
            schema[position] = replace(slot, name=schema[position].name)
        beyond.append(Column(schema[position].name, slot.type))
    sink = ReduceSink(
        keys=placed,
        orders=[Order()] * len(placed),
        partition_by=placed,
        outputs=outputs,
        schema=schema,
        origin=origin,
    )
    return graph.add(sink, parent), beyond


def _untraced(operator: Operator) -> set[Slot]:
    """Hive does not see that an aggregate or a script's column is a key, and sends it as a value too."""
    if isinstance(operator, GroupBy):
        return set(operator.schema[len(operator.keys) :])
    return set(operator.schema) if isinstance(operator, Script) else set()


def shuffled(
    graph: OperatorGraph,
    relation: Relation,
    origin: Origin,
    sort: Sequence[tuple[Expression, Order]] = (),
    partition_by: Sequence[Expression] = (),
    reducers: int | None = None,
    constants_travel: bool = True,
) -> Relation:
    """Add a shuffle, and the Select that gives the columns their places back."""
    if not constants_travel:
        sort = [(key, order) for key, order in sort if not isinstance(relation.place(key), Constant)]
    sink, beyond = send(graph, relation, [key for key, _ in sort], origin, constants_travel=constants_travel)
    sink.orders = [order for _, order in sort]
    sink.partition_by = relation.place_all(partition_by)
    sink.reducers = reducers
    schema = [replace(slot, name=f"_col{n}") for n, slot in enumerate(relation.operator.schema)]
    select = graph.add(Select(expressions=beyond, schema=schema), sink)
    return Relation(select, relation.attributes, relation.scope)


def order_of(key: tree.SortKey) -> Order:
    """NULL is the smallest value, unless the key says otherwise."""
    return Order(key.descending, not key.descending if key.nulls_first is None else key.nulls_first)
