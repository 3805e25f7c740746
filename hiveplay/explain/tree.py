"""EXPLAIN TREE: a line for each operator, then a verdict on the shuffles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.explain.captions import join_clause, shuffle_keys
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.lanes import draw_lanes
from hiveplay.explain.wording import clip, counted, listed, wrap
from hiveplay.plan.operators import Join, Operator, ReduceSink
from hiveplay.plan.stages import MapReduceStage, Plan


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


def verdict(plan: Plan, load: Callable[[Sequence[ReduceSink]], list[str]] | None = None) -> list[str]:
    """Count the shuffles, and give each one's cause and keys, with its `load` if the plan has run."""
    reducers = [
        (s.number, s.reducer) for s in plan.running_order() if isinstance(s, MapReduceStage) and s.reducer
    ]
    if not reducers:
        return ["No shuffle"]
    lines = [f"{counted(len(reducers), 'shuffle')}:"]
    for number, reducer in reducers:
        sinks = [parent for parent in reducer.parents if isinstance(parent, ReduceSink)]
        keys = listed(list(dict.fromkeys([shuffle_keys(sink) for sink in sinks])), most=4).replace(
            ", by ", " = "
        )
        lines += wrap(f"Stage-{number}, for {_cause(reducer, sinks[0])}: {keys}", "  ")
        if load:
            lines += load(sinks)
    return lines


def _cause(reducer: Operator, sink: ReduceSink) -> str:
    if isinstance(reducer, Join):
        return " and ".join(dict.fromkeys([join_clause(condition) for condition in reducer.conditions]))
    origin = sink.origin or reducer.origin
    return origin.clause if origin else "the query"
