"""Warn of strings that are written to text as Hive writes them, but will not read back as they were."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.formats.model import FileWarning, Layout
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import content


class Trap(NamedTuple):
    #: Returns the first string that falls into it.
    find: Callable[[pa.Array], bytes | None]
    #: Completes "The value … in the column …", and names the cure.
    consequence: str
    #: Whether only a file of lines has it, and not a SequenceFile.
    needs_lines: bool = False


def _first(texts: pa.Array, is_caught: pa.Array) -> bytes | None:
    row = pc.index(is_caught, True).as_py()
    return None if row < 0 else bytes(texts[row].as_py())


def holding(*marks: bytes) -> Callable[[pa.Array], bytes | None]:
    def find(texts: pa.Array) -> bytes | None:
        data = content(texts)
        found = (_first(texts, pc.match_substring(texts, mark)) for mark in marks if mark in data)
        return next(filter(None, found), None)

    return find


def being(text: bytes) -> Callable[[pa.Array], bytes | None]:
    return lambda texts: _first(texts, pc.equal(texts, pa.scalar(text, pa.binary())))


def beyond(encoding: str) -> Callable[[pa.Array], bytes | None]:
    def is_lost(data: bytes) -> bool:
        return data.decode(errors="ignore").encode(encoding, "replace").decode(encoding) != data.decode(
            errors="ignore"
        )

    return lambda texts: (
        next(filter(is_lost, texts.drop_null().to_pylist())) if is_lost(content(texts.drop_null())) else None
    )


def line_breaks(cure: str) -> Trap:
    return Trap(
        holding(b"\n", b"\r"), f"holds a line break, which splits its row in two, as in Hive. {cure}", True
    )


class Losses:
    """Keeps the first value of each column that falls into each trap."""

    def __init__(self, layout: Layout, traps: Callable[[int], Iterable[Trap]]) -> None:
        self._layout, self._traps = layout, traps
        self._found: dict[str, FileWarning] = {}

    @property
    def warnings(self) -> tuple[FileWarning, ...]:
        return tuple(self._found.values())

    def check(self, columns: Sequence[pa.Array]) -> None:
        for place, (values, column) in enumerate(zip(columns, self._layout.columns, strict=True)):
            # The columns of a directory have only Hive's internal names.
            name = f"column {place + 1}" if column.name == f"_col{place}" else f"the column {column.name}"
            for texts, level in _strings(values, column.type, 1):
                for trap in self._traps(level):
                    key = f"{self._layout.name} {column.name} {trap.consequence}"
                    if key not in self._found and (text := trap.find(texts)) is not None:
                        value = shown(text.decode(errors="replace"))
                        self._found[key] = FileWarning(key, f"{value} in {name} {trap.consequence}")


def _strings(values: pa.Array, type: HiveType, level: int) -> Iterator[tuple[pa.Array, int]]:
    """Yield the strings in a column as bytes, with the number of separators above them."""
    match type:
        case ArrayType():
            yield from _strings(values.flatten(), type.element, level + 1)
        case MapType():
            keys, items = values.flatten().flatten()
            yield from _strings(keys, type.key, level + 2)
            # An entry is cut only once, so its value may hold the separator after the key.
            yield from _strings(items, type.value, level + (1 if type.value.is_primitive else 2))
        case StructType() | UnionType():
            for members, field in zip(values.flatten(), type.fields, strict=True):
                yield from _strings(members, field.type, level + 1)
        case _ if type.is_text:
            yield values.view(pa.binary()), level
