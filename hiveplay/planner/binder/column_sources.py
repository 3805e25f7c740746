"""What Hive knows of a column from the operators that it has already built below it."""

from __future__ import annotations

from hiveplay.plan.attributes import Attribute, attributes_in
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Alias, Filter, Node, Project, Scan, Sort, TableFunctionScan, Window
from hiveplay.planner.folding import selected_constant


def _maker(attribute: Attribute, node: Node) -> tuple[Attribute, Node]:
    """Follow a column down through the nodes that need no shuffle and no Select of their own."""
    while True:
        match node:
            case Alias():
                attribute, node = node.input.outputs[node.columns.index(attribute)], node.input
            case Filter() if not node.condition.is_opaque:
                node = node.input
            case Sort(keys=(), distribute_by=()):
                node = node.input
            case _:
                return attribute, node


def with_constants(expression: Expression, node: Node) -> Expression:
    """Replace the columns of `node` that a select list has set to a constant."""
    constants = {}
    for attribute in attributes_in([expression]):
        source, maker = _maker(attribute, node)
        if isinstance(maker, Project):
            value = maker.definitions[source.name]
            if constant := selected_constant(
                with_constants(value, maker.input) if not value.operands else value
            ):
                constants[attribute.name] = constant
    return expression.substitute(constants)


def name_in_plan(attribute: Attribute, node: Node) -> str | None:
    """Return what the plan calls a column of `node`, unless that is `_col0` or the like."""
    attribute, node = _maker(attribute, node)
    match node:
        case Scan():
            return node.fields[node.columns.index(attribute)]
        case Window() if attribute in node.columns:
            return node.call_names[node.columns.index(attribute)]
        case TableFunctionScan() if node.outputs == node.columns:
            arguments = [as_argument(with_constants(each, node.input)) for each in node.arguments]
            return node.function.bind(arguments).columns[node.columns.index(attribute)].name
    return None
