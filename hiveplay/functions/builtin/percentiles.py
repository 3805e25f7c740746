"""Percentiles, exact and approximate, and histograms."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from operator import sub

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import (
    BIGINT,
    DOUBLE,
    INT,
    VOID,
    ArrayType,
    Field,
    HiveType,
    MapType,
    StructType,
    Value,
)
from hiveplay.errors import ArgumentTypeError, DataError, NoMatchingMethodError, SemanticError
from hiveplay.functions.aggregate_checks import check_count, check_number, evaluator
from hiveplay.functions.checks import primitive_category
from hiveplay.functions.definitions import Argument, BoundAggregate, types_of
from hiveplay.functions.registry import aggregate
from hiveplay.functions.signatures import method_message
from hiveplay.java.numbers import format_double
from hiveplay.java.random import Random

_DOUBLES = ArrayType(DOUBLE)


class _Percentile:
    def __init__(self, gives_array: bool) -> None:
        self.gives_array = gives_array
        self.counts: Counter[int] = Counter()
        self.shares: list[float] | None = None

    def add(self, *values: Value) -> None:
        value, wanted = values
        if value is None:
            return
        if self.shares is None:
            self.shares = (wanted or []) if self.gives_array else [wanted]
            if not all(share is not None and 0 <= share <= 1 for share in self.shares):
                raise DataError("Percentile value must be within the range of 0 to 1.")
        self.counts[value] += 1

    def merge(self, partial: Value) -> None:
        if partial is not None and partial[0]:
            self.counts.update(partial[0])
            self.shares = partial[1] if self.shares is None else self.shares

    def partial(self) -> Value:
        return dict(self.counts), self.shares

    def result(self) -> Value:
        if self.shares is None:
            return None
        values = sorted(self.counts)
        ends = list(accumulate([self.counts[value] for value in values]))

        def at(share: float) -> float:
            position = (ends[-1] - 1) * share
            low, high = math.floor(position), math.ceil(position)
            below, above = values[bisect_right(ends, low)], values[bisect_right(ends, high)]
            return float(below) if below == above else (high - position) * below + (position - low) * above

        found = [at(share) for share in self.shares]
        return found if self.gives_array else found[0]


@aggregate("percentile", evaluator=evaluator("GenericUDAFBridgeEvaluator"))
def percentile(arguments: Sequence[Argument]) -> BoundAggregate:
    """`percentile(x, p)` is the exact percentile of integers, for a `p` from 0 to 1 or an array of them.

    Between two values it interpolates. For other numbers than integers, use `percentile_approx`.

    > SELECT percentile(x, 0.5) FROM (SELECT explode(array(1, 2, 4, 9)) AS x) t;
    3.0
    """
    types = types_of(arguments)
    shares = types[1] if len(types) == 2 else None
    share = shares.element if isinstance(shares, ArrayType) else shares
    if not (
        share and is_implicitly_convertible(share, DOUBLE) and (types[0].is_integral or types[0] == VOID)
    ):
        choices = [(BIGINT, _DOUBLES), (BIGINT, DOUBLE)]
        raise NoMatchingMethodError(
            method_message("No matching", "UDAFPercentile", types, choices),
            hint="percentile takes only integers. percentile_approx takes any number.",
        )
    returns = _DOUBLES if isinstance(shares, ArrayType) or shares == VOID else DOUBLE
    state = StructType((Field("counts", MapType(BIGINT, BIGINT)), Field("percentiles", _DOUBLES)))
    return BoundAggregate((BIGINT, returns), state, returns, partial(_Percentile, returns is _DOUBLES))


def _search(centres: Sequence[float], value: float) -> int:
    """Bisect, but stop at the first centre that is neither less nor greater, as NaN is."""
    low, high, place = 0, len(centres), 0
    while low < high:
        place = (low + high) // 2
        if centres[place] > value:
            high = place
        elif centres[place] < value:
            low = place = place + 1
        else:
            break
    return place


class _Histogram:
    """Ben-Haim and Tom-Tov's streaming histogram: past `limit` bins, the two closest become one."""

    #: Each search for the closest pair reads all bins. Once the searches have read this many, bins are fused
    #: in bulk, which is as good an estimate as Hive's but no longer the same one.
    _PATIENCE = 10_000_000

    def __init__(self, limit: int = 0) -> None:
        self.limit = limit
        self.centres: list[float] = []
        self.heights: list[float] = []
        self.random = Random(31183)
        self.effort = 0
        #: NaN has no place in the order, and infinite centres fuse into it.
        self.is_sorted = True

    def add(self, *values: Value) -> None:
        value, limit = values
        if value is None or limit is None:
            return
        if not self.limit and limit < 2:
            raise DataError(f"histogram_numeric needs at least 2 bins, but was given {limit}")
        self.limit = self.limit or limit
        self.insert(value)

    def insert(self, value: float) -> None:
        self.is_sorted &= math.isfinite(value)
        place = bisect_left(self.centres, value) if self.is_sorted else _search(self.centres, value)
        if place < len(self.centres) and self.centres[place] == value:
            self.heights[place] += 1
            return
        self.centres.insert(place, value)
        self.heights.insert(place, 1.0)
        if len(self.centres) > self.limit * (1 if self.effort < self._PATIENCE else 2):
            self.trim()

    def trim(self) -> None:
        while (excess := len(self.centres) - self.limit) > 0:
            gaps = list(map(sub, self.centres[1:], self.centres))
            self.effort += len(gaps)
            if self.effort < self._PATIENCE:
                self._fuse(self._narrowest(gaps))
            else:
                narrowest = sorted(range(len(gaps)), key=gaps.__getitem__)[:excess]
                for place in sorted(narrowest, reverse=True):
                    self._fuse(place)

    def _narrowest(self, gaps: list[float]) -> int:
        """Choose among equal gaps by lot, drawing for every tie met on the way as Hive does."""
        chosen, least, ties = 0, gaps[0], 1
        for place, gap in enumerate(gaps):
            if gap < least:
                chosen, least, ties = place, gap, 1
            elif place and gap == least:
                ties += 1
                if self.random.next_double() <= 1 / ties:
                    chosen = place
        return chosen

    def _fuse(self, place: int) -> None:
        centre, height = self.centres.pop(place + 1), self.heights.pop(place + 1)
        total = self.heights[place] + height
        self.centres[place] = self.centres[place] * (self.heights[place] / total) + centre / total * height
        self.heights[place] = total

    def bins(self) -> list[tuple[float, float]]:
        self.trim()
        return list(zip(self.centres, self.heights, strict=True))

    def merge(self, partial: Value) -> None:
        if partial is None or len(partial) < 2:
            return
        self.limit = self.limit or int(partial[0])
        bins = [*self.bins(), *zip(partial[1::2], partial[2::2], strict=True)]
        if self.centres:
            bins.sort(key=lambda bin: sort_key(DOUBLE)(bin[0]))
        self.centres, self.heights = [bin[0] for bin in bins], [bin[1] for bin in bins]
        self.trim()

    def partial(self) -> Value:
        return [float(self.limit), *[number for bin in self.bins() for number in bin]]

    def result(self) -> Value:
        return self.bins() or None


