"""Keeps the rows that wait between tasks: in memory while there is room, and in files beyond that."""

from __future__ import annotations

import errno
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from hiveplay.catalog.scratch import ScratchFolder
from hiveplay.errors import DataError
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.dictionaries import Dictionary, Encoded

_LINEAGE = " lineage"


class _Stored(NamedTuple):
    """Where in a file a batch lies. Its columns lie together, so that one read fetches a piece of a range."""

    path: Path
    schema: pa.Schema
    offset: int
    size: int
    #: For each column, the field that holds its values, or else its indexes into a dictionary in memory.
    fields: dict[str, tuple[int, Dictionary | None]]

    def load(self, length: int) -> Batch:
        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offset)
            arrays = pa.ipc.read_record_batch(file.read_buffer(self.size), self.schema)[:length].columns
        columns = {
            name: arrays[place] if dictionary is None else Encoded(dictionary, arrays[place])
            for name, (place, dictionary) in self.fields.items()
        }
        lineage = columns.pop(_LINEAGE, None)
        return Batch(columns, length, lineage)


class _Lease:
    """Frees the memory or the file of some chunks, as soon as nothing refers to any of them."""

    __slots__ = ("_free",)

    def __init__(self, free: Callable[[], object]) -> None:
        self._free = free

    def __reduce__(self) -> tuple[object, ...]:
        # Another process frees nothing of this one's.
        return type(None), ()

    def __del__(self) -> None:
        with suppress(OSError):
            self._free()


class Source(Protocol):
    def load(self, length: int) -> Batch: ...


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """Rows in memory, in a file, or with an engine's workers."""

    source: Batch | Source
    length: int
    #: In bytes.
    size: int
    lease: _Lease | None = None

    @staticmethod
    def of(batch: Batch) -> Chunk:
        return Chunk(batch, batch.length, batch.size)

    def first(self, count: int) -> Chunk:
        return replace(self, length=min(count, self.length))

    def load(self) -> Batch:
        source = self.source
        return source.slice(0, self.length) if isinstance(source, Batch) else source.load(self.length)

    def detached(self) -> Chunk:
        """Return a copy in memory that holds nothing but these rows, and so pickles small."""
        batch = self.load()
        columns = {name: pa.concat_arrays([column]) for name, column in batch.columns.items()}
        return Chunk(batch.with_columns(columns), self.length, self.size)


def in_parts(batch: Batch, lengths: Sequence[int]) -> list[Chunk]:
    """Cut a batch into chunks of so many rows. They share its memory, and its size in proportion."""
    size, starts = batch.size, accumulate(lengths, initial=0)
    return [
        Chunk(batch.slice(start, length), length, size * length // batch.length)
        for start, length in zip(starts, lengths, strict=False)
    ]


class Spool:
    """Any thread may use it. Its folder is made when first needed, and lasts as long as the spool."""

    def __init__(self, room: int, parent: Path | None = None, folder: Path | None = None) -> None:
        self._room = room
        #: The sizes that leases have given back. They take no lock, since they may end while it is held.
        self._freed: list[int] = []
        self._parent = parent
        self._folder = folder
        self._scratch: ScratchFolder | None = None
        #: How many bytes of the disk must stay free.
        self._floor: int | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        # A copy in another process shares the folder, and leaves its removal to this one.
        return Spool, (self._room, None, self._ready_folder())

    def keep(self, batch: Batch) -> Chunk:
        return self.keep_together([Chunk.of(batch)])[0]

    def keep_together(self, chunks: list[Chunk]) -> list[Chunk]:
        """Keep chunks that share their memory, until none of them is needed."""
        size = sum([chunk.size for chunk in chunks])
        with self._lock:
            while self._freed:
                self._room += self._freed.pop()
            if fits := size <= self._room:
                self._room -= size
        if fits:
            lease: _Lease | None = _Lease(partial(self._freed.append, size))
        else:
            chunks = self.store(chunks)
            stored = chunks[0].source
            assert isinstance(stored, _Stored)
            lease = _Lease(stored.path.unlink) if self._scratch else None
        return [Chunk(chunk.source, chunk.length, chunk.size, lease) for chunk in chunks]

    def store(self, chunks: list[Chunk]) -> list[Chunk]:
        """Move the chunks that are still in memory into one new file."""
        if not any(isinstance(chunk.source, Batch) for chunk in chunks):
            return chunks
        try:
            self._check_disk(sum([chunk.size for chunk in chunks if isinstance(chunk.source, Batch)]))
            handle, name = tempfile.mkstemp(".arrow", dir=self._ready_folder())
            with open(handle, "wb") as file:
                return [_append(chunk, Path(name), file) for chunk in chunks]
        except OSError as error:
            hint = (
                "Does a join lack its condition? If not, free some disk space, "
                "point TMPDIR at a larger disk, or raise --memory."
            )
            raise DataError(f"Rows could not be spilled to disk: {error.strerror}", hint=hint) from error

    @contextmanager
    def emptied_on_failure(self) -> Iterator[None]:
        """The traceback of a failed run keeps its spool alive, but must not keep the files."""
        try:
            yield
        except BaseException:
            if self._scratch:
                self._scratch.remove()
            raise

    def _check_disk(self, size: int) -> None:
        """Stop while a tenth of the disk is free, or half of what was free at first if that is less."""
        disk = shutil.disk_usage(folder := self._ready_folder())
        if self._floor is None:
            self._floor = min(disk.total // 10, disk.free // 2)
        if disk.free - size < self._floor:
            problem = f"only {disk.free >> 20:,} MB are left on the disk of {folder.parent.parent}"
            raise OSError(errno.ENOSPC, problem)

    def _ready_folder(self) -> Path:
        with self._lock:
            if self._folder is None:
                self._scratch = ScratchFolder(self._parent)
                self._folder = self._scratch.path
            return self._folder


def _append(chunk: Chunk, path: Path, file: BinaryIO) -> Chunk:
    if not isinstance(batch := chunk.source, Batch):
        return chunk
    columns = batch.stored if batch.lineage is None else {**batch.stored, _LINEAGE: batch.lineage}
    arrays: dict[int, pa.Array] = {}
    fields = {}
    for name, column in columns.items():
        array, dictionary = (
            (column.indexes, column.dictionary) if isinstance(column, Encoded) else (column, None)
        )
        arrays.setdefault(id(array), array)
        fields[name] = list(arrays).index(id(array)), dictionary
    stored = pa.RecordBatch.from_arrays(list(arrays.values()), list(map(str, range(len(arrays)))))
    source = _Stored(path, stored.schema, file.tell(), file.write(stored.serialize()), fields)
    return Chunk(source, chunk.length, chunk.size)


_Sized = TypeVar("_Sized")


def pack(
    chunks: Iterable[_Sized], size: int, measure: Callable[[_Sized], int] = attrgetter("size")
) -> Iterator[list[_Sized]]:
    """Yield the chunks in order, in lists of about `size` bytes."""
    pending: list[_Sized] = []
    filled = 0
    for chunk in chunks:
        if pending and filled + measure(chunk) > size:
            yield pending
            pending, filled = [], 0
        pending.append(chunk)
        filled += measure(chunk)
    if pending:
        yield pending


def pack_rows(chunks: Iterable[Chunk], rows: int) -> Iterator[list[Chunk]]:
    return pack(chunks, rows, attrgetter("length"))
