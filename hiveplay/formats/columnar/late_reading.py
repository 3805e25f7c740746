"""Reads the tested columns of a row group or a stripe first, and the others only once a row has passed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import pyarrow as pa

from hiveplay.vectors.batch import Batch
from hiveplay.vectors.conditions import Condition, passing_rows
from hiveplay.vectors.dictionaries import Stored

#: Each with its length.
Batches: TypeAlias = Iterator[tuple[int, list[Stored]]]
#: Conditions by the places of their columns.
Tests: TypeAlias = Sequence[tuple[int, Condition]]


def read_late(read: Callable[[list[int]], Batches], places: Sequence[int], tests: Tests) -> Batches:
    """`read` yields the columns at some places, in batches whose lengths do not depend on those."""
    early = sorted({place for place, _ in tests})
    late = [place for place in places if place not in early]
    rest, owed = read(late) if late else None, 0
    for length, columns in read(early):
        found, owed = dict(zip(early, columns, strict=True)), owed + 1
        rows = passing_rows([(condition, found[place]) for place, condition in tests])
        if rows is not None and not len(rows):
            continue
        while rest and owed:
            found |= dict(zip(late, next(rest)[1], strict=True))
            owed -= 1
        if any(len(column) != length for column in found.values()):
            raise pa.ArrowInvalid("The columns of a row group differ in length")
        batch = Batch({str(place): found[place] for place in places}, length)
        batch = batch.take(rows) if rows is not None and 2 * len(rows) < length else batch
        yield batch.length, list(batch.stored.values())
