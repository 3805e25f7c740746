"""Draws a graph with one line for each box, in lanes like those of a commit history.

●    TableScan
●─╮  Lateral View Forward
● │  Select
│ ●  Select
│ ●  UDTF
●─╯  Lateral View Join
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.explain.graph import Box

#: A lane's sign by whether it comes from above and goes on below, then by the sides that a line leaves on.
_SIGNS = {
    (False, False): {"": " ", "both": "─"},
    (True, True): {"": "│", "both": "┼", "left": "┤", "right": "├"},
    (True, False): {"both": "┴", "left": "╯", "right": "╰"},
    (False, True): {"both": "┬", "left": "╮", "right": "╭"},
}


def draw_lanes(boxes: Sequence[Box]) -> list[str]:
    """Return a drawing for each box, all of one width. Boxes come after their parents."""
    children: dict[Box, list[Box]] = {box: [] for box in boxes}
    for box in boxes:
        for parent in dict.fromkeys(box.parents):
            children[parent].append(box)
    #: The box that each lane leads to.
    lanes: list[Box | None] = []
    drawings = []
    for box in boxes:
        before = list(lanes)
        touched = [place for place, target in enumerate(lanes) if target is box] or [_free(lanes, ())]
        own = touched[0]
        for place in touched:
            lanes[place] = None
        for child in children[box]:
            # The branches of a wide union share a lane, or hundreds would run side by side.
            if child in lanes and len(child.parents) > 2:
                place = lanes.index(child)
            else:
                place = _free(lanes, touched) if lanes[own] else own
            lanes[place] = child
            touched.append(place)
        drawings.append(_draw(before, lanes, own, touched))
    width = max(map(len, drawings))
    return [drawing.ljust(width) for drawing in drawings]


def _free(lanes: list[Box | None], taken: Sequence[int]) -> int:
    for place, target in enumerate(lanes):
        if target is None and place not in taken:
            return place
    lanes.append(None)
    return len(lanes) - 1


def _draw(before: list[Box | None], after: list[Box | None], own: int, touched: list[int]) -> str:
    first, last = min(touched), max(touched)
    signs = []
    for place, target in enumerate(after):
        comes = place < len(before) and before[place] is not None
        sides = (
            "both" if first < place < last else "right" if place == first else "left" if place == last else ""
        )
        if place == own:
            sign = "●"
        else:
            # A lane that is only crossed stays whole, so that it does not seem to meet the box.
            sign = "│" if target and place not in touched else _SIGNS[comes, target is not None][sides]
        signs.append(sign + ("─" if first <= place < last else " "))
    return "".join(signs).rstrip()
