"""Text files as blocks of whole lines, cut the way Hadoop's TextInputFormat cuts them.

A line ends at LF, CR or CRLF, and belongs to the split in which it starts. Hadoop drops a UTF-8 BOM.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hiveplay.errors import DataError
from hiveplay.formats.compression import decompressed, is_compressed
from hiveplay.formats.model import SPLIT_BYTES, Split
from hiveplay.formats.text.counting import occurrences

_LINE_END = re.compile(rb"\r\n?|\n")
_START_OF_ROW = re.compile(rb"\n(?![\r\n])")
_PEEK_BYTES = 4096


@dataclass(frozen=True)
class Block:
    """Whole lines, each with its end. Only a file's last line may lack one."""

    data: bytes
    path: Path
    #: Where `data` starts in the file, once that is decompressed.
    offset: int = 0
    #: Counts the lines before these, which may mean reading all of them. None if the file is not text.
    count_earlier_lines: Callable[[], int] | None = int
    #: Whether these are the file's first rows.
    is_first: bool = True
    #: What ends a line, if not the usual.
    terminator: bytes | None = None

    @cached_property
    def lines(self) -> list[bytes]:
        if self.terminator is None:
            return self.data.splitlines()
        return self.data.removesuffix(self.terminator).split(self.terminator) if self.data else []

    @cached_property
    def first_line(self) -> int:
        return (self.count_earlier_lines or int)() + 1

    def line_starts(self) -> list[int]:
        """Return where in `data` each line starts, and lastly where the data ends."""
        if self.terminator is None:
            sizes = [len(line) for line in self.data.splitlines(keepends=True)]
        else:
            sizes = [len(line) + len(self.terminator) for line in self.lines]
        return list(accumulate(sizes, initial=0))

    def pieces(self, size: int) -> Iterator[Block]:
        """Cut the block into smaller ones of about `size` bytes, of which none starts with a blank line."""
        start = 0
        while start < len(self.data):
            cut = None if self.terminator else _START_OF_ROW.search(self.data, start + size)
            end = cut.end() if cut else len(self.data)
            yield replace(
                self,
                data=self.data[start:end],
                offset=self.offset + start,
                count_earlier_lines=partial(self._lines_until, start),
                is_first=self.is_first and not start,
            )
            start = end

    def _lines_until(self, position: int) -> int:
        return self.first_line - 1 + _line_ends(self.data[:position])

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.first_line + row}" if self.count_earlier_lines else str(self.path)


class Framing(NamedTuple):
    """Which parts of a text file are rows."""

    header_lines: int = 0
    footer_lines: int = 0
    terminator: bytes | None = None

    @staticmethod
    def of(options: Mapping[str, str]) -> Framing:
        return Framing(
            _count(options, "skip.header.line.count"),
            _count(options, "skip.footer.line.count"),
            options.get("textinputformat.record.delimiter", "").encode() or None,
        )

    def is_splittable(self, path: Path) -> bool:
        return not (self.footer_lines or self.terminator or is_compressed(path))


def _count(options: Mapping[str, str], key: str) -> int:
    try:
        return max(int(options.get(key, "0")), 0)
    except ValueError:
        detail = f'java.lang.NumberFormatException: For input string: "{options[key]}"'
        raise DataError(detail, hint=f"The table's property '{key}' must be a number.") from None


def blocks(split: Split, framing: Framing) -> Iterator[Block]:
    if framing.is_splittable(split.path) and split.end - split.start <= SPLIT_BYTES:
        return _block_of_split(split, framing.header_lines)
    return _without_footer(_blocks_of_file(split.path, framing), framing.footer_lines)


def _block_of_split(split: Split, header_lines: int) -> Iterator[Block]:
    path = split.path
    with path.open("rb") as file:
        body = 0
        for _ in range(min(header_lines, split.file_size)):
            body = _end_of_line(file, body)
        start = max(body, _end_of_line(file, split.start - 1) if split.start else 0)
        end = split.file_size if split.end == split.file_size else _end_of_line(file, split.end - 1)
        file.seek(start)
        data = file.read(max(end - start, 0))
    if data:
        yield _without_bom(Block(data, path, start, lambda: _lines_before(path, start), start == body))


def _end_of_line(file: BinaryIO, position: int) -> int:
    """Return where the next line starts, after the one that holds the byte at `position`."""
    while True:
        file.seek(position)
        # The extra byte tells a CR from a CRLF.
        data = file.read(_PEEK_BYTES + 1)
        end = _LINE_END.search(data)
        if end and end.start() < _PEEK_BYTES:
            return position + end.end()
        if len(data) <= _PEEK_BYTES:
            return position + len(data)
        position += _PEEK_BYTES


def _without_bom(block: Block) -> Block:
    if block.offset == 0 and block.data.startswith(BOM_UTF8):
        return replace(block, data=block.data[len(BOM_UTF8) :], offset=len(BOM_UTF8))
    return block


def _line_ends(data: bytes) -> int:
    return occurrences(data, b"\n") + occurrences(data, b"\r") - occurrences(data, b"\r\n")


def _lines_before(path: Path, offset: int) -> int:
    status = path.stat()
    version = (status.st_ino, status.st_mtime_ns, status.st_size)
    starts = range(0, offset, SPLIT_BYTES)
    return sum(_line_ends_between(path, version, start, min(start + SPLIT_BYTES, offset)) for start in starts)


@lru_cache(maxsize=4096)
def _line_ends_between(path: Path, version: object, start: int, end: int) -> int:
    """Remembered, or numbering the lines of every split would read a file once for each."""
    with path.open("rb") as file:
        file.seek(start)
        data = file.read(end - start)
        return _line_ends(data) - (data.endswith(b"\r") and file.read(1) == b"\n")


def _blocks_of_file(path: Path, framing: Framing) -> Iterator[Block]:
    terminator = framing.terminator
    offset = earlier = 0
    is_first = True
    for data in _whole_lines(decompressed(path), terminator):
        block = _without_bom(Block(data, path, offset, earlier.__int__, is_first, terminator))
        if earlier < framing.header_lines:
            block = _cut(block, framing.header_lines - earlier)[1]
        if block.data:
            yield block
            is_first = False
        offset += len(data)
        earlier += data.count(terminator) if terminator else _line_ends(data)


def _whole_lines(chunks: Iterator[bytes], terminator: bytes | None) -> Iterator[bytes]:
    pending = b""
    for chunk in chunks:
        pending += chunk
        if terminator:
            end = len(pending) - len(pending.split(terminator)[-1])
        else:
            # A CR at the very end may be half of a CRLF.
            end = max(pending.rfind(b"\n"), pending.rfind(b"\r", 0, -1)) + 1
        if end:
            yield pending[:end]
            pending = pending[end:]
    if pending:
        yield pending


def _cut(block: Block, count: int) -> tuple[Block, Block]:
    """Return the first `count` lines, and the rest."""
    count = min(count, len(block.lines))
    at = block.line_starts()[count]
    earlier = block.first_line - 1 + count
    rest = replace(block, data=block.data[at:], offset=block.offset + at, count_earlier_lines=earlier.__int__)
    return replace(block, data=block.data[:at]), rest


def _without_footer(source: Iterator[Block], footer_lines: int) -> Iterator[Block]:
    if not footer_lines:
        yield from source
        return
    held: Block | None = None
    for block in source:
        joined = replace(held, data=held.data + block.data) if held else block
        body, held = _cut(joined, max(len(joined.lines) - footer_lines, 0))
        if body.data:
            yield body
            held = replace(held, is_first=False)