@aggregate("histogram_numeric", evaluator=evaluator("GenericUDAFHistogramNumericEvaluator"))
def histogram_numeric(arguments: Sequence[Argument]) -> BoundAggregate:
    """`histogram_numeric(x, n)` sums the values up in at most `n` bins, each with its centre and height.

    > SELECT histogram_numeric(x, 2) FROM (SELECT explode(array(1, 2, 9)) AS x) t;
    [{"x":1.5,"y":2.0},{"x":9.0,"y":1.0}]
    """
    check_count(arguments, 2, message="Please specify exactly two arguments.")
    check_number(arguments, 0, ending="was passed as parameter 1")
    if not (type := arguments[1].type).is_primitive:
        check_number(arguments, 1, ending="was passed as parameter 2")
    if type != INT:
        raise _refusal(1, "Only an integer argument is accepted as parameter 2", type)
    bins = ArrayType(StructType((Field("x", DOUBLE), Field("y", DOUBLE))))
    return BoundAggregate((DOUBLE, INT), _DOUBLES, bins, _Histogram)


class _ApproximatePercentile(_Histogram):
    def __init__(self, limit: int, shares: Sequence[float], gives_array: bool) -> None:
        super().__init__(limit)
        self.shares = shares
        self.gives_array = gives_array

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.insert(values[0])

    def result(self) -> Value:
        if not self.bins():
            return None
        ends = list(accumulate(self.heights))

        def at(share: float) -> float:
            place = bisect_left(ends, share, key=lambda end: end / ends[-1])
            if place == 0:
                return self.centres[0]
            below, above = self.centres[place - 1 : place + 1]
            return below + (share * ends[-1] - ends[place - 1]) * (above - below) / self.heights[place]

        found = [at(share) for share in self.shares]
        return found if self.gives_array else found[0]


