"""Groups many rows by scattering them into arrays: first their keys, and then their values.

Several keys become the digits of one integer. If its range is small it serves as the place in an array, with
no hashing at all.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from hiveplay.vectors.columns import as_integers, seems_varied
from hiveplay.vectors.fingerprints import fingerprinter
from hiveplay.vectors.fixed_point import least_and_greatest, scaled
from hiveplay.vectors.hash_table import table_of
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.numpy_bridge import Numbers, from_numbers, to_flags, to_numbers
from hiveplay.vectors.words import Words

_WIDEST = 1 << 62
_NEGATIVE_ZERO = -(1 << 63)
_CACHED_ROWS = 1 << 14
#: Arrow is quicker to find the extremes of text in fewer groups, or of longer text.
_MANY_GROUPS, _SHORT_TEXT = 1 << 10, 256


class Scatter:
    """Rows grouped by one or more `groupable` keys, the groups numbered in the order of their first rows."""

    def __init__(self, numbers: Numbers, first_rows: Numbers) -> None:
        self.numbers, self.first_rows = numbers, first_rows
        self._sizes: Numbers | None = None

    @staticmethod
    def by(keys: Sequence[pa.Array]) -> Scatter:
        length = len(keys[0])
        word, span = np.empty(length, np.int64), 0
        # Text comes last, since the other keys may leave nothing for it to divide.
        for key in sorted(keys, key=lambda key: pa.types.is_binary(key.type)):
            if span > 1 and pa.types.is_binary(key.type) and seems_varied(key):
                groups = _numbered(word, span)
                word, span = groups.numbers, len(groups.first_rows)
                if groups._is_constant(key):
                    continue
            digits, low, base = _digits(key)
            if span * base >= _WIDEST:
                groups = _numbered(word, span)
                word, span = groups.numbers, len(groups.first_rows)
            if (span or 1) * base >= _WIDEST:
                groups = _numbered(digits.astype(np.int64) - low, base)
                digits, low, base = groups.numbers, 0, len(groups.first_rows)
            if span:
                word *= base
                word += digits
            np.subtract(word if span else digits, low, out=word, dtype=np.int64)
            span = (span or 1) * base
        return _numbered(word, span)

    def _is_constant(self, column: pa.Array) -> bool:
        """Return whether all rows of each group have the same value."""
        rows, numbers = self.first_rows, self.numbers
        if len(rows) == len(column):
            return True
        if 2 * len(rows) > len(column):
            is_later = np.ones(len(column), np.bool_)
            is_later[rows] = False
            later = np.flatnonzero(is_later)
            firsts, numbers, column = column, rows.take(numbers.take(later)), _taken(column, later)
        else:
            firsts = _taken(column, rows)
        pieces = [slice(start, start + _CACHED_ROWS) for start in range(0, len(column), _CACHED_ROWS)]
        return all(column[piece].equals(_taken(firsts, numbers[piece])) for piece in pieces)

    def measure(self, function: str, column: pa.Array) -> pa.Array | None:
        """Compute one of Arrow's hash aggregates, or return None to leave it to Arrow."""
        if function == "count":
            return from_numbers(self._counts(column), pa.int64())
        if (
            column.type == pa.bool_()
            and (digits := self.measure(function, column.cast(pa.int8()))) is not None
        ):
            return digits.cast(pa.bool_())
        if column.type in (pa.string(), pa.binary()):
            return self._extreme_texts(function, column)
        numbers = column if column.type == pa.float64() else as_integers(column)
        if numbers is None or (function == "sum" and pa.types.is_decimal(column.type)):
            return None
        results = self._sums(numbers) if function == "sum" else self._extremes(function, numbers)
        if results is None:
            return None
        valid = self._counts(column) > 0 if column.null_count else None
        if pa.types.is_decimal(column.type):
            return scaled(from_numbers(results, pa.int64(), valid), column.type)
        is_widened = function == "sum" and pa.types.is_integer(column.type)
        return from_numbers(results, pa.int64() if is_widened else column.type, valid)

    def _counts(self, column: pa.Array) -> Numbers:
        count = len(self.first_rows)
        if 2 * column.null_count > len(column):
            return np.bincount(self._numbers_where(column.is_valid()), minlength=count)
        if self._sizes is None:
            self._sizes = np.bincount(self.numbers, minlength=count)
        if not column.null_count:
            return self._sizes
        return self._sizes - np.bincount(self._numbers_where(column.is_null()), minlength=count)

    def _numbers_where(self, flags: pa.Array) -> Numbers:
        return self.numbers.take(np.flatnonzero(to_flags(flags)))

    def _present(self, column: pa.Array, neutral: float) -> tuple[Numbers, Numbers]:
        """Return groups' numbers with values, among which a NULL is left out or else is `neutral`."""
        values = to_numbers(column)
        if 2 * column.null_count > len(column):
            rows = np.flatnonzero(to_flags(column.is_valid()))
            return self.numbers.take(rows), values.take(rows)
        if column.null_count:
            values = values.copy()
            values[np.flatnonzero(to_flags(column.is_null()))] = neutral
        return self.numbers, values

    def _sums(self, column: pa.Array) -> Numbers:
        """Doubles are added in the order of their rows, and integers wrap."""
        numbers, values = self._present(column, 0)
        sums = np.zeros(len(self.first_rows), np.float64 if column.type == pa.float64() else np.int64)
        with np.errstate(all="ignore"):
            np.add.at(sums, numbers, values.astype(sums.dtype, copy=False))
        return sums

    def _extremes(self, function: str, column: pa.Array) -> Numbers | None:
        """There must be no NaN."""
        values = to_numbers(column)
        if values.dtype == np.float64:
            # Which of two zeros is the lesser depends on the processor.
            if (values.view(np.int64) == _NEGATIVE_ZERO).any():
                return None
            worst = np.inf if function == "min" else -np.inf
        else:
            worst = np.iinfo(values.dtype).max if function == "min" else np.iinfo(values.dtype).min
        extremes = np.full(len(self.first_rows), worst, values.dtype)
        (np.minimum if function == "min" else np.maximum).at(extremes, *self._present(column, worst))
        return extremes

    def _extreme_texts(self, function: str, texts: pa.Array) -> pa.Array | None:
        """Keep the rows that are best in their first 7 bytes, of those the best in the next 7, and so on."""
        count = len(self.first_rows)
        if count < _MANY_GROUPS or (words := Words(texts)).sizes.max() > _SHORT_TEXT:
            return None
        rows = np.flatnonzero(to_flags(texts.is_valid())) if texts.null_count else np.arange(len(texts))
        best_rows, done = np.full(count, -1), 0
        while len(rows):
            numbers, left = self.numbers.take(rows), words.sizes.take(rows) - done
            # The last byte tells how many of the others count, and whether more follow.
            ranks = words.at(words.starts.take(rows) + done, np.minimum(left, 7)).byteswap()
            ranks |= np.minimum(left, 8).astype(np.uint64)
            ranks, best = ~ranks if function == "min" else ranks, np.zeros(count, np.uint64)
            np.maximum.at(best, numbers, ranks)
            kept = np.flatnonzero(best.take(numbers) == ranks)
            rows, numbers, done = rows.take(kept), numbers.take(kept), done + 7
            best_rows[numbers] = rows
            is_contested = np.bincount(numbers, minlength=count) > 1
            rows = rows.take(np.flatnonzero(is_contested.take(numbers) & (left.take(kept) > 7)))
        return gather(texts, from_numbers(np.maximum(best_rows, 0), pa.int64(), best_rows >= 0))


