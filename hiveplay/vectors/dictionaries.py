"""Dictionary-encoded columns: a few values, and for each row an index into them.

A join hands on the columns of its build side in this form, and Parquet its repetitive strings. Filtering,
joining and grouping then move only the indexes, and the values are copied when something reads them.
Arrow's own dictionary arrays would not let several columns share one array of indexes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import size_of
from hiveplay.vectors.indexes import gather, repeated

_FEW = 256


class Dictionary:
    """Its values may repeat, and may be NULL."""

    __slots__ = ("_derived", "is_shared", "values")

    def __init__(self, values: pa.Array, *, is_shared: bool = False) -> None:
        self.values = values
        #: Whether it serves many batches, as a join's build side does, and so counts toward no batch's size.
        self.is_shared = is_shared
        self._derived: dict[Hashable, Dictionary] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Dictionary, (self.values,)

    def derived(self, key: Hashable, rows: int, compute: Callable[[], pa.Array]) -> Dictionary | None:
        """Return something computed once for each value, or None if doing so for `rows` rows is quicker."""
        if key not in self._derived:
            if len(self.values) > rows * (8 if self.is_shared else 1):
                return None
            self._derived.setdefault(key, Dictionary(compute(), is_shared=self.is_shared))
        return self._derived[key]


class Encoded:
    """A column whose row `i` is `dictionary.values[indexes[i]]`, or NULL where that index is."""

    __slots__ = ("_decoded", "dictionary", "indexes")

    def __init__(self, dictionary: Dictionary, indexes: pa.Array) -> None:
        self.dictionary = dictionary
        self.indexes = indexes
        self._decoded: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.indexes)

    def take(self, rows: pa.Array) -> Encoded:
        return Encoded(self.dictionary, gather(self.indexes, rows))

    def decoded(self) -> pa.Array:
        if self._decoded is None:
            self._decoded = gather(self.dictionary.values, self.indexes)
        return self._decoded

    @property
    def size(self) -> int:
        values = self.dictionary.values
        width = 0 if self.dictionary.is_shared else size_of(values) // max(len(values), 1)
        return len(self.indexes) * (4 + width)


Stored: TypeAlias = "pa.Array | Encoded"


def decoded(column: Stored) -> pa.Array:
    return column.decoded() if isinstance(column, Encoded) else column


def constant(value: pa.Scalar, length: int) -> Stored:
    """Return a column of one value. Text is encoded, since it is much work to compare and to group."""
    if value.type != pa.string() or length < _FEW:
        return repeated(value, length)
    return Encoded(Dictionary(repeated(value, 1)), repeated(pa.scalar(0, pa.int32()), length))


def null_like(column: Stored) -> Stored:
    if isinstance(column, Encoded):
        return Encoded(column.dictionary, pa.nulls(len(column), column.indexes.type))
    return pa.nulls(len(column), column.type)


def rearranged(columns: dict[str, Stored], change: Callable[[pa.Array], pa.Array]) -> dict[str, Stored]:
    """Take, filter or slice the rows of each column. What several of them share is changed once."""
    changed: dict[int, pa.Array] = {}

    def once(array: pa.Array) -> pa.Array:
        if id(array) not in changed:
            changed[id(array)] = change(array)
        return changed[id(array)]

    return {
        name: Encoded(column.dictionary, once(column.indexes))
        if isinstance(column, Encoded)
        else once(column)
        for name, column in columns.items()
    }


def concatenated(tables: Sequence[dict[str, Stored]]) -> dict[str, Stored]:
    """Append the rows of columns that have the same names."""
    indexes: dict[tuple[int, ...], pa.Array] = {}

    def concatenate(parts: list[Stored]) -> Stored:
        if not all(isinstance(part, Encoded) for part in parts):
            return pa.concat_arrays([decoded(part) for part in parts])
        if any(part.dictionary is not parts[0].dictionary for part in parts):
            return _with_one_dictionary(parts)
        if (key := tuple([id(part.indexes) for part in parts])) not in indexes:
            indexes[key] = pa.concat_arrays([part.indexes.cast(pa.int32()) for part in parts])
        return Encoded(parts[0].dictionary, indexes[key])

    return {name: concatenate([table[name] for table in tables]) for name in tables[0]}


def _with_one_dictionary(parts: Sequence[Encoded]) -> Stored:
    starts: dict[Dictionary, int] = {}
    length = 0
    for part in parts:
        if part.dictionary not in starts:
            starts[part.dictionary] = length
            length += len(part.dictionary.values)
    if 4 * length > sum(map(len, parts)) or any(dictionary.is_shared for dictionary in starts):
        return pa.concat_arrays([part.decoded() for part in parts])
    shifted = [pc.add(p.indexes.cast(pa.int32()), pa.scalar(starts[p.dictionary], pa.int32())) for p in parts]
    values = pa.concat_arrays([dictionary.values for dictionary in starts])
    return Encoded(Dictionary(values), pa.concat_arrays(shifted))
