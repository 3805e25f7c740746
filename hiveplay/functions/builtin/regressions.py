"""Covariance, correlation and linear regression.

Each keeps running moments, so that two partial states merge (Chan, Golub and LeVeque; Pébay). The order of
the floating-point operations decides the last digits of a result, and is the one that gives Hive's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hiveplay.datatypes.types import BIGINT, DOUBLE, Value
from hiveplay.functions.aggregate_checks import check_count, check_number, evaluator
from hiveplay.functions.builtin.aggregates import Count
from hiveplay.functions.builtin.averages import average_of
from hiveplay.functions.builtin.variances import moments_type, of_population, of_sample, spread
from hiveplay.functions.definitions import Accumulator, Argument, BoundAggregate
from hiveplay.functions.registry import aggregate

_REGRESSION = evaluator("Evaluator")


@dataclass
class _Pairs:
    """The means of x and y, and the sums of the products of their distances from those."""

    count: int = 0
    x: float = 0.0
    y: float = 0.0
    xx: float = 0.0
    yy: float = 0.0
    xy: float = 0.0

    def add(self, x: float, y: float) -> None:
        self.count += 1
        dx, dy = x - self.x, y - self.y
        self.x += dx / self.count
        self.y += dy / self.count
        if self.count > 1:
            self.xx += dx * (x - self.x)
            self.yy += dy * (y - self.y)
            self.xy += dx * (y - self.y)

    def merged(self, other: _Pairs) -> _Pairs:
        m, n = self.count, other.count
        if not m or not n:
            return self if m else other
        dx, dy = self.x - other.x, self.y - other.y
        return _Pairs(
            m + n,
            (self.x * m + other.x * n) / (m + n),
            (self.y * m + other.y * n) / (m + n),
            self.xx + (other.xx + dx * dx * m * n / (m + n)),
            self.yy + (other.yy + dy * dy * m * n / (m + n)),
            self.xy + (other.xy + dx * dy * (m * n / (m + n))),
        )


class _Correlation:
    """Takes y before x, as SQL writes a regression."""

    def __init__(self, finish: Callable[[_Pairs], float | None]) -> None:
        self.finish = finish
        self.pairs = _Pairs()

    def add(self, *values: Value) -> None:
        if None not in values:
            self.pairs.add(values[1], values[0])

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.pairs = self.pairs.merged(_Pairs(*partial))

    def partial(self) -> Value:
        return tuple(vars(self.pairs).values())

    def result(self) -> Value:
        return self.finish(self.pairs) if self.pairs.count else None


class _Covariance(_Correlation):
    def add(self, *values: Value) -> None:
        super().add(values[1], values[0])

    def merge(self, partial: Value) -> None:
        if partial is not None:
            super().merge((*partial[:3], 0.0, 0.0, partial[3]))

    def partial(self) -> Value:
        return self.pairs.count, self.pairs.x, self.pairs.y, self.pairs.xy


def _check_pair(arguments: Sequence[Argument], wanted: str = "numeric") -> None:
    check_count(arguments, 2, message="Exactly two arguments are expected.")
    # Hive complains of a complex type in either place before it looks at the primitive ones.
    for index in sorted((0, 1), key=lambda index: arguments[index].type.is_primitive):
        check_number(arguments, index, wanted=wanted)


def _covariance(
    arguments: Sequence[Argument], finish: Callable[[int, float], float | None]
) -> BoundAggregate:
    _check_pair(arguments, "numeric or string")
    start = partial(_Covariance, lambda pairs: finish(pairs.count, pairs.xy))
    return BoundAggregate((DOUBLE, DOUBLE), moments_type("xavg", "yavg", "covar"), DOUBLE, start)


def _correlation(arguments: Sequence[Argument], finish: Callable[[_Pairs], float | None]) -> BoundAggregate:
    _check_pair(arguments)
    partial_type = moments_type("xavg", "yavg", "xvar", "yvar", "covar")
    return BoundAggregate((DOUBLE, DOUBLE), partial_type, DOUBLE, partial(_Correlation, finish))


@aggregate("covar_pop", evaluator=evaluator("GenericUDAFCovarianceEvaluator"))
def covar_pop(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the covariance of the pairs that hold no NULL, taken as the whole population.

    > SELECT covar_pop(x, 3 * x) FROM (SELECT explode(array(1, 3)) AS x) t;
    3.0
    """
    return _covariance(arguments, of_population)


