"""Hash grouping: which rows share a key, and Arrow's aggregates for each such group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

# `pyarrow.acero` offers the same classes, but imports `pyarrow.dataset`, which slows every start.
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from hiveplay.datatypes.types import HiveType
from hiveplay.vectors.columns import contiguous, nulls, offsets_of
from hiveplay.vectors.dictionaries import Encoded, Stored
from hiveplay.vectors.indexes import INDEX, count_up, gather, order_of, run_numbers, sizes_of
from hiveplay.vectors.keys import group_numbers, groupable
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import from_numbers, to_numbers

if TYPE_CHECKING:
    from hiveplay.vectors.scatter import Scatter

_Value = TypeVar("_Value")
#: Gives a value for each group. All are asked for before any is called, so that one pass serves them all.
Pending = Callable[[], "pa.Array"]
#: How many rows at each end of a batch show how often its keys repeat.
_SAMPLE = 1 << 12
#: Grouping so many rows makes up for loading NumPy. Short batches mostly have few groups, and gain little.
_LOADING_ROWS, _LOADING_SHORT_ROWS, _SHORT = 1_500_000, 30_000_000, 1 << 17
#: Arrow finds the extremes of so many values before a short cut would.
_FEW_TO_SCAN = 4096
_ONLY_GROUP = pa.scalar(0, pa.int8())


class Groups:
    """Rows grouped by `groupable` keys, the groups in the order of their first rows.

    It computes what is asked of it once. It has no `cached_property`, which on Python 3.11 would let only one
    thread compute at a time.
    """

    def __init__(self, keys: Sequence[pa.Array], length: int) -> None:
        self.length = length
        self._keys = keys
        self._is_keyless = not keys
        self.rows = count_up(length)
        self._scatter: Scatter | None = None
        loading_rows = _LOADING_ROWS if length > _SHORT else _LOADING_SHORT_ROWS
        self._scatters = bool(keys) and NUMPY.repays(length, loading_rows)
        #: What is left to Arrow's hash aggregation, and its results.
        self._hashed: list[tuple[str, pa.Array]] = [("min", self.rows)]
        self._results: pa.Table | None = None
        self._numbers: tuple[pa.Array, int] | None = None
        self._known: dict[tuple[object, ...], tuple[Sequence[pa.Array], Any]] = {}

    def _scattered(self) -> Scatter | None:
        if self._scatter is None and self._scatters:
            from hiveplay.vectors.scatter import Scatter

            self._scatter = Scatter.by(self._keys)
        return self._scatter

    def first_rows(self) -> pa.Array:
        scatter = self._scattered()
        return from_numbers(scatter.first_rows, INDEX) if scatter else self._result(0)

    @property
    def count(self) -> int:
        """Without keys there is one group, even of no rows. No measure may be asked for after this."""
        return 1 if self._is_keyless else len(self.first_rows())

    def numbered(self) -> tuple[pa.Array, int]:
        """Return the number of each row's group, and how many groups there are."""
        if self._numbers is None and (scatter := self._scattered()):
            self._numbers = from_numbers(scatter.numbers, INDEX), len(scatter.first_rows)
        self._numbers = self._numbers or group_numbers(self._keys, self.length)
        return self._numbers

    def again(self) -> Groups:
        """Return the same groups, for sums of doubles that depend on the measures of these."""
        return (
            self if self._scatter else Groups([] if self._is_keyless else [self.numbered()[0]], self.length)
        )

    def without_repeats(
        self, columns: Sequence[pa.Array], types: Sequence[HiveType]
    ) -> tuple[pa.Array, Groups]:
        """Return the rows that are the first in their group with such values, and the groups of those."""
        keys = [self.numbered()[0]] if self._scattered() else self._keys
        rows = Groups([*keys, *map(groupable, columns, types)], self.length).first_rows()
        return rows, Groups([gather(key, rows) for key in keys], len(rows))

    def measure(self, function: str, column: pa.Array) -> Pending:
        """Ask for a count, a min, a max, or a sum that is added in the order of the rows as Hive's is."""
        if function == "count" and not column.null_count:
            column = self.rows
        result = self.once(function, [column], lambda: self._measured(function, column))
        return lambda: self._result(result) if isinstance(result, int) else result

    def once(self, name: str, columns: Sequence[pa.Array], compute: Callable[[], _Value]) -> _Value:
        """Compute something of these very columns only once for all aggregates."""
        if (key := (name, *map(id, columns))) not in self._known:
            self._known[key] = columns, compute()
        value: _Value = self._known[key][1]
        return value

    def _measured(self, function: str, column: pa.Array) -> pa.Array | int:
        if self._is_keyless and self.length and (total := _total(function, column)) is not None:
            return total
        if (scatter := self._scattered()) and (results := scatter.measure(function, column)) is not None:
            return results
        self._hashed.append((function, column))
        return len(self._hashed) - 1

    def _result(self, place: int) -> pa.Array:
        if self._results is None:
            keys = [self.numbered()[0]] if self._scatter else self._keys
            self._results = _by_hashing(keys or [pa.repeat(_ONLY_GROUP, self.length)], self._hashed)
        return contiguous(self._results.column(place))


