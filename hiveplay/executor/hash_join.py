"""Works out which rows a join puts together, on row numbers alone.

One input is the probe side. Each step looks the rows joined so far up in a hash table of one more input, so
the rows come in the order of the probe side. They flow in pieces, so a huge product needs little memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor import cancellation
from hiveplay.executor.band_join import Band, Bounds, Reach
from hiveplay.plan.operators import Join, JoinType
from hiveplay.vectors.columns import null_where, offsets_of
from hiveplay.vectors.indexes import (
    INDEX,
    ONE,
    ZERO,
    count_up,
    expand,
    gather,
    is_true,
    number,
    order_of,
    repeated,
    sizes_of,
    unmasked,
    where,
)
from hiveplay.vectors.key_index import KeyIndex
from hiveplay.vectors.keys import ASCENDING, run_offsets, run_starts, sort_order

#: About how many pairs of rows are made at a time.
_PIECE = 1 << 17
#: Fewer rows are paired with each row of the probe sooner than their inequalities are looked at.
_BANDED_ROWS = 8
_KEEPS_LEFT = (JoinType.LEFT, JoinType.FULL, JoinType.UNIQUE)
_KEEPS_RIGHT = (JoinType.RIGHT, JoinType.FULL, JoinType.UNIQUE)
_MIRRORED = {JoinType.RIGHT: JoinType.LEFT, JoinType.LEFT: JoinType.RIGHT, JoinType.FULL: JoinType.FULL}

#: By the tag of each input, the index of its row in each joined row, or NULL where that is padded.
JoinedRows: TypeAlias = "dict[int, pa.Array]"
#: Tells which of some candidate rows really match.
Residual: TypeAlias = Callable[[JoinedRows], "pa.Array"]


@dataclass
class Side:
    """What matching needs to know of one input."""

    length: int
    #: Made `comparable`.
    keys: Sequence[pa.Array]
    #: For the index of a condition, which rows pass its filters on this input.
    passes: dict[int, pa.Array]
    #: Called only where keys repeat.
    bounds: Callable[[], Bounds]
    #: All its rows in order. Joined rows that hold this very array need no copy of its columns.
    rows: pa.Array = field(init=False)
    table: HashTable | None = None

    def __post_init__(self) -> None:
        self.rows = count_up(self.length)
        self.keys = self.keys or [repeated(ZERO, self.length)]

    def at(self, column: pa.Array, rows: pa.Array) -> pa.Array:
        return column if rows is self.rows else gather(column, rows)

    def passing(self, conditions: Iterable[int]) -> pa.Array | None:
        tests = [self.passes[index] for index in conditions if index in self.passes]
        return reduce(pc.and_, tests) if tests else None


class HashTable:
    """The rows of a build side by their keys, those of one key in their order."""

    def __init__(
        self, side: Side, null_safe: Sequence[bool], eligible: pa.Array | None, one_each: bool
    ) -> None:
        rows = side.rows if eligible is None else where(eligible)
        self.index = KeyIndex([side.at(key, rows) for key in side.keys], null_safe or [False])
        codes, count = self.index.own_codes, self.index.count
        #: Where the rows of each code start in `rows`, unless no code has several.
        self.offsets: pa.Array | None = None
        self.band: Band | None = None
        self.reach: Reach | None = None
        if count == len(rows):
            self.rows: pa.Array = None if eligible is None else rows
        elif one_each or count == len(codes) - codes.null_count:
            places = pc.inverse_permutation(codes, max_index=max(count - 1, 0), output_type=INDEX)
            self.rows = gather(rows, places)
        else:
            order = order_of(codes)[: len(codes) - codes.null_count]
            self.rows, self.offsets = gather(rows, order), run_offsets([gather(codes, order)], len(order))
            self.sizes = sizes_of(self.offsets)
            self._product: tuple[pa.Array, pa.Array] | None = None
            bounds = side.bounds() if len(self.rows) >= _BANDED_ROWS else ()
            if any(values is not None for values, _ in bounds):
                self.band = Band(self.rows, bounds) if count == 1 else None
                self.reach = Reach(self.rows, self.offsets, bounds) if count > 1 else None

    def product(self, length: int) -> tuple[pa.Array, pa.Array]:
        """Pair each of so many places with each of its rows, which all have one key."""
        width = len(self.rows)
        if not (pairs := self._product) or len(pairs[0]) < length * width:
            lefts, places = expand(pa.repeat(ZERO, length), pa.repeat(number(width), length))
            self._product = pairs = lefts, gather(self.rows, places)
        return pairs[0][: length * width], pairs[1][: length * width]


@dataclass(frozen=True)
class Step:
    """Joins the input `right` to the rows joined so far, by the keys of the input `left`."""

    type: JoinType
    left: int
    right: int
    #: The conditions whose filters it applies.
    conditions: Sequence[int]


def steps_from(join: Join, probe: int) -> list[Step] | None:
    """Return the steps that start with the input `probe`, or None if outer joins forbid that order."""
    # A unique join has one condition for each input, which says nothing of the others.
    conditions = join.conditions[: len(join.parents) - 1]
    steps = [Step(each.type, each.left, index + 1, [index]) for index, each in enumerate(conditions)]
    if probe == 0:
        return steps
    if all(step.type is JoinType.INNER for step in steps[:probe]):
        return [Step(JoinType.INNER, probe, tag, range(probe)) for tag in range(probe)] + steps[probe:]
    if probe == 1 and steps[0].type in _MIRRORED:
        return [Step(_MIRRORED[steps[0].type], 1, 0, [0]), *steps[1:]]
    return None


def can_stream(join: Join, probe: int) -> bool:
    """Return whether each batch of the input `probe` can be joined without regard to the others."""
    steps = steps_from(join, probe)
    return steps is not None and not any(step.type in _KEEPS_RIGHT for step in steps)


def build(join: Join, steps: Sequence[Step], sides: Sequence[Side]) -> list[HashTable]:
    """Return the table of each step. A side keeps its own, so one that is shared is built once."""
    tables = []
    for step in steps:
        side = sides[step.right]
        if side.table is None:
            one_each = step.type is JoinType.SEMI and not (join.residual and step is steps[-1])
            side.table = HashTable(side, join.null_safe, side.passing(step.conditions), one_each)
        tables.append(side.table)
    return tables


def match(
    join: Join, steps: Sequence[Step], sides: Sequence[Side], residual: Residual | None, *, by_key: bool
) -> Iterator[JoinedRows]:
    """Yield the join's rows. With `by_key`, the probe side is sorted, and so will they be."""
    pieces: Iterable[JoinedRows] = [{steps[0].left: sides[steps[0].left].rows}]
    for step, table in zip(steps, build(join, steps, sides), strict=True):
        pieces = _Probe(step, table, sides, residual if step is steps[-1] else None).extend(pieces)
    if by_key and join.has_keys and any(step.type in _KEEPS_RIGHT for step in steps):
        pieces = _sorted(list(pieces), sides)
    for piece in pieces:
        if steps[0].type is JoinType.UNIQUE:
            present = [piece[tag].is_valid() for tag in range(len(sides))]
            preserved = [flags for flags, keeps in zip(present, join.preserved, strict=True) if keeps]
            piece = _take(piece, where(reduce(pc.or_, preserved, reduce(pc.and_, present))), sides)
        if length_of(piece):
            yield piece


