"""What a person most likely meant, where a statement does not parse."""

from __future__ import annotations

from hiveplay.errors import Span
from hiveplay.syntax.dialect.tokenizer import HiveToken


def find_hint(tokens: list[HiveToken], start: int, failed: int, stray: Span | None) -> str | None:
    return None
