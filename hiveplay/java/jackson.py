"""JSON as Hive's functions read and write it with Jackson.

Reading allows control characters in strings, a backslash before any character, and anything after the value.
"""

from __future__ import annotations

import json
import math
import re
from functools import lru_cache
from itertools import accumulate
from typing import Any, NoReturn

from hiveplay.conf.limits import NESTING
from hiveplay.java.numbers import format_double
from hiveplay.java.utf16 import from_units

_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\(.)', re.DOTALL)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]', re.DOTALL)
_DEPTH_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_ESCAPES = {chr(code): f"\\u{code:04X}" for code in range(32)} | {
    char: f"\\{letter}" for char, letter in zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True)
}


def _refuse(word: str) -> NoReturn:
    raise ValueError(word)


_decode = json.JSONDecoder(strict=False, parse_constant=_refuse).raw_decode


def check_json_depth(text: str) -> None:
    """Refuse nesting that would overflow the stack of Python's decoder, which recurses in C."""
    if len(text) > NESTING.maximum and text.count("[") + text.count("{") > NESTING.maximum:
        steps = [_DEPTH_STEPS.get(token, 0) for token in _STRING_OR_BRACKET.findall(text)]
        NESTING.check(max(accumulate(steps), default=0))


@lru_cache(maxsize=16)
def read_json(text: str) -> dict[str, Any] | list[Any] | None:
    """Return the object or array that `text` starts with, or None. Callers must not change it."""
    check_json_depth(text)
    value = _first_value(text)
    if value is None and "\\" in text:
        value = _first_value(_ESCAPE.sub(lambda escape: escape[1] or escape[2], text))
    return value if isinstance(value, dict | list) else None


def _first_value(text: str) -> object:
    try:
        return _decode(text.lstrip(" \t\r\n"))[0]
    except (ValueError, RecursionError):
        return None


def json_text(value: object) -> str | None:
    """Return a member as Hive's functions do: a string without its quotes, and None for null."""
    if isinstance(value, str):
        return from_units(value)
    if isinstance(value, float):
        return format_double(value)
    return None if value is None else from_units(_written(value))


def _written(value: object) -> str:
    match value:
        case str():
            return '"' + _NEEDS_ESCAPE.sub(lambda char: _ESCAPES[char[0]], value) + '"'
        case dict():
            return "{" + ",".join([f"{_written(key)}:{_written(item)}" for key, item in value.items()]) + "}"
        case list():
            return "[" + ",".join([_written(item) for item in value]) + "]"
        case float():
            return format_double(value) if math.isfinite(value) else f'"{format_double(value)}"'
    return "null" if value is None else str(value).lower()
