"""Hash grouping: which rows share a key, and Arrow's aggregates for each such group."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa

# `pyarrow.acero` offers the same classes, but imports `pyarrow.dataset`, which slows every start.
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from hiveplay.datatypes.types import HiveType
from hiveplay.vectors.columns import contiguous
from hiveplay.vectors.indexes import count_up, order_of
from hiveplay.vectors.keys import group_numbers, groupable

#: Gives a value for each group. All are asked for before any is called, so that one pass serves them all.
Pending = Callable[[], "pa.Array"]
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
        name = str(len(self._measures))
        self._measures.append((function, column))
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
        return results.take(order_of(contiguous(results["0"]))) if len(results) > 1 else results
