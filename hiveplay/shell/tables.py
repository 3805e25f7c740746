"""Rows drawn for people, aligned by the cells that text takes on a terminal: two for a Chinese character."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from rich.cells import cell_len, chop_cells

from hiveplay.shell.console import make_harmless

#: A result is drawn in blocks of this many rows, so that its start shows before its end is read.
BLOCK_ROWS = 10_000
#: Columns are not squeezed below this. If the table still does not fit, its rows show one by one.
MIN_COLUMN_WIDTH = 9


def draw_table(
    names: Sequence[str], is_numeric: Sequence[bool], rows: Iterable[Sequence[str]], width: int | None
) -> Iterator[str]:
    remaining = iter(rows)
    block, drawn = list(islice(remaining, BLOCK_ROWS)), 0
    while True:
        header, *cells = [[_one_line(text) for text in row] for row in [names, *block]]
        widths = _fit([max(map(cell_len, column)) for column in zip(header, *cells, strict=True)], width)
        if widths is None:
            yield from draw_records(names, chain(block, remaining), first=drawn + 1)
            return
        yield _rule("┌┬┐", widths)
        yield from _draw_row(header, widths, is_numeric)
        yield _rule("├┼┤", widths)
        for row in cells:
            yield from _draw_row(row, widths, is_numeric)
        yield _rule("└┴┘", widths)
        drawn += len(block)
        if not (block := list(islice(remaining, BLOCK_ROWS))):
            return


def draw_records(names: Sequence[str], rows: Iterable[Sequence[str]], first: int = 1) -> Iterator[str]:
    width = max(map(cell_len, names), default=0)
    labels = [_pad(name, width, to_the_right=False) for name in names]
    for number, row in enumerate(rows, first):
        yield f"─ row {number} ".ljust(width + 12, "─")
        for label, text in zip(labels, row, strict=True):
            yield f"{label} │ {_one_line(text)}"


def _one_line(text: str) -> str:
    return make_harmless(text).replace("\n", "\\n").replace("\t", "\\t")


def _fit(widths: list[int], limit: int | None) -> list[int] | None:
    """Narrow the widest columns until the table fits. Return None if it cannot."""
    if limit is None:
        return widths
    room = limit - 3 * len(widths) - 1
    for cap in range(limit, MIN_COLUMN_WIDTH - 1, -1):
        capped = [min(width, cap) for width in widths]
        if sum(capped) <= room:
            return capped
    return None


def _rule(corners: str, widths: Sequence[int]) -> str:
    return corners[0] + corners[1].join("─" * (width + 2) for width in widths) + corners[2]


def _draw_row(cells: Sequence[str], widths: Sequence[int], is_numeric: Sequence[bool]) -> Iterator[str]:
    wrapped = [
        chop_cells(cell, width) if cell_len(cell) > width else [cell]
        for cell, width in zip(cells, widths, strict=True)
    ]
    for parts in zip_longest(*wrapped, fillvalue=""):
        yield f"│ {' │ '.join(map(_pad, parts, widths, is_numeric))} │"


def _pad(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if to_the_right else text + padding
