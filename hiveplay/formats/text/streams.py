"""Rows to and from the bytes that TRANSFORM exchanges with its script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.storage import reported_columns
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.model import Layout
from hiveplay.formats.registry import format_for
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.line_format import LineFormat, join_lines
from hiveplay.formats.text.lines import Block

#: What `hive.transform.escape.input` sends in the place of each byte, in the order of replacing.
_ESCAPES = {b"\\": rb"\\", b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b"\x01": b"\t"}
_UNESCAPES = {escape: byte for byte, escape in _ESCAPES.items()}
_ESCAPE = re.compile(b"|".join(map(re.escape, _UNESCAPES)))


def encode_rows(columns: Sequence[pa.Array], layout: Layout, *, escapes: bool = False) -> bytes:
    format = _line_format(layout)
    if not (columns and len(columns[0])):
        return b""
    lines = format.to_file_encoding(format.encode(columns))
    for byte, escape in _ESCAPES.items() if escapes else ():
        lines = pc.replace_substring(lines, byte, escape)
    return join_lines(lines)


def decode_rows(data: bytes, layout: Layout, *, escapes: bool = False) -> list[pa.Array]:
    """Read whole lines. A SerDe that knows only strings has them converted to the declared types."""
    block, declared = Block(data, Path("the script's output")), layout.types
    if escapes:
        # A value may now hold a line break, so something that no value holds ends the lines.
        end = uuid4().hex.encode()
        lines = [_ESCAPE.sub(lambda match: _UNESCAPES[match[0]], line) + end for line in block.lines]
        block = Block(b"".join(lines), block.path, terminator=end)
    layout = replace(layout, columns=reported_columns(layout.storage, layout.columns))
    if any(not type.is_primitive and type != read for type, read in zip(declared, layout.types, strict=True)):
        raise UnsupportedError(f"nested values from a script through {layout.storage.serde}")
    rows = _line_format(layout).decode(block, range(len(declared)), Advisor(layout, block, None))
    return list(map(evolve, rows.columns, layout.types, declared))


def _line_format(layout: Layout) -> LineFormat:
    format = format_for(layout)
    if not isinstance(format, LineFormat):
        raise UnsupportedError(f"TRANSFORM with {layout.storage.serde}")
    return format
