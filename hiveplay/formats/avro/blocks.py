"""The frame of an Avro file: a header of metadata, and blocks of a count of rows and their bytes."""

from __future__ import annotations

import lzma
import zlib
from collections.abc import Callable, Mapping

import pyarrow as pa

from hiveplay.errors import UnsupportedError
from hiveplay.formats.compression import CODECS, unpack_chunk
from hiveplay.formats.containers.container import CUT_SHORT, SYNC_BYTES, Cursor

_MAGIC = b"Obj\x01"


def zigzag(value: int) -> bytes:
    code, digits = (value << 1) ^ (value >> 63), bytearray()
    while code > 0x7F:
        digits.append(code & 0x7F | 0x80)
        code >>= 7
    return bytes([*digits, code])


def read_zigzag(cursor: Cursor) -> int:
    code = 0
    for shift in range(0, 70, 7):
        (byte,) = cursor.take(1)
        code |= (byte & 0x7F) << shift
        if byte < 0x80:
            return (code >> 1) ^ -(code & 1)
    raise OSError(CUT_SHORT)


def read_metadata(cursor: Cursor) -> dict[str, str]:
    def text() -> str:
        return cursor.take(read_zigzag(cursor)).decode(errors="replace")

    cursor.take(len(_MAGIC))
    metadata: dict[str, str] = {}
    while entries := read_zigzag(cursor):
        if entries < 0:
            _size = read_zigzag(cursor)
        metadata |= {text(): text() for _ in range(abs(entries))}
    return metadata


def _sized(data: bytes) -> bytes:
    return zigzag(len(data)) + data


def header(metadata: Mapping[str, str]) -> bytes:
    entries = [_sized(text.encode()) for entry in metadata.items() for text in entry]
    return b"".join([_MAGIC, zigzag(len(metadata)), *entries, zigzag(0)])


def block(rows: int, data: bytes, marker: bytes) -> bytes:
    return b"".join([zigzag(rows), zigzag(len(data)), data, marker])


def container(schema: str, rows: int, data: bytes) -> bytes:
    """Return a whole file of one block."""
    return header({"avro.schema": schema}) + bytes(SYNC_BYTES) + block(rows, data, bytes(SYNC_BYTES))


def _pack_snappy(data: bytes) -> bytes:
    return bytes(pa.compress(data, "snappy")) + zlib.crc32(data).to_bytes(4)


def _unpack_snappy(packed: bytes) -> bytes:
    data = unpack_chunk("snappy", packed[:-4])
    if zlib.crc32(data).to_bytes(4) != packed[-4:]:
        raise OSError("a block's checksum is wrong")
    return data


def _unpack_xz(packed: bytes) -> bytes:
    try:
        return lzma.decompress(packed)
    except lzma.LZMAError as error:
        raise OSError(str(error)) from None


_CODECS: dict[str, tuple[Callable[[bytes], bytes], Callable[[bytes], bytes]]] = {
    "null": (bytes, bytes),
    "deflate": (
        lambda data: zlib.compress(data, 1, -zlib.MAX_WBITS),
        lambda data: zlib.decompress(data, -zlib.MAX_WBITS),
    ),
    "snappy": (_pack_snappy, _unpack_snappy),
    "bzip2": (CODECS[".bz2"].compress, CODECS[".bz2"].decompress),
    "xz": (lzma.compress, _unpack_xz),
    "zstandard": (CODECS[".zst"].compress, CODECS[".zst"].decompress),
}


def codec(name: str) -> tuple[Callable[[bytes], bytes], Callable[[bytes], bytes]]:
    """Return what compresses a block, and what decompresses one."""
    if name not in _CODECS:
        raise UnsupportedError(f"the Avro codec {name!r}", hint=f"The codecs are {', '.join(_CODECS)}.")
    return _CODECS[name]
