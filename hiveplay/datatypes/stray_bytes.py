"""Bytes that are not UTF-8, inside strings that are.

Hive's STRING holds any bytes, but Python's and Arrow's hold only Unicode. So each stray byte, 0x80 to 0xFF,
travels as a private-use code point, U+10FE80 to U+10FEFF. Where the data itself holds one of those, its four
bytes count as strays, so that `encode_text(decode_text(data)) == data` for all bytes.
"""

from __future__ import annotations

import re

#: In UTF-8 each of those code points starts with this byte, which other text almost never has.
LEAD_BYTE = 0xF4

_BASE = 0x10FE00
_STRAYS = re.compile("[\U0010fe80-\U0010feff]")
#: Python's "surrogateescape" does the same with U+DC80 to U+DCFF, which Arrow refuses.
_TO_SURROGATES = {_BASE + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}
_FROM_SURROGATES = {surrogate: chr(stray) for stray, surrogate in _TO_SURROGATES.items()} | {
    stray: "".join([chr(_BASE + byte) for byte in chr(stray).encode()]) for stray in _TO_SURROGATES
}


def decode_text(data: bytes) -> str:
    """Return the string of these bytes, whatever they are."""
    if LEAD_BYTE not in data:
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    return data.decode(errors="surrogateescape").translate(_FROM_SURROGATES)


def encode_text(text: str) -> bytes:
    """Return a string's bytes, as Hive stores, sorts and hashes them."""
    data = text.encode(errors="replace")
    return text.translate(_TO_SURROGATES).encode(errors="surrogateescape") if LEAD_BYTE in data else data


def replace_strays(text: str) -> str:
    """Return the string as Java decodes it, with U+FFFD for what is not UTF-8."""
    if text.isascii() or not _STRAYS.search(text):
        return text
    return encode_text(text).decode(errors="replace")
