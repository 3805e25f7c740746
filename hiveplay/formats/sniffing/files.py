"""Find the columns and the rows of a file that no table describes."""

from __future__ import annotations

import re
from codecs import iterdecode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import pyarrow as pa

from hiveplay.datatypes.types import STRING, VOID, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.formats.columnar.file_types import hive_type
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.compression import decompressed
from hiveplay.formats.sniffing import signatures
from hiveplay.formats.sniffing.documents import discover_documents
from hiveplay.formats.sniffing.model import Discovered, Unreadable, Warn, column_names
from hiveplay.formats.sniffing.separated import discover_separated

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
#: So much text is in Python's hands at once.
_PIECE_BYTES = 1 << 20
#: Text beyond this waits on disk while its types are found.
_MEMORY_BYTES = 16 << 20


@contextmanager
def discover(path: Path, warn: Warn) -> Iterator[Discovered]:
    with SpooledTemporaryFile(_MEMORY_BYTES) as scratch:
        yield _discover(path, scratch, warn)


def _discover(path: Path, scratch: IO[bytes], warn: Warn) -> Discovered:
    kind = signatures.kind_of_file(path)
    if kind is signatures.PARQUET:
        from hiveplay.formats.columnar.parquet_file import ParquetFile

        parquet = ParquetFile(path)
        batches = parquet.read(range(len(parquet.groups)), range(len(parquet.names)))
        return from_schema(parquet.schema, batches, warn)
    if kind is signatures.ORC:
        from hiveplay.formats.columnar.orc import open_orc, read_stripes

        orc = open_orc(path)
        batches = read_stripes(orc, path, range(orc.nstripes), list(range(len(orc.schema))))
        return from_schema(orc.schema, batches, warn)
    if kind := signatures.kind_of(next(decompressed(path), b"")):
        raise Unreadable(f"it is {kind.description}", kind.cure)
    text = partial(_text, path)
    start = next(text(), "")
    if start[:1000].count("\0") * 4 > len(start[:1000]):
        raise Unreadable("it is full of NUL bytes, as UTF-16 text is", "Save it as UTF-8.")
    if _JSON_SUFFIXES & {suffix.lower() for suffix in path.suffixes} or _JSON_START.match(start):
        return discover_documents(text, scratch, warn)
    return discover_separated(text, scratch, warn)


def _text(path: Path) -> Iterator[str]:
    pieces = (
        chunk[start : start + _PIECE_BYTES]
        for chunk in decompressed(path)
        for start in range(0, len(chunk), _PIECE_BYTES)
    )
    line = 1
    try:
        for piece in iterdecode(pieces, "utf-8-sig"):
            yield piece
            line += piece.count("\n")
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        cure = "Save it as UTF-8, or declare a table with the SerDe property 'serialization.encoding'."
        raise Unreadable(f"line {line} is not UTF-8 text", cure) from None


def from_schema(schema: pa.Schema, batches: Iterable[tuple[int, list[pa.Array]]], warn: Warn) -> Discovered:
    if not len(schema):
        raise Unreadable("it has no columns")
    found = [hive_type(type) for type in schema.types]
    columns = [
        Field(name, _declarable(type)) for name, type in zip(column_names(schema.names), found, strict=True)
    ]
    for column, type in zip(columns, schema.types, strict=True):
        if pa.types.is_time(type) or pa.types.is_duration(type):
            warn(
                f"{column.name} counts the unit {type.unit}, since Hive has no type for a time or a duration."
            )
    fitted = (
        [evolve(array, type, column.type) for array, type, column in zip(arrays, found, columns, strict=True)]
        for _, arrays in batches
    )
    return Discovered(columns, fitted)


def _declarable(type: HiveType) -> HiveType:
    match type:
        case ArrayType():
            return ArrayType(_declarable(type.element))
        case MapType():
            return MapType(_declarable(type.key), _declarable(type.value))
        case StructType():
            names = column_names([field.name for field in type.fields])
            return StructType(
                tuple([Field(n, _declarable(f.type)) for n, f in zip(names, type.fields, strict=True)])
            )
    return STRING if type == VOID else type
