"""Keeps the rows that wait between tasks: in memory while there is room, and in files beyond that."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pyarrow as pa

from hiveplay.errors import DataError
from hiveplay.executor.batch import Batch

_LINEAGE = " lineage"


@dataclass(frozen=True, slots=True, eq=False)
class Chunk:
    """Some rows of a batch, or of an Arrow file that holds one."""

    source: Batch | Path
    length: int
    #: In bytes.
    size: int
    start: int = 0

    @staticmethod
    def of(batch: Batch) -> Chunk:
        return Chunk(batch, batch.length, batch.size)

    def slice(self, start: int, length: int) -> Chunk:
        length = min(length, self.length - start)
        return replace(self, start=self.start + start, length=length, size=self.size * length // self.length)

    def load(self) -> Batch:
        if isinstance(self.source, Batch):
            return self.source.slice(self.start, self.length)
        with pa.memory_map(str(self.source)) as file:
            stored = pa.ipc.open_file(file).get_batch(0)
        if self.length < len(stored):
            # A copy lets go of the file. Hundreds are read for one range, and mapped pages count as memory.
            stored = pa.concat_batches([stored.slice(self.start, self.length)])
        columns = dict(zip(stored.schema.names, stored.columns, strict=True))
        lineage = columns.pop(_LINEAGE, None)
        return Batch(columns, self.length, lineage)

    def detached(self) -> Chunk:
        """Return a copy in memory that holds nothing but these rows, and so pickles small."""
        batch = self.load()
        columns = {name: pa.concat_arrays([column]) for name, column in batch.columns.items()}
        return Chunk(batch.with_columns(columns), self.length, self.size)


class Spool:
    """Any thread may use it. Its folder is made when first needed, and lasts as long as the spool."""

    def __init__(self, room: int, parent: Path | None = None, folder: Path | None = None) -> None:
        self._room = room
        self._parent = parent
        self._folder = folder
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        # A copy in another process shares the folder, and leaves its removal to this one.
        return Spool, (self._room, None, self._ready_folder())

    def keep(self, batch: Batch) -> Chunk:
        chunk = Chunk.of(batch)
        with self._lock:
            if chunk.size <= self._room:
                self._room -= chunk.size
                return chunk
        return replace(chunk, source=self._write(batch))

    def storer(self) -> Callable[[Chunk], Chunk]:
        """Return a function that moves chunks into files, the chunks of one batch into the same."""
        write = cache(self._write)
        return lambda c: replace(c, source=write(c.source)) if isinstance(c.source, Batch) else c

    def release(self, chunks: Iterable[Chunk]) -> None:
        """Give back the room of chunks that `keep` returned."""
        for chunk in chunks:
            if isinstance(chunk.source, Batch):
                with self._lock:
                    self._room += chunk.size
                continue
            try:
                chunk.source.unlink()
            except PermissionError:
                # Windows keeps a file that is still mapped. It goes with the folder.
                continue

    def _write(self, batch: Batch) -> Path:
        columns = batch.columns if batch.lineage is None else {**batch.columns, _LINEAGE: batch.lineage}
        stored = pa.RecordBatch.from_pydict(columns)
        try:
            handle, name = tempfile.mkstemp(".arrow", dir=self._ready_folder())
            os.close(handle)
            with pa.ipc.new_file(name, stored.schema) as file:
                file.write_batch(stored)
        except OSError as error:
            hint = "Free some disk space, point TMPDIR at a larger disk, or raise --memory."
            raise DataError(f"Rows could not be spilled to disk: {error}", hint=hint) from error
        return Path(name)

    def _ready_folder(self) -> Path:
        with self._lock:
            if self._folder is None:
                if self._parent:
                    self._parent.mkdir(parents=True, exist_ok=True)
                self._folder = Path(tempfile.mkdtemp(prefix="hiveplay-spool-", dir=self._parent))
                weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            return self._folder


def pack(chunks: Iterable[Chunk], size: int) -> Iterator[list[Chunk]]:
    """Yield the chunks in order, in lists of about `size` bytes."""
    pending: list[Chunk] = []
    filled = 0
    for chunk in chunks:
        if pending and filled + chunk.size > size:
            yield pending
            pending, filled = [], 0
        pending.append(chunk)
        filled += chunk.size
    if pending:
        yield pending
