"""Makes the nodes of a rewrite's result. Like Calcite's `RelBuilder`, it leaves out those that do nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hiveplay.plan.attributes import Attribute, attribute_for, attributes_in, label_of
from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.logical import (
    Aggregate,
    AggregateCall,
    Correlate,
    Filter,
    Node,
    Project,
    substituted,
    transformed,
)
from hiveplay.plan.origins import Origin
from hiveplay.planner.calls import TRUE
from hiveplay.planner.cbo.conditions import all_of, negations_last
from hiveplay.planner.cbo.properties import never_null
from hiveplay.planner.cbo.simplify import Simplifier


def rebuilt(node: Node, inputs: Sequence[Node]) -> Node:
    """Put a node on other inputs, whose outputs stand for those of its own by position."""
    if node.inputs == tuple(inputs):
        return node
    renamed = {
        old.name: new
        for before, after in zip(node.inputs, inputs, strict=True)
        if before.outputs is not after.outputs
        for old, new in zip(before.outputs, after.outputs, strict=True)
        if old.name != new.name
    }
    if renamed and isinstance(node, Correlate):
        inputs = [inputs[0], transformed(inputs[1], lambda each: substituted(each, renamed))]
    return substituted(node.with_inputs(inputs), renamed)


def filtered(node: Node, tests: Iterable[Expression]) -> Node:
    parts = [part for test in tests for part in conjuncts(test)]
    condition = Simplifier(never_null(node)).simplify(all_of(negations_last(parts)))
    return node if condition == TRUE else Filter(node, condition)


def projected(
    node: Node, values: Sequence[Expression], columns: Sequence[Attribute], origin: Origin | None = None
) -> Node:
    return node if tuple(values) == node.outputs else Project(node, tuple(values), tuple(columns), origin)


def selected(node: Node, attributes: Sequence[Attribute]) -> Node:
    return projected(node, attributes, attributes)


def extended(node: Node, values: Sequence[Expression]) -> tuple[Node, list[Attribute]]:
    """Return the node with a further column for each value that it lacks, and the column of each value."""
    columns = {value: attribute_for(value) for value in values if value not in node.outputs}
    wider = projected(node, [*node.outputs, *columns], [*node.outputs, *columns.values()])
    return wider, [columns.get(value) or attributes_in([value])[0] for value in values]


def grouped(
    node: Node, keys: Sequence[Attribute], calls: Sequence[AggregateCall], origin: Origin
) -> Aggregate:
    columns = [*[key.fresh() for key in keys], *map(result_of, calls)]
    return Aggregate(node, tuple(keys), tuple(calls), tuple(columns), origin)


def result_of(aggregate: AggregateCall) -> Attribute:
    arguments = ", ".join(map(label_of, aggregate.arguments)) or "*"
    return Attribute(
        aggregate.bound.returns, f"{aggregate.function.name}({'DISTINCT ' * aggregate.distinct}{arguments})"
    )
