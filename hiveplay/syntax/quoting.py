"""Names as they must be written in HiveQL."""

from __future__ import annotations

import re

from hiveplay.syntax.keywords import RESERVED


def quoted(*names: str | None) -> str:
    """Return the parts of a name in backticks, with dots between them."""
    return ".".join([f"`{name.replace('`', '``')}`" for name in names if name])


def quoted_if_needed(name: str) -> str:
    is_plain = re.fullmatch(r"[a-z][a-z0-9_]*", name) and name.upper() not in RESERVED
    return name if is_plain else quoted(name)
