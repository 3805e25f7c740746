"""The rows that leave an operator, and the small steps that every part of the generator takes with them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hiveplay.datatypes.types import BOOLEAN
from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute, numbered_slots
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.operators import Filter, GroupBy, Limit, Operator, Order, ReduceSink, Script, Select, Slot
from hiveplay.plan.origins import Origin
from hiveplay.planner.calls import FALSE, TRUE
from hiveplay.planner.folding import selected_constant
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import sources_of


@dataclass(eq=False, repr=False)
class Stream:
    """The rows that leave `operator`, with one attribute for each slot of its schema."""

    operator: Operator
    attributes: Sequence[Attribute]
    #: Attributes that a select list set to a constant. Hive writes the constant wherever the next block
    #: names one, until the rows pass a shuffle.
    constants: Mapping[str, Expression] = field(default_factory=dict)

    @cached_property
    def _slots(self) -> dict[str, Slot]:
        return {each.name: slot for each, slot in zip(self.attributes, self.operator.schema, strict=True)}

    def place(self, expression: Expression) -> Expression:
        """Turn an expression on attributes into one on the operator's columns."""
        slots, constants = self._slots, self.constants
        return expression.substitute(
            {n: constants.get(n) or slots[n].column for n in expression.column_names if n in slots}
        )

    def place_all(self, expressions: Sequence[Expression]) -> list[Expression]:
        return [self.place(expression) for expression in expressions]

    def through(self, operator: Operator) -> Stream:
        """Return the same attributes as they leave an operator further down."""
        return Stream(operator, self.attributes, self.constants)


def aliased(rows: Stream, node: logical.Alias) -> Stream:
    """An alias needs no operator: Hive relabels the columns of the block's last ones."""
    operator = rows.operator
    pairs = zip(operator.schema, node.columns, strict=True)
    operator.schema = [Slot(old.name, old.type, new.label, node.alias, old.is_virtual) for old, new in pairs]
    while isinstance(operator, Limit | Filter):
        operator.parent.schema = operator.schema
        operator = operator.parent
    renamed = zip(rows.attributes, node.columns, strict=True)
    constants = {new.name: rows.constants[old.name] for old, new in renamed if old.name in rows.constants}
    return Stream(rows.operator, node.columns, constants)


def projected(
    graph: OperatorGraph,
    rows: Stream,
    values: Sequence[Expression],
    attributes: Sequence[Attribute],
    origin: Origin | None = None,
    *,
    is_star: bool = False,
) -> Stream:
    """Compute each attribute by its value, under the names `_col0`, `_col1`…"""
    placed = rows.place_all(values)
    select = Select(expressions=placed, schema=numbered_slots(attributes), origin=origin, is_star=is_star)
    pairs = zip(attributes, placed, strict=True)
    constants = {each.name: constant for each, value in pairs if (constant := selected_constant(value))}
    return Stream(graph.add(select, rows.operator), attributes, constants)


def filtered(graph: OperatorGraph, rows: Stream, condition: Expression) -> Stream:
    predicate = rows.place(condition)
    if predicate == TRUE:
        return rows
    if predicate == Constant(None, BOOLEAN):
        predicate = FALSE.with_origin(predicate.origin)
    origin = next((part.origin for part in (predicate, *predicate.operands) if part.origin), None)
    operator = Filter(predicate=predicate, schema=rows.operator.schema, origin=origin)
    return rows.through(graph.add(operator, rows.operator))


def select_all(graph: OperatorGraph, rows: Stream) -> Stream:
    """Add a Select that changes nothing, for column pruning to narrow."""
    schema = rows.operator.schema
    select = Select(expressions=[slot.column for slot in schema], schema=schema, is_star=True)
    return rows.through(graph.add(select, rows.operator))


def send(
    graph: OperatorGraph,
    rows: Stream,
    keys: Sequence[Expression],
    origin: Origin,
    *,
    for_join: bool = False,
    constants_travel: bool = True,
) -> tuple[ReduceSink, list[Expression]]:
    """Add a shuffle on `keys`. Return it, and how to get each of the rows's attributes beyond it.

    A column that is a key travels only once. Except into a join, so do two columns with the same source.
    """
    parent = rows.operator
    placed = rows.place_all(keys)
    labels = [key.label if isinstance(key, Attribute) else "" for key in keys]
    schema = [Slot(f"KEY.reducesinkkey{n}", key.type, labels[n]) for n, key in enumerate(placed)]
    outputs = list(placed)
    sources = sources_of(parent)
    positions = {key.substitute(sources): n for n, key in reversed(list(enumerate(placed)))}
    untraced = _untraced(parent)
    beyond: list[Expression] = []
    for slot in parent.schema:
        column = slot.column
        source = sources.get(slot.name, column)
        if isinstance(source, Constant) and not constants_travel:
            beyond.append(source)
            continue
        is_traced = slot not in untraced and not (for_join and isinstance(source, Constant))
        position = positions.get(source) if is_traced else None
        if position is None:
            position = len(schema)
            schema.append(slot.renamed(f"VALUE._col{position - len(placed)}"))
            outputs.append(column)
            if not for_join:
                positions[source] = position
        elif position < len(placed):
            schema[position] = slot.renamed(schema[position].name)
        beyond.append(schema[position].column)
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
    rows: Stream,
    origin: Origin,
    sort: Sequence[tuple[Expression, Order]] = (),
    partition_by: Sequence[Expression] = (),
    reducers: int | None = None,
    constants_travel: bool = True,
) -> Stream:
    """Add a shuffle, and the Select that gives the columns their places back."""
    if not constants_travel:
        sort = [(key, order) for key, order in sort if not isinstance(rows.place(key), Constant)]
    sink, beyond = send(graph, rows, [key for key, _ in sort], origin, constants_travel=constants_travel)
    sink.orders = [order for _, order in sort]
    sink.partition_by = rows.place_all(partition_by)
    sink.reducers = reducers
    schema = [slot.renamed(f"_col{n}") for n, slot in enumerate(rows.operator.schema)]
    select = graph.add(Select(expressions=beyond, schema=schema), sink)
    return Stream(select, rows.attributes)
