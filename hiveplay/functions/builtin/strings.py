"""Functions that build, cut and measure text.

Hive counts an emoji as one character in `length` and `reverse`, but as two in `substr`, `lpad` and `rpad`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import AnyStr

from hiveplay.conf.limits import TEXT_LENGTH
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import Group
from hiveplay.datatypes.stray_bytes import decode_text, encode_text, replace_strays
from hiveplay.datatypes.types import (
    BINARY,
    INT,
    STRING,
    VOID,
    ArrayType,
    CharType,
    HiveType,
    VarcharType,
)
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError
from hiveplay.functions.checks import check_convertible, check_count, check_groups, primitive_category
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.utf16 import from_units, to_units

_LONGEST_CHAR, _LONGEST_VARCHAR = 255, 65535
_TO_THE_END = 2**31 - 1
_UTF8_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)
_WORD_START = re.compile(r"(?<![^\s])(?<![\x85\xa0\u2007\u202f])\S")


def _bind_text(count: int, returns: HiveType, evaluate: Callable[..., str]) -> BoundScalar:
    """Bind a function of strings whose result may be a CHAR or a VARCHAR."""
    fit = converter(STRING, returns)
    return BoundScalar(
        (STRING,) * count, returns, evaluate if returns == STRING else lambda *texts: fit(evaluate(*texts))
    )


def _concat_type(types: Sequence[HiveType]) -> HiveType:
    lengths = [type.length for type in types if isinstance(type, CharType | VarcharType)]
    if not types or len(lengths) < len(types):
        return STRING
    # Once the leading CHARs outgrow a CHAR, a later VARCHAR does not bring a length back.
    chars = next((index for index, type in enumerate(types) if isinstance(type, VarcharType)), len(types))
    if sum(lengths[:chars]) > _LONGEST_CHAR or sum(lengths) > _LONGEST_VARCHAR:
        return STRING
    return CharType(sum(lengths)) if chars == len(types) else VarcharType(sum(lengths))


@generic("concat")
def concat(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the arguments joined together, or NULL if any is NULL. `a || b` means the same.

    > SELECT concat('order-', 42);
    order-42
    """
    types = types_of(arguments)
    if not all(type.is_primitive for type in types):
        raise ArgumentError("CONCAT only takes primitive arguments")
    if set(types) == {BINARY}:
        return BoundScalar(types, BINARY, lambda *parts: b"".join(parts))
    return _bind_text(len(types), _concat_type(types), lambda *parts: "".join(parts))


@generic("concat_ws")
def concat_ws(arguments: Sequence[Argument]) -> BoundScalar:
    """Return strings or arrays of strings joined by the first argument. NULL arguments are left out.

    > SELECT concat_ws('-', 'a', NULL, array('b', 'c'));
    a-b-c
    """
    if len(arguments) < 2:
        raise ArgumentCountError(
            "The function CONCAT_WS(separator,[string | array(string)]+) needs at least two arguments."
        )
    for index, argument in enumerate(arguments):
        type = argument.type.element if index and isinstance(argument.type, ArrayType) else argument.type
        if not (type.is_text or type == VOID):
            raise ArgumentTypeError(
                index,
                f'Argument {index + 1} of function CONCAT_WS must be "string or array<string>", '
                f'but "{argument.type}" was found.',
                hint="Write CAST(… AS STRING) around the value.",
            )
    takes = tuple([STRING if argument.type.is_primitive else argument.type for argument in arguments])
    return BoundScalar(takes, STRING, _join_with, accepts_nulls=True)


def _join_with(separator: str | None, *parts: str | list[str | None] | None) -> str | None:
    if separator is None:
        return None
    # Inside an array Hive does not leave a NULL out, but writes Java's word for it.
    return separator.join(
        [
            part if isinstance(part, str) else separator.join(["null" if s is None else s for s in part])
            for part in parts
            if part is not None
        ]
    )


def _cut(whole: AnyStr, start: int, length: int) -> AnyStr:
    if length <= 0 or abs(start) > len(whole):
        return whole[:0]
    first = start - 1 if start > 0 else len(whole) + start if start else 0
    return whole[first : first + length]


