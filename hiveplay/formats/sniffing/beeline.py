"""What Beeline and the Hive CLI print: headings like `orders.id`, boxes, and JSON without quotes."""

from __future__ import annotations

import re
from collections.abc import Sequence

_HEADING = r"\w+\.[^\W\d]\w*"
_HEADER = re.compile(rf" *{_HEADING} *([,\t|]) *{_HEADING}(?: *\1 *{_HEADING})* *[\r\n]")
_RULE = r"\+-[-+]+\+"


def is_header(headings: Sequence[str]) -> bool:
    return all(re.fullmatch(_HEADING, heading) for heading in headings)


def without_table(headings: Sequence[str]) -> Sequence[str]:
    """Drop the `orders.` before each heading, if all have the same."""
    has_one_table = is_header(headings) and len({heading.partition(".")[0] for heading in headings}) == 1
    return [heading.partition(".")[2] for heading in headings] if has_one_table else headings


def separator_in_header(start: str) -> str | None:
    return header[1] if (header := _HEADER.match(start.lstrip())) else None


def is_boxed(start: str) -> bool:
    """Tell whether the rows are in Beeline's default format, a box of `+---+` and bars."""
    return bool(re.match(rf"\s*{_RULE}\r?\n\|", start))


def unboxed(lines: str) -> str:
    """Every line keeps its number."""
    return re.sub(
        rf"(?m)^(?:{_RULE}|\| (.*) \|)(?=\r?$)", lambda line: (line[1] or "").replace(" | ", "\t"), lines
    )


def quote_json(lines: str, separator: str) -> str:
    """Put quotes around each field that is an array or an object, whose commas are no separators."""
    import regex

    if "[" not in lines and "{" not in lines:
        return lines
    edge = rf"[{re.escape(separator)}\r\n]"
    nested = r'([\[{](?:"(?:\\.|[^"\\\r\n])*+"|[^\[\]{}"\r\n]++|(?1))*+[\]}])'
    field = rf'(?<=^|{edge})(?:"(?:[^"]|"")*+"|{nested}(?={edge}|$))'
    quoted: str = regex.sub(field, lambda f: '"' + f[1].replace('"', '""') + '"' if f[1] else f[0], lines)
    return quoted
