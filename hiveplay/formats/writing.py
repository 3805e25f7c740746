"""Write a table's files."""

from __future__ import annotations

from pathlib import Path

from hiveplay.formats.model import Layout, Writer
from hiveplay.formats.registry import format_for


def open_writer(path: Path, layout: Layout) -> Writer:
    """Create the file. Text is compressed if its name ends as a codec's files do."""
    return format_for(layout).open_writer(path)
