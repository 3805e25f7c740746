"""Looks rows up by their keys: the hash table of a join, and the set behind a filter on its keys.

Arrow keeps no hash table from one call to the next. So integers that lie close together, as surrogate keys
do, are looked up in an array that is built once. Other keys are hashed anew for each batch that is looked up,
which should therefore be no shorter than the index.
"""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.indexes import INDEX, number

#: An array may have this many places, or else `_SPARSENESS` for each key.
_PLACES = 1 << 22
_SPARSENESS = 48
_CODE = pa.int32()


class KeySet:
    """The different values of a column, numbered from 0. NULL is one of them only if it `has_null`."""

    def __init__(self, column: pa.Array, *, has_null: bool = False) -> None:
        column = given = _plain(column)
        if column.null_count and not has_null:
            column = column.drop_null()
        #: The least of integers that lie close together, and how many there are up to the greatest.
        self._low = self._span = 0
        #: For each integer from `_low` on, its number or NULL. A last NULL stands for all other integers.
        self._places: pa.Array | None = None
        self._flags: pa.Array | None = None
        if pa.types.is_signed_integer(column.type) and len(column) and not column.null_count:
            self._low, high = [end.as_py() for end in pc.min_max(column).values()]
            if high - self._low < min(max(_PLACES, _SPARSENESS * len(column)), 1 << 26):
                self._span = high - self._low + 1
        self.values, self._own_codes = column, None
        if (places := self._places_for(len(column))) is None:
            encoded = given.dictionary_encode("encode" if has_null else "mask")
            self.values, self._own_codes = encoded.dictionary, encoded.indices
        elif len(places) - places.null_count < len(column):
            self.values, self._places = column.take(places.drop_null()), None

    def _places_for(self, rows: int) -> pa.Array | None:
        """Return the array to look so many rows up in, unless hashing them is quicker than building it."""
        if self._places is None and 0 < self._span <= _SPARSENESS * max(rows, len(self.values)):
            offsets = pc.subtract(self.values.cast(INDEX), number(self._low))
            self._places = pc.inverse_permutation(offsets, max_index=self._span, output_type=_CODE)
        return self._places

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_dense(self) -> bool:
        return self._span > 0

    def codes(self, column: pa.Array) -> pa.Array:
        """Return the number of each value, or NULL. If the set's column had no repeats, that is its row."""
        if (places := self._places_for(len(column))) is None:
            return pc.index_in(_plain(column), value_set=self.values)
        return places.take(self._offsets(_plain(column)))

    def own_codes(self, column: pa.Array) -> pa.Array:
        """Return the `codes` of the column that the set was made of."""
        codes, self._own_codes = self._own_codes, None
        return self.codes(column) if codes is None else codes

    def contains(self, column: pa.Array) -> pa.Array:
        if (places := self._places_for(len(column))) is None:
            return pc.is_in(_plain(column), value_set=self.values)
        if self._flags is None:
            # Arrow takes bytes twice as fast as bits.
            self._flags = places.is_valid().cast(pa.int8())
        return self._flags.take(self._offsets(_plain(column))).cast(pa.bool_())

    def _offsets(self, column: pa.Array) -> pa.Array:
        """As unsigned numbers, the offsets of values below the lowest are beyond the highest too."""
        is_narrow = column.type.bit_width <= 32 and self.values.type.bit_width <= 32
        signed, unsigned = (pa.int32(), pa.uint32()) if is_narrow else (INDEX, pa.uint64())
        offsets = pc.subtract(column.cast(signed), pa.scalar(self._low, signed)).view(unsigned)
        last = pa.scalar(self._span, unsigned)
        return pc.min_element_wise(offsets.fill_null(last) if offsets.null_count else offsets, last)


def _plain(column: pa.Array) -> pa.Array:
    return column.view(pa.int32()) if pa.types.is_date32(column.type) else column


class KeyIndex:
    """Numbers the different keys of some rows. A key is any number of `comparable` columns."""

    def __init__(self, keys: Sequence[pa.Array], null_safe: Sequence[bool]) -> None:
        self._columns = [KeySet(key, has_null=safe) for key, safe in zip(keys, null_safe, strict=True)]
        #: By the index of a column, the combinations that it makes with those before it.
        self._combinations: dict[int, KeySet] = {}
        #: The number of each row's key, or NULL where that can match nothing.
        self.own_codes = self._combined(keys, is_building=True)
        self.count = len(self._combinations.get(len(keys) - 1, self._columns[0]))

    @property
    def is_dense(self) -> bool:
        """Whether a look-up takes time only for the rows that are looked up."""
        return all(each.is_dense for each in [*self._columns, *self._combinations.values()])

    def codes(self, keys: Sequence[pa.Array]) -> pa.Array:
        """Return the number of each row's key, or NULL if the index lacks it."""
        return self._combined(keys, is_building=False)

    def _combined(self, keys: Sequence[pa.Array], *, is_building: bool) -> pa.Array:
        """Take the columns' codes as the digits of one number, and renumber before that could overflow."""
        look_up = KeySet.own_codes if is_building else KeySet.codes
        codes, span = look_up(self._columns[0], keys[0]), len(self._columns[0])
        for index in range(1, len(keys)):
            column = self._columns[index]
            codes = pc.add(pc.multiply(codes, number(len(column))), look_up(column, keys[index]))
            span *= len(column)
            if span >> 31 or index == len(keys) - 1:
                if is_building:
                    self._combinations[index] = KeySet(codes)
                codes, span = look_up(self._combinations[index], codes), len(self._combinations[index])
        return codes