@scalar("substr", "substring", takes=(STRING, INT, INT), returns=STRING, java="UDFSubstr")
def substr(text: str, start: int, length: int = _TO_THE_END) -> str:
    """Return `length` characters of `text` from `start`, which counts from 1, or from the end if negative.

    > SELECT substr('2024-06-15', 1, 7), substr('2024-06-15', -2);
    2024-06	15
    """
    if text.isascii():
        return _cut(text, start, length)
    return from_units(_cut(to_units(text), start, length))


@scalar("substr", takes=(BINARY, INT, INT), returns=BINARY)
def substr_binary(data: bytes, start: int, length: int = _TO_THE_END) -> bytes:
    return _cut(data, start, length)


def _check_substring_index(arguments: Sequence[Argument]) -> None:
    check_count("substring_index", arguments, 3)
    for index, group in enumerate((Group.STRING, Group.STRING, Group.NUMERIC)):
        check_groups("substring_index", arguments, index, group)
    check_convertible("substring_index", arguments, 2, INT)


@scalar("substring_index", takes=(STRING, STRING, INT), returns=STRING, check=_check_substring_index)
def substring_index(text: str, delimiter: str, count: int) -> str:
    """Return `text` before its `count`th `delimiter`, or for a negative count after one from the end.

    > SELECT substring_index('shop.example.org', '.', 2);
    shop.example
    """
    if not delimiter or not count:
        return ""
    at = -1 if count > 0 else len(text)
    for _ in range(abs(count)):
        at = text.find(delimiter, at + 1) if count > 0 else text.rfind(delimiter, 0, at - 1 + len(delimiter))
        if at < 0:
            return text
    # From the end, Hive skips only the first character of a longer delimiter.
    return text[:at] if count > 0 else from_units(to_units(text[at:])[1:])


def _only_argument(name: str, arguments: Sequence[Argument]) -> HiveType:
    if len(arguments) != 1:
        raise ArgumentCountError(f"{name} requires 1 argument, got {len(arguments)}")
    if not arguments[0].type.is_primitive:
        raise ArgumentError(f"{name} only takes primitive types, got {arguments[0].type}")
    return arguments[0].type


