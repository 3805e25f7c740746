"""Which rows two results do not share, for COMPARE. A row that occurs twice counts twice."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.decimals import EXACT
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import DOUBLE, ArrayType, Field, HiveType, MapType, StructType, Value
from hiveplay.vectors.columns import arrow_type, contiguous, to_values
from hiveplay.vectors.indexes import count_up, order_of, run_numbers, where
from hiveplay.vectors.keys import group_numbers, groupable, run_offsets

#: Two doubles that agree in so many digits differ only by the order in which something was added up.
_DIGITS = 12


class Values(NamedTuple):
    array: pa.Array
    type: HiveType

    def take(self, rows: pa.Array) -> Values:
        return Values(self.array.take(rows), self.type)

    def at(self, row: int) -> Value:
        return to_values(self.array.slice(row, 1), self.type)[0]


#: The same column of the first result and of the second.
Pair = tuple[Values, Values]


@dataclass
class Differences:
    #: For each result, the numbers of the rows that have no partner in the other.
    only: tuple[pa.Array, pa.Array]
    #: How many rows found their partner only once doubles were rounded.
    rounded: int = 0
    #: How many rows have a partner with their key, but other values.
    changed_rows: int = 0
    #: For each column that differs in some of those, by its place: the numbers of these rows in each result.
    changed: dict[int, tuple[pa.Array, pa.Array]] = field(default_factory=dict)
    #: Whether a key stands for several of the rows that differ, which are then paired in their order.
    has_repeated_keys: bool = False

    @property
    def any(self) -> bool:
        return bool(len(self.only[0]) or len(self.only[1]) or self.changed_rows)


def whole_columns(batches: Iterable[Sequence[pa.Array]], columns: Sequence[Field]) -> list[Values]:
    parts = list(batches)
    types = [arrow_type(column.type) for column in columns]
    arrays = [pa.chunked_array([part[n].cast(type) for part in parts], type) for n, type in enumerate(types)]
    return [Values(contiguous(array), column.type) for array, column in zip(arrays, columns, strict=True)]


def row_differences(pairs: Sequence[Pair], keys: Sequence[int]) -> Differences:
    """`keys` are the places of the columns by which rows that differ are paired."""
    codes = [_codes(pair, rounds=False) for pair in pairs]
    _, exact = _partners(*_unlike_in_place(codes, len(pairs[0][0].array)))
    codes = [_codes((a.take(exact[0]), b.take(exact[1])), rounds=True) for a, b in pairs]
    _, left = _partners(codes, (count_up(len(exact[0])), count_up(len(exact[1]))))
    found = Differences((exact[0].take(left[0]), exact[1].take(left[1])), len(exact[0]) - len(left[0]))
    if not keys:
        return found
    second = pc.add(left[1], len(exact[0]))
    key_codes = [codes[key].take(pa.concat_arrays([left[0], second])) for key in keys]
    (first, other), found.only = _partners(key_codes, found.only)
    found.changed_rows = len(first)
    sides = [[each[: len(left[0])] for each in key_codes], [each[len(left[0]) :] for each in key_codes]]
    found.has_repeated_keys = any(group_numbers(side, len(side[0]))[1] < len(side[0]) for side in sides)
    for place, (a, b) in enumerate(pairs):
        numbers, _ = group_numbers([_codes((a.take(first), b.take(other)), rounds=True)], 2 * len(first))
        if len(differing := where(pc.not_equal(numbers[: len(first)], numbers[len(first) :]))):
            found.changed[place] = first.take(differing), other.take(differing)
    return found


def _unlike_in_place(
    codes: Sequence[pa.Array], length: int
) -> tuple[list[pa.Array], tuple[pa.Array, pa.Array]]:
    """Drop the rows that both results have at the same place, which are often nearly all."""
    if 2 * length != len(codes[0]):
        return list(codes), (count_up(length), count_up(len(codes[0]) - length))
    rows = where(reduce(pc.or_, [_differ(each[:length], each[length:]) for each in codes]))
    both = pa.concat_arrays([rows, pc.add(rows, pa.scalar(length, rows.type))])
    return [each.take(both) for each in codes], (rows, rows)


def _differ(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.coalesce(pc.not_equal(first, second), pc.xor(first.is_null(), second.is_null()))


def surplus_copies(pairs: Sequence[Pair], side: int, rows: pa.Array) -> int:
    """Count those of one result's `rows` that the other result has too, only less often."""
    kept = [(pair[side].take(rows), pair[1 - side]) for pair in pairs]
    groups, _ = group_numbers([_codes(pair, rounds=True) for pair in kept], len(rows) + len(kept[0][1].array))
    return int(pc.is_in(groups[: len(rows)], groups[len(rows) :]).true_count)


