"""The values and types that Hive gives to constants."""

from __future__ import annotations

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from hiveplay.datatypes import types
from hiveplay.errors import HiveError, SemanticError, Span
from hiveplay.syntax.tree import Literal

_QUOTED = re.compile(r"""'((?:[^'\\]+|\\.)*+)'|"((?:[^"\\]+|\\.)*+)" """, re.DOTALL | re.VERBOSE)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([01][0-7]{2})|(.))", re.DOTALL)
# LIKE's wildcards keep their backslash. Any other character stands for itself.
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}

_SUFFIXES = {"Y": (types.TINYINT, 8), "S": (types.SMALLINT, 16), "L": (types.BIGINT, 64)}
_DECIMAL_DIGITS = 38
_ROUNDING = Context(prec=_DECIMAL_DIGITS + 1, rounding=ROUND_HALF_UP)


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
    if len(text.lower().partition("e")[2].lstrip("+-0")) > 2:
        return None
    value = Decimal(text)
    value = value.quantize(Decimal(1).scaleb(_whole_digits(value) - _DECIMAL_DIGITS), context=_ROUNDING)
    if _whole_digits(value) > _DECIMAL_DIGITS:
        return None
    whole, _, fraction = f"{value:f}".partition(".")
    fraction = fraction.rstrip("0")
    precision = max(_whole_digits(value) + len(fraction), 1)
    return Literal(span, Decimal(f"{whole}.{fraction}"), types.DecimalType(precision, len(fraction)))


def _whole_digits(value: Decimal) -> int:
    return max(value.adjusted() + 1, 0) if value else 0


def date_or_timestamp(span: Span, target: types.HiveType, quoted: str) -> Literal:
    # Most statements have no such literal, and need not load the casts.
    from hiveplay.datatypes.casts import converter

    text = quoted[1:-1]
    value = converter(types.STRING, target)(text)
    if value is None:
        raise SemanticError(f"Unable to convert time literal '{text}' to time value.", span=span)
    return Literal(span, value, target)


def charset_string(span: Span, charset: str, written: str) -> Literal:
    """Decode `_charset 'text'` or `_charset 0xBYTES`."""
    try:
        data = bytes.fromhex(written[2:]) if written[0] == "0" else unescape(written).encode()
    except ValueError:
        raise SemanticError(f"{written} has an odd number of hexadecimal digits", span=span) from None
    try:
        return Literal(span, data.decode(charset, "replace"), types.STRING)
    except (LookupError, UnicodeError):
        raise SemanticError(f"java.io.UnsupportedEncodingException: {charset}", span=span) from None
