"""A header that ends in a random sync marker, and then blocks, between which that marker recurs.

What follows a marker belongs to the split in which the marker starts.
"""

from __future__ import annotations

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

import pyarrow as pa

from hiveplay.formats.model import FileStatistics, Layout, Request, Rows, Split
from hiveplay.formats.sniffing.signatures import Kind, check_kind

SYNC_BYTES = 16
#: A reader gathers blocks until it has so many bytes, and a writer makes blocks of this size.
BATCH_BYTES, BLOCK_BYTES = 4 << 20, 1 << 20
_SEARCH_BYTES = 1 << 17
CUT_SHORT = "it is cut short or damaged"

_Header = TypeVar("_Header")


class Cursor:
    """Reads a stream that starts at `start` in its file, and trusts no size that it finds there."""

    def __init__(self, source: BinaryIO | bytes, start: int = 0) -> None:
        self.stream = io.BytesIO(source) if isinstance(source, bytes) else source
        self._start, self._size = start, self.stream.seek(0, os.SEEK_END)
        self.stream.seek(0)

    @property
    def position(self) -> int:
        return self._start + self.stream.tell()

    @property
    def remaining(self) -> int:
        return self._size - self.stream.tell()

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.remaining:
            raise EOFError(CUT_SHORT)
        return self.stream.read(size)

    def integer(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), signed=True)

    def vint(self) -> int:
        """Read Hadoop's variable-length integer."""
        if (head := self.integer(1)) >= -112:
            return head
        if head >= -120:
            return int.from_bytes(self.take(-112 - head))
        return ~int.from_bytes(self.take(-120 - head))

    def sized(self) -> bytes:
        """Read bytes that follow their number, as Hadoop's Text does."""
        return self.take(self.vint())

    def expect(self, marker: bytes) -> None:
        if self.take(len(marker)) != marker:
            raise OSError(f"the sync marker before byte {self.position} is wrong")


def vint(value: int) -> bytes:
    if -112 <= value < 128:
        return value.to_bytes(signed=True)
    magnitude, head = (~value, -120) if value < 0 else (value, -112)
    length = (magnitude.bit_length() + 7) // 8
    return (head - length).to_bytes(signed=True) + magnitude.to_bytes(length)


def sized(data: bytes) -> bytes:
    return vint(len(data)) + data


class Container(ABC, Generic[_Header]):
    evolves_schema = False
    kind: Kind

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @abstractmethod
    def read_header(self, cursor: Cursor) -> _Header:
        """Read up to the sync marker."""

    @abstractmethod
    def read_blocks(
        self, header: _Header, marker: bytes, cursor: Cursor, path: Path, request: Request
    ) -> Iterator[Rows]:
        """Read all that the cursor has. Give offsets if they are asked for, but no line numbers."""

    def is_splittable(self, path: Path) -> bool:
        return True

    def read(self, split: Split, request: Request) -> Iterator[Rows]:
        line = 1
        if request.lines and split.start:
            line += self._count(Split(split.path, 0, split.start, split.file_size))
        for rows in self.read_blocks(*self.open(split), split.path, request):
            if request.lines:
                rows.lines = pa.arange(line, line + rows.length)
            line += rows.length
            yield rows

    def open(self, split: Split) -> tuple[_Header, bytes, Cursor]:
        """Return the file's header, its marker, and the blocks of a split."""
        check_kind(split.path, self.kind)
        with split.path.open("rb") as file:
            cursor = Cursor(file)
            header, first = self.read_header(cursor), cursor.position
            marker = cursor.take(SYNC_BYTES)
            start, end = (_after_marker(file, marker, max(at, first)) for at in (split.start, split.end))
            file.seek(start)
            return header, marker, Cursor(file.read(end - start), start)

    def _count(self, split: Split) -> int:
        return sum(rows.length for part in split.parts() for rows in self.read(part, Request(())))

    def measure(self, path: Path) -> FileStatistics:
        return FileStatistics(self._count(Split.whole(path)))


def _after_marker(file: BinaryIO, marker: bytes, position: int) -> int:
    """Return where the first marker that starts at or after `position` ends, or else the file."""
    while True:
        file.seek(position)
        data = file.read(_SEARCH_BYTES + SYNC_BYTES)
        if (found := data.find(marker)) >= 0:
            return position + found + SYNC_BYTES
        if len(data) <= _SEARCH_BYTES:
            return position + len(data)
        position += _SEARCH_BYTES


class ContainerWriter(ABC):
    def __init__(self, path: Path, header: bytes) -> None:
        self.marker = os.urandom(SYNC_BYTES)
        self._path = path
        self.rows = self.raw_size = 0
        path.write_bytes(header + self.marker)

    @abstractmethod
    def blocks(self, columns: Sequence[pa.Array]) -> Iterator[bytes]: ...

    def write(self, columns: Sequence[pa.Array]) -> None:
        if len(columns[0]):
            with self._path.open("ab") as file:
                file.writelines(self.blocks(columns))
            self.rows += len(columns[0])

    def close(self) -> FileStatistics:
        return FileStatistics(self.rows, self.raw_size)
