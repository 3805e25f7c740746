"""Joins of a primary key to foreign keys, which Hive tells from statistics and not from constraints.

A column is a primary key if it has a value for each row, and a foreign key if its range lies within that.
Such a join keeps the same share of the foreign key's rows as filters have left of the primary key's.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, prod
from typing import NamedTuple

from hiveplay.java.numbers import to_float
from hiveplay.plan.operators import Join, JoinType, Operator, TableScan
from hiveplay.planner.statistics.columns import ColumnEstimate, as_long
from hiveplay.planner.statistics.upstream import sole_upstream


class Referring(NamedTuple):
    """What is left of each input with a foreign key."""

    rows: list[int]
    distinct: list[int]


def referring_inputs(join: Join, keys: Sequence[ColumnEstimate], counts: Sequence[int]) -> Referring | None:
    """`keys` and `counts` are each input's one key and rows. Return None if it is no such join."""
    primaries = [tag for tag, key in enumerate(keys) if key.is_primary_key]
    if len(keys) < len(counts) or len(primaries) != 1:
        return None
    primary = keys[primaries[0]]
    foreign = [tag for tag, key in enumerate(keys) if not key.is_primary_key]
    if not all(_lies_within(keys[tag], primary) for tag in foreign):
        return None
    kept = _kept_share(join.parents[primaries[0]])
    shares = {tag: _widened(kept, primary, keys[tag]) for tag in foreign}
    first = min(foreign, key=shares.__getitem__)
    return Referring(
        [ceil(counts[tag] * shares[tag]) if tag == first else counts[tag] for tag in foreign],
        [
            min(keys[tag].distinct, primary.distinct) if tag == first else keys[tag].distinct
            for tag in foreign
        ],
    )


def _lies_within(inner: ColumnEstimate, outer: ColumnEstimate) -> bool:
    if not (inner.range and outer.range):
        return False
    least, low, high, greatest = map(as_long, (outer.range[0], *inner.range, outer.range[1]))
    return least <= low and high <= greatest


def _widened(share: float, primary: ColumnEstimate, foreign: ColumnEstimate) -> float:
    """Filters are taken to keep that part of the primary key's range which the foreign key uses."""
    whole, used = primary.span or 0, foreign.span or 0
    wider = share * _ratio(whole, used) if 0 < used < whole else share
    return share if wider > 1 else wider


def _kept_share(operator: Operator) -> float:
    """Return how many of the scanned rows get as far as `operator`."""
    if scan := sole_upstream(operator, TableScan):
        return _ratio(_rows(operator), _rows(scan))
    meeting = operator
    while len(meeting.parents) == 1:
        meeting = meeting.parent
    shares = [_kept_share(parent) for parent in meeting.parents]
    if not isinstance(meeting, Join):
        before = prod(shares)
    elif len(shares) > 2:
        before = 1
    else:
        sides = {JoinType.LEFT: shares[0], JoinType.RIGHT: shares[1]}
        before = sides.get(meeting.conditions[0].type, min(shares))
    return to_float(_ratio(_rows(operator), _rows(meeting)) * before)


def _ratio(part: int, whole: int) -> float:
    return to_float(to_float(part) / to_float(whole or 1))


def _rows(operator: Operator) -> int:
    assert operator.statistics
    return operator.statistics.rows
