"""Rows and keys as a report shows them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hiveplay.explain.wording import clip, listed, one_line, plain, shown
from hiveplay.tracing.events import Cell

_MOST_CELLS = 50


def row(cells: Sequence[Cell]) -> str:
    return f"({listed([_named(cell) for cell in cells[:_MOST_CELLS]], len(cells), _MOST_CELLS)})"


def values(cells: Sequence[Cell]) -> list[str]:
    return [shown(cell.value, cell.type) for cell in cells]


def _named(cell: Cell) -> str:
    return f"{clip(one_line(cell.label), 30)} = {shown(cell.value, cell.type)}"


def equations(cells: Iterable[Cell], verb: str = "=") -> str:
    return listed([f"{plain(cell.label)} {verb} {shown(cell.value, cell.type)}" for cell in cells])
