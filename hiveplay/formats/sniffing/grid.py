"""Find the table in the rows of a CSV file or a sheet: its title, its header and its data."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.formats.sniffing import outline
from hiveplay.formats.sniffing.model import Chunk, Options, Part, Unreadable, Warn, find_columns
from hiveplay.formats.sniffing.outline import NULLS, Row
from hiveplay.formats.text.diagnostics import shown

_ODD_NAME = re.compile(r"[,|!:]|^n/a$|^\d")
#: The line under the header of a table from Markdown or psql.
_RULE = re.compile(r":?-[-+]+:?")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|合计|总计|合計)[:：]?")


def read_grid(
    sample: Sequence[Row],
    rest: Callable[[int], Iterable[Chunk]],
    options: Options,
    warn: Warn,
    separator: str = "",
) -> Part:
    """`rest` gives the rows after the sample, at a given width. A sheet has no separator."""
    if not sample:
        raise Unreadable("it has no rows")
    if separator == "|" and sample[1:] and all(map(_RULE.fullmatch, sample[1].filled or [""])):
        sample = [sample[0], *sample[2:]]
    unit, width = "line" if separator else "row", outline.table_width(sample)
    if len(sample[0].cells) <= len(options.expected) and len({len(row.cells) for row in sample}) == 1:
        # Empty fields at the end are then columns without values.
        width = len(sample[0].cells)
    named = _row_of_names(sample, options)
    title = outline.title_rows(sample, width) if named is None else named
    first, *below = sample[title:]
    _check_width(first, width, separator)
    if title:
        warn(f"the title above {unit} {first.line} is skipped: {shown(' '.join(sample[0].filled))}")
    has_header = named is not None or _is_header(
        first, below, options, lambda text: warn(f"{unit} {first.line} {text}")
    )
    if separator and not has_header and len(first.cells) > width:
        warn(f"its lines end in {separator!r}, and the empty column after that is left out.")
    headings = first.cells[:width] if has_header else [""] * width
    chunks: Iterable[Chunk] = chain(
        [gathered(below if has_header else [first, *below], width, separator)], rest(width)
    )
    if has_header and width > 1:
        chunks = _without_headers(chunks, headings, unit, warn)
    return Part(headings, None, _noting_total(chunks, unit, warn), unit)


def _row_of_names(sample: Sequence[Row], options: Options) -> int | None:
    """Find the row in which most cells name a column of the table."""
    for index, row in enumerate(sample[: outline.MOST_TITLE_ROWS] if options.expected else []):
        found = {place for place in find_columns(row.filled, options.expected) if place is not None}
        if len(found) * 2 > len(row.filled) and (len(found) > 1 or all(later.reach < 2 for later in sample)):
            return index
    return None


def _is_header(first: Row, below: Sequence[Row], options: Options, remark: Warn) -> bool:
    below = [row for row in below if row.cells != first.cells]
    is_header = outline.is_header(first, below) and (first.is_words or not options.expected)
    if not is_header:
        order = "taken in the table's order" if options.expected else "numbered"
        remark(f"looks like data and not like a header, so the columns are {order}.")
        if first.is_words and first.reach == 1 and any(row.reach > 1 for row in below):
            remark(f"holds only {shown(first.cells[0])}. If that is a title, remove it.")
    elif not first.is_words or all(row.is_words for row in below) or any(map(_ODD_NAME.search, first.cells)):
        remark("is taken for the header. If it is data, put a header above it.")
    return is_header


def _check_width(row: Row, width: int, separator: str) -> None:
    if row.fits(width):
        return
    if not separator:
        raise Unreadable(
            f"row {row.line} has a value beside the table: {shown(row.filled[-1])}", "Remove it."
        )
    text = shown(separator.join(row.cells))
    cause = f"line {row.line} ({text}) has {len(row.cells)} field(s), where others have {width}"
    cure = "Correct or remove that line."
    if len(row.cells) > width:
        cure += f" A field that holds {separator!r} needs quotes."
        cure += " Beeline writes none, so export from it as tsv2." * (separator == ",")
    raise Unreadable(cause, cure)


def gathered(rows: Sequence[Row], width: int, separator: str = "") -> Chunk:
    for row in rows:
        _check_width(row, width, separator)
    columns = [[row.cells[place] for row in rows] for place in range(width)]
    texts = [pa.array([None if cell in NULLS else cell for cell in cells], pa.string()) for cells in columns]
    return Chunk(pa.array([row.line for row in rows], pa.int64()), texts)


def _without_headers(chunks: Iterable[Chunk], headings: list[str], unit: str, warn: Warn) -> Iterator[Chunk]:
    """Beeline repeats its header, and so does `cat` of several exports."""
    has_warned = False
    for chunk in chunks:
        tests = (pc.equal(texts, name) for texts, name in zip(chunk.columns, headings, strict=True) if name)
        first = next(tests, None)
        if first is not None and first.true_count and (repeats := reduce(pc.and_, tests, first)).true_count:
            if not has_warned:
                warn(f"{unit} {chunk.places.filter(repeats)[0]} repeats the header. Such rows are skipped.")
            has_warned, is_kept = True, pc.invert(repeats.fill_null(False))
            chunk = Chunk(chunk.places.filter(is_kept), [texts.filter(is_kept) for texts in chunk.columns])
        yield chunk


def _noting_total(chunks: Iterable[Chunk], unit: str, warn: Warn) -> Iterator[Chunk]:
    count, last = 0, None
    for chunk in chunks:
        if len(chunk.places):
            count, last = count + len(chunk.places), chunk
            yield chunk
    if last and count > 1 and any(_TOTAL.fullmatch(texts[-1].as_py() or "") for texts in last.columns):
        warn(f"{unit} {last.places[-1]} looks like a row of totals, but is imported like the others.")
