"""Open a file that no table describes, as what its first bytes show it to be."""

from __future__ import annotations

import re
from codecs import iterdecode
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from hiveplay.formats.compression import decompressed
from hiveplay.formats.sniffing import signatures, typed
from hiveplay.formats.sniffing.model import Options, Part, Text, Unreadable, Warn
from hiveplay.formats.sniffing.separated import read_separated

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
#: So much text is in Python's hands at once.
_PIECE_BYTES = 1 << 20
_NAME_ENCODING = "Name its encoding, as in: .import --encoding {} FILE"


def open_file(path: Path, options: Options, warn: Warn) -> Part | Text:
    """Return the table in a file, or else its text if that is JSON."""
    kind = signatures.kind_of_file(path)
    if kind in typed.READERS:
        return typed.READERS[kind](path, warn)
    if kind is signatures.ZIP:
        from hiveplay.formats.sniffing.workbooks import read_workbook

        return read_workbook(path, options, warn)
    if options.sheet:
        raise Unreadable("it is no workbook, and has no sheets")
    kind = signatures.kind_of(next(decompressed(path), b""))
    if kind and not (kind is signatures.UTF_16 and options.encoding):
        cure = _NAME_ENCODING.format("UTF-16") if kind is signatures.UTF_16 else kind.cure
        raise Unreadable(f"it is {kind.description}", cure)
    text = partial(_text, path, options.encoding or "UTF-8")
    start = next(text(), "")
    if start[:1000].count("\0") * 4 > len(start[:1000]):
        raise Unreadable("it is full of NUL bytes, as UTF-16 text is", _NAME_ENCODING.format("UTF-16LE"))
    if start.startswith("```"):
        raise Unreadable("line 1 is a Markdown code fence", "Remove it, and the one at the end.")
    if _JSON_SUFFIXES & {suffix.lower() for suffix in path.suffixes} or _JSON_START.match(start):
        return text
    return read_separated(text, options, warn)


def _text(path: Path, encoding: str) -> Iterator[str]:
    try:
        "".encode(encoding).decode(encoding)
    except (LookupError, ValueError):
        raise Unreadable(f"there is no encoding {encoding!r}", _NAME_ENCODING.format("GBK")) from None
    pieces = (
        chunk[start : start + _PIECE_BYTES]
        for chunk in decompressed(path)
        for start in range(0, len(chunk), _PIECE_BYTES)
    )
    line = 1
    try:
        for number, piece in enumerate(iterdecode(pieces, encoding)):
            yield piece if number else piece.removeprefix("\ufeff")
            line += piece.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise Unreadable(f"line {line} is not {encoding} text", _NAME_ENCODING.format("GBK")) from None
