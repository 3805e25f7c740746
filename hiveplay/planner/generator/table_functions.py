"""The operators that make rows of their own: UDTF, alone or in a lateral view, and Script."""

from __future__ import annotations

from hiveplay.plan import logical
from hiveplay.plan.attributes import attribute_for, numbered_slots
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.operators import UDTF, LateralViewForward, LateralViewJoin, Script
from hiveplay.planner.generator.streams import Stream, projected, select_all
from hiveplay.planner.graph import OperatorGraph


def generate_table_function(graph: OperatorGraph, rows: Stream, node: logical.TableFunctionScan) -> Stream:
    """Add the Select of the arguments and the UDTF."""
    bound = node.function.bind([as_argument(argument) for argument in rows.place_all(node.arguments)])
    select = projected(
        graph, rows, node.arguments, [attribute_for(each) for each in node.arguments], node.origin
    )
    udtf = UDTF(
        function=node.function,
        bound=bound,
        outer=isinstance(node, logical.LateralView) and node.outer,
        schema=[column.slot(made.name) for column, made in zip(node.columns, bound.columns, strict=True)],
        origin=node.origin,
    )
    return Stream(graph.add(udtf, select.operator), node.columns)


def generate_lateral_view(graph: OperatorGraph, rows: Stream, node: logical.LateralView) -> Stream:
    forward = LateralViewForward(schema=rows.operator.schema, origin=node.origin)
    forwarded = rows.through(graph.add(forward, rows.operator))
    kept = select_all(graph, forwarded)
    made = generate_table_function(graph, forwarded, node)
    attributes = [*kept.attributes, *made.attributes]
    join = LateralViewJoin(schema=numbered_slots(attributes), origin=node.origin)
    return Stream(graph.add(join, kept.operator, made.operator), attributes)


def generate_script(graph: OperatorGraph, rows: Stream, node: logical.Transform) -> Stream:
    script = Script(
        command=node.command,
        input_storage=node.input_storage,
        output_storage=node.output_storage,
        schema=numbered_slots(node.columns),
        origin=node.origin,
    )
    return Stream(graph.add(script, rows.operator), node.columns)
