"""Functions that hide personal data.

After the value, and a count where there is one, come optional constants: what replaces a capital, a small
letter, a digit and any other character; a number's digit; and a date's day, month (from 0) and year.
For each, -1 keeps what is there.
"""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hiveplay.datatypes.casts import BITS, converter, parse_integer
from hiveplay.datatypes.coercion import DECIMAL
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.temporal import days_in_month, make_date, split_date
from hiveplay.datatypes.types import DATE, STRING, CharType, HiveType, Value, VarcharType
from hiveplay.functions.checks import check_count, check_primitive
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.registry import generic
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import wrap
from hiveplay.java.utf16 import from_units, to_units

_KEEP = -1
#: Hive forgets the parameters of the argument's type.
_WIDEST: dict[str, HiveType] = {"char": CharType(255), "varchar": VarcharType(65535), "decimal": DECIMAL}
_INTEGER_OPTIONS = ("smallint", "int", "bigint")

#: Given a length and the count, the range of the characters or digits to hide.
_Stretch = Callable[[int, int], tuple[int, int]]


@dataclass(frozen=True)
class _Mask:
    #: The code that replaces each Unicode category, and under "" any other.
    characters: dict[str, int]
    digit: int
    day: int
    month: int
    year: int
    count: int
    stretch: _Stretch

    def apply(self, text: str, replace: Callable[[str], str]) -> str:
        start, end = self.stretch(len(text), min(self.count, len(text)))
        return text[:start] + "".join(map(replace, text[start:end])) + text[end:]

    def character(self, char: str) -> str:
        code = self.characters.get(unicodedata.category(char), self.characters[""])
        if not _KEEP <= code <= 0x10FFFF:
            raise JavaError("IllegalArgumentException", "null", hint=f"No character has the code {code}.")
        return char if code == _KEEP else chr(code)

    def text(self, text: str) -> str:
        return from_units(self.apply(to_units(text), self.character))

    def integer(self, number: int, bits: int) -> int:
        if not number:
            return 0
        digits = str(abs(number))
        kept = int(self.apply(digits, lambda _: "0"))
        filled = int(self.apply(digits, lambda _: str(self.digit))) - kept
        # Hive drops the sign first, which leaves a type's least value negative, and so its kept digits too.
        size = filled + (kept if wrap(abs(number), bits) > 0 else -kept)
        return wrap(-size if number < 0 else size, bits)

    def date(self, day: int) -> int:
        year, month, day = split_date(day)
        year = year if self.year == _KEEP else self.year
        month = month if self.month == _KEEP else self.month + 1
        day = day if self.day == _KEEP else self.day
        if day > days_in_month(year, month):
            raise JavaError("DateTimeException", f"Invalid date '{year}-{month}-{day}'")
        return wrap(make_date(year, month, day))


def _option(options: Sequence[Argument], index: int, default: int, read: Callable[[str], int]) -> int:
    if index >= len(options) or options[index].value in (None, "", b""):
        return default
    option = options[index]
    return (
        wrap(option.value)
        if option.type.name in _INTEGER_OPTIONS
        else read(format_value(option.value, option.type))
    )


def _whole_number(text: str) -> int:
    number = parse_integer(text, 32)
    if number is None or "." in text:
        raise JavaError("NumberFormatException", f'For input string: "{text}"')
    return number


def _read_mask(options: Sequence[Argument], count: int, stretch: _Stretch) -> _Mask:
    defaults = {"Lu": ord("X"), "Ll": ord("x"), "Nd": ord("n"), "": _KEEP}
    characters = {
        kind: _option(options, index, default, lambda text: ord(to_units(text)[0]))
        for index, (kind, default) in enumerate(defaults.items())
    }
    digit, day, month, year = [_option(options, 4 + i, n, _whole_number) for i, n in enumerate((1, 1, 0, 0))]
    return _Mask(
        characters,
        digit if 0 <= digit <= 9 else 1,
        day if day == _KEEP or 1 <= day <= 31 else 1,
        month if _KEEP <= month <= 11 else 0,
        year,
        count,
        stretch,
    )


def _bind(
    name: str, arguments: Sequence[Argument], hide: Callable[[HiveType], Callable[[Value], Value] | None]
) -> BoundScalar:
    """`hide` gives the function for a type. Values of a type without one become NULL."""
    check_count(name, arguments, 1, max(len(arguments), 1))
    check_primitive(name, arguments, 0)
    type = arguments[0].type
    returns = _WIDEST.get(type.name, type)
    transform = hide(type) or (lambda value: None)
    fit = converter(STRING if type.is_text else returns, returns)
    return BoundScalar(
        types_of(arguments),
        returns,
        lambda value, *_: None if value is None else fit(transform(value)),
        accepts_nulls=True,
    )


def _bind_mask(name: str, arguments: Sequence[Argument], stretch: _Stretch) -> BoundScalar:
    has_count = name != "mask"
    count = max(_option(arguments, 1, 4, _whole_number), 0) if has_count else 0
    mask = _read_mask(arguments[1 + has_count :], count, stretch)

    def hide(type: HiveType) -> Callable[[Value], Value] | None:
        if type.is_integral:
            return lambda number: mask.integer(number, BITS[type.name])
        return mask.text if type.is_text else mask.date if type == DATE else None

    return _bind(name, arguments, hide)


@generic("mask")
def mask(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the text with X for capitals, x for small letters and n for digits, or with given characters.

    > SELECT mask('Ab-12'), mask('Ab-12', '*', '*', '#');
    Xx-nn	**-##
    """
    return _bind_mask("mask", arguments, lambda length, count: (0, length))


@generic("mask_first_n")
def mask_first_n(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value with its first characters masked, by default 4.

    > SELECT mask_first_n('6222-8801', 4);
    nnnn-8801
    """
    return _bind_mask("mask_first_n", arguments, lambda length, count: (0, count))


@generic("mask_last_n")
def mask_last_n(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value with its last characters masked, by default 4.

    > SELECT mask_last_n('6222-8801', 4);
    6222-nnnn
    """
    return _bind_mask("mask_last_n", arguments, lambda length, count: (length - count, length))


@generic("mask_show_first_n")
def mask_show_first_n(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value with all but its first characters masked, by default 4.

    > SELECT mask_show_first_n('6222-8801', 2);
    62nn-nnnn
    """
    return _bind_mask("mask_show_first_n", arguments, lambda length, count: (count, length))


@generic("mask_show_last_n")
def mask_show_last_n(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the value with all but its last characters masked, by default 4.

    > SELECT mask_show_last_n('6222-8801', 2);
    nnnn-nn01
    """
    return _bind_mask("mask_show_last_n", arguments, lambda length, count: (0, length - count))


@generic("mask_hash")
def mask_hash(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the SHA-256 hash of a string, which still joins and groups. Other types give NULL.

    > SELECT substr(mask_hash('hive'), 1, 16);
    7640da40298286a6
    """
    return _bind("mask_hash", arguments, lambda type: _sha256 if type.is_text else None)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
