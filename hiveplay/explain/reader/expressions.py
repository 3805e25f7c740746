"""The little that the reader needs to know of expressions, which it keeps as Hive's text."""

from __future__ import annotations

import re
from collections.abc import Mapping

#: Hive prints a string without escapes, so one with a quote inside is only nearly recognised.
_STRING = r"'[^']{0,2000}'"
_TYPE = re.compile(r" \(type: ((?:[^ ]| (?=with|local|time|zone)){1,4000}?)\)(?:, |$)")
_PUNCTUATION = re.compile(rf'{_STRING}|"[^"]{{0,2000}}"|[(\[{{}}\]),]')
_NAME = re.compile(rf"{_STRING}|(?<![\w.])((?:KEY\.|VALUE\.)?[A-Za-z_]\w*+(?::\d+\._col\d+)?)(?!['(])")
_NUMBERED = re.compile(r"_col(\d{1,6})")
_CONSTANT = re.compile(rf"-?\d[\w.]*|[A-Z]*{_STRING}|null|true|false", re.IGNORECASE)
_CAST = re.compile(r"UDFTo(\w+)\((.*)\)|CAST\( ?(.*) AS ([\w(), ]{1,40})\)")
_JAVA_TYPES = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}
#: A column that stands for a longer expression keeps its number.
_LONGEST_MEANING = 200


def typed_list(text: str, types: dict[str, str]) -> list[str]:
    """Read `a (type: int), f(b, c) (type: string)`, and note each one's type in `types`."""
    *pieces, rest = _TYPE.split(text)
    types.update(zip(pieces[::2], pieces[1::2], strict=True))
    return [*pieces[::2], *plain_list(rest.partition(" (type:")[0])]


def plain_list(text: str) -> list[str]:
    """Cut at the commas that no bracket or quote encloses."""
    items, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
        if mark[0] == "," and depth <= 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [item for item in [*items, text[start:].strip()] if item]


def names_in(expression: str) -> list[str]:
    return [name for name in _NAME.findall(expression) if name]


def restated(expression: str, meanings: Mapping[str, str]) -> str:
    def meaning(match: re.Match[str]) -> str:
        found = meanings.get(match[1], match[0])
        return found if len(found) <= _LONGEST_MEANING else match[0]

    return _NAME.sub(meaning, expression)


def column_number(name: str) -> int | None:
    return int(match[1]) if (match := _NUMBERED.fullmatch(name)) else None


def is_internal(name: str) -> bool:
    """Whether Hive made the name up."""
    return name.startswith(("KEY.", "VALUE.")) or column_number(name) is not None


def is_column(expression: str) -> bool:
    return names_in(expression) == [expression] and not is_constant(expression)


def is_constant(expression: str) -> bool:
    return bool(_CONSTANT.fullmatch(expression))


def cast_of(expression: str) -> tuple[str, str] | None:
    """Return the operand and the type if the expression is a conversion."""
    if not (match := _CAST.fullmatch(expression)):
        return None
    name = (match[1] or match[4]).lower()
    return (match[2] or match[3] or ""), _JAVA_TYPES.get(name, name)
