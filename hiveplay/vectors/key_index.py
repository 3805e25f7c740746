"""Looks rows up by their keys: the hash table of a join, and the set behind a filter on its keys.

Arrow keeps no hash table from one call to the next. So integers that lie close together, as surrogate keys
do, are looked up in an array, and many others in a `HashTable`. The remaining keys are hashed anew for each
batch that is looked up, which should therefore be no shorter than the index.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.indexes import INDEX, gather, number, unmasked, valid_where
from hiveplay.vectors.numpy_bridge import from_numbers, repays, to_numbers

if TYPE_CHECKING:
    from hiveplay.vectors.hash_table import HashTable

#: An array may have this many places, or else `_SPARSENESS` for each key.
_PLACES = 1 << 22
_SPARSENESS = 48
#: So many integers make up for loading NumPy, since each batch would hash them again.
_MANY_KEYS = 1 << 16
_CODE = pa.int32()
_ABSENT = pa.scalar(-1, _CODE)


class _Span(NamedTuple):
    """The integers from the least of some to their greatest."""

    low: int
    size: int

    @staticmethod
    def of(column: pa.Array) -> _Span | None:
        if not pa.types.is_signed_integer(column.type) or column.null_count == len(column):
            return None
        low, high = [end.as_py() for end in pc.min_max(column).values()]
        return _Span(low, high - low + 1)

    def offsets(self, column: pa.Array) -> pa.Array:
        """Return how far each value lies above the least. As unsigned numbers, those below it are far too."""
        is_narrow = column.type.bit_width <= 32 and max(-self.low, self.low + self.size) < 1 << 31
        signed, unsigned = (pa.int32(), pa.uint32()) if is_narrow else (INDEX, pa.uint64())
        return pc.subtract(column.cast(signed), pa.scalar(self.low, signed)).view(unsigned)

    def places(self, column: pa.Array) -> pa.Array:
        """Like `offsets`, but `size` stands for all values outside the span. NULL gets any place."""
        offsets = self.offsets(unmasked(column))
        return pc.min_element_wise(offsets, pa.scalar(self.size, offsets.type))


class KeySet:
    """The different values of a column, numbered from 0. NULL is one of them only if it `has_null`."""

    def __init__(self, column: pa.Array, *, has_null: bool = False) -> None:
        column = given = _plain(column)
        if column.null_count and not has_null:
            column = column.drop_null()
        span = None if column.null_count else _Span.of(column)
        #: Whether a look-up takes time only for the rows that are looked up, however many the values are.
        self.is_lasting = span is not None
        is_dense = span and span.size <= min(max(_PLACES, _SPARSENESS * len(column)), 1 << 26)
        self._span = span if is_dense else None
        #: For each integer of the span its number or -1, and a last -1 for all other integers.
        self._places: pa.Array | None = None
        self._flags: pa.Array | None = None
        self._table: HashTable | None = None
        self.values, self._own_codes = column, None
        if self._span and self._span.size <= _SPARSENESS * len(column):
            places = self._placed(self._span)
            if len(places) - places.null_count < len(column):
                self.values = gather(column, places.drop_null())
            else:
                self._places = places.fill_null(_ABSENT)
        elif span and repays(len(column), _MANY_KEYS):
            from hiveplay.vectors.hash_table import HashTable

            self._table = HashTable(to_numbers(column.cast(INDEX)), spare_bits=1)
            if len(self._table.first_rows) < len(column):
                self.values = gather(column, from_numbers(self._table.first_rows, INDEX))
            self._own_codes = from_numbers(self._table.numbers, _CODE) if column is given else None
        else:
            encoded = given.dictionary_encode("encode" if has_null else "mask")
            self.values, self._own_codes = encoded.dictionary, encoded.indices

    def _placed(self, span: _Span) -> pa.Array:
        offsets = pc.subtract(self.values.cast(INDEX), number(span.low))
        return pc.inverse_permutation(offsets, max_index=span.size, output_type=_CODE)

    def _places_for(self, rows: int) -> pa.Array | None:
        """Return the array to look so many rows up in, unless hashing them is quicker than building it."""
        if self._places is None and self._span and self._span.size <= _SPARSENESS * max(rows, len(self)):
            self._places = self._placed(self._span).fill_null(_ABSENT)
        return self._places

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, column: pa.Array) -> pa.Array:
        """Return the number of each value, or NULL. If the set's column had no repeats, that is its row."""
        column = _plain(column)
        if self._span and (places := self._places_for(len(column))) is not None:
            codes = gather(places, self._span.places(column))
        elif self._table:
            codes = from_numbers(self._table.find(to_numbers(column.cast(INDEX))), _CODE)
        else:
            return pc.index_in(column, value_set=self.values)
        return valid_where(_unless_null(column, pc.not_equal(codes, _ABSENT)), codes)

    def own_codes(self, column: pa.Array) -> pa.Array:
        """Return the `codes` of the column that the set was made of."""
        codes, self._own_codes = self._own_codes, None
        return self.codes(column) if codes is None else codes

    def contains(self, column: pa.Array) -> pa.Array:
        column = _plain(column)
        if not self._span or (places := self._places_for(len(column))) is None:
            return self.codes(column).is_valid() if self._table else pc.is_in(column, value_set=self.values)
        if self._flags is None:
            # Arrow takes bytes twice as fast as bits.
            self._flags = pc.not_equal(places, _ABSENT).cast(pa.int8())
        return _unless_null(column, gather(self._flags, self._span.places(column)).cast(pa.bool_()))


