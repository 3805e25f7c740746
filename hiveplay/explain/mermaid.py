"""EXPLAIN MERMAID: the operator graph as a flowchart that wikis and code hosts draw."""

from __future__ import annotations

import re

from hiveplay.explain.captions import movement
from hiveplay.explain.graph import Box, boxes_of_plan
from hiveplay.explain.wording import clip
from hiveplay.plan.stages import Plan

_ARROWS = {"shuffle": "== shuffle ==>", "broadcast": "-. broadcast .->", None: "-->"}


def _escaped(text: str) -> str:
    """Write as entities whatever Mermaid could take for syntax, Markdown, a directive or HTML."""
    return re.sub(r"[^\w ,.'()=+/→…-]", lambda match: f"#{ord(match[0])};", text)


def _label(box: Box) -> str:
    return f"{box.title}<br/>{_escaped(clip(box.detail, 60))}" if box.detail else box.title


def mermaid_text(plan: Plan) -> list[str]:
    boxes = boxes_of_plan(plan)
    names = {box: f"n{number}" for number, box in enumerate(boxes)}
    sides: dict[str, list[Box]] = {}
    for box in boxes:
        sides.setdefault(box.side, []).append(box)
    lines = ["flowchart TD"]
    for side, members in sides.items():
        lines.append(f'  subgraph {side.replace(" ", "_")}["{side}"]')
        lines += [f'    {names[box]}["{_label(box)}"]' for box in members]
        lines.append("  end")
    for box in boxes:
        for parent in box.parents:
            arrow = _ARROWS[movement(parent.operator) if parent.operator else None]
            lines.append(f"  {names[parent]} {arrow} {names[box]}")
    return lines
