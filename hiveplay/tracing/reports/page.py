"""One HTML page that needs no network: the SQL, the graph with its row counts, samples, and a row player."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from hiveplay.explain.captions import movement
from hiveplay.explain.exchanges import exchanges
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.wording import clip, one_line, shown
from hiveplay.plan.expressions import conjuncts
from hiveplay.plan.operators import Filter, Operator
from hiveplay.plan.stages import Plan
from hiveplay.tracing.events import Activity, Cell, ForwardTrace, Step
from hiveplay.tracing.reports.profile_text import loads
from hiveplay.tracing.reports.reasons import company, fate, note, source_name
from hiveplay.tracing.reports.trace_text import verdicts

_MOST_COLUMNS = 100


def _places(boxes: Sequence[Box]) -> dict[Box, tuple[int, int]]:
    """Give each box a column and a level: right above its highest child, in its column if that is free."""
    children: dict[Box, list[Box]] = {box: [] for box in boxes}
    for box in boxes:
        for parent in box.parents:
            children[parent].append(box)
    height: dict[Box, int] = {}
    for box in reversed(boxes):
        height[box] = max([height[child] + 1 for child in children[box]], default=0)
    columns: dict[Box, int] = {}
    taken: set[tuple[int, int]] = set()
    pending = [(box, 0, 0) for box in reversed(boxes) if not children[box]]
    while pending:
        box, leftmost, lowest = pending.pop()
        # A chain of first parents keeps one column, which is cleared along the lines between them too.
        chain: list[Box] = []
        while box not in columns and box not in chain[-1:]:
            chain.append(box)
            box = box.parents[0] if box.parents else box
        if chain:
            levels = range(lowest, max(height[chain[-1]] + 1, height[box]))
            column = next(c for c in count(leftmost) if all((c, level) not in taken for level in levels))
            taken.update([(column, level) for level in levels])
            columns |= dict.fromkeys(chain, column)
            pending += [
                (p, column + 1, height[link] + 1) for link in chain for p in reversed(link.parents[1:])
            ]
    top = max(height.values())
    return {box: (columns[box], top - height[box]) for box in boxes}


def _table(rows: Sequence[Sequence[Cell]]) -> dict[str, Any]:
    return {
        "columns": [clip(one_line(cell.label), 40) for cell in rows[0][:_MOST_COLUMNS]] if rows else [],
        "rows": [
            [None if c.value is None else shown(c.value, c.type) for c in row[:_MOST_COLUMNS]] for row in rows
        ],
    }


def _spans(operator: Operator | None, sql: str) -> list[tuple[int, int]]:
    """Return the stretches of the statement that an operator stands for."""
    parts = conjuncts(operator.predicate) if isinstance(operator, Filter) else []
    origins = [part.origin for part in parts] or [operator.origin if operator else None]
    spans = [origin.span for origin in origins if origin and origin.span]
    return [(span.start, span.end) for span in spans if span.source == sql]


def _frames(
    step: Step, cells: Sequence[Cell], numbers: Mapping[Operator | None, int]
) -> list[dict[str, Any]]:
    """Flatten a row's path into what the player shows, one branch after another."""
    box, ending = numbers[step.operator], fate(step)
    if not step.outputs:
        return [{"box": box, "text": ending or note(step), "dropped": bool(ending), **_table([cells])}]
    frames = []
    for place, output in enumerate(step.outputs, 1):
        total = len(step.outputs) + step.omitted
        remarks = [
            note(step),
            f"row {place} of {total:,}" * (total > 1),
            company(output) and f"with {company(output)}",
        ]
        frames.append(
            {"box": box, "text": "; ".join(filter(None, remarks)), **_table([output.cells or cells])}
        )
        for later in output.next:
            first, *rest = _frames(later, output.cells, numbers)
            frames += [first | {"from": box}, *rest]
    return frames


def page_html(
    sql: str,
    plan: Plan,
    activities: Mapping[Operator, Activity],
    samples: Mapping[Operator, Sequence[Sequence[Cell]]],
    traces: Sequence[ForwardTrace],
) -> str:
    boxes = boxes_of_plan(plan)
    places = _places(boxes)
    numbers = {box.operator: number for number, box in enumerate(boxes)}

    def rows_out(box: Box) -> int | None:
        if box.operator:
            return activities[box.operator].rows_out
        return activities[plan.fetch.sink].rows_in if plan.fetch and box.parents else None

    data = {
        "sql": sql,
        "exchanges": exchanges(plan, loads(activities)),
        "boxes": [
            {
                "title": box.title,
                "detail": box.detail,
                "side": box.side,
                "place": places[box],
                "parents": [numbers[parent.operator] for parent in box.parents],
                "movement": box.operator and movement(box.operator),
                "count": rows_out(box),
                "spans": _spans(box.operator, sql),
                **_table(samples.get(box.operator, ()) if box.operator else ()),
            }
            for box in boxes
        ],
        "traces": [
            {
                "name": source_name(trace.source),
                "verdicts": verdicts(trace),
                "frames": _frames(trace.first, trace.source.cells, numbers),
            }
            for trace in traces
        ],
    }
    # Without "<" no value can end the script element. The page then puts values only into text nodes.
    embedded = json.dumps(data).replace("<", "\\u003c")
    return Path(__file__).with_name("page.html").read_text(encoding="utf-8").replace("{{data}}", embedded)
