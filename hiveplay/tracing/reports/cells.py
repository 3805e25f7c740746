"""Rows and keys as a report shows them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hiveplay.explain.wording import listed, plain, shown
from hiveplay.tracing.events import Cell


def row(cells: Sequence[Cell]) -> str:
    return f"({listed([shown(cell.value, cell.type) for cell in cells[:12]], len(cells), 12)})"


def equations(cells: Iterable[Cell], verb: str = "=") -> str:
    return listed([f"{plain(cell.label)} {verb} {shown(cell.value, cell.type)}" for cell in cells])
