"""Rows as Beeline prints them, which scripts cut up with `awk` and `sed`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import BINARY, STRING, TIMESTAMP, DecimalType, HiveType, Value

Cells = Sequence[str]

#: Beeline measures its columns anew after this many rows.
_BUFFERED_ROWS = 1000
#: The separators of the formats without quotes. That of `dsv` is an option.
_UNQUOTED = {"csv2": ",", "tsv2": "\t", "dsv": None}


@dataclass
class BeelineOptions:
    """Each is named as its flag, in lower case."""

    outputformat: str = "table"
    showheader: bool = True
    headerinterval: int = 100
    maxcolumnwidth: int = 50
    delimiterfordsv: str = "|"
    nullemptystring: bool = False
    escapecrlf: bool = False
    convertbinaryarraytostring: bool = True
    showelapsedtime: bool = True
    silent: bool = False
    force: bool = False


def cell_text(value: Value, value_type: HiveType, options: BeelineOptions) -> str:
    """Beeline prints the JDBC driver's Java objects, some of which differ from the Hive CLI's text."""
    if value is None:
        return "" if options.nullemptystring else "NULL"
    text = format_value(value, value_type)
    if value_type == TIMESTAMP and "." not in text:
        return f"{text}.0"
    if isinstance(value_type, DecimalType):
        # Python's Decimal turns to an exponent exactly where Java's BigDecimal does.
        return str(Decimal(text))
    if value_type == BINARY and not options.convertbinaryarraytostring:
        return str(memoryview(value).cast("b").tolist())
    return text.replace("\r", "\\r").replace("\n", "\\n") if options.escapecrlf else text


def _table(names: Cells, rows: Iterable[Cells], options: BeelineOptions) -> Iterator[str]:
    remaining = iter(rows)
    block = list(islice(remaining, _BUFFERED_ROWS))
    widths = _widths([names, *block], options)
    rule = f"+-{'-+-'.join('-' * width for width in widths)}-+"
    centred = [(" " * ((w - len(name)) // 2) + name).ljust(w) for name, w in zip(names, widths, strict=True)]
    header = [rule, f"| {' | '.join(centred)} |", rule] if options.showheader else []
    yield from header or [rule]
    count = 0
    while block:
        for row in block:
            if count and options.headerinterval > 0 and count % options.headerinterval == 0:
                yield from header
            yield f"| {' | '.join(map(str.ljust, row, widths))} |"
            count += 1
        block = list(islice(remaining, _BUFFERED_ROWS))
        widths = _widths([names, *block], options)
    yield rule


def _widths(rows: Sequence[Cells], options: BeelineOptions) -> list[int]:
    return [min(max(map(len, column)) + 1, options.maxcolumnwidth) for column in zip(*rows, strict=True)]


def _vertical(names: Cells, rows: Iterable[Cells], options: BeelineOptions) -> Iterator[str]:
    width = max(map(len, names)) + 2
    for row in rows:
        yield from (name.ljust(width) + cell for name, cell in zip(names, row, strict=True))
        yield ""


def _separated(separator: str | None, quote: str = "") -> BeelineFormat:
    def lines(names: Cells, rows: Iterable[Cells], options: BeelineOptions) -> Iterator[str]:
        for row in chain([names] if options.showheader else [], rows):
            yield (separator or options.delimiterfordsv[:1]).join(quote + cell + quote for cell in row)

    return lines


def plain_separator(types: Sequence[HiveType], options: BeelineOptions) -> str | None:
    """Return what separates the cells, if `separated_blocks` prints such rows as `cell_text` would."""
    has_exponents = any(isinstance(type, DecimalType) and type.scale > 6 for type in types)
    is_plain = not has_exponents and not options.escapecrlf and options.convertbinaryarraytostring
    if options.outputformat not in _UNQUOTED or not is_plain:
        return None
    return _UNQUOTED[options.outputformat] or options.delimiterfordsv[:1]


def separated_blocks(
    names: Cells, types: Sequence[HiveType], batches: Iterable[Any], separator: str, options: BeelineOptions
) -> Iterator[str]:
    """Yield the lines of each batch at once, as an export of many rows needs."""
    from hiveplay.api.arrow_results import lines_of

    yield from _separated(separator)(names, [], options)
    for arrays in batches:
        yield lines_of(arrays, types, separator, cell_text(None, STRING, options), no_fraction=".0")


def _escaped(text: str) -> str:
    """Beeline escapes the last two. It leaves `&` bare, which is not XML."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")


def _xml_attributes(names: Cells, rows: Iterable[Cells], options: BeelineOptions) -> Iterator[str]:
    names = [_escaped(name) for name in names]
    yield "<resultset>"
    for row in rows:
        attributes = [f'{name}="{_escaped(cell)}"' for name, cell in zip(names, row, strict=True)]
        yield f"  <result {' '.join(attributes)}/>"
    yield "</resultset>"


def _xml_elements(names: Cells, rows: Iterable[Cells], options: BeelineOptions) -> Iterator[str]:
    names = [_escaped(name) for name in names]
    yield "<resultset>"
    for row in rows:
        yield "  <result>"
        yield from (f"    <{name}>{_escaped(cell)}</{name}>" for name, cell in zip(names, row, strict=True))
        yield "  </result>"
    yield "</resultset>"


BeelineFormat = Callable[[Cells, Iterable[Cells], BeelineOptions], Iterable[str]]

BEELINE_FORMATS: dict[str, BeelineFormat] = {
    "table": _table,
    "vertical": _vertical,
    **{name: _separated(separator) for name, separator in _UNQUOTED.items()},
    "csv": _separated(",", "'"),
    "tsv": _separated("\t", "'"),
    "xmlattr": _xml_attributes,
    "xmlelements": _xml_elements,
}