@generic("upper", "ucase")
def upper(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the text in capital letters.

    > SELECT upper('Hive');
    HIVE
    """
    type = _only_argument("UPPER", arguments)
    return _bind_text(1, type if type.is_text else STRING, str.upper)


@generic("lower", "lcase")
def lower(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the text in small letters.

    > SELECT lower('Hive');
    hive
    """
    type = _only_argument("LOWER", arguments)
    return _bind_text(1, type if type.is_text else STRING, str.lower)


def _check_initcap(arguments: Sequence[Argument]) -> None:
    check_count("initcap", arguments, 1)
    check_groups("initcap", arguments, 0, Group.STRING)


@scalar("initcap", takes=(STRING,), returns=STRING, check=_check_initcap)
def initcap(text: str) -> str:
    """Return `text` in small letters, with a capital at its start and after each blank.

    > SELECT initcap('nEW york');
    New York
    """
    return _WORD_START.sub(
        lambda first: title if len(title := first[0].title()) == 1 else first[0], text.lower()
    )


def _check_trim(name: str, arguments: Sequence[Argument]) -> None:
    if len(arguments) != 1:
        raise ArgumentError(f"{name} requires one value argument. Found :{len(arguments)}")
    type = arguments[0].type
    if not type.is_primitive:
        raise ArgumentError(f"{name} takes only primitive types. found {type}")
    if not type.is_text:
        raise ArgumentError(f"{name} takes only STRING/CHAR/VARCHAR types. Found {primitive_category(type)}")


@scalar("trim", takes=(STRING,), returns=STRING, check=partial(_check_trim, "trim"))
def trim(text: str) -> str:
    """Return `text` without the spaces at both ends. Tabs and line breaks stay.

    > SELECT concat('[', trim('  a b  '), ']');
    [a b]
    """
    return text.strip(" ")


@scalar("ltrim", takes=(STRING,), returns=STRING, check=partial(_check_trim, "ltrim"))
def ltrim(text: str) -> str:
    """Return `text` without the spaces at its start.

    > SELECT concat('[', ltrim('  a  '), ']');
    [a  ]
    """
    return text.lstrip(" ")


@scalar("rtrim", takes=(STRING,), returns=STRING, check=partial(_check_trim, "rtrim"))
def rtrim(text: str) -> str:
    """Return `text` without the spaces at its end.

    > SELECT concat('[', rtrim('  a  '), ']');
    [  a]
    """
    return text.rstrip(" ")


def _measure(
    name: str, arguments: Sequence[Argument], of_text: Callable[[str], int], of_bytes: Callable[[bytes], int]
) -> BoundScalar:
    type = _only_argument(name, arguments)
    if type == BINARY:
        return BoundScalar((BINARY,), INT, of_bytes)
    if not type.is_text:
        raise ArgumentError(
            f" {name}() only takes STRING/CHAR/VARCHAR/BINARY types as first argument, "
            f"got {primitive_category(type)}"
        )
    return BoundScalar((STRING,), INT, of_text)


@generic("length")
def length(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the number of characters in a string, or of bytes in a binary value.

    > SELECT length('数据仓库');
    4
    """
    return _measure("LENGTH", arguments, len, len)


@generic("character_length", "char_length")
def character_length(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the number of characters in a string, or in a binary value read as UTF-8.

    > SELECT character_length('数据仓库');
    4
    """
    return _measure("CHARACTER_LENGTH", arguments, len, lambda data: sum([byte >> 6 != 2 for byte in data]))


@generic("octet_length")
def octet_length(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the number of bytes in a binary value, or in a string's UTF-8.

    > SELECT octet_length('数据仓库');
    12
    """
    return _measure("OCTET_LENGTH", arguments, lambda text: len(text.encode()), len)


@scalar("reverse", takes=(STRING,), returns=STRING, java="UDFReverse")
def reverse(text: str) -> str:
    """Return `text` backwards.

    > SELECT reverse('stressed');
    desserts
    """
    if replace_strays(text) is text:
        return text[::-1]
    return decode_text(b"".join(reversed(_UTF8_CHARACTER.findall(encode_text(text)))))


@scalar("repeat", takes=(STRING, INT), returns=STRING, java="UDFRepeat")
def repeat(text: str, times: int) -> str:
    """Return `text` written `times` times.

    > SELECT repeat('ab', 2);
    abab
    """
    TEXT_LENGTH.check(len(text) * times)
    return text * times


@scalar("space", takes=(INT,), returns=STRING, java="UDFSpace")
def space(count: int) -> str:
    """Return `count` spaces.

    > SELECT concat('[', space(3), ']');
    [   ]
    """
    TEXT_LENGTH.check(count)
    return " " * count


def _check_pad(name: str, arguments: Sequence[Argument]) -> None:
    if len(arguments) != 3:
        raise ArgumentError(f"{name} requires three arguments. Found :{len(arguments)}")
    for index, argument in enumerate(arguments):
        if not argument.type.is_primitive:
            problem = f"Only primitive type arguments are accepted but {argument.type} is passed."
            raise ArgumentTypeError(index, problem)
        if index == 1 and argument.type.name not in ("tinyint", "smallint", "int"):
            # Hive points at the argument after the wrong one.
            got = primitive_category(argument.type)
            raise ArgumentTypeError(2, f"{name} only takes INT/SHORT/BYTE types as 2-ths argument, got {got}")


def _pad(text: str, width: int, filler: str, *, on_left: bool) -> str | None:
    if not filler:
        return None
    if width < 0:
        raise JavaError("StringIndexOutOfBoundsException", f"String index out of range: {width}")
    TEXT_LENGTH.check(width)
    text, filler = to_units(text)[:width], to_units(filler)
    missing = width - len(text)
    padding = (filler * (missing // len(filler) + 1))[:missing]
    return from_units(padding + text if on_left else text + padding)


@scalar("lpad", takes=(STRING, INT, STRING), returns=STRING, check=partial(_check_pad, "lpad"))
def lpad(text: str, width: int, filler: str) -> str | None:
    """Return `text` cut to `width` characters, or filled up to them on the left with `filler`.

    > SELECT lpad('7', 3, '0');
    007
    """
    return _pad(text, width, filler, on_left=True)


@scalar("rpad", takes=(STRING, INT, STRING), returns=STRING, check=partial(_check_pad, "rpad"))
def rpad(text: str, width: int, filler: str) -> str | None:
    """Return `text` cut to `width` characters, or filled up to them on the right with `filler`.

    > SELECT rpad('ab', 5, '.');
    ab...
    """
    return _pad(text, width, filler, on_left=False)
