"""What the formats with a row on each line share: framing, compression, line numbers and writing."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Value
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.formats.compression import compressor
from hiveplay.formats.model import FileStatistics, Layout, Request, Rows, Split
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.lines import Block, Framing, blocks
from hiveplay.formats.text.losses import Losses, Trap
from hiveplay.vectors.columns import content, content_buffer, to_array


class LineFormat(ABC):
    evolves_schema = False
    #: Only some of Hive's SerDes report a rawDataSize: the bytes of the lines, without their ends.
    counts_raw_size = False
    is_text = True
    #: How much text makes a batch. Python takes a while over it, during which a task cannot be cancelled.
    batch_bytes = 1 << 20

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.framing = Framing.of(layout.options)

    @abstractmethod
    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        """Return one row for each line."""

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        """Return each row as UTF-8 bytes, without a line's end."""
        raise UnsupportedError(f"writing with {self.layout.storage.serde}")

    def traps(self, level: int) -> Iterable[Trap]:
        """Return what does not read back from a string that is nested so deep. A column's `level` is 1."""
        return ()

    def to_file_encoding(self, lines: pa.Array) -> pa.Array:
        return lines

    def is_splittable(self, path: Path) -> bool:
        return self.framing.is_splittable(path)

    def read(self, split: Split, request: Request) -> Iterator[Rows]:
        if self.framing.footer_lines > int(self.layout.options.get("hive.file.max.footer", sys.maxsize)):
            raise DataError("footer number exceeds the limit defined in hive.file.max.footer")
        for block in blocks(split, self.framing):
            for piece in block.pieces(self.batch_bytes):
                rows = self.decode(piece, request.wanted, Advisor(self.layout, piece, request.warn))
                if request.lines:
                    rows.lines = pa.arange(piece.first_line, piece.first_line + rows.length)
                if request.offsets:
                    rows.offsets = pa.array(
                        [piece.offset + at for at in piece.line_starts()[:-1]], pa.int64()
                    )
                yield rows

    def open_writer(self, path: Path) -> LineWriter:
        return LineWriter(path, self)

    def measure(self, path: Path) -> FileStatistics:
        rows = raw_size = 0
        for block in blocks(Split.whole(path), self.framing):
            rows += len(block.lines)
            raw_size += sum(map(len, block.lines))
        return FileStatistics(rows, raw_size * self.counts_raw_size)

    def rows_of(self, records: Sequence[Sequence[Value]], wanted: Sequence[int]) -> Rows:
        """Turn records of Python values, each with all of the layout's columns, into columns."""
        types = self.layout.types
        return Rows(
            [to_array([record[index] for record in records], types[index]) for index in wanted], len(records)
        )


def join_fields(fields: Sequence[pa.Array], separator: bytes) -> pa.Array:
    """Return a line for each row of these binary columns, which hold no NULL."""
    return pc.binary_join_element_wise(*fields, pa.scalar(separator, pa.binary()))


def join_lines(lines: pa.Array) -> bytes:
    return content(pc.binary_join_element_wise(lines, b"", b"\n"))


class LineWriter:
    def __init__(self, path: Path, format: LineFormat) -> None:
        self._format = format
        self._path = path
        self._compressor = compressor(path)
        self._rows = self._raw_size = 0
        self._losses = Losses(format.layout, format.traps)
        path.write_bytes(b"")

    def write(self, columns: Sequence[pa.Array]) -> None:
        if not (length := len(columns[0])):
            return
        lines = self._format.encode(columns)
        self._losses.check(columns)
        self._rows += length
        self._raw_size += content_buffer(lines).size
        data = join_lines(self._format.to_file_encoding(lines))
        self._append(self._compressor.compress(data) if self._compressor else data)

    def close(self) -> FileStatistics:
        if self._compressor:
            self._append(self._compressor.flush())
        return FileStatistics(
            self._rows, self._raw_size * self._format.counts_raw_size, self._losses.warnings
        )

    def _append(self, data: bytes) -> None:
        # An insert may write thousands of partitions at once, more than a process may keep open.
        with self._path.open("ab") as file:
            file.write(data)
