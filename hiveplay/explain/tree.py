"""EXPLAIN TREE and PROFILE: a line for each operator, then a verdict on the shuffles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rich.cells import cell_len

from hiveplay.explain.captions import join_clause, shuffle_keys
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.lanes import draw_lanes
from hiveplay.explain.wording import WIDTH, clip, counted, equations, listed, pad, wrap
from hiveplay.plan.events import Activity
from hiveplay.plan.operators import IntermediateScan, Join, Operator, ReduceSink, TableScan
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


def profile_text(
    plan: Plan, activities: Mapping[Operator, Activity], seconds: float, width: int
) -> list[str]:
    boxes = boxes_of_plan(plan)
    table = [("rows in", "rows out", "ms"), *[_figures(box, activities) for box in boxes]]
    widths = [max(7, *[len(figures[column]) for figures in table]) + 1 for column in range(3)]
    drawing = ["", *drawn(boxes)]
    # However wide the lines may be, the figures stay next to the longest.
    room = min(width, max(WIDTH, max(map(cell_len, drawing)) + sum(widths) + 2)) - sum(widths) - 2
    lines = [
        pad(line, max(room, 1)) + " ".join(map(str.rjust, figures, widths))
        for line, figures in zip(drawing, table, strict=True)
    ]
    total = f"{seconds * 1000:,.0f} ms in all, with one task running at a time."
    return [*[line.rstrip() for line in lines], "", *verdict(plan, activities), total]


def _figures(box: Box, activities: Mapping[Operator, Activity]) -> tuple[str, str, str]:
    if box.operator is None:
        return "", "", ""
    activity = activities[box.operator]
    is_source = isinstance(box.operator, TableScan | IntermediateScan)
    return (
        "" if is_source else f"{activity.rows_in:,}",
        f"{activity.rows_out:,}",
        f"{activity.seconds * 1000:,.1f}",
    )


def verdict(plan: Plan, activities: Mapping[Operator, Activity] | None = None) -> list[str]:
    """Count the shuffles, and give each one's cause and keys, with its load if the plan has run."""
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
        if activities is not None:
            lines += _load([activities[sink] for sink in sinks])
    return lines


def _cause(reducer: Operator, sink: ReduceSink) -> str:
    if isinstance(reducer, Join):
        return " and ".join(dict.fromkeys([join_clause(condition) for condition in reducer.conditions]))
    origin = sink.origin or reducer.origin
    return origin.clause if origin else "the query"


def _load(activities: Sequence[Activity]) -> list[str]:
    total = sum(activity.rows_out for activity in activities)
    heaviest = sorted([key for activity in activities for key in activity.heaviest], key=lambda key: -key[1])
    repeated = [(key, count) for key, count in heaviest[:3] if count > 1]
    remark = ", the heaviest keys:" if repeated else ", no key repeats" if heaviest else ""
    lines = [f"    {counted(total)} shuffled{remark}"]
    for key, count in repeated:
        lines.append(
            clip(f"    {count:>{len(f'{total:,}')},} ({count / total:.0%}) under {equations(key)}", WIDTH)
        )
    return lines
