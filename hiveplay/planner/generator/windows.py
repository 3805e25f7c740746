"""One shuffle and one PTF for the window functions that share a partitioning and an order."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.functions.definitions import WindowFunction
from hiveplay.plan import logical
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.logical_expressions import Over, WindowSpec
from hiveplay.plan.operators import PTF, Order, WindowCall
from hiveplay.planner.generator.streams import Stream, select_all, shuffled
from hiveplay.planner.graph import OperatorGraph


def generate_window(graph: OperatorGraph, rows: Stream, node: logical.Window) -> Stream:
    first = node.calls[0]
    assert isinstance(first, Over)
    keys = dict.fromkeys(first.partition_by, Order()) | dict(first.order_by)
    origin = first.spec.source
    rows = shuffled(graph, rows, origin, list(keys.items()), list(dict.fromkeys(first.partition_by)))
    order_by = rows.place_all([key for key, _ in first.order_by])
    offsets: dict[Expression, WindowCall] = {}

    def computed_earlier(part: Expression) -> Expression:
        if not isinstance(part, Over):
            return part
        if part not in offsets:
            offsets[part] = _call(f"{part.spec.function.name}_{len(offsets)}", part.spec, part.arguments)
        return Column(offsets[part].name, part.type)

    calls = []
    for name, over in zip(node.call_names, node.calls, strict=True):
        assert isinstance(over, Over)
        arguments = [rows.place(each).rewrite(computed_earlier) for each in over.arguments]
        calls.append(_call(name, over.spec, order_by if over.spec.ranks else arguments))
    results = [column.slot(name) for name, column in zip(node.call_names, node.columns, strict=True)]
    ptf = PTF(
        partition_by=rows.place_all(first.partition_by),
        order_by=order_by,
        orders=list(first.spec.orders),
        calls=calls,
        offsets=list(offsets.values()),
        schema=[*results, *rows.operator.schema],
        origin=origin,
    )
    return select_all(graph, Stream(graph.add(ptf, rows.operator), [*node.columns, *rows.attributes]))


def _call(name: str, spec: WindowSpec, arguments: Sequence[Expression]) -> WindowCall:
    function, known = spec.function, [as_argument(argument) for argument in arguments]
    if isinstance(function, WindowFunction):
        evaluator = function.evaluator
    else:
        evaluator = function.evaluator(known) if function.evaluator else function.name
    return WindowCall(
        name, function, function.bind(known), tuple(arguments), spec.frame, evaluator, spec.distinct
    )
