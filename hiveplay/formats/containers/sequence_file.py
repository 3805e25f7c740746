"""Hadoop's SequenceFile. Hive ignores the keys, and gives each value to the SerDe as if it were a line."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.errors import UnsupportedError
from hiveplay.formats.compression import Codec, codec_of_class
from hiveplay.formats.containers import bytewise
from hiveplay.formats.containers import hadoop_header as hadoop
from hiveplay.formats.containers.container import (
    BLOCK_BYTES,
    CUT_SHORT,
    SYNC_BYTES,
    Container,
    ContainerWriter,
    Cursor,
    sized,
    vint,
)
from hiveplay.formats.containers.hadoop_header import SYNC_ESCAPE, int32
from hiveplay.formats.model import FileStatistics, Layout, Request, Rows, Split
from hiveplay.formats.sniffing.signatures import SEQUENCE_FILE
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.losses import Losses
from hiveplay.vectors.columns import content, patch
from hiveplay.vectors.indexes import number

_TEXT, _BYTES = b"org.apache.hadoop.io.Text", b"org.apache.hadoop.io.BytesWritable"
_LENGTHS = struct.Struct(">ii")
#: An empty BytesWritable.
_KEY = int32(0)
_BATCH_RECORDS = 1 << 16

#: Serialized values, and where each one's record or block starts.
_Values: TypeAlias = "tuple[pa.Array, Sequence[int]]"


@dataclass(frozen=True)
class _Header:
    value_class: bytes
    codec: Codec | None
    #: Whether it compresses many records at once, and not each value by itself.
    has_blocks: bool


class SequenceFile(Container[_Header]):
    kind = SEQUENCE_FILE

    def __init__(self, layout: Layout, serde: LineFormat) -> None:
        super().__init__(layout)
        self._serde = serde

    def read_header(self, cursor: Cursor) -> _Header:
        _magic, _key_class, value_class = cursor.take(4), cursor.sized(), cursor.sized()
        is_compressed, has_blocks = map(bool, cursor.take(2))
        codec, _ = hadoop.read_codec_and_metadata(cursor, is_compressed)
        if value_class not in (_TEXT, _BYTES):
            raise UnsupportedError(
                f"a SequenceFile of {value_class.decode(errors='replace')!r}",
                hint="Its values must be Text or BytesWritable. Sqoop can also write Avro or Parquet.",
            )
        return _Header(value_class, codec, has_blocks)

    def read_blocks(
        self, header: _Header, marker: bytes, cursor: Cursor, path: Path, request: Request
    ) -> Iterator[Rows]:
        for values, offsets in _values(header, marker, cursor):
            block = _as_block(values, path)
            rows = self._serde.decode(block, request.wanted, Advisor(self.layout, block, request.warn))
            rows.offsets = pa.array(offsets, pa.int64()) if request.offsets else None
            yield rows

    def measure(self, path: Path) -> FileStatistics:
        rows = size = 0
        for split in Split.whole(path).parts():
            for values, _ in _values(*self.open(split)):
                rows, size = rows + len(values), size + len(content(values))
        return FileStatistics(rows, size * self._serde.counts_raw_size)

    def open_writer(self, path: Path) -> ContainerWriter:
        return _Writer(path, self._serde)


def _values(header: _Header, marker: bytes, cursor: Cursor) -> Iterator[_Values]:
    """Yield the values without the lengths that they start with."""
    codec = header.codec
    source = (
        _blocks(cursor, marker, codec) if codec and header.has_blocks else _records(cursor, marker, codec)
    )
    for values, offsets in source:
        if header.value_class == _BYTES:
            yield _without_first(values, 4), offsets
            continue
        heads, values = bytewise.first_bytes(values), _without_first(values, 1)
        for extra in range(1, 5):
            values = patch(
                values, pc.equal(heads, -112 - extra), values, partial(_without_first, count=extra)
            )
        yield values, offsets


def _without_first(values: pa.Array, count: int) -> pa.Array:
    return pc.binary_replace_slice(values, 0, count, b"")


def _records(cursor: Cursor, marker: bytes, codec: Codec | None) -> Iterator[_Values]:
    """A record is its length, that of its key, the key and the value."""
    first, data = cursor.position, cursor.take(cursor.remaining)
    at, last, lengths_at = 0, len(data) - _LENGTHS.size, _LENGTHS.unpack_from
    while at < len(data):
        values, offsets = [], []
        for _ in range(_BATCH_RECORDS):
            if at > last:
                break
            length, key_length = lengths_at(data, at)
            if 0 <= key_length <= length:
                offsets.append(first + at)
                values.append(data[at + 8 + key_length : (at := at + 8 + length)])
            elif data.startswith(SYNC_ESCAPE + marker, at):
                at += len(SYNC_ESCAPE) + SYNC_BYTES
            else:
                raise OSError(f"the record at byte {first + at} is damaged")
        if at > last and at != len(data):
            raise EOFError(CUT_SHORT)
        if values:
            yield pa.array(list(map(codec.decompress, values)) if codec else values, pa.binary()), offsets


def _blocks(cursor: Cursor, marker: bytes, codec: Codec) -> Iterator[_Values]:
    """A block is its number of records, the keys' lengths, the keys, the values' lengths and the values."""
    while cursor.remaining:
        offset, count = cursor.position, cursor.vint()
        if count == -1:
            # No count, but the first byte of the escape.
            cursor.expect(SYNC_ESCAPE[1:] + marker)
            continue
        *_, lengths, data = [cursor.sized() for _ in range(4)]
        values = bytewise.cut(codec.decompress(data), bytewise.read_vints(codec.decompress(lengths)))
        if len(values) != count:
            raise OSError(f"the block at byte {offset} is damaged")
        yield values, [offset] * count


def _as_block(values: pa.Array, path: Path) -> Block:
    """A value may hold line breaks, and then something else must end the lines."""
    data = content(values)
    terminator = b"\0" + os.urandom(16).hex().encode() if b"\n" in data or b"\r" in data else None
    lines = content(bytewise.joined(values, bytewise.constant(terminator or b"\n")))
    return Block(lines, path, offset=-1, count_earlier_lines=None, is_first=False, terminator=terminator)


class _Writer(ContainerWriter):
    """Compresses whole blocks, which is Hadoop's BLOCK compression."""

    def __init__(self, path: Path, serde: LineFormat) -> None:
        codec = hadoop.chosen_codec(serde.layout)
        classes = sized(_BYTES) + sized(_TEXT if serde.is_text else _BYTES)
        flags = bytes([bool(codec)] * 2)
        super().__init__(path, b"SEQ\x06" + classes + flags + hadoop.codec_and_metadata(codec, {}))
        self._serde, self._codec = serde, codec_of_class(codec) if codec else None
        self._losses = Losses(
            serde.layout, lambda level: [trap for trap in serde.traps(level) if not trap.needs_lines]
        )

    def blocks(self, columns: Sequence[pa.Array]) -> Iterator[bytes]:
        serde = self._serde
        lines = serde.to_file_encoding(serde.encode(columns))
        self._losses.check(columns)
        self.raw_size += len(content(lines)) * serde.counts_raw_size
        sizes = pc.binary_length(lines)
        values = bytewise.joined(
            bytewise.vints(sizes) if serde.is_text else bytewise.big_endian(sizes), lines
        )
        for block in bytewise.blocks_of(values, BLOCK_BYTES):
            if self._codec or self.rows or block.offset:
                yield SYNC_ESCAPE + self.marker
            sizes = bytewise.sizes(block)
            if self._codec:
                keys = [vint(len(_KEY)) * len(block), _KEY * len(block)]
                parts = [*keys, content(bytewise.vints(sizes)), content(block)]
                yield vint(len(block)) + b"".join([sized(self._codec.compress(part)) for part in parts])
            else:
                lengths = bytewise.big_endian(pc.add(sizes, number(len(_KEY))).cast(pa.int32()))
                yield content(bytewise.joined(lengths, bytewise.constant(int32(len(_KEY)) + _KEY), block))

    def close(self) -> FileStatistics:
        return FileStatistics(self.rows, self.raw_size, self._losses.warnings)
