"""Narrows a join by its inequalities, as in `ip BETWEEN low AND high`.

With the build side sorted by one bound, the rows that can match a value lie together. With many keys, a value
beyond the furthest bound of its key has no match. What is left are only candidates: the join's own condition,
or the Filter below it, still tests each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType
from hiveplay.errors import HiveError
from hiveplay.executor.evaluation import Compiler
from hiveplay.executor.grouping import Runs
from hiveplay.java.exceptions import JavaError
from hiveplay.plan.expressions import Call, Constant, Expression, calls_only_built_ins, conjuncts
from hiveplay.plan.operators import Filter, Join, JoinType
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import as_integers
from hiveplay.vectors.indexes import INDEX, ZERO, append, gather, is_true, order_of
from hiveplay.vectors.keys import groupable

_ORDERED = ("string", "date", "timestamp", "decimal", "float", "double")

#: For each of a join's inequalities: one input's values, and whether they must not exceed the other input's.
Bounds: TypeAlias = "Sequence[tuple[pa.Array | None, bool]]"


class Inequality(NamedTuple):
    """A value of one input must not exceed a value of the other."""

    #: The tag of the input with the lesser value.
    lesser: int
    #: By the tag of each input, its value, from the join's outputs.
    values: dict[int, Expression]
    type: HiveType

    def bounds(self, tag: int, outputs: Batch) -> pa.Array | None:
        """Return one input's values in a form that can be searched, if there is one."""
        try:
            values = groupable(Compiler().column(self.values[tag], self.type)(outputs), self.type)
        except (HiveError, JavaError):
            # The condition may never reach the row that fails.
            return None
        return values if pa.types.is_binary(values.type) else as_integers(values)


def inequalities(join: Join) -> list[Inequality]:
    if len(join.parents) != 2:
        return []
    tests = list(join.residual)
    match join.children:
        case [Filter(predicate=predicate)] if join.conditions[0].type is JoinType.INNER:
            tests.append(predicate)
    tags = {name: tag for name, (tag, _) in zip(join.names, join.outputs, strict=True)}
    found = []
    for test in [part for each in tests if each.is_deterministic for part in conjuncts(each)]:
        for (lesser, greater), (type, other) in _compared(test):
            low, high = [{tags[name] for name in value.column_names} for value in (lesser, greater)]
            is_ordered = type == other and (type.is_integral or type.name in _ORDERED)
            if is_ordered and (low, high) in (({0}, {1}), ({1}, {0})):
                found.append(Inequality(min(low), {min(low): lesser, min(high): greater}, type))
    return found


def _compared(test: Expression) -> Iterator[tuple[Sequence[Expression], Sequence[HiveType]]]:
    """Yield pairs of which the first must not exceed the second, with the types that they compare in."""
    if not isinstance(test, Call) or not calls_only_built_ins(test):
        return
    places = {"<": [(0, 1)], "<=": [(0, 1)], ">": [(1, 0)], ">=": [(1, 0)]}.get(test.name, [])
    if test.name == "between" and isinstance(negated := test.operands[0], Constant) and not negated.value:
        places = [(2, 1), (1, 3)]
    for pair in places:
        yield [test.operands[place] for place in pair], [test.bound.takes[place] for place in pair]


class Reach:
    """For each key of a build side, its least or greatest bound in each inequality."""

    def __init__(self, rows: pa.Array, offsets: pa.Array, bounds: Bounds) -> None:
        """The `rows` of each key lie between `offsets`."""
        keys = Runs(offsets)
        pending = {
            index: keys.measure("min" if is_low else "max", gather(values, rows))
            for index, (values, is_low) in enumerate(bounds)
            if values is not None
        }
        self._furthest = {index: result() for index, result in pending.items()}

    def covers(self, codes: pa.Array, bounds: Bounds) -> pa.Array:
        """Return whether each row of the probe, whose keys have these codes, may have a match."""
        tests = [
            (pc.less_equal if is_low else pc.greater_equal)(values, gather(self._furthest[index], codes))
            for index, (values, is_low) in enumerate(bounds)
            if values is not None and index in self._furthest
        ]
        return is_true(reduce(pc.and_, tests, codes.is_valid()))


class Band:
    """The rows of a build side in the order of a bound that must not exceed the probe's, or of another."""

    def __init__(self, rows: pa.Array, bounds: Bounds) -> None:
        """Only `rows` count. At least one inequality must have values."""
        usable = [index for index, (values, _) in enumerate(bounds) if values is not None]
        #: The indexes of the two inequalities that it uses, of which one may be missing.
        self._chosen = [next((i for i in usable if bounds[i][1] is side), None) for side in (True, False)]
        low, high = self._of(bounds)
        for bound in (low, high):
            rows = rows if bound is None else rows.filter(gather(bound, rows).is_valid())
        self.rows = gather(rows, order_of(gather(high if low is None else low, rows)))
        self._low = None if low is None else gather(low, self.rows)
        self._high = None
        if high is not None:
            places = order_of(high := gather(high, self.rows))
            self._high = gather(high, places)
            #: For each of the sorted high bounds, the first place in `rows` of one that is no lower.
            self._firsts = append(pc.cumulative_min(places[::-1])[::-1], len(places))

    def _of(self, bounds: Bounds) -> list[pa.Array | None]:
        return [None if index is None else bounds[index][0] for index in self._chosen]

    def candidates(self, bounds: Bounds) -> tuple[pa.Array, pa.Array] | None:
        """Return for each row of the probe where in `rows` its candidates start, and how many they are."""
        if any(index is not None and bounds[index][0] is None for index in self._chosen):
            return None
        above_low, below_high = self._of(bounds)
        starts, stops = ZERO, pa.scalar(len(self.rows), INDEX)
        if self._low is not None:
            stops = pc.search_sorted(self._low, above_low, side="right").cast(INDEX)
        if self._high is not None:
            starts = gather(self._firsts, pc.search_sorted(self._high, below_high, side="left"))
        # A NULL has no candidates.
        sizes = pc.max_element_wise(pc.subtract(stops, starts), ZERO)
        return pc.subtract(stops, sizes).fill_null(ZERO), sizes
