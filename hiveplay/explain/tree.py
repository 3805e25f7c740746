"""EXPLAIN TREE: a line for each operator, then the shuffles and the broadcasts."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.explain.exchanges import exchanges_text
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.lanes import draw_lanes
from hiveplay.explain.wording import clip
from hiveplay.plan.stages import Plan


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
    return [*[clip(line, width) for line in drawn(boxes_of_plan(plan))], "", *exchanges_text(plan)]
