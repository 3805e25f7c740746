"""Warn of imported text that looks like what one would type, but does not equal it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, CharType, Field, HiveType, MapType, StructType
from hiveplay.formats.sniffing.model import Warn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import content


def _matching(pattern: str) -> Callable[[pa.Array], pa.Array]:
    return lambda texts: pc.match_substring_regex(texts, pattern)


def _edged_by(mark: str) -> Callable[[pa.Array], pa.Array]:
    return lambda texts: pc.or_(pc.starts_with(texts, mark), pc.ends_with(texts, mark))


_KEEPS_TEXT = "a mark that is only there to keep a spreadsheet from reading a number"
#: Bytes that the text must have, which are quick to look for, with the test and what it finds.
_KINDS = {
    b"\xc2": (_matching(r"\x{a0}"), "a no-break space"),
    b"\xcc": (_matching(r"[A-Za-z][\x{300}-\x{33f}]"), "an accent as a separate character"),
    b" ": (_edged_by(" "), "a space at its start or end"),
    b"\t": (_edged_by("\t"), "a tab at its start or end"),
    b"`": (_matching(r"^`[\d.]+$"), _KEEPS_TEXT),
    b'="': (_matching(r'^="[\d.]+"$'), _KEEPS_TEXT),
}


class Lookalikes:
    """Warns once of each kind in a file."""

    def __init__(self, unit: str, warn: Warn) -> None:
        self._unit, self._warn, self._unseen = unit, warn, dict(_KINDS)

    def check(self, values: pa.Array, column: Field, places: pa.Array) -> None:
        for texts, text_places in _texts(values, column.type, places):
            data = content(texts)
            for mark, (test, kind) in list(self._unseen.items()):
                if mark in data and (is_odd := test(texts)).true_count:
                    del self._unseen[mark]
                    text, place = shown(texts.filter(is_odd)[0].as_py()), text_places.filter(is_odd)[0]
                    self._warn(
                        f"in {column.name}, {text} has {kind}."
                        f" It is kept, so typed text will not equal it ({self._unit} {place})."
                    )


def _texts(values: pa.Array, type: HiveType, places: pa.Array) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Yield the strings at any depth, with their places in the file. A CHAR's spaces are only padding."""
    match type:
        case StructType():
            for member, field in zip(values.flatten(), type.fields, strict=True):
                yield from _texts(member, field.type, places)
        case ArrayType():
            yield from _texts(values.flatten(), type.element, places.take(pc.list_parent_indices(values)))
        case MapType():
            entry = StructType((Field("key", type.key), Field("value", type.value)))
            yield from _texts(values, ArrayType(entry), places)
        case _ if type.is_text and not isinstance(type, CharType):
            yield values, places
