"""Rows to and from the bytes that TRANSFORM exchanges with its script."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from hiveplay.catalog.storage import reported_columns
from hiveplay.errors import UnsupportedError
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.model import Layout
from hiveplay.formats.registry import format_for
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.line_format import LineFormat, join_lines
from hiveplay.formats.text.lines import Block


def encode_rows(columns: Sequence[pa.Array], layout: Layout) -> bytes:
    format = _line_format(layout)
    return join_lines(format.to_file_encoding(format.encode(columns))) if columns and len(columns[0]) else b""


def decode_rows(data: bytes, layout: Layout) -> list[pa.Array]:
    """Read whole lines. A SerDe that knows only strings has them converted to the declared types."""
    block, declared = Block(data, Path("the script's output")), layout.types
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