def _by_hashing(keys: Sequence[pa.Array], measures: Sequence[tuple[str, pa.Array]]) -> pa.Table:
    """Return a column for each measure. The first must be each group's first row, and decides their order."""
    named = {f"key{index}": key for index, key in enumerate(keys)}
    columns = {str(index): column for index, (_, column) in enumerate(measures)}
    wanted = [(name, f"hash_{f}", None, name) for name, (f, _) in zip(columns, measures, strict=True)]
    source = Declaration("table_source", TableSourceNodeOptions(pa.Table.from_pydict(named | columns)))
    plan = Declaration("aggregate", AggregateNodeOptions(wanted, list(named)), [source])
    results = plan.to_table(use_threads=False).select(list(columns))
    firsts = contiguous(results["0"])
    return results.take(order_of(firsts)) if pc.less(firsts[1:], firsts[:-1]).true_count else results


class Singletons(Groups):
    """Each row as a group of its own, for partial results that grouping would hardly reduce."""

    def __init__(self, length: int) -> None:
        super().__init__([count_up(length)], length)

    def first_rows(self) -> pa.Array:
        return self.rows

    def again(self) -> Groups:
        return Singletons(self.length)

    def numbered(self) -> tuple[pa.Array, int]:
        return self.rows, self.length

    def measure(self, function: str, column: pa.Array) -> Pending:
        if function == "count":
            return lambda: column.is_valid().cast(INDEX)
        is_own_sum = column.type in (INDEX, pa.float64()) or pa.types.is_decimal(column.type)
        if function in ("min", "max") or (function == "sum" and is_own_sum):
            return lambda: column
        return super().measure(function, column)


class Runs(Groups):
    """Groups whose rows lie together, between `offsets`. None is empty."""

    def __init__(self, offsets: pa.Array) -> None:
        self._offsets = offsets
        numbers = run_numbers(offsets)
        super().__init__([numbers], len(numbers))
        self._numbers = numbers, len(offsets) - 1
        if self._scatters:
            from hiveplay.vectors.scatter import Scatter

            self._scatter = Scatter(to_numbers(numbers), to_numbers(offsets)[:-1])

    def first_rows(self) -> pa.Array:
        return self._offsets[:-1]

    def again(self) -> Groups:
        return Runs(self._offsets)

    def measure(self, function: str, column: pa.Array) -> Pending:
        if function == "count":
            before = (
                offsets_of(column.is_valid().cast(INDEX)).take(self._offsets)
                if column.null_count
                else self._offsets
            )
            return lambda: sizes_of(before)
        return super().measure(function, column)


def _total(function: str, column: pa.Array) -> pa.Array | None:
    """Aggregate a whole column without hashing."""
    if function == "count":
        return pa.array([len(column) - column.null_count], INDEX)
    if function == "sum" and pa.types.is_floating(column.type) and column.null_count < len(column):
        return _sum_in_order(column)
    if function in ("min", "max") and len(column) > _FEW_TO_SCAN:
        from hiveplay.vectors.extremes import extreme_of

        return extreme_of(function, column)
    return pa.repeat(pc.call_function(function, [column]), 1) if function in ("min", "max", "sum") else None


def _sum_in_order(numbers: pa.Array) -> pa.Array:
    """Arrow and NumPy add in pairs, but NumPy subtracts one number after another."""
    zero = pa.scalar(0, numbers.type)
    if not NUMPY.is_ready(len(numbers)):
        return pc.add(pc.cumulative_sum(numbers.drop_null())[-1:], zero)
    import numpy as np

    with np.errstate(all="ignore"):
        negated = np.subtract.reduce(
            to_numbers(numbers.fill_null(zero) if numbers.null_count else numbers), initial=0
        )
    return pa.array([0 - float(negated)], numbers.type)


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
        return Groups([groupable(*pair) for pair in padded], length + 1).numbered()[0].cast(pa.int32())

    others = tuple([column.dictionary for column, _ in pairs if column.dictionary is not first.dictionary])
    numbers = first.dictionary.derived(others, len(indexes), number_values)
    if not numbers:
        return []
    return [gather(numbers.values, indexes.fill_null(length) if indexes.null_count else indexes)]


def hardly_repeat(keys: Sequence[pa.Array]) -> bool:
    """Guess whether many rows make more than half as many groups."""
    return bool(keys) and 1.5 * guessed_count(keys) > len(keys[0])


def guessed_count(keys: Sequence[pa.Array]) -> float:
    """Guess from the two ends of many rows among how many different keys they are drawn."""
    sample = [pa.concat_arrays([key[:_SAMPLE], key[-_SAMPLE:]]) for key in keys]
    length = len(sample[0])
    count = Groups(sample, length).count
    # Among n rows drawn from many more keys, g, about n * n / 2g repeat an earlier one.
    return count if 4 * count < length else length * length / (2 * (length - count) + 1)
