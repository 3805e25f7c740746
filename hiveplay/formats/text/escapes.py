"""The escapes of delimited text, a whole block or column at a time."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BINARY
from hiveplay.formats.text.lazy_simple_serde import Dialect
from hiveplay.vectors.columns import content, map_distinct

#: Bytes that UTF-8 never has. They stand in for an escaped escape and an escaped separator.
_FOR_ESCAPE, _FOR_SEPARATOR = b"\xfe", b"\xff"
_LETTERS = {b"\n": b"n", b"\r": b"r"}


def hide_separators(data: bytes, separator: bytes, escape: bytes) -> bytes | None:
    """Return text in which every separator counts, or None if `show_separators` could not undo that."""
    if _FOR_ESCAPE in data or _FOR_SEPARATOR in data or separator == escape:
        return None
    return data.replace(escape * 2, escape + _FOR_ESCAPE).replace(escape + separator, escape + _FOR_SEPARATOR)


def show_separators(fields: pa.Array, separator: bytes, escape: bytes) -> pa.Array:
    return _replaced(fields, {_FOR_ESCAPE: escape, _FOR_SEPARATOR: separator})


def unescaped(dialect: Dialect, fields: pa.Array) -> pa.Array:
    escape = dialect.escape or b""
    if _FOR_ESCAPE in content(fields):
        return map_distinct(fields, BINARY, BINARY, dialect.unescape)
    fields = _replaced(fields, {escape * 2: _FOR_ESCAPE} | {escape + v: k for k, v in _LETTERS.items()})
    # An escape at the very end stays.
    is_last = pc.ends_with(fields, escape)
    fields = pc.if_else(is_last, pc.binary_replace_slice(fields, -1, 1 << 30, _FOR_ESCAPE), fields)
    return _replaced(fields, {escape: b"", _FOR_ESCAPE: escape})


def escaped(dialect: Dialect, fields: pa.Array) -> pa.Array:
    escape = dialect.escape or b""
    specials = [escape, *dialect.separators, *(_LETTERS if dialect.escapes_line_breaks else ())]
    return _replaced(fields, {byte: escape + _LETTERS.get(byte, byte) for byte in specials})


def _replaced(fields: pa.Array, replacements: dict[bytes, bytes]) -> pa.Array:
    data = content(fields)
    for old, new in replacements.items():
        if old in data:
            fields = pc.replace_substring(fields, old, new)
            data = content(fields)
    return fields
