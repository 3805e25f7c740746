"""The separators, escapes and spellings of delimited text, as Hive's LazySimpleSerDe has them.

Reading never fails: what does not fit its type is NULL.
"""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Callable
from typing import TypeAlias

from hiveplay.catalog.storage import separator_count
from hiveplay.datatypes.casts import BITS, converter
from hiveplay.datatypes.temporal import parse_date
from hiveplay.datatypes.types import STRING, DecimalType, HiveType, Value
from hiveplay.errors import DataError
from hiveplay.formats.model import Layout
from hiveplay.formats.text.timestamps import timestamp_parser

TextParser: TypeAlias = Callable[[str], Value]

#: What separates the values at each depth of nesting: the control characters that are safe in a line.
_SEPARATORS = [*range(1, 9), 11, *range(14, 27), *range(28, 32), *range(128, 256)]
_INTEGER = re.compile(r"([+-]?)(?=[\d.])0*(\d{0,19})(?:\.\d*)?", re.ASCII)
_BASE64 = re.compile(rb"[\w+/=\- \t\r\n]*")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_BOOLEANS = {"true": True, "false": False}
_SHORT_BOOLEANS = {"t": True, "1": True, "f": False, "0": False}
#: Hive does not even try to read a shorter date.
_SHORTEST_DATE = 8


def _byte(option: str | None, default: int) -> bytes:
    """Hive takes an option for a byte's number if it can, and else takes its first character."""
    if not option:
        return bytes([default])
    is_number = re.fullmatch(r"[+-]?[0-9]{1,9}", option) and -128 <= int(option) <= 127
    return bytes([(int(option) if is_number else ord(option[0])) % 256])


def _integer_parser(bits: int) -> TextParser:
    limit = 1 << bits - 1

    def parse(text: str) -> int | None:
        match = _INTEGER.fullmatch(text)
        if not match or (len(text) <= 2 and not any(map(str.isdigit, text))):
            return None
        number = int(match[1] + (match[2] or "0"))
        return number if -limit <= number < limit else None

    return parse


def read_binary(data: bytes) -> bytes:
    """Whatever could be Base64 is taken for it."""
    if not _BASE64.fullmatch(data):
        return data
    digits = data.partition(b"=")[0].translate(_URL_SAFE, b" \t\r\n")
    return b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==") or data


class Dialect:
    """A table's separators, escape and NULL text. `level` is a value's depth: a column's is 1."""

    def __init__(self, layout: Layout) -> None:
        options = layout.options
        first = options.get("field.delim", options.get("serialization.format"))
        chosen = [first, options.get("collection.delim"), options.get("mapkey.delim")]
        self.separators = [
            _byte(chosen[level] if level < len(chosen) else None, default)
            for level, default in enumerate(_SEPARATORS[: separator_count(options)])
        ]
        self.null = options.get("serialization.null.format", "\\N").encode()
        self.escape = _byte(options["escape.delim"], ord("\\")) if "escape.delim" in options else None
        self.last_takes_rest = layout.is_on("serialization.last.column.takes.rest")
        self.escapes_line_breaks = layout.is_on("serialization.escape.crlf")
        self.timestamp_formats = options.get("timestamp.formats")
        self._layout = layout

    def split(self, data: bytes, level: int, most_cuts: int = -1) -> list[bytes]:
        separator, escape = self.separators[level], self.escape
        if not escape or escape not in data:
            return data.split(separator, most_cuts)
        pieces: list[bytes] = []
        start = 0
        for found in re.finditer(b"(%s)|%s." % (re.escape(separator), re.escape(escape)), data, re.DOTALL):
            if found[1] and len(pieces) != most_cuts:
                pieces.append(data[start : found.start()])
                start = found.end()
        return [*pieces, data[start:]]

    def unescape(self, data: bytes) -> bytes:
        if not self.escape or self.escape not in data:
            return data
        letters = {b"n": b"\n", b"r": b"\r"}
        return re.sub(
            re.escape(self.escape) + b"(.)", lambda pair: letters.get(pair[1], pair[1]), data, flags=re.DOTALL
        )

    def text_parser(self, type: HiveType) -> TextParser:
        """Return what reads a primitive type other than binary. It differs a little from a cast."""
        if type.is_integral:
            return _integer_parser(BITS[type.name])
        if type.name == "boolean":
            is_extended = self._layout.is_on("hive.lazysimple.extended_boolean_literal")
            words = _BOOLEANS | _SHORT_BOOLEANS if is_extended else _BOOLEANS
            return lambda text: words.get(text.lower())
        if type.name in ("date", "timestamp"):
            parse: TextParser = parse_date if type.name == "date" else timestamp_parser(self._layout)
            return lambda text: parse(text) if len(text) >= _SHORTEST_DATE else None
        cast = converter(STRING, type)
        if isinstance(type, DecimalType):
            return lambda text: cast(text) if text == text.strip() else None
        return cast

    def below(self, level: int) -> int:
        """Return the level of the values that the separator of `level` stands between."""
        if level >= len(self.separators):
            raise DataError(f"Number of levels of nesting supported for LazySimpleSerde is {level - 1}")
        return level + 1
