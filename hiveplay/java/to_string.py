"""Maps, lists and strings as Java prints them, which is how they show in Hive's messages and descriptions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from hiveplay.java.utf16 import to_units

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\b": "\\b", "\n": "\\n", "\t": "\\t", "\f": "\\f", "\r": "\\r"}


def java_map(entries: Mapping[str, object]) -> str:
    """Return what Java prints for a map that keeps its order."""
    pairs = [f"{key}={'null' if value is None else value}" for key, value in entries.items()]
    return "{" + ", ".join(pairs) + "}"


def java_hash_map(entries: Mapping[str, object]) -> str:
    """Return what Java prints for a copy of a HashMap, which has just enough buckets for its entries."""
    from hiveplay.java.hashes import hash_map_order, string_hash

    capacity = 1 << (len(entries) * 4 // 3).bit_length()
    return java_map({key: entries[key] for key in hash_map_order(entries, string_hash, capacity)})


def java_list(items: Iterable[object]) -> str:
    return f"[{', '.join([str(item) for item in items])}]"


def escape_java(text: str, *, ascii_only: bool = False) -> str:
    """Write text as the inside of a Java string."""
    text = re.sub(r'["\\\b\n\t\f\r]', lambda match: _ESCAPES[match[0]], text)
    if ascii_only:
        return re.sub(r"[^ -\x7f]", lambda match: f"\\u{ord(match[0]):04X}", to_units(text))
    return text
