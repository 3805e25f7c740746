"""Keep a file's columns as text, on disk, until their types are known."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa


@dataclass(frozen=True)
class Stored:
    """An array in a scratch file."""

    file: IO[bytes]
    schema: pa.Schema
    start: int
    size: int

    @staticmethod
    def of(array: pa.Array, file: IO[bytes]) -> Stored:
        batch = pa.record_batch([array], names=[""])
        start = file.seek(0, os.SEEK_END)
        return Stored(file, batch.schema, start, file.write(batch.serialize()))

    def load(self) -> pa.Array:
        self.file.seek(self.start)
        return pa.ipc.read_record_batch(pa.py_buffer(self.file.read(self.size)), self.schema).column(0)


@dataclass(frozen=True)
class Places:
    """Where a chunk's rows are in their file."""

    numbers: Stored
    #: What comes before a number, such as "line".
    label: str

    def at(self, row: int) -> str:
        return f"{self.label} {self.numbers.load()[row].as_py()}"


class TextColumn:
    """Strings in chunks."""

    def __init__(self) -> None:
        self.chunks: list[Stored] = []
        self.places: list[Places] = []

    def add(self, texts: pa.Array, places: Places) -> None:
        self.chunks.append(Stored.of(texts, places.numbers.file))
        self.places.append(places)

    def __iter__(self) -> Iterator[pa.Array]:
        return (chunk.load() for chunk in self.chunks)
