"""Cuts the rows of a large shuffle into ranges of keys, whose borders are chosen from a sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.plan.operators import Order
from hiveplay.vectors.indexes import INDEX, count_up, gather, where
from hiveplay.vectors.keys import ASCENDING, run_offsets, sort_order, sorts_before


@dataclass(frozen=True)
class Borders:
    #: Which of the shuffle's keys decide a row's range, and in which direction each.
    keys: Sequence[int]
    orders: Sequence[Order]
    #: For each of those keys, its value in the first row of each range but the first.
    values: Sequence[pa.Array]

    @staticmethod
    def in_order(sample: Sequence[pa.Array], orders: Sequence[Order], count: int) -> Borders:
        """Return about `count` ranges that follow one another in the order of all the sample's keys."""
        first = Borders._on([0], sample, orders[:1], count)
        is_fine = len(sample) == 1 or (first.count == count and not first.values[0].null_count)
        return first if is_fine else Borders._on(range(len(sample)), sample, orders, count)

    @staticmethod
    def in_any_order(sample: Sequence[pa.Array], count: int) -> Borders:
        """Return about `count` ranges. One varied key divides the rows as well as all, and much faster."""

        def merit(index: int) -> tuple[int, bool, int]:
            variety = pc.count_distinct(sample[index]).as_py()
            return min(variety, 8 * count), pa.types.is_primitive(sample[index].type), variety

        best = max(range(len(sample)), key=merit)
        if merit(best)[0] < 2 * count:
            return Borders.in_order(sample, [ASCENDING] * len(sample), count)
        return Borders._on([best], sample, [ASCENDING], count)

    @staticmethod
    def _on(keys: Sequence[int], sample: Sequence[pa.Array], orders: Sequence[Order], count: int) -> Borders:
        columns = [sample[key] for key in keys]
        order = sort_order(columns, orders, len(columns[0]))
        rows = order.take(pa.array([len(order) * index // count for index in range(1, count)], INDEX))
        values = [column.take(rows) for column in columns]
        different = run_offsets(values, len(rows))[:-1]
        return Borders(keys, orders, [column.take(different) for column in values])

    @property
    def count(self) -> int:
        return len(self.values[0]) + 1

    def rows_by_range(self, keys: Sequence[pa.Array]) -> dict[int, pa.Array]:
        """Return the indexes of the rows in each range that has any, by its number.

        This is a binary search among the borders, for all rows at once.
        """
        parts: dict[int, pa.Array] = {}
        pending = [(count_up(len(keys[0])), keys, 0, self.count - 1)]
        while pending:
            rows, keys, first, last = pending.pop()
            if first == last:
                parts[first] = rows
                continue
            middle = (first + last) // 2
            before = sorts_before(keys, [border[middle] for border in self.values], self.orders)
            for side, low, high in ((pc.invert(before), middle + 1, last), (before, first, middle)):
                if side.true_count == len(rows):
                    pending.append((rows, keys, low, high))
                elif side.true_count:
                    places = where(side)
                    narrowed = [gather(key, places) for key in keys] if low < high else []
                    pending.append((gather(rows, places), narrowed, low, high))
        return parts