@aggregate("covar_samp", evaluator=evaluator("GenericUDAFCovarianceSampleEvaluator"))
def covar_samp(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the covariance of the pairs that hold no NULL, taken as a sample.

    > SELECT covar_samp(x, 3 * x) FROM (SELECT explode(array(1, 3)) AS x) t;
    6.0
    """
    return _covariance(arguments, of_sample)


@aggregate("corr", evaluator=evaluator("GenericUDAFCorrelationEvaluator"))
def corr(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return Pearson's correlation of the pairs that hold no NULL, or NULL if either side never varies.

    > SELECT corr(x, -x) FROM (SELECT explode(array(1, 1, 3, 3)) AS x) t;
    -1.0
    """
    return _correlation(
        arguments, lambda p: p.xy / math.sqrt(p.yy) / math.sqrt(p.xx) if p.xx and p.yy else None
    )


@aggregate("regr_slope", evaluator=_REGRESSION)
def regr_slope(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_slope(y, x)` is the slope of the least-squares line through the pairs that hold no NULL.

    > SELECT regr_slope(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    3.0
    """
    return _correlation(arguments, lambda p: p.xy / p.xx if p.xx else None)


@aggregate("regr_intercept", evaluator=_REGRESSION)
def regr_intercept(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_intercept(y, x)` is the y of the least-squares line where x is 0.

    > SELECT regr_intercept(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    1.0
    """
    return _correlation(arguments, lambda p: p.y - p.xy / p.xx * p.x if p.xx else None)


@aggregate("regr_r2", evaluator=_REGRESSION)
def regr_r2(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_r2(y, x)` is the share of y's variance that the least-squares line explains.

    > SELECT regr_r2(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    1.0
    """
    return _correlation(arguments, lambda p: (p.xy * p.xy / p.xx / p.yy if p.yy else 1.0) if p.xx else None)


@aggregate("regr_sxy", evaluator=_REGRESSION)
def regr_sxy(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_sxy(y, x)` adds up the products of x's and y's distances from their means.

    > SELECT regr_sxy(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    6.0
    """
    return _correlation(arguments, lambda p: p.xy)


class _OneSide:
    """Feeds an aggregate of one argument with one side of the pairs that hold no NULL."""

    def __init__(self, start: Callable[[], Accumulator], side: int) -> None:
        self.inner = start()
        self.side = side

    def add(self, *values: Value) -> None:
        if None not in values:
            self.inner.add(values[self.side])

    def merge(self, partial: Value) -> None:
        self.inner.merge(partial)

    def partial(self) -> Value:
        return self.inner.partial()

    def result(self) -> Value:
        return self.inner.result()


_Y, _X = 0, 1


def _one_side(arguments: Sequence[Argument], side: int, inner: BoundAggregate) -> BoundAggregate:
    takes = [argument.type for argument in arguments]
    takes[side] = inner.takes[0]
    return replace(inner, takes=tuple(takes), start=partial(_OneSide, inner.start, side))


def _mean_evaluator(side: int) -> Callable[[Sequence[Argument]], str]:
    return lambda arguments: f"Evaluator{'Decimal' if arguments[side].type.name == 'decimal' else 'Double'}"


@aggregate("regr_count", evaluator=_REGRESSION)
def regr_count(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_count(y, x)` counts the pairs that hold no NULL.

    > SELECT regr_count(1, x) FROM (SELECT explode(array(1, 3, NULL)) AS x) t;
    2
    """
    _check_pair(arguments)
    return BoundAggregate((arguments[0].type, arguments[1].type), BIGINT, BIGINT, Count)


@aggregate("regr_avgx", evaluator=_mean_evaluator(_X))
def regr_avgx(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_avgx(y, x)` is the mean of x over the pairs that hold no NULL.

    > SELECT regr_avgx(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    2.0
    """
    _check_pair(arguments)
    return _one_side(arguments, _X, average_of(arguments[_X].type))


@aggregate("regr_avgy", evaluator=_mean_evaluator(_Y))
def regr_avgy(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_avgy(y, x)` is the mean of y over the pairs that hold no NULL.

    > SELECT regr_avgy(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    7.0
    """
    _check_pair(arguments)
    return _one_side(arguments, _Y, average_of(arguments[_Y].type))


@aggregate("regr_sxx", evaluator=_REGRESSION)
def regr_sxx(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_sxx(y, x)` adds up the squares of x's distances from its mean.

    > SELECT regr_sxx(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    2.0
    """
    _check_pair(arguments)
    return _one_side(arguments, _X, spread(lambda count, squares: squares))


@aggregate("regr_syy", evaluator=_REGRESSION)
def regr_syy(arguments: Sequence[Argument]) -> BoundAggregate:
    """`regr_syy(y, x)` adds up the squares of y's distances from its mean.

    > SELECT regr_syy(3 * x + 1, x) FROM (SELECT explode(array(1, 3)) AS x) t;
    18.0
    """
    _check_pair(arguments)
    return _one_side(arguments, _Y, spread(lambda count, squares: squares))
