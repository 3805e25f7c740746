"""Simple conditions on one column, which a scan can test against statistics and before it reads the rest."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.dictionaries import Encoded, Stored
from hiveplay.vectors.indexes import gather, is_true, where
from hiveplay.vectors.members import Members
from hiveplay.vectors.stray_bytes import encode_column


@dataclass(frozen=True, eq=False)
class Condition:
    """A value must not be NULL, must lie between the bounds, which are included, and must be a member."""

    low: pa.Scalar | None = None
    high: pa.Scalar | None = None
    members: Members | None = None

    @staticmethod
    def one_of(values: pa.Array) -> Condition:
        members = Members(values)
        if not len(members):
            return Condition(members=members)
        low, high = pc.min_max(members.values).values()
        is_run = pa.types.is_integer(values.type) and high.as_py() - low.as_py() < len(members)
        return Condition(low, high, None if is_run or len(members) == 1 else members)

    @property
    def is_impossible(self) -> bool:
        return self.members is not None and not len(self.members)

    def holds(self, column: Stored) -> pa.Array:
        """Return for each value whether it passes, or NULL where it does not."""
        if isinstance(column, Encoded):
            return gather(self.holds(column.dictionary.values), column.indexes)
        if self.members is not None:
            return self.members.contains(column)
        # Hive orders strings by their bytes.
        column = encode_column(column) if column.type == pa.string() and self.low != self.high else column
        bounds = (pc.greater_equal, self.low), (pc.less_equal, self.high)
        return reduce(pc.and_, [compare(column, bound) for compare, bound in bounds if bound is not None])

    def share_between(self, least: Any, greatest: Any) -> float:
        """Guess how many of the values between these two pass. It is 0 only if none can."""
        low = least if self.low is None else max(least, as_bound(self.low))
        high = greatest if self.high is None else min(greatest, as_bound(self.high))
        if self.is_impossible or low > high:
            return 0
        if isinstance(least, str) or not greatest - least < float("inf"):
            return 1 if (low, high) == (least, greatest) and self.members is None else 0.3
        step = isinstance(least, int)
        share = float(high - low + step) / float(greatest - least + step) if least < greatest else 1
        if self.members is not None and step:
            share *= len(self.members) / (as_bound(self.high) - as_bound(self.low) + 1)
        return max(share, 1e-9)


def as_bound(bound: pa.Scalar) -> Any:
    """Return a value as statistics have it: Python's own, but a date as its number of days."""
    return bound.value if pa.types.is_date32(bound.type) else bound.as_py()


def passing_rows(tests: Iterable[tuple[Condition, Stored]]) -> pa.Array | None:
    """Return the indexes of the rows that pass every test, or None if all do."""
    rows, flags = None, None
    for condition, column in tests:
        if rows is not None:
            column = column.take(rows) if isinstance(column, Encoded) else gather(column, rows)
        passes = is_true(condition.holds(column))
        flags = passes if flags is None else pc.and_(flags, passes)
        # Picking rows out costs more than testing a few too many.
        if 2 * flags.true_count < len(flags):
            rows, flags = where(flags) if rows is None else rows.filter(flags), None
    if flags is None or flags.true_count == len(flags):
        return rows
    return where(flags) if rows is None else rows.filter(flags)