def _partners(
    codes: Sequence[pa.Array], rows: tuple[pa.Array, pa.Array]
) -> tuple[tuple[pa.Array, pa.Array], tuple[pa.Array, pa.Array]]:
    """Pair each side's nth row of some codes with the other's nth. Return the pairs, and the rows left over.

    Each of `codes` has the first side's rows and then the second's.
    """
    length, total = len(rows[0]), len(rows[0]) + len(rows[1])
    if all(each[:length].equals(each[length:]) for each in codes):
        return rows, (rows[0][:0], rows[1][:0])
    if length in (0, total):
        return (rows[0][:0], rows[1][:0]), rows
    groups, count = group_numbers(codes, total)
    first, second = [
        pc.add(pc.multiply(_repeats(side), count), side) for side in (groups[:length], groups[length:])
    ]
    partner = pc.index_in(first, second)
    is_left = pc.invert(pc.is_in(second, first))
    pairs = rows[0].filter(partner.is_valid()), rows[1].take(partner.drop_null())
    return pairs, (rows[0].filter(partner.is_null()), rows[1].filter(is_left))


def _repeats(groups: pa.Array) -> pa.Array:
    """Return how many earlier rows are in each row's group."""
    order = order_of(groups)
    offsets = run_offsets([groups.take(order)], len(groups))
    ranks = pc.subtract(count_up(len(groups)), offsets.take(run_numbers(offsets)))
    return pc.scatter(ranks, order)


def _codes(pair: Pair, *, rounds: bool) -> pa.Array:
    """Return one column for both sides, in which values are equal if they mean the same."""
    (first, type), (second, other) = pair
    if type.is_numeric and other.is_numeric and (type.is_floating or other.is_floating):
        # A whole number that became a double has lost no digits by a sum's order, but perhaps by its length.
        if not (type.is_integral or other.is_integral):
            numbers = pa.concat_arrays([_as_double(each) for each in pair])
            return groupable(_rounded(numbers) if rounds else numbers, DOUBLE)
    elif type == other and type.is_primitive:
        return groupable(pa.concat_arrays([first, second]), type)
    elif type.is_numeric and other.is_numeric:
        return pa.concat_arrays([each.cast(pa.decimal256(76, 38)) for each in (first, second)])
    texts = [ascii(_meaning(v, each.type, rounds)) for each in pair for v in to_values(*each)]
    return pa.array(texts, pa.large_string())


def _as_double(values: Values) -> pa.Array:
    """By way of its digits, the FLOAT 0.1 becomes the DOUBLE 0.1."""
    return values.array if values.type == DOUBLE else values.array.cast(pa.string()).cast(pa.float64())


def _rounded(numbers: pa.Array) -> pa.Array:
    scale = pc.power(10.0, pc.subtract(_DIGITS - 1.0, pc.floor(pc.log10(pc.abs(numbers)))))
    rounded = pc.divide(pc.round(pc.multiply(numbers, scale)), scale)
    return pc.if_else(pc.is_finite(rounded), rounded, numbers)


def _meaning(value: Value, type: HiveType, rounds: bool) -> object:
    """A number is the same in any type, and so is text that spells it. A map's entries have no order."""
    match type:
        case _ if value is None:
            return None
        case ArrayType():
            return [_meaning(item, type.element, rounds) for item in value]
        case StructType():
            return [_meaning(v, each.type, rounds) for v, each in zip(value, type.fields, strict=True)]
        case MapType():
            entries = [
                (_meaning(k, type.key, False), _meaning(v, type.value, rounds)) for k, v in value.items()
            ]
            return sorted(entries, key=ascii)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    text = format_value(value, type)
    if type.is_numeric and (number := Decimal(text)).is_finite():
        number = Decimal(f"{number:.{_DIGITS - 1}e}") if rounds and type.is_floating else number
        return f"{EXACT.normalize(number):f}" if number else "0"
    return text.rstrip(" ") if type.name == "char" else text