def _taken(column: pa.Array, rows: Numbers) -> pa.Array:
    return gather(column, from_numbers(rows, pa.int64()))


def _digits(key: pa.Array) -> tuple[Numbers, int, int]:
    """Return integers that are equal where the key's values are, the least of them, and their span."""
    if (integers := as_integers(key)) is not None and key.null_count < len(key):
        low, high = least_and_greatest(integers)
        if not key.null_count:
            return to_numbers(integers), low, high - low + 1
        if high + 1 < 1 << 63:
            integers = (
                integers if high + 1 < 1 << (integers.type.bit_width - 1) else integers.cast(pa.int64())
            )
            return to_numbers(integers.fill_null(pa.scalar(high + 1, integers.type))), low, high - low + 2
    if seems_varied(key):
        prints = fingerprinter(key)(key)
        groups = _numbered(prints * to_flags(key.is_valid()) if key.null_count else prints, 1 << 64)
        if groups._is_constant(key):
            return groups.numbers, 0, len(groups.first_rows)
    encoded = key.dictionary_encode("encode")
    return to_numbers(encoded.indices), 0, len(encoded.dictionary)


def _numbered(word: Numbers, span: int) -> Scatter:
    table = table_of(word, 0, span)
    return Scatter(table.numbers.astype(np.int64), table.first_rows)
