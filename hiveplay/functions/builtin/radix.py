"""Numbers and bytes in other bases. A negative number is written as its 64 bits."""

from __future__ import annotations

import re

from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.types import BIGINT, BINARY, INT, STRING
from hiveplay.errors import DataError
from hiveplay.functions.signatures import scalar
from hiveplay.java.numbers import wrap

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ALL_ONES = (1 << 64) - 1
_HEXADECIMAL = re.compile(r"(?:[\da-f+-][\da-f])*", re.IGNORECASE)


@scalar("bin", takes=(BIGINT,), returns=STRING, java="UDFBin")
def bin_(number: int) -> str:
    """Write an integer in binary.

    > SELECT bin(13);
    1101
    """
    return f"{number & _ALL_ONES:b}"


@scalar("hex", takes=(INT,), returns=STRING)
@scalar("hex", takes=(BIGINT,), returns=STRING, java="UDFHex")
def hex_(number: int) -> str:
    """Write an integer, or each byte of a string or a binary value, in hexadecimal.

    > SELECT hex(255), hex('Hi');
    FF	4869
    """
    return f"{number & _ALL_ONES:X}"


@scalar("hex", takes=(BINARY,), returns=STRING)
def hex_of_bytes(data: bytes) -> str:
    return data.hex().upper()


@scalar("hex", takes=(STRING,), returns=STRING)
def hex_of_text(text: str) -> str:
    return hex_of_bytes(encode_text(text))


@scalar("unhex", takes=(STRING,), returns=BINARY, java="UDFUnhex")
def unhex(text: str) -> bytes | None:
    """Turn each pair of hexadecimal digits into a byte. Other text gives NULL.

    > SELECT unhex('4869'), unhex('xy');
    Hi	NULL
    """
    text = "0" * (len(text) % 2) + text
    if not _HEXADECIMAL.fullmatch(text):
        return None
    # Hive reads each pair as a number, so "-1" is a byte too.
    return bytes([int(text[start : start + 2], 16) & 0xFF for start in range(0, len(text), 2)])


@scalar("conv", takes=(STRING, INT, INT), returns=STRING, java="UDFConv")
def conv(text: str, source: int, target: int) -> str | None:
    """Rewrite a number from one base to another, each from 2 to 36. A negative target base keeps the sign.

    > SELECT conv('ff', 16, 10), conv(-1, 10, 16), conv(-10, 10, -16);
    255	FFFFFFFFFFFFFFFF	-A
    """
    if not (2 <= source <= 36 and 2 <= abs(target) <= 36):
        return None
    is_negative = text.startswith("-")
    if not text or len(text.encode()) - is_negative > 64:
        raise DataError(f"conv() takes from 1 to 64 digits, not {len(text) - is_negative}")
    number = _read_digits(text[is_negative:], source)
    if target > 0:
        if is_negative:
            number = _ALL_ONES if wrap(number, 64) < 0 else -number & _ALL_ONES
        return _write_digits(number, target)
    signed = wrap(number, 64)
    return "-" * (is_negative or signed < 0) + _write_digits(abs(signed), -target)


def _read_digits(text: str, base: int) -> int:
    """Read up to the first character that is no digit.

    An overflow gives the largest number, but Hive misses it once the top bit is set, and then wraps around.
    """
    number = 0
    for character in text:
        digit = _DIGITS.find(character.upper(), 0, base) if character.isascii() else -1
        if digit < 0:
            break
        if number < 1 << 63 and number * base + digit > _ALL_ONES:
            return _ALL_ONES
        number = (number * base + digit) & _ALL_ONES
    return number


def _write_digits(number: int, base: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, base)
        digits = _DIGITS[digit] + digits
    return digits or "0"
