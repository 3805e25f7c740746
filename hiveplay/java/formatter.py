"""Java's `String.format`, in US English."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from hiveplay.conf.limits import TEXT_LENGTH
from hiveplay.errors import UnsupportedError
from hiveplay.java.date_patterns import date_formatter
from hiveplay.java.exceptions import JavaError
from hiveplay.java.hashes import long_hash, string_hash
from hiveplay.java.numbers import double_bits, float_bits, format_double, quotient
from hiveplay.java.utf16 import from_units, to_units

_SPECIFIER = re.compile(
    r"%(?:(\d+)\$)?([-#+ 0,(<]*)(\d+)?(?:\.(\d+))?([tT]?[a-zA-Z%])|%(.?)|[^%]+", re.S | re.A
)
_BITS = {"java.lang.Byte": 8, "java.lang.Short": 16, "java.lang.Integer": 32, "java.lang.Long": 64}
#: The flags that each conversion refuses. The capitals among `_HAS_CAPITAL` do as their small letters.
_REFUSED_FLAGS = {
    **dict.fromkeys("bhsct", "#+ 0,("),
    **dict.fromkeys("ox", ",(+ "),
    **{"d": "#", "e": ",", "f": "", "g": "#", "a": "(,", "%": "", "n": ""},
}
_HAS_CAPITAL = "BHSCXEGAT"
_HASH_CODES: dict[str, Callable[[Any], int]] = {
    **dict.fromkeys(_BITS, int),
    "java.lang.Long": long_hash,
    "java.lang.Boolean": lambda truth: 1231 if truth else 1237,
    "java.lang.Float": float_bits,
    "java.lang.Double": lambda number: long_hash(double_bits(number)),
    "java.lang.String": string_hash,
}
#: What the letter after `%t` stands for, as a date pattern.
_TIME_PATTERNS = {
    **{"Y": "yyyy", "y": "yy", "m": "MM", "B": "MMMM", "b": "MMM", "h": "MMM", "d": "dd", "e": "d"},
    **{"j": "DDD", "A": "EEEE", "a": "EEE", "H": "HH", "k": "H", "I": "hh", "l": "h", "M": "mm", "S": "ss"},
    **{"L": "SSS", "N": "SSS000000", "z": "Z", "Z": "z", "R": "HH:mm", "T": "HH:mm:ss", "r": "hh:mm:ss a"},
    **{"D": "MM/dd/yy", "F": "yyyy-MM-dd", "c": "EEE MMM dd HH:mm:ss z yyyy"},
}
_TIME_FIELDS: dict[str, Callable[[int], str]] = {
    "C": lambda millis: date_formatter("yyyy")(millis)[:-2],
    "p": lambda millis: date_formatter("a")(millis).lower(),
    "s": lambda millis: str(quotient(millis, 1000)),
    "Q": str,
}


class Boxed(NamedTuple):
    """An argument that is not null: its Java class, its value, and its `toString()`."""

    java_class: str
    value: Any
    text: str


class _Specifier(NamedTuple):
    position: int
    flags: str
    width: int
    precision: int | None
    letter: str
    source: str


def java_format(template: str, arguments: Sequence[Boxed | None]) -> str:
    pieces = []
    next_index, index = 0, -1
    for part in _read_template(template):
        if isinstance(part, str):
            pieces.append(part)
            continue
        if part.position:
            index = part.position - 1
        elif "<" not in part.flags:
            index, next_index = next_index, next_index + 1
        if not 0 <= index < len(arguments):
            raise JavaError("MissingFormatArgumentException", f"Format specifier '{part.source}'")
        text = _convert(part, arguments[index])
        text = to_units(text.upper() if part.letter[0] in _HAS_CAPITAL else text)
        pieces.append(from_units(text.ljust(part.width) if "-" in part.flags else text.rjust(part.width)))
    return "".join(pieces)


@lru_cache(maxsize=256)
def _read_template(template: str) -> list[_Specifier | str]:
    parts: list[_Specifier | str] = []
    for match in _SPECIFIER.finditer(template):
        position, flags, width, precision, letter, stray = match.groups()
        if stray is not None:
            raise _unknown(stray or "%")
        if not letter:
            parts.append(match[0])
        elif letter in ("%", "n"):
            if flags.strip("-") or precision:
                raise JavaError("IllegalFormatFlagsException", f"Flags = '{flags}'")
            parts.append("%" if letter == "%" else "\n")
        else:
            digits = None if precision is None else int(precision[:20])
            specifier = _Specifier(
                int((position or "0")[:20]), flags, int((width or "0")[:20]), digits, letter, match[0]
            )
            _check(specifier)
            parts.append(specifier)
    return parts


def _unknown(letter: str) -> JavaError:
    hint = "Write %% for a percent sign."
    return JavaError("UnknownFormatConversionException", f"Conversion = '{letter}'", hint=hint)


def _check(specifier: _Specifier) -> None:
    _, flags, width, precision, letter, source = specifier
    letter, field = letter[0].lower() if letter[0] in _HAS_CAPITAL else letter[0], letter[1:]
    if letter == "t" and field not in _TIME_PATTERNS | _TIME_FIELDS:
        raise _unknown(f"t{field}")
    if letter not in _REFUSED_FLAGS:
        raise _unknown(letter)
    for flag in flags:
        if flags.count(flag) > 1:
            raise JavaError("DuplicateFormatFlagsException", f"Flags = '{flag}'")
    if not width and ("-" in flags or ("0" in flags and letter not in "bhsct")):
        raise JavaError("MissingFormatWidthException", source)
    if letter not in "bhsct" and ({"+", " "} <= set(flags) or {"-", "0"} <= set(flags)):
        raise JavaError(
            "IllegalFormatFlagsException", f"Flags = '{''.join(f for f in '-#+ 0,(<' if f in flags)}'"
        )
    if precision is not None and letter in "cdoxt":
        raise JavaError("IllegalFormatPrecisionException", str(precision))
    for flag in _REFUSED_FLAGS[letter]:
        if flag in flags:
            raise JavaError(
                "FormatFlagsConversionMismatchException", f"Conversion = {letter}, Flags = {flag}"
            )
    TEXT_LENGTH.check(max(width, precision or 0))


def _convert(specifier: _Specifier, argument: Boxed | None) -> str:
    letter = specifier.letter[0].lower()
    if letter == "b":
        return str(argument is not None and argument.value is not False).lower()[: specifier.precision]
    if argument is None or letter == "s":
        return to_units(argument.text if argument else "null")[: specifier.precision]
    if letter == "h":
        if argument.java_class not in _HASH_CODES:
            raise UnsupportedError(f"the conversion {specifier.source} of a {argument.java_class} in printf")
        return f"{_HASH_CODES[argument.java_class](argument.value) % 2**32:x}"[: specifier.precision]
    bits = _BITS.get(argument.java_class)
    if letter == "t" and bits == 64:
        field = specifier.letter[1]
        return (_TIME_FIELDS.get(field) or date_formatter(_TIME_PATTERNS[field]))(argument.value)
    if letter == "c" and bits and bits < 64:
        if not 0 <= argument.value <= 0x10FFFF:
            raise JavaError("IllegalFormatCodePointException", f"Code point = {argument.value % 2**32:#x}")
        return chr(argument.value)
    if letter == "d" and bits:
        grouping = "," * ("," in specifier.flags)
        return _signed(specifier, argument.value < 0, format(abs(argument.value), grouping))
    if letter in "ox" and bits:
        prefix = ("0" if letter == "o" else "0x") * ("#" in specifier.flags)
        digits = format(argument.value % 2**bits, letter)
        return prefix + digits.zfill((specifier.width - len(prefix)) * ("0" in specifier.flags))
    if letter in "efga" and isinstance(argument.value, float):
        return _floating(specifier, argument.value)
    raise JavaError(
        "IllegalFormatConversionException", f"{specifier.letter[1:] or letter} != {argument.java_class}"
    )


def _signed(specifier: _Specifier, is_negative: bool, digits: str) -> str:
    flags = specifier.flags
    if is_negative:
        before, after = ("(", ")") if "(" in flags else ("-", "")
    else:
        before, after = "+" if "+" in flags else " " * (" " in flags), ""
    if "0" in flags and digits != "Infinity":
        digits = digits.zfill(specifier.width - len(before + after))
    return before + digits + after


def _floating(specifier: _Specifier, value: float) -> str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        digits = "Infinity"
    elif specifier.letter in "aA":
        digits = _hexadecimal(abs(value), specifier.precision)
    else:
        # Java rounds the digits that the number prints with, half up: 0.125 and 1.005 both go up.
        digits = _decimal(specifier, Decimal(format_double(abs(value))))
    return _signed(specifier, math.copysign(1, value) < 0, digits)


def _hexadecimal(size: float, precision: int | None) -> str:
    if precision is not None and precision < 13 and size:
        mantissa, exponent = math.frexp(size)
        bits = 4 * max(precision, 1) + 1
        size = math.ldexp(round(mantissa * 2**bits), exponent - bits)
    digits, _, power = size.hex().partition("p")
    return f"{digits.rstrip('0').ljust(4 + (precision or 1), '0')}p{int(power)}"


def _decimal(specifier: _Specifier, size: Decimal) -> str:
    letter = specifier.letter.lower()
    places = 6 if specifier.precision is None else specifier.precision
    if letter != "f":
        significant = places + 1 if letter == "e" else max(places, 1)
        size = Context(significant, ROUND_HALF_UP).plus(size)
        exponent = size.adjusted() if size else 0
        if letter == "e" or not -4 <= exponent < significant:
            return f"{_fixed(size.scaleb(-exponent), significant - 1, specifier.flags)}e{exponent:+03}"
        places = significant - 1 - exponent
    return _fixed(size, places, specifier.flags)


def _fixed(size: Decimal, places: int, flags: str) -> str:
    rounded = Context(places + 400, ROUND_HALF_UP).quantize(size, Decimal((0, (1,), -places)))
    return format(rounded, ",f" if "," in flags else "f") + "." * ("#" in flags and not places)
