"""Looks rows up by their keys, for a join."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.columns import dates_as_days
from hiveplay.vectors.fixed_point import least_and_greatest
from hiveplay.vectors.indexes import INDEX, gather, number, valid_where
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import Numbers, from_numbers, to_numbers

if TYPE_CHECKING:
    from hiveplay.vectors.hash_table import Table

_CODE = pa.int32()
_ABSENT = pa.scalar(-1, _CODE)
#: Hashing so many keys with Arrow makes up for loading NumPy.
_LOADING_KEYS = 1_500_000
#: Arrow is as quick with fewer different values that are no integers, though it hashes them for each batch.
_MANY_TEXTS = 1 << 13


class Span(NamedTuple):
    """The integers from the least of some to their greatest."""

    low: int
    size: int

    @staticmethod
    def of(column: pa.Array) -> Span | None:
        if not pa.types.is_signed_integer(column.type) or column.null_count == len(column):
            return None
        low, high = least_and_greatest(column)
        return Span(low, high - low + 1)

    def offsets(self, column: pa.Array) -> pa.Array:
        """Return how far each value lies above the least, or NULL if it lies outside."""
        offsets = pc.subtract(column.cast(INDEX), number(self.low))
        # As unsigned numbers, the offsets of values below the least are beyond the greatest too.
        return valid_where(pc.less(offsets.view(pa.uint64()), pa.scalar(self.size, pa.uint64())), offsets)


class KeySet:
    """The different values of a column but NULL, numbered from 0 in the order of their first rows."""

    def __init__(self, column: pa.Array) -> None:
        self._table: Table | None = None
        self._has_tried = False
        #: What turns values into the integers that the table holds.
        self._integers: Callable[[pa.Array], Numbers] = to_numbers
        self.values = values = column.drop_null() if column.null_count else column
        self._own_codes: pa.Array | None = None
        if not (table := self._table_for(len(column))):
            encoded = column.dictionary_encode()
            self.values, self._own_codes, self._has_tried = encoded.dictionary, encoded.indices, False
            return
        if len(table.first_rows) < len(values):
            self.values = gather(values, from_numbers(table.first_rows, INDEX))
        self._own_codes = from_numbers(table.numbers, _CODE) if values is column else None

    def _table_for(self, rows: int) -> Table | None:
        """Return the lasting table, unless Arrow had better hash the values again for so many rows."""
        values = self.values
        if self._has_tried or not len(values) or not NUMPY.repays(max(rows, len(values)), _LOADING_KEYS):
            return self._table
        from hiveplay.vectors.hash_table import HashTable, table_of

        if span := Span.of(values):
            self._table = table_of(to_numbers(values), *span, is_searched=True)
        elif len(values) >= _MANY_TEXTS:
            from hiveplay.vectors.fingerprints import fingerprinter

            self._integers = fingerprinter(values)
            table = HashTable(self._integers(values), is_searched=True)
            is_sound = len(table.first_rows) == len(values) or values.equals(
                gather(values, from_numbers(table.first_rows.take(table.numbers), INDEX))
            )
            self._table = table if is_sound else None
        self._has_tried = True
        return self._table

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, column: pa.Array) -> pa.Array:
        """Return the number of each value, or NULL."""
        if not (table := self._table_for(len(column))) or not len(column):
            return pc.index_in(column, value_set=self.values[: len(self) if len(column) else 0])
        codes = from_numbers(table.find(self._integers(column)), _CODE)
        is_found = pc.not_equal(codes, _ABSENT)
        if not pa.types.is_integer(column.type):
            is_found = pc.equal(gather(self.values, valid_where(is_found, codes)), column)
        return valid_where(pc.and_(is_found, column.is_valid()) if column.null_count else is_found, codes)

    def own_codes(self, column: pa.Array) -> pa.Array:
        """Return the `codes` of the column that the set was made of."""
        codes, self._own_codes = self._own_codes, None
        return self.codes(column) if codes is None else codes


class KeyIndex:
    """Numbers the different keys of some rows in the order of their first. A key is `comparable` columns."""

    def __init__(self, keys: Sequence[pa.Array], null_safe: Sequence[bool]) -> None:
        #: By the index of each column whose NULL is a value, what stands for that beside a flag.
        self._fillers = {
            index: key.drop_null()[:1]
            for index, (key, is_safe) in enumerate(zip(keys, null_safe, strict=True))
            if is_safe and key.null_count
        }
        columns = self._columns(keys)
        #: What turns each column into a digit of one number.
        self._digits: list[Span | KeySet] = []
        for column in columns:
            span = Span.of(column) if len(columns) > 1 else None
            self._digits.append(span if span and not span.size >> 31 else KeySet(column))
        #: By the index of a column, the combinations that it makes with those before it.
        self._combinations: dict[int, KeySet] = {}
        #: The number of each row's key, or NULL where that can match nothing.
        self.own_codes = self._combined(columns, is_building=True)
        self.count = len(self._combinations.get(len(columns) - 1, self._digits[0]))

    def codes(self, keys: Sequence[pa.Array]) -> pa.Array:
        """Return the number of each row's key, or NULL if the index lacks it."""
        return self._combined(self._columns(keys), is_building=False)

    def _columns(self, keys: Sequence[pa.Array]) -> list[pa.Array]:
        columns = []
        for index, key in enumerate(keys):
            if (filler := self._fillers.get(index)) is not None:
                columns.append(key.is_valid().cast(pa.int8()))
            if filler is None or len(filler):
                columns.append(dates_as_days(key if filler is None else key.fill_null(filler[0])))
        return columns

    def _combined(self, columns: Sequence[pa.Array], *, is_building: bool) -> pa.Array:
        """Take the columns as the digits of one number, and renumber before that could overflow."""
        look_up = KeySet.own_codes if is_building else KeySet.codes
        codes, span = None, 1
        for index, (column, digit) in enumerate(zip(columns, self._digits, strict=True)):
            if isinstance(digit, KeySet):
                digits, base = look_up(digit, column), len(digit)
            else:
                digits, base = digit.offsets(column), digit.size
            codes = pc.add(pc.multiply(codes, number(base)), digits) if index else digits
            span *= base
            if index and (span >> 31 or index == len(columns) - 1):
                if is_building:
                    self._combinations[index] = KeySet(codes)
                codes, span = look_up(self._combinations[index], codes), len(self._combinations[index])
        return codes
