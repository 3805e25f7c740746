"""EXPLAIN TREE: a line for each operator, then a verdict on the shuffles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.explain.captions import join_clause, shuffle_keys
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.lanes import draw_lanes
from hiveplay.explain.wording import clip, counted, listed, wrap
from hiveplay.plan.operators import Join, Operator, ReduceSink
from hiveplay.plan.stages import Plan, TezStage, Vertex


def drawn(boxes: Sequence[Box]) -> list[str]:
    """Return a line of any length for each box. A side is named where it begins."""
    gutter = max(len(box.side) for box in boxes)
    lines, previous = [], ""
    for box, lanes in zip(boxes, draw_lanes(boxes), strict=True):
        side = box.side if box.side != previous else ""
        lines.append(f"{side:{gutter}}{'  ' if gutter else ''}{lanes} {box.text}")
        previous = box.side
    return lines


def tree_text(plan: Plan, width: int) -> list[str]:
    return [*[clip(line, width) for line in drawn(boxes_of_plan(plan))], "", *verdict(plan)]


def verdict(plan: Plan, load: Callable[[Vertex], list[str]] | None = None) -> list[str]:
    """Count the shuffles, and give each one's cause and keys, with its `load` if the plan has run."""
    reducing = [(stage, vertex) for stage, vertex in plan.vertices() if vertex.shuffles]
    lines = [f"{counted(len(reducing), 'shuffle')}:" if reducing else "No shuffle"]
    for stage, vertex in reducing:
        sinks = [edge.sender for edge in vertex.shuffles if isinstance(edge.sender, ReduceSink)]
        keys = listed(list(dict.fromkeys([shuffle_keys(sink) for sink in sinks])), most=4).replace(
            ", by ", " = "
        )
        place = vertex if isinstance(stage, TezStage) else stage
        among = f", among {vertex.reducers:,} reducers" if vertex.reducers > 1 else ""
        lines += wrap(f"{place}, for {_cause(vertex.roots[0], sinks[0])}: {keys}{among}", "  ")
        lines += load(vertex) if load else []
    return lines


def _cause(reducer: Operator, sink: ReduceSink) -> str:
    if isinstance(reducer, Join):
        return " and ".join(dict.fromkeys([join_clause(condition) for condition in reducer.conditions]))
    origin = sink.origin or reducer.origin
    return str(origin) if origin else "the query"
