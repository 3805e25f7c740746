"""Works out which rows a join puts together, on row numbers alone.

The inputs are sorted together, so that each key gets a rank. Then each condition in turn extends the rows
joined so far by those of one more input. The work flows in pieces, so a huge product needs little memory.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor import cancellation
from hiveplay.plan.operators import Join, JoinType
from hiveplay.vectors.columns import offsets_of
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    count_up,
    expand,
    is_true,
    number,
    order_of,
    sizes_of,
    where,
)
from hiveplay.vectors.keys import ASCENDING, run_offsets, run_starts, sort_order

#: About how many pairs of rows are made at a time.
_PIECE = 1 << 17
_KEEPS_LEFT = (JoinType.LEFT, JoinType.FULL, JoinType.UNIQUE)
_KEEPS_RIGHT = (JoinType.RIGHT, JoinType.FULL, JoinType.UNIQUE)

#: For each input, the index of its row in each joined row, or NULL where that is padded.
JoinedRows = list["pa.Array"]


@dataclass(frozen=True)
class Side:
    """What matching needs to know of one input."""

    length: int
    #: Made `comparable`.
    keys: Sequence[pa.Array]
    #: For the index of a condition, which rows pass its filters on this input.
    passes: dict[int, pa.Array]


@dataclass(frozen=True)
class _Piece:
    """Joined rows in the order of their keys' `ranks`."""

    ranks: pa.Array
    rows: JoinedRows

    def __len__(self) -> int:
        return len(self.ranks)

    def take(self, indexes: pa.Array) -> _Piece:
        return _Piece(self.ranks.take(indexes), [rows.take(indexes) for rows in self.rows])

    def slice(self, start: int, stop: int) -> _Piece:
        return _Piece(self.ranks[start:stop], [rows[start:stop] for rows in self.rows])

    def merge(self, other: _Piece) -> _Piece:
        if not len(other):
            return self
        ranks = pa.concat_arrays([self.ranks, other.ranks])
        rows = [pa.concat_arrays(pair) for pair in zip(self.rows, other.rows, strict=True)]
        return _Piece(ranks, rows).take(order_of(ranks))


def match(
    join: Join, sides: Sequence[Side], residual: Callable[[JoinedRows], pa.Array] | None
) -> Iterator[JoinedRows]:
    """Yield the join's rows in the order of their keys. `residual` tells which candidates really match."""
    ranked = _rank(join, sides)
    pieces: Iterable[_Piece] = ranked[:1]
    for index in range(len(sides) - 1):
        is_last = index == len(sides) - 2
        pieces = _Step(join, index, sides, ranked[index + 1], residual if is_last else None).extend(pieces)
    for piece in pieces:
        if join.conditions[0].type is JoinType.UNIQUE:
            present = [rows.is_valid() for rows in piece.rows]
            preserved = [flags for flags, keeps in zip(present, join.preserved, strict=True) if keeps]
            piece = piece.take(where(reduce(pc.or_, preserved, reduce(pc.and_, present))))
        if len(piece):
            yield piece.rows


def _candidates(join: Join, sides: Sequence[Side]) -> list[pa.Array]:
    """Return each input's rows, less some that surely play no part: a look-up is cheaper than sorting."""
    types = {condition.type for condition in join.conditions}
    if not join.null_safe or types & set(_KEEPS_RIGHT):
        return [count_up(side.length) for side in sides]
    leader = sides[0] if JoinType.LEFT in types else min(sides, key=lambda side: side.length)
    return [
        where(pc.is_in(side.keys[0], value_set=leader.keys[0]))
        if side.length > 2 * leader.length + 1000
        else count_up(side.length)
        for side in sides
    ]


def _rank(join: Join, sides: Sequence[Side]) -> list[_Piece]:
    """Sort each input's rows. Equal keys get equal ranks, but a NULL that matches nothing gets its own."""
    candidates = _candidates(join, sides)
    rows = pa.concat_arrays(candidates)
    if not len(rows):
        return [_Piece(rows, [rows]) for _ in sides]
    keys = [
        pa.concat_arrays([side.keys[index].take(kept) for side, kept in zip(sides, candidates, strict=True)])
        for index in range(len(sides[0].keys))
    ]
    order = sort_order(keys, [ASCENDING] * len(keys), len(rows))
    keys = [key.take(order) for key in keys]
    starts = run_starts(keys, len(rows))
    for key, is_null_safe in zip(keys, join.null_safe, strict=True):
        if key.null_count and not is_null_safe:
            starts = pc.or_(starts, key.is_null())
    everything = _Piece(pc.cumulative_sum(starts.cast(INDEX)), [rows.take(order)])
    tags = pa.concat_arrays([pa.repeat(number(tag), len(kept)) for tag, kept in enumerate(candidates)])
    tags = tags.take(order)
    return [everything.take(where(pc.equal(tags, number(tag)))) for tag in range(len(sides))]


