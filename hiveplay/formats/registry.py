"""Which format reads and writes a layout."""

from __future__ import annotations

from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import Format, Layout


def format_for(layout: Layout) -> Format:
    raise UnsupportedError(f"data stored with {layout.storage.serde}")
