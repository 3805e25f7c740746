"""Hive's estimate of one operator's output, with what it knows of the columns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hiveplay.planner.statistics.columns import ColumnEstimates, data_size, rescaled

LARGEST = 2**63 - 1
NONE, PARTIAL, COMPLETE = _STATES = "NONE", "PARTIAL", "COMPLETE"


@dataclass(frozen=True)
class Estimate:
    rows: int
    size: int
    basic_state: str
    column_state: str
    columns: ColumnEstimates = field(default_factory=dict)

    @property
    def trusts_columns(self) -> bool:
        return self.basic_state == COMPLETE and self.column_state != NONE

    def settled(self) -> Estimate:
        """Return it within Java's longs, and as no more than partial if a figure is 0."""
        state = min(self.basic_state, _STATES[(self.rows > 0) + (self.size > 0)], key=_STATES.index)
        return Estimate(
            min(self.rows, LARGEST), min(self.size, LARGEST), state, self.column_state, self.columns
        )

    def with_rows(self, rows: int, by_columns: bool | None = None) -> Estimate:
        """The size follows from the columns if they are trusted, and otherwise shrinks or grows in step."""
        rows = min(max(rows, 1), LARGEST)
        ratio = rows / max(self.rows, 1)
        columns, size = self.columns, int(ratio * self.size)
        if self.trusts_columns if by_columns is None else by_columns:
            columns = {name: rescaled(column, ratio) for name, column in columns.items()}
            size = data_size(columns, rows)
            # Stale columns may have more NULLs than there are rows. Hive takes that for an overflow.
            size = LARGEST if size < 0 else size
        state = self.basic_state if self.size and size else PARTIAL
        return replace(self, rows=rows, size=size, basic_state=state, columns=columns)


def combined_state(states: Iterable[str]) -> str:
    """Return the state of several inputs together. Hive overlooks those without figures that come first."""
    combined = NONE
    for state in states:
        combined = state if combined in (NONE, state) else PARTIAL
    return combined
