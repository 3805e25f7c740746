"""PROFILE: the operator tree with rows and times, and the load of each shuffle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from rich.cells import cell_len

from hiveplay.explain.captions import movement
from hiveplay.explain.exchanges import Load, exchanges_text
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.tree import drawn
from hiveplay.explain.wording import WIDTH, clip, counted, pad
from hiveplay.plan.operators import IntermediateScan, Operator, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.tracing.events import Activity
from hiveplay.tracing.reports.cells import equations

_MOST_REDUCERS = 10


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
    return [*[line.rstrip() for line in lines], "", *exchanges_text(plan, loads(activities)), total]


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


def loads(activities: Mapping[Operator, Activity]) -> Load:
    def load(sinks: Sequence[Operator], reducers: int) -> list[str]:
        sent = [activities[sink] for sink in sinks]
        if movement(sinks[0]) == "broadcast":
            return [f"    {counted(sent[0].rows_out)} broadcast"]
        return _load(sent) + _reducer_loads(sent, reducers)

    return load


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


def _reducer_loads(activities: Sequence[Activity], reducers: int) -> list[str]:
    """Give the rows of each reducer, or of the busiest among very many."""
    rows = sum([activity.reducers for activity in activities], Counter[int]())
    if not (total := rows.total()):
        return []
    shown = sorted(
        sorted(range(min(reducers, max(rows) + _MOST_REDUCERS)), key=lambda n: -rows[n])[:_MOST_REDUCERS]
    )
    digits, width = len(str(shown[-1])), len(f"{max(rows.values()):,}")
    lines = [
        f"    reducer {n:{digits}}: {rows[n]:{width},} {f'({rows[n] / total:.0%})':>6} "
        f"{'█' * round(20 * rows[n] / total)}".rstrip()
        for n in shown
    ]
    if others := reducers - len(shown):
        lines.append(f"    and {counted(total - sum([rows[n] for n in shown]))} at the {others:,} others")
    return lines
