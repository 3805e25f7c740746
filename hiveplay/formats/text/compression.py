"""Compressed text. As in Hadoop, the end of a file's name decides the codec."""

from __future__ import annotations

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import SPLIT_BYTES


class Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...

    def flush(self) -> bytes: ...


_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_COMPRESSORS: dict[str, Callable[[], Compressor]] = {
    ".gz": lambda: zlib.compressobj(wbits=_GZIP_WINDOW),
    ".bz2": bz2.BZ2Compressor,
    ".deflate": zlib.compressobj,
}
_MISSING_CODECS = (".lz4", ".lzo", ".lzo_deflate", ".snappy", ".zst")


def is_compressed(path: Path) -> bool:
    return path.suffix in _COMPRESSORS or path.suffix in _MISSING_CODECS


def compressor(path: Path) -> Compressor | None:
    return _COMPRESSORS[path.suffix]() if path.suffix in _COMPRESSORS else None


def decompressed(path: Path) -> Iterator[bytes]:
    """Yield the file's content in pieces of a split's size."""
    if path.suffix in _MISSING_CODECS:
        hint = f"Decompress {path}. Text may be plain, or end in .gz, .bz2 or .deflate."
        raise UnsupportedError(f"text compressed as {path.suffix}", hint=hint)
    if path.suffix == ".deflate":
        yield from _inflated(path)
        return
    with {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)(path, "rb") as file:  # type: ignore[operator]
        while chunk := file.read(SPLIT_BYTES):
            yield chunk


def _inflated(path: Path) -> Iterator[bytes]:
    """Like gzip, a file may hold several streams, one after another."""
    with path.open("rb") as file:
        data = file.read(SPLIT_BYTES)
        while data:
            inflater = zlib.decompressobj()
            while not inflater.eof:
                chunk = inflater.decompress(data, SPLIT_BYTES)
                if not data and not chunk and not inflater.eof:
                    raise EOFError("Compressed file ended before the end-of-stream marker was reached")
                yield chunk
                data = (inflater.unused_data if inflater.eof else inflater.unconsumed_tail) or file.read(
                    SPLIT_BYTES
                )