def _unless_null(column: pa.Array, flags: pa.Array) -> pa.Array:
    return pc.and_(flags, column.is_valid()) if column.null_count else flags


def _plain(column: pa.Array) -> pa.Array:
    return column.view(pa.int32()) if pa.types.is_date32(column.type) else column


class KeyIndex:
    """Numbers the different keys of some rows. A key is any number of `comparable` columns."""

    def __init__(self, keys: Sequence[pa.Array], null_safe: Sequence[bool]) -> None:
        #: What turns each column into a digit of one number.
        self._digits: list[_Span | KeySet] = []
        for key, is_safe in zip(keys, null_safe, strict=True):
            span = None if len(keys) == 1 or (is_safe and key.null_count) else _Span.of(_plain(key))
            self._digits.append(span if span and not span.size >> 31 else KeySet(key, has_null=is_safe))
        #: By the index of a column, the combinations that it makes with those before it.
        self._combinations: dict[int, KeySet] = {}
        #: The number of each row's key, or NULL where that can match nothing.
        self.own_codes = self._combined(keys, is_building=True)
        self.count = len(self._combinations.get(len(keys) - 1, self._digits[0]))

    @property
    def is_lasting(self) -> bool:
        sets = [*self._digits, *self._combinations.values()]
        return all(each.is_lasting for each in sets if isinstance(each, KeySet))

    def codes(self, keys: Sequence[pa.Array]) -> pa.Array:
        """Return the number of each row's key, or NULL if the index lacks it."""
        return self._combined(keys, is_building=False)

    def _combined(self, keys: Sequence[pa.Array], *, is_building: bool) -> pa.Array:
        """Take the columns as the digits of one number, and renumber before that could overflow."""
        look_up = KeySet.own_codes if is_building else KeySet.codes
        codes, span = None, 1
        for index, (key, digit) in enumerate(zip(keys, self._digits, strict=True)):
            if isinstance(digit, KeySet):
                digits, base = look_up(digit, key), len(digit)
            else:
                offsets, base = digit.offsets(_plain(key)), digit.size
                is_inside = pc.less(offsets, pa.scalar(base, offsets.type))
                digits = valid_where(is_inside, offsets).cast(INDEX, safe=False)
            codes = pc.add(pc.multiply(codes, number(base)), digits) if index else digits
            span *= base
            if index and (span >> 31 or index == len(keys) - 1):
                if is_building:
                    self._combinations[index] = KeySet(codes)
                codes, span = look_up(self._combinations[index], codes), len(self._combinations[index])
        return codes
