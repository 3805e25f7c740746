"""Warn of imported text that looks like what one would type, but does not equal it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, CharType, Field, HiveType, MapType, StructType
from hiveplay.formats.sniffing.model import Warn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import content

#: For each kind, a byte that the text must have, which is quick to look for, and the test.
_KINDS: dict[str, tuple[bytes, Callable[[pa.Array], pa.Array]]] = {
    "a no-break space": (b"\xc2", lambda texts: pc.match_substring(texts, "\xa0")),
    "an accent as a separate character": (
        b"\xcc",
        lambda texts: pc.match_substring_regex(texts, r"[A-Za-z][\x{300}-\x{33f}]"),
    ),
    "a space at its start or end": (
        b" ",
        lambda texts: pc.or_(pc.starts_with(texts, " "), pc.ends_with(texts, " ")),
    ),
}


class Lookalikes:
    """Warns once of each kind in a file."""

    def __init__(self, unit: str, warn: Warn) -> None:
        self._unit, self._warn, self._unseen = unit, warn, dict(_KINDS)

    def check(self, values: pa.Array, column: Field, places: pa.Array) -> None:
        for texts, text_places in _texts(values, column.type, places):
            data = content(texts)
            for kind, (byte, test) in list(self._unseen.items()):
                if byte in data and (is_odd := test(texts)).true_count:
                    del self._unseen[kind]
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
