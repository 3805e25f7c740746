"""Rows to and from the bytes that TRANSFORM exchanges with its script."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from hiveplay.errors import UnsupportedError
from hiveplay.formats.advice import Advisor
from hiveplay.formats.lines import Block
from hiveplay.formats.model import Layout
from hiveplay.formats.registry import format_for
from hiveplay.formats.text import LineFormat


def encode_rows(columns: Sequence[pa.Array], layout: Layout) -> bytes:
    format = _line_format(layout)
    return format.to_file_encoding(format.encode(columns)) if columns and len(columns[0]) else b""


def decode_rows(data: bytes, layout: Layout) -> list[pa.Array]:
    """Read whole lines."""
    block = Block(data, Path("the script's output"))
    return (
        _line_format(layout).decode(block, range(len(layout.columns)), Advisor(layout, block, None)).columns
    )


def _line_format(layout: Layout) -> LineFormat:
    format = format_for(layout)
    if not isinstance(format, LineFormat):
        raise UnsupportedError(f"TRANSFORM with {layout.storage.serde}")
    return format
