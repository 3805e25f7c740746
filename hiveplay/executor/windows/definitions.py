"""Frames that reach a distance from their row, and aggregates over any frames, in plain Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import localcontext
from itertools import accumulate, pairwise
from typing import overload

from hiveplay.datatypes.decimals import EXACT
from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import DOUBLE, HiveType, Value
from hiveplay.executor import cancellation
from hiveplay.functions.definitions import Accumulator, BoundAggregate
from hiveplay.plan.operators import Order

Row = tuple[Value, ...]
#: Frames up to this size are aggregated one by one, which gives Hive's last digits.
_NARROW = 64


class Frames(Sequence[range]):
    """A range of rows for each row. Made on demand, for a list of millions would take a gigabyte."""

    def __init__(self, starts: Sequence[int], stops: Sequence[int]) -> None:
        self._starts, self._stops = starts, stops

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, index: int) -> range: ...
    @overload
    def __getitem__(self, index: slice) -> Frames: ...
    def __getitem__(self, index: int | slice) -> range | Frames:
        if isinstance(index, slice):
            return Frames(self._starts[index], self._stops[index])
        return range(self._starts[index], self._stops[index])

    def __iter__(self) -> Iterator[range]:
        return cancellation.checked(map(range, self._starts, self._stops))


def distant_bounds(
    keys: Sequence[Value], type: HiveType, order: Order, offset: int, *, is_start: bool
) -> list[int]:
    """Return for each of a partition's keys the border between the rows within `offset` and those beyond.

    Hive uses it for either end, so a frame that starts `n FOLLOWING` lacks the rows at just that distance.
    """
    size, missing = len(keys), keys.count(None)
    nulls, filled = (
        (range(missing), range(missing, size))
        if order.nulls_first
        else (range(size - missing, size), range(size - missing))
    )
    # Hive takes it that NULLs come first in ascending order and last in descending order.
    if order.descending:
        for_null = nulls.start if is_start and offset < 0 else size
    else:
        for_null = nulls.stop if offset > 0 else 0
    sign = -1 if order.descending else 1

    def is_past(other: Value, key: Value) -> bool:
        distance = 0 if other == key else sign * _distance(other, key, type)
        return bool(distance > offset if offset > 0 else distance >= offset)

    # To Hive, a number is at no distance from NaN, nor a text from NULL.
    nans = sum([key != key for key in keys]) if type.is_floating else 0
    ordered = filled[nans:] if order.descending else filled[: len(filled) - nans]
    reach = range(size) if type.is_text else filled
    edge, beyond = (ordered.stop, reach.stop) if offset > 0 else (ordered.start, reach.start)
    borders, border = [for_null if key is None else beyond for key in keys], ordered.start
    for row in cancellation.checked(ordered):
        while border < ordered.stop and not is_past(keys[border], keys[row]):
            border += 1
        borders[row] = beyond if border == edge else border
    return borders


def _distance(a: Value, b: Value, type: HiveType) -> Value:
    if isinstance(a, str | bytes):
        return math.inf if a > b else -math.inf
    # Hive drops the fraction of a distance between decimals.
    return int(a - b) if type.name == "decimal" else a - b


def aggregate_frames(
    bound: BoundAggregate, rows: Sequence[Row], frames: Sequence[range], *, distinct: bool
) -> list[Value]:
    """Return the aggregate of each frame's rows."""
    if not distinct and frames[-1].start and max(map(len, frames)) > _NARROW and _only_advance(frames):
        return list(_slide(bound, rows, frames))
    keys = [sort_key(type) for type in bound.takes]
    results: list[Value] = []
    held: range | None = None
    for frame in frames:
        if held is not None and (frame.start, frame.stop) == (held.start, held.stop):
            results.append(results[-1])
            continue
        if held is None or frame.start != held.start or frame.stop < held.stop:
            cancellation.check()
            accumulator, seen, held = bound.start(), set(), range(frame.start, frame.start)
        for row in rows[max(held.stop, frame.start) : frame.stop]:
            if distinct:
                identity = tuple([key(value) for key, value in zip(keys, row, strict=True)])
                if identity in seen:
                    continue
                seen.add(identity)
            accumulator.add(*row)
        held = frame
        results.append(accumulator.result())
    return results


