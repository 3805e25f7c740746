"""RCFile: row groups, in which a column is its fields one after another, with their lengths apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.formats.compression import Codec, codec_of_class
from hiveplay.formats.containers import bytewise
from hiveplay.formats.containers import hadoop_header as hadoop
from hiveplay.formats.containers.container import BATCH_BYTES, Container, ContainerWriter, Cursor, sized, vint
from hiveplay.formats.containers.hadoop_header import SYNC_ESCAPE, int32
from hiveplay.formats.model import Layout, Request, Rows
from hiveplay.formats.sniffing.signatures import RCFILE
from hiveplay.vectors.columns import content, null_where, nulls, offsets_of
from hiveplay.vectors.indexes import ONE, ZERO, run_numbers, sizes_of

_COLUMN_COUNT = "hive.io.rcfile.column.number"
#: A run of empty fields takes no room, so only this bounds what a damaged count may cost.
_MOST_ROWS = 1 << 26


class FieldSerDe(Protocol):
    """Turns a column's fields, none of which is NULL, into values and back."""

    def parse(self, fields: pa.Array, index: int) -> pa.Array: ...

    def print(self, values: pa.Array, index: int) -> pa.Array: ...


@dataclass(frozen=True)
class _Header:
    codec: Codec | None
    width: int


class RcFile(Container[_Header]):
    kind = RCFILE

    def __init__(self, layout: Layout, serde: FieldSerDe) -> None:
        super().__init__(layout)
        self._serde = serde

    def read_header(self, cursor: Cursor) -> _Header:
        if is_old := cursor.take(4).startswith(b"SEQ"):
            _key_class, _value_class = cursor.sized(), cursor.sized()
        codec, metadata = hadoop.read_codec_and_metadata(cursor, bool(cursor.take(1 + is_old)[0]))
        if not (width := metadata.get(_COLUMN_COUNT.encode(), b"")).isdigit():
            raise OSError("its header lacks the number of columns")
        return _Header(codec, int(width))

    def read_blocks(
        self, header: _Header, marker: bytes, cursor: Cursor, path: Path, request: Request
    ) -> Iterator[Rows]:
        unpack = header.codec.decompress if header.codec else bytes
        while cursor.remaining:
            offset = cursor.position
            if cursor.take(4) == SYNC_ESCAPE:
                cursor.expect(marker)
                continue
            _plain_key_length = cursor.integer()
            key = Cursor(unpack(cursor.take(cursor.integer())))
            if not 0 <= (count := key.vint()) <= _MOST_ROWS:
                raise OSError(f"the row group at byte {offset} is damaged")
            stored = []
            for _ in range(header.width):
                size, _plain_size, runs = key.vint(), key.vint(), key.sized()
                stored.append((cursor.take(size), runs))
            columns = [
                self._serde.parse(bytewise.cut(unpack(stored[at][0]), _lengths(stored[at][1], count)), at)
                if at < header.width
                else nulls(count, self.layout.types[at])
                for at in request.wanted
            ]
            yield Rows(columns, count, offsets=pa.repeat(offset, count) if request.offsets else None)

    def open_writer(self, path: Path) -> ContainerWriter:
        return _Writer(path, self.layout, self._serde)


def _lengths(runs: bytes, count: int) -> pa.Array:
    """A negative number ~n repeats the length before it n more times."""
    numbers = bytewise.read_vints(runs)
    is_repeat = pc.less(numbers, ZERO)
    times = pc.if_else(is_repeat, pc.bit_wise_not(numbers), ONE)
    if (pc.sum(times).as_py() or 0) != count or (len(numbers) and is_repeat[0].as_py()):
        raise OSError("a column has other rows than its row group")
    if not is_repeat.true_count:
        return numbers
    return pc.fill_null_forward(null_where(is_repeat, numbers)).take(run_numbers(offsets_of(times)))


def _runs(fields: pa.Array) -> bytes:
    runs = pc.run_end_encode(pc.binary_length(fields))
    repeats = pc.subtract(sizes_of(pa.concat_arrays([pa.array([0], pa.int32()), runs.run_ends])), ONE)
    marks = pc.if_else(pc.equal(repeats, ZERO), bytewise.EMPTY, bytewise.vints(pc.bit_wise_not(repeats)))
    return content(bytewise.joined(bytewise.vints(runs.values), marks))


class _Writer(ContainerWriter):
    def __init__(self, path: Path, layout: Layout, serde: FieldSerDe) -> None:
        codec, metadata = hadoop.chosen_codec(layout), {_COLUMN_COUNT: str(len(layout.columns))}
        super().__init__(path, b"RCF\x01" + bytes([bool(codec)]) + hadoop.codec_and_metadata(codec, metadata))
        self._serde, self._pack = serde, codec_of_class(codec).compress if codec else bytes

    def blocks(self, columns: Sequence[pa.Array]) -> Iterator[bytes]:
        fields = [self._serde.print(values, index) for index, values in enumerate(columns)]
        count, size = len(fields[0]), sum(map(len, map(content, fields)))
        self.raw_size += size
        step = max(BATCH_BYTES * count // max(size, 1), 1)
        for start in range(0, count, step):
            if self.rows or start:
                yield SYNC_ESCAPE + self.marker
            yield self._row_group([column[start : start + step] for column in fields])

    def _row_group(self, columns: Sequence[pa.Array]) -> bytes:
        key, values = vint(len(columns[0])), []
        for fields in columns:
            values.append(self._pack(plain := content(fields)))
            key += vint(len(values[-1])) + vint(len(plain)) + sized(_runs(fields))
        packed_key = self._pack(key)
        lengths = len(key) + sum(map(len, values)), len(key), len(packed_key)
        return b"".join([*map(int32, lengths), packed_key, *values])
