"""Hash grouping: which rows share a key, and Arrow's aggregates for each such group."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

# `pyarrow.acero` offers the same classes, but imports `pyarrow.dataset`, which slows every start.
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from hiveplay.datatypes.types import HiveType
from hiveplay.vectors.columns import contiguous, nulls
from hiveplay.vectors.dictionaries import Encoded, Stored
from hiveplay.vectors.indexes import INDEX, count_up, order_of
from hiveplay.vectors.keys import group_numbers, groupable

#: Gives a value for each group. All are asked for before any is called, so that one pass serves them all.
Pending = Callable[[], "pa.Array"]
#: How many rows at each end of a batch show how often its keys repeat.
_SAMPLE = 1 << 12
_ONLY_GROUP = pa.scalar(0, pa.int8())


class Groups:
    """Rows grouped by `groupable` keys, the groups in the order of their first rows.

    It computes what is asked of it once. It has no `cached_property`, which on Python 3.11 would let only one
    thread compute at a time.
    """

    def __init__(self, keys: Sequence[pa.Array], length: int) -> None:
        self.length = length
        self._keys = keys or [pa.repeat(_ONLY_GROUP, length)]
        self._is_keyless = not keys
        self.rows = count_up(length)
        self._measures: list[tuple[str, pa.Array]] = [("min", self.rows)]
        self._results: pa.Table | None = None
        self._numbers: tuple[pa.Array, int] | None = None

    def first_rows(self) -> pa.Array:
        return self._result("0")

    @property
    def count(self) -> int:
        """Without keys there is one group, even of no rows. No measure may be asked for after this."""
        return 1 if self._is_keyless else len(self.first_rows())

    def numbered(self) -> tuple[pa.Array, int]:
        """Return the number of each row's group, and how many groups there are."""
        if self._numbers is None:
            self._numbers = group_numbers([] if self._is_keyless else self._keys, self.length)
        return self._numbers

    def without_repeats(
        self, columns: Sequence[pa.Array], types: Sequence[HiveType]
    ) -> tuple[pa.Array, Groups]:
        """Return the rows that are the first in their group with such values, and the groups of those."""
        rows = Groups([*self._keys, *map(groupable, columns, types)], self.length).first_rows()
        return rows, Groups([] if self._is_keyless else [key.take(rows) for key in self._keys], len(rows))

    def measure(self, function: str, column: pa.Array) -> Pending:
        """Ask for one of Arrow's hash aggregates, which add in the order of the rows as Hive does."""
        if self._is_keyless and self.length and (total := _total(function, column)) is not None:
            return lambda: total
        if function == "count" and not column.null_count:
            column = self.rows
        same = [i for i, (f, c) in enumerate(self._measures) if f == function and c is column]
        name = str(same[0] if same else len(self._measures))
        self._measures += [] if same else [(function, column)]
        return lambda: self._result(name)

    def _result(self, name: str) -> pa.Array:
        if self._results is None:
            self._results = self._measured()
        return contiguous(self._results[name])

    def _measured(self) -> pa.Table:
        keys = {f"key{index}": key for index, key in enumerate(self._keys)}
        columns = {str(index): column for index, (_, column) in enumerate(self._measures)}
        wanted = [
            (name, f"hash_{f}", None, name) for name, (f, _) in zip(columns, self._measures, strict=True)
        ]
        source = Declaration("table_source", TableSourceNodeOptions(pa.Table.from_pydict(keys | columns)))
        plan = Declaration("aggregate", AggregateNodeOptions(wanted, list(keys)), [source])
        results = plan.to_table(use_threads=False).select(list(columns))
        # The first measure is each group's first row.
        firsts = contiguous(results["0"])
        return results.take(order_of(firsts)) if pc.less(firsts[1:], firsts[:-1]).true_count else results


class Singletons(Groups):
    """Each row as a group of its own, for partial results that grouping would hardly reduce."""

    def __init__(self, length: int) -> None:
        super().__init__([count_up(length)], length)

    def first_rows(self) -> pa.Array:
        return self.rows

    def numbered(self) -> tuple[pa.Array, int]:
        return self.rows, self.length

    def measure(self, function: str, column: pa.Array) -> Pending:
        if function == "count":
            return lambda: column.is_valid().cast(INDEX)
        is_own_sum = column.type in (INDEX, pa.float64()) or pa.types.is_decimal(column.type)
        if function in ("min", "max") or (function == "sum" and is_own_sum):
            return lambda: column
        return super().measure(function, column)


def _total(function: str, column: pa.Array) -> pa.Array | None:
    """Aggregate a whole column without hashing. Arrow would then add doubles in another order."""
    if function == "count":
        return pa.array([len(column) - column.null_count], INDEX)
    if function in ("min", "max") or (function == "sum" and not pa.types.is_floating(column.type)):
        return pa.repeat(pc.call_function(function, [column]), 1)
    return None


def group_keys(columns: Sequence[Stored], types: Sequence[HiveType]) -> list[pa.Array]:
    """Return `groupable` keys that group the rows as these columns do.

    The encoded columns that come from one row of a dictionary, such as a customer's name and address, become
    a single number.
    """
    together: dict[int, list[tuple[Encoded, HiveType]]] = {}
    keys = []
    for column, type in zip(columns, types, strict=True):
        if isinstance(column, Encoded):
            together.setdefault(id(column.indexes), []).append((column, type))
        else:
            keys.append(groupable(column, type))
    for pairs in together.values():
        keys += _numbers_of(pairs) or [groupable(column.decoded(), type) for column, type in pairs]
    # A key that is NULL throughout, as in a grouping set, divides nothing.
    return [key for key in keys if key.null_count < len(key)] or keys[:1]


def _numbers_of(pairs: Sequence[tuple[Encoded, HiveType]]) -> list[pa.Array]:
    first = pairs[0][0]
    indexes, length = first.indexes, len(first.dictionary.values)
    if indexes.null_count == len(indexes):
        return [indexes]

    def number_values() -> pa.Array:
        # A last row of NULLs stands for the indexes that are NULL.
        padded = [(pa.concat_arrays([c.dictionary.values, nulls(1, type)]), type) for c, type in pairs]
        return group_numbers([groupable(*pair) for pair in padded], length + 1)[0].cast(pa.int32())

    others = tuple([column.dictionary for column, _ in pairs if column.dictionary is not first.dictionary])
    numbers = first.dictionary.derived(others, len(indexes), number_values)
    return [numbers.values.take(indexes.fill_null(length))] if numbers else []


def hardly_repeat(keys: Sequence[pa.Array]) -> bool:
    """Guess from two stretches of many rows whether there are more than half as many groups as rows."""
    length = len(keys[0]) if keys else 0
    if length < 2 * _SAMPLE:
        return False
    sample = [pa.concat_arrays([key[:_SAMPLE], key[length - _SAMPLE :]]) for key in keys]
    repeats = 2 * _SAMPLE - Groups(sample, 2 * _SAMPLE).count
    # Among n rows drawn from g groups, about n * n / 2g repeat an earlier one.
    return repeats * length < 1.5 * (2 * _SAMPLE) ** 2 / 2