class _Step:
    """Joins one more input to the rows joined so far, under one condition."""

    def __init__(
        self,
        join: Join,
        index: int,
        sides: Sequence[Side],
        right: _Piece,
        residual: Callable[[JoinedRows], pa.Array] | None,
    ) -> None:
        self._condition = join.conditions[index]
        self._width = index + 1
        self._left_passes = [side.passes.get(index) for side in sides[: self._width]]
        self._residual = residual
        self._right = right
        passes = sides[self._width].passes.get(index)
        #: The places in `right` of the rows that may match, in runs of one rank.
        self._eligible = count_up(len(right)) if passes is None else where(passes.take(right.rows[0]))
        ranks = right.ranks.take(self._eligible)
        offsets = run_offsets([ranks], len(ranks)) if len(ranks) else count_up(1)
        self._run_starts, self._run_sizes = offsets[:-1], sizes_of(offsets)
        self._run_ranks = ranks.take(self._run_starts)
        #: The rows of `right` before this place are dealt with. Of the others, these have matched.
        self._settled = 0
        self._matched = count_up(0)

    def extend(self, pieces: Iterable[_Piece]) -> Iterator[_Piece]:
        keeps_right = self._condition.type in _KEEPS_RIGHT
        for left in pieces:
            for part, starts, sizes in self._parts(left):
                cancellation.check()
                joined = self._pair(part, starts, sizes)
                # The next part may go on with this part's last key.
                yield (
                    joined.merge(self._unmatched(_place(self._right, part.ranks[-1])))
                    if keeps_right
                    else joined
                )
        if keeps_right:
            yield self._unmatched(len(self._right))

    def _parts(self, left: _Piece) -> Iterator[tuple[_Piece, pa.Array, pa.Array]]:
        """Cut `left` into parts, each with the start and size of its rows' partners in `_eligible`."""
        if not len(left):
            return
        first, last = [bisect_left(self._run_ranks, left.ranks[end].as_py(), key=_as_int) for end in (0, -1)]
        runs = pc.add(pc.index_in(left.ranks, value_set=self._run_ranks[first : last + 1]), number(first))
        starts = pc.coalesce(self._run_starts.take(runs), ZERO)
        sizes = pc.coalesce(self._run_sizes.take(runs), ZERO)
        if self._condition.type is not JoinType.UNIQUE:
            sizes = pc.if_else(self._may_match(left), sizes, ZERO)
        if self._condition.type is JoinType.SEMI and not self._residual:
            sizes = pc.min_element_wise(sizes, ONE)
        work, start = offsets_of(pc.max_element_wise(sizes, ONE)), 0
        while start < len(left):
            stop = max(start + 1, bisect_right(work, work[start].as_py() + _PIECE, key=_as_int) - 1)
            yield left.slice(start, stop), starts[start:stop], sizes[start:stop]
            start = stop

    def _may_match(self, left: _Piece) -> pa.Array:
        flags = left.rows[self._condition.left].is_valid()
        for passes, rows in zip(self._left_passes, left.rows, strict=True):
            if passes is not None:
                flags = pc.and_(flags, is_true(passes.take(rows)))
        return flags

    def _pair(self, left: _Piece, starts: pa.Array, sizes: pa.Array) -> _Piece:
        lefts, partners = expand(starts, sizes)
        rights, type = self._eligible.take(partners), self._condition.type
        if self._residual and len(lefts):
            kept = self._residual(self._beside(left.take(lefts), rights).rows)
            lefts, rights = lefts.filter(kept), rights.filter(kept)
            if type is JoinType.SEMI and len(lefts):
                firsts = run_starts([lefts], len(lefts))
                lefts, rights = lefts.filter(firsts), rights.filter(firsts)
        if type in _KEEPS_RIGHT:
            self._matched = pc.unique(pa.concat_arrays([self._matched, rights]))
        lonely = _missing(count_up(len(left)), lefts) if self._residual else where(pc.equal(sizes, ZERO))
        if type in _KEEPS_LEFT and len(lonely):
            lefts = pa.concat_arrays([lefts, lonely])
            order = order_of(lefts)
            lefts, rights = (
                lefts.take(order),
                pa.concat_arrays([rights, pa.nulls(len(lonely), INDEX)]).take(order),
            )
        return self._beside(left.take(lefts), rights)

    def _beside(self, left: _Piece, places: pa.Array) -> _Piece:
        return _Piece(left.ranks, [*left.rows, self._right.rows[0].take(places)])

    def _unmatched(self, stop: int) -> _Piece:
        """Pad the rows of the right input before the place `stop` that found no partner."""
        lonely = self._right.take(_missing(pa.arange(self._settled, stop), self._matched))
        self._settled = stop
        self._matched = self._matched.filter(pc.greater_equal(self._matched, number(stop)))
        return _Piece(lonely.ranks, [pa.nulls(len(lonely), INDEX)] * self._width + lonely.rows)


def _as_int(scalar: pa.Scalar) -> int:
    return int(scalar.as_py())


def _place(piece: _Piece, rank: pa.Scalar) -> int:
    return bisect_left(piece.ranks, rank.as_py(), key=_as_int)


def _missing(wanted: pa.Array, found: pa.Array) -> pa.Array:
    return wanted.filter(pc.invert(pc.is_in(wanted, value_set=found)))
