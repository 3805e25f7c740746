"""Rows drawn for people, aligned by the cells that text takes on a terminal: two for a Chinese character."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from rich.cells import cell_len, chop_cells

from hiveplay.explain.wording import clip, listed
from hiveplay.shell.console import broken, make_harmless

#: A result is drawn in blocks of this many rows, so that its start shows before its end is read.
BLOCK_ROWS = 10_000
#: Text and names are not shortened below this. If the grid still does not fit, columns are left out.
_NARROWEST_TEXT = 10
#: In a grid of any width, a longer value sticks out of its column, and does not widen every row.
_WIDEST_TEXT = 200
#: What a column takes besides its text.
_BORDER = len("│  ")
#: Hive tables often keep numbers and dates in strings.
_NUMBER_OR_DATE = re.compile(r"NULL|[-+\d.,:/ TZE]{0,41}")


@dataclass
class _Column:
    name: str
    cells: Sequence[str]
    is_numeric: bool = False

    def __post_init__(self) -> None:
        widest = max(map(cell_len, self.cells), default=0)
        self.width = self.full_width = max(widest, cell_len(self.name))
        is_unbreakable = self.is_numeric or all(map(_NUMBER_OR_DATE.fullmatch, self.cells))
        self.least_width = min(self.width, max(_NARROWEST_TEXT, widest if is_unbreakable else 0))


def draw_table(
    names: Sequence[str],
    is_numeric: Sequence[bool],
    rows: Iterable[Sequence[str]],
    width: int | None,
    remedy: str = "",
) -> Iterator[str]:
    """With a `width`, fit the grid to it. `remedy` then says how to see what was left out."""
    remaining = iter(rows)
    block = list(islice(remaining, BLOCK_ROWS))
    while True:
        texts = [list(map(_one_line, column)) for column in zip(names, *block, strict=True)]
        columns = [
            _Column(name, cells, numeric) for (name, *cells), numeric in zip(texts, is_numeric, strict=True)
        ]
        if width is None:
            yield from _draw_whole(columns)
        else:
            yield from _draw_fitted(columns, width, remedy)
        if not (block := list(islice(remaining, BLOCK_ROWS))):
            return


def _draw_whole(columns: list[_Column]) -> Iterator[str]:
    for column in columns:
        column.width = min(column.width, _WIDEST_TEXT)
    return _draw_grid(columns)


def _draw_fitted(columns: list[_Column], width: int, remedy: str) -> Iterator[str]:
    if len(columns) == 1 == len(columns[0].cells) and columns[0].least_width < columns[0].full_width:
        # A lone text, such as one JSON document, is there to be read.
        lines = chop_cells(columns[0].cells[0], max(width - _BORDER - 1, columns[0].least_width))
        columns = [_Column(columns[0].name, lines or [""], columns[0].is_numeric)]
    left, right = _columns_that_fit(columns, width)
    left_out = columns[left : len(columns) - right]
    gap = [_Column("…", ["…"] * len(columns[0].cells))] if left_out else []
    shown = [*columns[:left], *gap, *columns[len(columns) - right :]]
    _share_out(shown, width - _BORDER * len(shown) - 1)
    shortened = [column for column in shown if column.width < column.full_width]
    losses = []
    if left_out:
        names = listed([column.name for column in left_out], most=8)
        losses.append(f"{len(left_out):,} of {len(columns):,} columns left out: {names}.")
    if shortened:
        losses.append(f"Shortened: {', '.join([column.name for column in shortened])}.")
    for column in shortened:
        column.name = _short_name(column.name, column.width)
        column.cells = [clip(cell, column.width) for cell in column.cells]
    yield from _draw_grid(shown)
    if losses:
        yield from broken(" ".join([*losses, remedy]), width - 1)


def _short_name(name: str, width: int) -> str:
    """Cut it in the middle, since names such as orders_last_7d and orders_last_30d differ at their ends."""
    if cell_len(name) <= width:
        return name
    end = chop_cells(name[::-1], (width - 1) // 2)[0][::-1]
    return clip(name, width - cell_len(end)) + end


def _columns_that_fit(columns: Sequence[_Column], width: int) -> tuple[int, int]:
    """Return how many to show from the left and from the right. The first always shows."""
    needs = [column.least_width + _BORDER for column in columns]
    if sum(needs) < width or len(columns) == 1:
        return len(columns), 0
    room = width - 1 - (len("…") + _BORDER) - needs[0]
    left, right = 1, 0
    while left + right < len(columns):
        fits_left, fits_right = needs[left] <= room, needs[-right - 1] <= room
        if fits_right and (right < left or not fits_left):
            right += 1
            room -= needs[-right]
        elif fits_left:
            room -= needs[left]
            left += 1
        else:
            break
    return left, right


def _share_out(columns: Sequence[_Column], room: int) -> None:
    """Start from the least widths, and give each further cell to the narrowest column that needs one."""
    for column in columns:
        column.width = column.least_width
    for _ in range(room - sum([column.width for column in columns])):
        if not (wanting := [column for column in columns if column.width < column.full_width]):
            return
        min(wanting, key=lambda column: column.width).width += 1


def _draw_grid(columns: Sequence[_Column]) -> Iterator[str]:
    widths = [column.width for column in columns]
    is_numeric = [column.is_numeric for column in columns]

    def rule(corners: str) -> str:
        return corners[0] + corners[1].join(["─" * (width + 2) for width in widths]) + corners[2]

    def line(cells: Iterable[str]) -> str:
        return f"│ {' │ '.join(map(_pad, cells, widths, is_numeric))} │"

    yield from (rule("┌┬┐"), line([column.name for column in columns]), rule("├┼┤"))
    yield from map(line, zip(*[column.cells for column in columns], strict=True))
    yield rule("└┴┘")


def draw_records(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    width = max(map(cell_len, names), default=0)
    labels = [_pad(name, width) for name in names]
    for number, row in enumerate(rows, 1):
        yield f"─ row {number} ".ljust(width + 12, "─")
        for label, text in zip(labels, row, strict=True):
            yield f"{label} │ {_one_line(text)}"


def draw_description(rows: Iterable[Sequence[str | None]]) -> Iterator[str]:
    """Write DESCRIBE's rows as the text that they are. Neighbours with the same indent line up."""
    lines = [[(cell or "").strip() for cell in row] for row in rows]
    for _, group in groupby(lines, key=lambda cells: (any(cells), bool(cells[0]))):
        paragraph = list(group)
        # A heading or a very long cell pushes no other line's cells to the right.
        columns = zip(*[cells for cells in paragraph if any(cells[1:])] or paragraph, strict=True)
        widths = [max([cell_len(cell) for cell in column if len(cell) <= 32] or [0]) for column in columns]
        for cells in paragraph:
            yield "  ".join(map(_pad, cells, widths)).rstrip()


def _one_line(text: str) -> str:
    return make_harmless(text).replace("\n", "\\n").replace("\t", "\\t")


def _pad(text: str, width: int, to_the_right: bool = False) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if to_the_right else text + padding
