"""What is found in a file, and how its columns get names that Hive accepts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from hiveplay.datatypes.types import Field

#: Takes a sentence about a choice that the user should check.
Warn: TypeAlias = Callable[[str], None]
#: Reads a file from its start, in pieces.
Text: TypeAlias = Callable[[], Iterator[str]]


class Unreadable(Exception):
    """The file cannot be read with certainty."""

    def __init__(self, cause: str, cure: str | None = None) -> None:
        super().__init__(cause)
        self.cure = cure


@dataclass
class Discovered:
    columns: list[Field]
    #: May be read only once. Each batch has an array for each column.
    batches: Iterable[Sequence[pa.Array]]


def column_names(headings: Sequence[str]) -> list[str]:
    """Return distinct lower-case names of letters, digits and underscores."""
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = stem = "_".join(re.findall(r"\w+", heading.lower()))[:120] or f"col{place}"
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)