def _refusal(index: int, rule: str, passed: object) -> ArgumentTypeError:
    return ArgumentTypeError(index, f"{rule}, but {passed} was passed instead.")


def _approximation_evaluator(arguments: Sequence[Argument]) -> str:
    many = isinstance(arguments[1].type, ArrayType)
    return f"GenericUDAF{'Multiple' if many else 'Single'}PercentileApproxEvaluator"


def _share_type(type: HiveType) -> HiveType:
    rule = "Only a floating point or decimal, or floating point or decimal array argument"
    rule += " is accepted as parameter 2"
    share = type.element if isinstance(type, ArrayType) else type
    if not share.is_primitive:
        nested = "A floating point or decimal array argument may be passed as parameter 2"
        raise _refusal(1, rule if share is type else nested, type)
    if share.is_integral or not share.is_numeric:
        raise _refusal(1, rule, primitive_category(share))
    return share


def _shares(arguments: Sequence[Argument]) -> list[float]:
    wanted = arguments[1]
    to_double = converter(_share_type(wanted.type), DOUBLE)
    if not wanted.is_constant:
        raise _refusal(1, "The second argument must be a constant", wanted.type)
    shares = [
        to_double(share) for share in (wanted.value if isinstance(wanted.value, list) else [wanted.value])
    ]
    for share in shares:
        if share is None or not 0 < share < 1:
            raise SemanticError(
                f"org.apache.hadoop.hive.ql.metadata.HiveException: {_approximation_evaluator(arguments)}"
                " requires percentile values to lie strictly between 0 and 1, but you supplied "
                + ("null" if share is None else format_double(share))
            )
    return shares


def _bin_limit(bins: Argument) -> int:
    if not bins.type.is_integral:
        kind = "an integer" if bins.type.is_primitive else "a primitive"
        raise _refusal(2, f"Only {kind} argument is accepted as parameter 3", bins.type)
    if not bins.is_constant:
        raise _refusal(2, "The third argument must be a constant", bins.type)
    if bins.value is None or bins.value < 1:
        raise DataError("percentile_approx needs at least one bin")
    return int(bins.value)


@aggregate("percentile_approx", evaluator=_approximation_evaluator)
def percentile_approx(arguments: Sequence[Argument]) -> BoundAggregate:
    """`percentile_approx(x, p, bins)` estimates a percentile from a histogram of 10,000 bins, unless given.

    `p` lies between 0 and 1, or is an array of such. The estimate can differ from `percentile` even on a
    few values. Some thousands of different values past the number of bins, it differs from Hive's too.

    > SELECT percentile_approx(x, 0.5) FROM (SELECT explode(array(1, 2, 4, 9)) AS x) t;
    2.0
    """
    check_count(arguments, 2, 3, message="Please specify either two or three arguments.")
    check_number(arguments, 0, ending="was passed as parameter 1")
    shares = _shares(arguments)
    limit = _bin_limit(arguments[2]) if len(arguments) == 3 else 10_000
    gives_array = isinstance(arguments[1].type, ArrayType)
    takes = (DOUBLE, *[argument.type for argument in arguments[1:]])
    start = partial(_ApproximatePercentile, limit, shares, gives_array)
    return BoundAggregate(takes, _DOUBLES, _DOUBLES if gives_array else DOUBLE, start)