def _only_advance(frames: Sequence[range]) -> bool:
    return all(a.start <= b.start and a.stop <= b.stop for a, b in pairwise(frames))


def _slide(bound: BoundAggregate, rows: Sequence[Row], frames: Sequence[range]) -> Iterator[Value]:
    """Take linear time: a frame is a suffix of the rows before `middle`, and the rows from there on."""
    suffixes: dict[int, Value] = {}
    middle = stop = 0
    tail = bound.start()
    for frame in frames:
        if frame.start >= middle:
            cancellation.check()
            middle = stop = max(frame.start, frame.stop)
            tail, suffixes = bound.start(), {}
            for index in reversed(frame):
                suffix = bound.start()
                suffix.add(*rows[index])
                if index + 1 in suffixes:
                    suffix.merge(suffixes[index + 1])
                suffixes[index] = suffix.partial()
        for row in rows[stop : frame.stop]:
            tail.add(*row)
        stop = max(stop, frame.stop)
        whole = bound.start()
        if frame:
            whole.merge(suffixes[frame.start])
            whole.merge(tail.partial())
        yield whole.result()


def sum_frames(
    bound: BoundAggregate, values: Sequence[Value], frames: Sequence[range], *, averages: bool, streams: bool
) -> list[Value]:
    """Return each frame's sum or average by adding and subtracting, as Hive does.

    That decides a double's last digits, and makes the sum of a frame of NULLs 0 once a value has left it.
    """
    counts = list(cancellation.checked(accumulate([value is not None for value in values], initial=0)))
    with localcontext(EXACT):
        totals = (_prefix_differences if streams else _running_totals)(values, frames, counts)
    if not averages:
        return totals if bound.returns == DOUBLE else [_merged(bound.start, total) for total in totals]
    # Without a value in the frame, only the streaming average of doubles divides by zero.
    nothing = math.nan if streams and bound.returns == DOUBLE else None
    results = []
    for total, frame in zip(totals, frames, strict=True):
        count = 0 if total is None else counts[frame.stop] - counts[frame.start]
        if count:
            results.append(_merged(bound.start, (count, total, None)))
        else:
            results.append(None if total is None else nothing)
    return results


def _merged(start: Callable[[], Accumulator], partial: Value) -> Value:
    accumulator = start()
    accumulator.merge(partial)
    return accumulator.result()


def _prefix_differences(
    values: Sequence[Value], frames: Sequence[range], counts: Sequence[int]
) -> list[Value]:
    prefixes = list(cancellation.checked(accumulate([value or 0 for value in values], initial=0)))
    return [prefixes[f.stop] - prefixes[f.start] if f and counts[f.stop] else None for f in frames]


def _running_totals(values: Sequence[Value], frames: Sequence[range], counts: Sequence[int]) -> list[Value]:
    def total(start: int, stop: int) -> Value:
        if start >= stop or counts[start] == counts[stop]:
            return None
        # Python's own `sum` corrects rounding errors, and Java's additions do not.
        result = 0
        for value in values[start:stop]:
            result += value or 0
        return result

    totals = [total(frames[0].start, frames[0].stop)]
    for old, new in pairwise(frames):
        if len(new) <= new.start - old.start + new.stop - old.stop:
            totals.append(total(new.start, new.stop))
            continue
        kept, left, entered = totals[-1], total(old.start, new.start), total(old.stop, new.stop)
        is_null = kept is None and left is None and entered is None
        totals.append(None if is_null else (kept or 0) - (left or 0) + (entered or 0))
    return totals
