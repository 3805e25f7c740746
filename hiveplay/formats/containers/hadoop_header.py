"""What the headers and blocks of SequenceFile and RCFile have in common."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.catalog.storage import HADOOP_CODECS, output_codec
from hiveplay.formats.compression import Codec, codec_of_class
from hiveplay.formats.containers.container import Cursor, sized
from hiveplay.formats.model import Layout

#: Stands in place of a record's length, before a sync marker.
SYNC_ESCAPE = b"\xff" * 4


def int32(value: int) -> bytes:
    return value.to_bytes(4, signed=True)


def read_codec_and_metadata(cursor: Cursor, is_compressed: bool) -> tuple[Codec | None, dict[bytes, bytes]]:
    codec = codec_of_class(cursor.sized().decode()) if is_compressed else None
    return codec, {cursor.sized(): cursor.sized() for _ in range(cursor.integer())}


def chosen_codec(layout: Layout) -> str | None:
    """Return the class of the codec to write with."""
    name = output_codec(layout.options.get)
    return f"org.apache.hadoop.io.compress.{name}" if name in HADOOP_CODECS else None


def codec_and_metadata(codec: str | None, metadata: Mapping[str, str]) -> bytes:
    entries = [sized(text.encode()) for entry in metadata.items() for text in entry]
    return (sized(codec.encode()) if codec else b"") + int32(len(metadata)) + b"".join(entries)
