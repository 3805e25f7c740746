"""The order in which Hadoop's map-side sort leaves rows with equal keys.

That sort is not stable, and LIMIT, `row_number` and `collect_list` show what it did. It is Bentley and
McIlroy's three-way quicksort, run on the rows from last to first, so a handful of ties come out reversed.
"""

from __future__ import annotations

from collections.abc import Sequence

_SHORT = 13


def hadoop_order(ranks: Sequence[int]) -> list[int]:
    """Return the indexes of the rows, sorted by their ranks."""
    rows = list(reversed(range(len(ranks))))
    pending = [(0, len(rows))]
    while pending:
        start, stop = pending.pop()
        if stop - start < _SHORT:
            rows[start:stop] = sorted(rows[start:stop], key=ranks.__getitem__)
        else:
            below, above = _partition(rows, ranks, start, stop)
            pending += [(start, below), (above, stop)]
    return rows


def _partition(rows: list[int], ranks: Sequence[int], start: int, stop: int) -> tuple[int, int]:
    """Split a stretch around the median of three. Return where the rows equal to it start and stop."""

    def swap(a: int, b: int) -> None:
        rows[a], rows[b] = rows[b], rows[a]

    middle, last = (start + stop) // 2, stop - 1
    for a, b in ((middle, start), (middle, last), (start, last)):
        if ranks[rows[a]] > ranks[rows[b]]:
            swap(a, b)
    pivot = ranks[rows[start]]
    # Rows equal to the pivot are parked at both ends, and moved to the middle afterwards.
    front, back = start + 1, stop
    low, high = start + 1, last
    while True:
        while low <= high and ranks[rows[low]] <= pivot:
            if ranks[rows[low]] == pivot:
                swap(front, low)
                front += 1
            low += 1
        while high > low and ranks[rows[high]] >= pivot:
            if ranks[rows[high]] == pivot:
                back -= 1
                swap(back, high)
            high -= 1
        if low >= high:
            break
        swap(low, high)
        low, high = low + 1, high - 1
    for step in range(front - start):
        swap(front - 1 - step, low - 1 - step)
    for step in range(stop - back):
        swap(back + step, low + step)
    return low - (front - start), low + (stop - back)
