"""Hadoop's compression codecs. The end of a text file's name picks one, and a container names it."""

from __future__ import annotations

import bz2
import gzip
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

import pyarrow as pa

from hiveplay.catalog.storage import HADOOP_CODECS
from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import SPLIT_BYTES

#: Hadoop's readers of snappy and lz4 take no chunk over 256 KiB.
_CHUNK_BYTES = 128 << 10
#: Neither of the two shrinks anything by more.
_BEST_RATIO = 256
_SIZE = struct.Struct(">I")
_CUT_SHORT = "Compressed file ended before the end-of-stream marker was reached"


class Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...

    def flush(self) -> bytes: ...


class Codec(NamedTuple):
    compressor: Callable[[], Compressor]
    #: Yields a stream's content in pieces of about a split's size.
    pieces: Callable[[BinaryIO], Iterator[bytes]]

    def compress(self, data: bytes) -> bytes:
        compressor = self.compressor()
        return compressor.compress(data) + compressor.flush()

    def decompress(self, data: bytes) -> bytes:
        return b"".join(self.pieces(io.BytesIO(data)))


def _read_all(stream: io.BufferedIOBase | BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, SPLIT_BYTES), b"")


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    """Like gzip, a file may hold several streams, one after another."""
    data = file.read(SPLIT_BYTES)
    while data:
        inflater = zlib.decompressobj()
        while not inflater.eof:
            chunk = inflater.decompress(data, SPLIT_BYTES)
            if not data and not chunk and not inflater.eof:
                raise EOFError(_CUT_SHORT)
            yield chunk
            rest = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            data = rest or file.read(SPLIT_BYTES)


class _Chunks:
    """Compresses each chunk by itself."""

    def __init__(self, pack: Callable[[bytes], bytes], size: int) -> None:
        self._pack, self._size, self._is_empty = pack, size, True

    def compress(self, data: bytes) -> bytes:
        self._is_empty = self._is_empty and not data
        return b"".join([self._pack(data[at : at + self._size]) for at in range(0, len(data), self._size)])

    def flush(self) -> bytes:
        return self._pack(b"") if self._is_empty else b""


def _pack_block(algorithm: str, data: bytes) -> bytes:
    packed = pa.compress(data, algorithm, asbytes=True)
    return _SIZE.pack(len(data)) + (_SIZE.pack(len(packed)) + packed if data else b"")


def unpack_chunk(algorithm: str, data: bytes, most: int = 1 << 31) -> bytes:
    """Decompress raw snappy or lz4. Arrow's codecs would need to be told the size of the result."""
    import cramjam

    most = min(most, _BEST_RATIO * len(data))
    try:
        if algorithm != "snappy":
            buffer = bytearray(most)
            return bytes(buffer[: cramjam.lz4.decompress_block_into(data, buffer, output_len=most)])
        if cramjam.snappy.decompress_raw_len(data) > most:
            raise OSError("snappy: a chunk is longer than its block")
        return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError as error:
        raise OSError(str(error)) from None


def _unpack_blocks(algorithm: str, file: BinaryIO) -> Iterator[bytes]:
    """A block is its plain size, and then chunks that each start with their compressed size."""
    end = file.seek(0, io.SEEK_END)
    file.seek(0)

    def take(size: int) -> bytes:
        if file.tell() + size > end:
            raise EOFError(
                f"it is cut short, or not in the blocks of Hadoop's {algorithm[:6].strip('_')} codec"
            )
        return file.read(size)

    piece = bytearray()
    while file.tell() < end:
        (missing,) = _SIZE.unpack(take(4))
        while missing:
            chunk = unpack_chunk(algorithm, take(*_SIZE.unpack(take(4))), missing)
            missing -= len(chunk)
            piece += chunk
            if len(piece) >= SPLIT_BYTES:
                yield bytes(piece)
                piece.clear()
    yield bytes(piece)


def _block_codec(algorithm: str) -> Codec:
    return Codec(
        partial(_Chunks, partial(_pack_block, algorithm), _CHUNK_BYTES), partial(_unpack_blocks, algorithm)
    )


CODECS = {
    ".gz": Codec(
        partial(zlib.compressobj, wbits=16 + zlib.MAX_WBITS),
        lambda file: _read_all(gzip.GzipFile(fileobj=file)),
    ),
    ".bz2": Codec(bz2.BZ2Compressor, lambda file: _read_all(bz2.BZ2File(file))),
    ".deflate": Codec(zlib.compressobj, _inflated),
    ".snappy": _block_codec("snappy"),
    ".lz4": _block_codec("lz4_raw"),
    ".zst": Codec(
        partial(_Chunks, partial(pa.compress, codec="zstd", asbytes=True), SPLIT_BYTES),
        lambda file: _read_all(pa.CompressedInputStream(file, "zstd")),
    ),
}
_MISSING_CODECS = (".lzo", ".lzo_deflate")


def codec_of_class(name: str) -> Codec:
    if (suffix := HADOOP_CODECS.get(name.rpartition(".")[2])) is None:
        raise UnsupportedError(f"data compressed with {name!r}")
    return CODECS[suffix]


def is_compressed(path: Path) -> bool:
    return path.suffix in CODECS or path.suffix in _MISSING_CODECS


def compressor(path: Path) -> Compressor | None:
    return CODECS[path.suffix].compressor() if path.suffix in CODECS else None


def decompressed(path: Path) -> Iterator[bytes]:
    """Yield the file's content in pieces of about a split's size."""
    if path.suffix in _MISSING_CODECS:
        hint = f"Decompress {path}. Text may be plain, or end in {', '.join(CODECS)}."
        raise UnsupportedError(f"text compressed as {path.suffix}", hint=hint)
    with path.open("rb") as file:
        yield from CODECS[path.suffix].pieces(file) if path.suffix in CODECS else _read_all(file)
