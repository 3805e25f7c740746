"""The values and types that Hive gives to constants."""

from __future__ import annotations

import codecs
import re

from hiveplay.datatypes import decimals, temporal, types
from hiveplay.datatypes.instants import parse_instant
from hiveplay.errors import HiveError, SemanticError, Span
from hiveplay.syntax.tree import Literal

_QUOTED = re.compile(r"""'((?:[^'\\]+|\\.)*+)'|"((?:[^"\\]+|\\.)*+)" """, re.DOTALL | re.VERBOSE)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([01][0-7]{2})|(.))", re.DOTALL)
# LIKE's wildcards keep their backslash. Any other character stands for itself.
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}

_SUFFIXES = {"Y": (types.TINYINT, 8), "S": (types.SMALLINT, 16), "L": (types.BIGINT, 64)}


def unescape(quoted: str) -> str:
    """Return the value of one or more quoted strings that touch, such as `'a\\tb'"c"`."""
    parts = [single or double for single, double in _QUOTED.findall(quoted)]
    if "\\" not in quoted:
        return "".join(parts)
    text = "".join([_ESCAPE.sub(_escaped_character, part) for part in parts])
    # Java's strings are UTF-16: two escapes may make one character, and half of one is written as "?".
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode(errors="replace").decode()


def _escaped_character(match: re.Match[str]) -> str:
    hexadecimal, octal, other = match.groups()
    if other is not None:
        return _ESCAPED.get(other, other)
    return chr(int(hexadecimal, 16) if hexadecimal else int(octal, 8))


def java_int(span: Span) -> int:
    """Read a number that the grammar takes in any form, but Hive only as a 32-bit integer."""
    value = _integer(span.text, 32)
    if value is None:
        raise HiveError(f'NumberFormatException For input string: "{span.text}"', span=span)
    return value


def _integer(text: str, bits: int) -> int | None:
    digits = text.lstrip("0") or "0"
    if text.isdigit() and len(digits) < 20 and int(digits) < 1 << (bits - 1):
        return int(digits)
    return None


def number(span: Span) -> Literal:
    """Type a number by its suffix, or else as the first that holds it of INT, BIGINT, DECIMAL and DOUBLE."""
    text = span.text
    if not text[-1].isalpha():
        return _plain_number(span, text)
    if text[-1] in _SUFFIXES:
        integer_type, bits = _SUFFIXES[text[-1]]
        if (value := _integer(text[:-1], bits)) is not None:
            return Literal(span, value, integer_type)
    elif text.endswith("BD"):
        return _decimal(span, text[:-2]) or Literal(span, None, types.DecimalType(1, 0))
    elif text[-1] in "dD" and not text[-2].isalpha():
        return Literal(span, float(text[:-1]), types.DOUBLE)
    hint = None if text.isupper() else f"Write the suffix in upper case: {text.upper()}."
    message = f"Line {span.position} Invalid numerical constant '{text}'"
    raise SemanticError(message, 10029, span=span, hint=hint)


def _plain_number(span: Span, text: str) -> Literal:
    if (value := _integer(text, 64)) is not None:
        return Literal(span, value, types.INT if value < 1 << 31 else types.BIGINT)
    exact = None if "e" in text.lower() else _decimal(span, text)
    return exact or Literal(span, float(text), types.DOUBLE)


def _decimal(span: Span, text: str) -> Literal | None:
    """Round to 38 digits and drop trailing zeros, so that `1.10` is a DECIMAL(2,1)."""
    value = decimals.parse_decimal(text)
    value = None if value is None else decimals.normalize(value)
    return None if value is None else Literal(span, value, decimals.natural_type(value))


def date_or_timestamp(span: Span, target: types.HiveType, quoted: str) -> Literal:
    text = quoted[1:-1]
    value: types.Value
    if target == types.DATE:
        value, form = temporal.parse_date(text), "2024-01-31"
    elif target.is_instant:
        value, form = parse_instant(text, None), "2024-01-31 23:59:00 Asia/Shanghai"
    else:
        # Unlike a cast, the literal needs the time of day.
        value, form = temporal.parse_timestamp(text) if ":" in text else None, "2024-01-31 23:59:00"
    if value is None:
        message = f"Unable to convert time literal '{text}' to time value."
        keyword = "TIMESTAMPLOCALTZ" if target.is_instant else target.name.upper()
        raise SemanticError(message, span=span, hint=f"Write it as in {keyword} '{form}'.")
    return Literal(span, value, target)


def charset_string(span: Span, charset: str, hexadecimal: str) -> Literal:
    """Decode `_charset 0xBYTES`."""
    if len(hexadecimal) % 2:
        raise SemanticError(f"{hexadecimal} has an odd number of hexadecimal digits", span=span)
    data = bytes.fromhex(hexadecimal[2:])
    try:
        # Without a byte order mark, Java's UTF-16 is big-endian and Python's is the machine's.
        is_unmarked = codecs.lookup(charset).name == "utf-16" and data[:2] not in (
            codecs.BOM_BE,
            codecs.BOM_LE,
        )
        return Literal(span, data.decode("utf-16-be" if is_unmarked else charset, "replace"), types.STRING)
    except (LookupError, UnicodeError):
        raise SemanticError(f"java.io.UnsupportedEncodingException: {charset}", span=span) from None
