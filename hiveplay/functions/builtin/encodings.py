"""Functions between text, character codes and bytes."""

from __future__ import annotations

import codecs
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import lru_cache

from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.types import BIGINT, BINARY, DOUBLE, INT, STRING, VOID
from hiveplay.errors import ArgumentCountError, ArgumentTypeError, DataError
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import truncate, wrap
from hiveplay.java.utf16 import to_units

#: Python's codecs that are character sets in Java too.
_CHARACTER_SETS = re.compile(r"ascii|utf-(8|16|32)(-[bl]e)?|(iso|cp|gb|big5|euc|shift|koi8|tis|johab).*")


@scalar("ascii", takes=(STRING,), returns=INT, java="UDFAscii")
def first_byte(text: str) -> int:
    """Return the first byte of `text` in UTF-8, which is negative beyond ASCII, or 0 for empty text.

    > SELECT ascii('A');
    65
    """
    return int.from_bytes(encode_text(text[:1])[:1], signed=True)


@scalar("chr", takes=(BIGINT,), returns=STRING, java="UDFChr")
def character(code: int) -> str:
    """Return the character whose code is `code` modulo 256, or '' for a negative code.

    > SELECT chr(65);
    A
    """
    return "" if code < 0 or wrap(code, 16) < 0 else chr(code % 256)


@scalar("chr", takes=(DOUBLE,), returns=STRING)
def character_of_double(code: float) -> str:
    return "" if code < 0 else character(truncate(code))


@scalar("base64", takes=(BINARY,), returns=STRING, java="UDFBase64")
def base64(data: bytes) -> str:
    """Return binary `data` in Base64.

    > SELECT base64(CAST('hive' AS BINARY));
    aGl2ZQ==
    """
    return b64encode(data).decode()


@scalar("unbase64", takes=(STRING,), returns=BINARY, java="UDFUnbase64")
def unbase64(text: str) -> bytes:
    """Return the bytes that Base64 `text` stands for. Characters outside its alphabet are skipped.

    > SELECT CAST(unbase64('aGl2ZQ==') AS STRING);
    hive
    """
    digits = re.sub("[^A-Za-z0-9+/_-]", "", text.partition("=")[0])
    return b64decode((digits[:-1] if len(digits) % 4 == 1 else digits) + "==", altchars="-_")


@lru_cache(maxsize=64)
def _codec(charset: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w+.:-]*", charset, re.ASCII):
        raise JavaError("IllegalCharsetNameException", charset)
    try:
        codec = codecs.lookup("utf-16" if charset.lower() == "unicode" else charset).name
    except LookupError:
        codec = ""
    if not _CHARACTER_SETS.fullmatch(codec):
        raise JavaError("UnsupportedCharsetException", charset)
    return codec


def _error_handling(charset: Argument) -> str:
    """Hive fails on a bad character if the character set is a constant, and else replaces it."""
    if charset.value is not None:
        _codec(charset.value)
    return "strict" if charset.is_constant else "replace"


@generic("encode", display=compact("encode"))
def encode(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the bytes of a string in a character set, such as 'UTF-8', 'UTF-16LE' or 'GBK'.

    > SELECT hex(encode('中', 'GBK'));
    D6D0
    """
    if len(arguments) != 2:
        raise ArgumentCountError("Encode() requires exactly two arguments")
    for index, place in enumerate(("first", "second")):
        if not arguments[index].type.is_text:
            raise ArgumentTypeError(index, f"The {place} argument to Encode() must be a string/varchar")
    errors = _error_handling(arguments[1])

    def to_bytes(text: str, charset: str) -> bytes:
        codec = _codec(charset)
        mark = "\ufeff" if codec == "utf-16" and text else ""
        try:
            return (mark + text).encode(codec + "-be" * (codec in ("utf-16", "utf-32")), errors)
        except UnicodeEncodeError as error:
            length = len(to_units(text[error.start]))
            raise DataError(
                f"java.nio.charset.UnmappableCharacterException: Input length = {length}"
            ) from None

    return BoundScalar((STRING, STRING), BINARY, to_bytes)


@generic("decode", display=compact("decode"))
def decode(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the string that bytes spell in a character set. This is not Oracle's DECODE: use CASE for that.

    > SELECT decode(unhex('D6D0'), 'GBK');
    中
    """
    if len(arguments) != 2:
        raise ArgumentCountError("Decode() requires exactly two arguments")
    data, charset = arguments
    if data.type not in (BINARY, VOID):
        wanted = "binary" if data.type.is_primitive else "primitive"
        raise ArgumentTypeError(0, f"The first argument to Decode() must be {wanted}")
    if not charset.type.is_text:
        wanted = "from string group" if charset.type.is_primitive else "primitive"
        raise ArgumentTypeError(1, f"The second argument to Decode() must be {wanted}")
    errors = _error_handling(charset)

    def to_text(data: bytes, charset: str) -> str:
        codec = _codec(charset)
        if codec in ("utf-16", "utf-32") and not data.startswith(
            (b"\xff\xfe", b"\xfe\xff", codecs.BOM_UTF32_BE)
        ):
            codec += "-be"
        try:
            return data.decode(codec, errors)
        except UnicodeDecodeError as error:
            length = error.end - error.start
            raise DataError(f"java.nio.charset.MalformedInputException: Input length = {length}") from None

    return BoundScalar((BINARY, STRING), STRING, to_text)
