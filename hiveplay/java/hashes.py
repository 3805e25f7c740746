"""Java's hash codes, and the order that they give a `HashMap`."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable
from typing import TypeVar

from hiveplay.java.numbers import wrap

_Key = TypeVar("_Key")
#: Hive's choice.
MURMUR_SEED = 104729
_MASK = 0xFFFFFFFF


def combine(codes: Iterable[int], start: int = 0) -> int:
    """Fold codes as `31 * hash + code`, the way of strings, lists and rows."""
    for code in codes:
        start = (start * 31 + code) & _MASK
    return wrap(start)


def long_hash(value: int) -> int:
    return wrap(value ^ (value >> 32))


def bytes_hash(data: bytes, start: int = 1) -> int:
    """Return the hash of Hadoop's `Text` and `BytesWritable`."""
    return combine(memoryview(data).cast("b"), start)


def string_hash(text: str) -> int:
    """Return `String.hashCode`, which runs over UTF-16 units."""
    return combine(memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:])


def big_decimal_hash(unscaled: int, scale: int) -> int:
    size = abs(unscaled)
    code = combine([size >> shift & _MASK for shift in reversed(range(0, size.bit_length(), 32))])
    return wrap(31 * (-code if unscaled < 0 else code) + scale)


def murmur3(data: bytes) -> int:
    """Return Hive's 32-bit MurmurHash3. Unlike the standard one, it takes the last bytes as signed."""

    def rotate(word: int, by: int) -> int:
        return (word << by | word >> (32 - by)) & _MASK

    def scramble(word: int) -> int:
        return rotate(word * 0xCC9E2D51 & _MASK, 15) * 0x1B873593 & _MASK

    code, whole = MURMUR_SEED, len(data) // 4 * 4
    for (word,) in struct.iter_unpack("<I", data[:whole]):
        code = (rotate(code ^ scramble(word), 13) * 5 + 0xE6546B64) & _MASK
    tail = 0
    for place, byte in enumerate(data[whole:]):
        tail ^= wrap(byte, 8) << 8 * place
    code ^= scramble(tail) ^ len(data)
    code = (code ^ code >> 16) * 0x85EBCA6B & _MASK
    code = (code ^ code >> 13) * 0xC2B2AE35 & _MASK
    return wrap(code ^ code >> 16)


def murmur3_64(data: bytes) -> int:
    """Return Hive's 64-bit variant of MurmurHash3, unsigned."""
    mask = (1 << 64) - 1

    def rotate(word: int, by: int) -> int:
        return (word << by | word >> (64 - by)) & mask

    code = MURMUR_SEED
    for start in range(0, len(data), 8):
        word = int.from_bytes(data[start : start + 8], "little")
        code ^= rotate(word * 0x87C37B91114253D5 & mask, 31) * 0x4CF5AD432745937F & mask
        if start + 8 <= len(data):
            code = (rotate(code, 27) * 5 + 0x52DCE729) & mask
    code ^= len(data)
    code = (code ^ code >> 33) * 0xFF51AFD7ED558CCD & mask
    code = (code ^ code >> 33) * 0xC4CEB9FE1A85EC53 & mask
    return code ^ code >> 33


def hash_map_order(keys: Iterable[_Key], hash_code: Callable[[_Key], int], capacity: int = 16) -> list[_Key]:
    """Return distinct keys, given in the order of their insertion, as a `HashMap` iterates over them."""
    keys = list(keys)
    while len(keys) > capacity * 0.75:
        capacity *= 2

    def bucket(key: _Key) -> int:
        code = hash_code(key) & _MASK
        return (code ^ code >> 16) & (capacity - 1)

    return sorted(keys, key=bucket)
