"""A table of Avro files. Each file has its own schema, which is resolved to the table's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from pathlib import Path

import pyarrow as pa

from hiveplay.catalog.avro_schemas import Schema, SchemaError, parse_schema, schema_text
from hiveplay.errors import DataError
from hiveplay.formats.avro import blocks
from hiveplay.formats.avro.decoding import decode
from hiveplay.formats.avro.encoding import encode_record
from hiveplay.formats.avro.resolution import Mismatch, Resolver, find_member
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.containers.bytewise import blocks_of
from hiveplay.formats.containers.container import (
    BATCH_BYTES,
    BLOCK_BYTES,
    CUT_SHORT,
    Container,
    ContainerWriter,
    Cursor,
)
from hiveplay.formats.model import Layout, Request, Rows
from hiveplay.formats.sniffing.signatures import AVRO
from hiveplay.java.zones import time_zone
from hiveplay.vectors.columns import content

_ZONE_KEY = "writer.time.zone"


@dataclass(frozen=True)
class Header:
    text: str
    schema: Schema
    decompress: Callable[[bytes], bytes]
    zone: tzinfo | None


def read_header(cursor: Cursor) -> Header:
    metadata = blocks.read_metadata(cursor)
    text, zone = metadata.get("avro.schema", ""), metadata.get(_ZONE_KEY, "UTC")
    try:
        schema = parse_schema(text, is_of_file=True)
    except SchemaError as error:
        raise OSError(error.problem) from None
    _, decompress = blocks.codec(metadata.get("avro.codec", "null"))
    return Header(text, schema, decompress, None if zone == "UTC" else time_zone(zone))


class Avro(Container[Header]):
    evolves_schema = True
    kind = AVRO

    def __init__(self, layout: Layout, schema: Schema | None = None) -> None:
        super().__init__(layout)
        try:
            self._text = schema_text(layout.columns, layout.options, layout.name)
            self._schema = schema or parse_schema(self._text)
        except SchemaError as error:
            raise DataError(error.problem) from None

    def read_header(self, cursor: Cursor) -> Header:
        return read_header(cursor)

    def read_blocks(
        self, header: Header, marker: bytes, cursor: Cursor, path: Path, request: Request
    ) -> Iterator[Rows]:
        written, members = header.schema, self._schema.members
        resolver = Resolver(header.zone, partial(self._report_case, path, request))
        try:
            places = [find_member(written, member) for member in members]
            present = sorted({place for index in request.wanted if (place := places[index]) is not None})
            for data, count, offset in _batches(header, marker, cursor):
                found: dict[int | None, pa.Array] = dict(
                    zip(present, decode(data, count, written, present), strict=True)
                )
                columns = [
                    resolver.member(found.get(places[index]), written, members[index], count)
                    for index in request.wanted
                ]
                yield Rows(columns, count, offsets=pa.repeat(offset, count) if request.offsets else None)
        except Mismatch as error:
            hint = f"Its schema does not resolve to that of {self.layout.name}. .import shows its columns."
            raise DataError(f"Cannot read {path}: AvroTypeException: {error}", hint=hint) from None

    def _report_case(self, path: Path, request: Request, name: str, other: str) -> None:
        request.report(
            f"{self.layout.name} missing {name}",
            f"{path}: there is no field {name!r}, so it has its default. Avro tells it from the file's "
            f"{other!r}. Give the table the file's schema in 'avro.schema.literal'.",
        )

    def open_writer(self, path: Path) -> ContainerWriter:
        if len(self._schema.members) != len(self.layout.columns):
            raise DataError("Hive passed in a different number of fields than the schema expected")
        return _Writer(path, self.layout, self._text)


def _batches(header: Header, marker: bytes, cursor: Cursor) -> Iterator[tuple[bytes, int, int]]:
    """Yield the bytes of several blocks at once, their number of rows and where they start."""
    while cursor.remaining:
        data, count, offset = bytearray(), 0, cursor.position
        while cursor.remaining and len(data) < BATCH_BYTES:
            rows, packed = blocks.read_zigzag(cursor), cursor.take(blocks.read_zigzag(cursor))
            cursor.expect(marker)
            data += (plain := header.decompress(packed))
            if not 0 <= rows <= len(plain) + BLOCK_BYTES:
                raise OSError(CUT_SHORT)
            count += rows
        if count:
            yield bytes(data), count, offset


class _Writer(ContainerWriter):
    def __init__(self, path: Path, layout: Layout, text: str) -> None:
        is_compressed = layout.is_on("hive.exec.compress.output")
        codec = layout.options.get("avro.output.codec", "deflate") if is_compressed else "null"
        self._compress, _ = blocks.codec(codec)
        super().__init__(path, blocks.header({"avro.schema": text, "avro.codec": codec, _ZONE_KEY: "UTC"}))
        self._schema, self._types = parse_schema(text), layout.types

    def blocks(self, columns: Sequence[pa.Array]) -> Iterator[bytes]:
        # CREATE TABLE AS hands over the query's own types.
        stored = [member.schema.type for member in self._schema.members]
        records = encode_record(list(map(evolve, columns, self._types, stored)), self._schema)
        for block in blocks_of(records, BLOCK_BYTES):
            yield blocks.block(len(block), self._compress(content(block)), self.marker)
