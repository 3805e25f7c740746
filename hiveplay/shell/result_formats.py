"""The ways to print rows. A format turns a `Listing` into lines."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from json.encoder import encode_basestring
from typing import Any, TypeAlias

from hiveplay.commands.result import short_names
from hiveplay.datatypes.printing import format_value, formatter
from hiveplay.datatypes.types import (
    BOOLEAN,
    ArrayType,
    Field,
    HiveType,
    MapType,
    StructType,
    UnionType,
    Value,
)

#: How a spreadsheet knows a formula. Chinese and Japanese editions take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@－＝＋＠].", re.DOTALL)
_NUMBER = re.compile(r" *[-+](?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)? *", re.ASCII)
_NEEDS_QUOTES = re.compile('[",\r\n]|^$')


@dataclass(frozen=True)
class Listing:
    """Rows to print, and what is known of the place where they will show."""

    columns: Sequence[Field]
    rows: Iterable[tuple[Value, ...]]
    #: Hive's settings hive.cli.print.header and hive.cli.print.escape.crlf, for its own format.
    prints_header: bool = False
    escapes_line_breaks: bool = False
    #: The setting hiveplay.csv.escape.formulas.
    escapes_formulas: bool = True
    note: Callable[[str], None] = lambda text: None
    #: The terminal's width, if it is one.
    width: int | None = None
    #: How to see what a grid leaves out.
    remedy: str = ""
    is_description: bool = False
    #: The same rows as Arrow's arrays, where a line that is printed may hold several of them.
    batches: Iterable[Any] | None = None

    @property
    def names(self) -> list[str]:
        return short_names(self.columns)

    def blocks(self, separator: str, null: str, quote: Callable[[str], str] | None = None) -> Iterator[str]:
        """Yield the lines of each of the `batches`."""
        from hiveplay.api.arrow_results import lines_of

        for arrays in self.batches or ():
            yield lines_of(arrays, [column.type for column in self.columns], separator, null, quote)

    def texts(self) -> Iterator[list[str]]:
        formatters = [formatter(column.type) for column in self.columns]
        for row in self.rows:
            yield [
                "NULL" if value is None else show(value) for show, value in zip(formatters, row, strict=True)
            ]


Format: TypeAlias = Callable[[Listing], Iterable[str]]


def tsv(listing: Listing) -> Iterator[str]:
    if listing.prints_header:
        yield "\t".join(column.name for column in listing.columns)
    if listing.batches and not listing.escapes_line_breaks:
        yield from listing.blocks("\t", "NULL")
        return
    for line in map("\t".join, listing.texts()):
        yield line.replace("\r", "\\r").replace("\n", "\\n") if listing.escapes_line_breaks else line


def csv(listing: Listing) -> Iterator[str]:
    """NULL is an empty field and the empty string is `""`, which the csv module cannot tell apart."""
    escaped = 0

    def field(text: str) -> str:
        nonlocal escaped
        if listing.escapes_formulas and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text, escaped = f"'{text}", escaped + 1
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def writer(column: Field) -> Callable[[Value], str]:
        show = formatter(column.type)
        return show if column.type.is_numeric else lambda value: field(show(value))

    yield ",".join(map(field, listing.names))
    writers = [writer(column) for column in listing.columns]
    yield from listing.blocks(",", "", field)
    for row in () if listing.batches else listing.rows:
        yield ",".join(
            ["" if value is None else write(value) for write, value in zip(writers, row, strict=True)]
        )
    if escaped:
        listing.note(
            f"{escaped:,} field{'s' * (escaped > 1)} got a leading ', so that no spreadsheet runs text as"
            " a formula. SET hiveplay.csv.escape.formulas=false writes exact CSV."
        )


def json(listing: Listing) -> Iterator[str]:
    """An array, with one object to a line."""
    fields = zip(_distinct(listing.names), listing.columns, strict=True)
    row_type = StructType(tuple(Field(name, column.type) for name, column in fields))
    blocks = (_as_json(row, row_type) for row in listing.rows)
    if listing.batches:
        from hiveplay.api.arrow_results import json_lines_of

        blocks = (
            json_lines_of(arrays, row_type, _as_json, ",\n  ") for arrays in listing.batches if len(arrays[0])
        )
    held = None
    for block in blocks:
        yield "[" if held is None else f"  {held},"
        held = block
    yield from ["[]"] if held is None else [f"  {held}", "]"]


def _distinct(names: Sequence[str]) -> list[str]:
    """Number a name that repeats, since a reader of JSON keeps only one value for each."""
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        distinct.append(
            next(n for n in numbered if n not in (*names, *distinct)) if name in distinct else name
        )
    return distinct


def _as_json(value: Value, value_type: HiveType) -> str:
    """Numbers keep Hive's digits, which a decimal would lose on its way through `json.dumps`."""
    if value is None:
        return "null"
    match value_type:
        case ArrayType(element):
            return f"[{', '.join([_as_json(item, element) for item in value])}]"
        case MapType(key_type, item_type):
            members = [
                (format_value(key, key_type), _as_json(item, item_type)) for key, item in value.items()
            ]
        case StructType(fields):
            members = [(f.name, _as_json(item, f.type)) for f, item in zip(fields, value, strict=True)]
        case UnionType(alternatives):
            members = [(str(value[0]), _as_json(value[1 + value[0]], alternatives[value[0]]))]
        case _:
            is_bare = value_type == BOOLEAN or (value_type.is_numeric and math.isfinite(value))
            text = format_value(value, value_type)
            return text if is_bare else encode_basestring(text)
    return f"{{{', '.join([f'{encode_basestring(name)}: {item}' for name, item in members])}}}"


def markdown(listing: Listing) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        escaped = [re.sub(r"[\\|`*\[<&~$]|\b_|_\b", r"\\\g<0>", cell) for cell in cells]
        return re.sub(r"\r\n?|\n", "<br>", f"| {' | '.join(escaped)} |")

    yield line(listing.names)
    yield line("---:" if column.type.is_numeric else "---" for column in listing.columns)
    yield from map(line, listing.texts())


def table(listing: Listing) -> Iterator[str]:
    from hiveplay.shell.tables import draw_description, draw_table

    if listing.is_description:
        return draw_description(listing.rows)
    is_numeric = [column.type.is_numeric for column in listing.columns]
    return draw_table(listing.names, is_numeric, listing.texts(), listing.width, listing.remedy)


def vertical(listing: Listing) -> Iterator[str]:
    from hiveplay.shell.tables import draw_records

    return draw_records(listing.names, listing.texts())


FORMATS: dict[str, Format] = {
    function.__name__: function for function in (tsv, table, csv, json, markdown, vertical)
}