def length_of(piece: JoinedRows) -> int:
    return len(next(iter(piece.values())))


def _take(piece: JoinedRows, indexes: pa.Array, sides: Sequence[Side]) -> JoinedRows:
    return {tag: indexes if rows is sides[tag].rows else gather(rows, indexes) for tag, rows in piece.items()}


def _keys_of(piece: JoinedRows, tags: Iterable[int], sides: Sequence[Side]) -> list[pa.Array]:
    """Return the keys of the first of these inputs that is not padded."""
    each = [[sides[tag].at(key, piece[tag]) for key in sides[tag].keys] for tag in tags]
    return each[0] if len(each) == 1 else [pc.coalesce(*columns) for columns in zip(*each, strict=True)]


def _sorted(pieces: list[JoinedRows], sides: Sequence[Side]) -> list[JoinedRows]:
    """Put the unmatched rows of the build sides, which come last, in their places."""
    whole = {tag: pa.concat_arrays([piece[tag] for piece in pieces]) for tag in pieces[0]}
    keys = _keys_of(whole, whole, sides)
    return [_take(whole, sort_order(keys, [ASCENDING] * len(keys), length_of(whole)), sides)]


class _Probe:
    """One step at work."""

    def __init__(
        self, step: Step, table: HashTable, sides: Sequence[Side], residual: Residual | None
    ) -> None:
        self._step = step
        self._table = table
        self._sides = sides
        self._residual = residual
        #: The rows of the build side that have matched, where the others are kept too.
        self._matched: list[pa.Array] = []

    def extend(self, pieces: Iterable[JoinedRows]) -> Iterator[JoinedRows]:
        step, tags = self._step, []
        for left in pieces:
            tags, codes = list(left), self._codes(left)
            if self._table.offsets is None:
                yield self._with_only_partners(left, codes)
            else:
                for part, lefts, rights in self._candidates(left, codes):
                    cancellation.check()
                    yield self._paired(part, lefts, rights)
        if step.type in _KEEPS_RIGHT:
            lonely = _missing(self._sides[step.right].length, pa.concat_arrays(self._matched))
            yield {**dict.fromkeys(tags, pa.nulls(len(lonely), INDEX)), step.right: lonely}

    def _codes(self, left: JoinedRows) -> pa.Array:
        """Return the code of each row's key in the table, or NULL if the row has no partner."""
        step, sides = self._step, self._sides
        if step.type is JoinType.UNIQUE:
            return self._table.index.codes(_keys_of(left, left, sides))
        codes = self._table.index.codes(_keys_of(left, [step.left], sides))
        tests = [left[step.left].is_valid()] if left[step.left].null_count else []
        for tag, rows in left.items():
            if (passes := sides[tag].passing(step.conditions)) is not None:
                tests.append(is_true(sides[tag].at(passes, rows)))
        return pc.if_else(reduce(pc.and_, tests), codes, pa.scalar(None, codes.type)) if tests else codes

    def _with_only_partners(self, left: JoinedRows, codes: pa.Array) -> JoinedRows:
        """Join to a table in which no key repeats."""
        lefts = None
        if self._residual or (codes.null_count and self._step.type not in _KEEPS_LEFT):
            lefts = where(codes.is_valid())
            codes = gather(unmasked(codes), lefts)
        rights = codes.cast(INDEX) if self._table.rows is None else gather(self._table.rows, codes)
        if lefts is not None:
            return self._paired(left, lefts, rights)
        self._note(rights)
        return {**left, self._step.right: rights}

    def _candidates(
        self, left: JoinedRows, codes: pa.Array
    ) -> Iterator[tuple[JoinedRows, pa.Array, pa.Array]]:
        """Cut `left` into at least one part, each with the pairs of its places and the build side's rows."""
        table = self._table
        if table.reach:
            codes = null_where(pc.invert(table.reach.covers(codes, self._bounds(left))), codes)
        if banded := self._banded(left, codes):
            for part, lefts, rights in _expanded(left, *banded):
                order = sort_order([lefts, rights], [ASCENDING] * 2, len(lefts))
                yield part, gather(lefts, order), gather(rights, order)
        elif table.index.count == 1 and len(codes) and not codes.null_count:
            step = max(_PIECE // len(table.rows), 1)
            for start in range(0, len(codes), step):
                part = {tag: rows[start : start + step] for tag, rows in left.items()}
                yield part, *table.product(length_of(part))
        else:
            if 2 * codes.null_count > len(codes) and self._step.type not in _KEEPS_LEFT:
                matching = where(codes.is_valid())
                left, codes = _take(left, matching, self._sides), gather(unmasked(codes), matching)
            # An outer join pairs a row without partners with NULL, unless the residual may add to those rows.
            pads = self._step.type in _KEEPS_LEFT and not self._residual
            starts, sizes = (
                gather(table.offsets, codes),
                gather(table.sizes, codes).fill_null(ONE if pads else ZERO),
            )
            yield from _expanded(left, starts if pads else starts.fill_null(ZERO), sizes, table.rows)

    def _banded(self, left: JoinedRows, codes: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array] | None:
        """Return ranges of candidates among some rows, if the inequalities rule most pairs out."""
        if not (band := self._table.band) or not (ranges := band.candidates(self._bounds(left))):
            return None
        starts, sizes = ranges
        sizes = pc.if_else(codes.is_valid(), sizes, ZERO) if codes.null_count else sizes
        is_narrow = 4 * (pc.sum(sizes).as_py() or 0) < len(sizes) * len(self._table.rows)
        return (starts, sizes, band.rows) if is_narrow else None

    def _bounds(self, left: JoinedRows) -> Bounds:
        side, rows = self._sides[self._step.left], left[self._step.left]
        return [(None if each is None else side.at(each, rows), is_low) for each, is_low in side.bounds()]

    def _paired(self, left: JoinedRows, lefts: pa.Array, rights: pa.Array) -> JoinedRows:
        step = self._step
        if self._residual and len(lefts):
            kept = where(self._residual({**_take(left, lefts, self._sides), step.right: rights}))
            lefts, rights = gather(lefts, kept), gather(rights, kept)
            if step.type is JoinType.SEMI and len(lefts):
                firsts = where(run_starts([lefts], len(lefts)))
                lefts, rights = gather(lefts, firsts), gather(rights, firsts)
        self._note(rights)
        if step.type in _KEEPS_LEFT and len(lonely := _missing(length_of(left), lefts)):
            lefts = pa.concat_arrays([lefts, lonely])
            order = order_of(lefts)
            lefts = gather(lefts, order)
            rights = pa.concat_arrays([rights, pa.nulls(len(lonely), INDEX)]).take(order)
        return {**_take(left, lefts, self._sides), step.right: rights}

    def _note(self, rights: pa.Array) -> None:
        if self._step.type in _KEEPS_RIGHT:
            self._matched.append(rights)
            if len(self._matched) > 64:
                self._matched = [pc.unique(pa.concat_arrays(self._matched))]


def _expanded(
    left: JoinedRows, starts: pa.Array, sizes: pa.Array, rows: pa.Array
) -> Iterator[tuple[JoinedRows, pa.Array, pa.Array]]:
    """Yield parts of `left`, each with the pairs of its places and the `rows` in the ranges of those."""
    work, start = offsets_of(pc.max_element_wise(sizes, ONE)), 0
    while True:
        reach = pc.search_sorted(work, pc.add(work[start], number(_PIECE)), side="right").as_py()
        stop = min(max(start + 1, reach - 1), len(sizes))
        lefts, places = expand(starts[start:stop], sizes[start:stop])
        part = left if stop - start == len(sizes) else {tag: own[start:stop] for tag, own in left.items()}
        yield part, lefts, gather(rows, places)
        if (start := stop) == len(sizes):
            return


def _missing(length: int, found: pa.Array) -> pa.Array:
    """Return the indexes below `length` that are not among `found`."""
    if not (length and len(found)):
        return count_up(length)
    return where(pc.inverse_permutation(found, max_index=length - 1).is_null())
