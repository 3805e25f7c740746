"""Variances and standard deviations.

Hive's own keep running moments, so that two partial states merge (Chan, Golub and LeVeque). Its cost-based
optimiser works from the sums of the values and of their squares instead, which loses digits: the variance of
equal values may come out negative. In both, the order of the operations is the one that gives Hive's digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from hiveplay.datatypes.casts import cast_detour, converter
from hiveplay.datatypes.types import BIGINT, DOUBLE, Field, StructType, Value
from hiveplay.functions.aggregate_checks import check_one_number, evaluator
from hiveplay.functions.definitions import Argument, BoundAggregate
from hiveplay.functions.registry import Binder, aggregate

#: Gives the result from the count and the sum of the squared distances from the mean.
_Finish: TypeAlias = Callable[[int, float], float | None]


def moments_type(*doubles: str) -> StructType:
    return StructType((Field("count", BIGINT), *[Field(name, DOUBLE) for name in doubles]))


class _Spread:
    """The count, the sum, and the sum of the squared distances from the mean."""

    def __init__(self, finish: _Finish) -> None:
        self.finish = finish
        self.count, self.total, self.squares = 0, 0.0, 0.0

    def add(self, *values: Value) -> None:
        if (value := values[0]) is not None:
            self.count += 1
            self.total += value
            if self.count > 1:
                gap = self.count * value - self.total
                self.squares += gap * gap / (self.count * (self.count - 1))

    def merge(self, partial: Value) -> None:
        if partial is None or not partial[0]:
            return
        count, total, squares = partial
        if self.count:
            gap = count / self.count * self.total - total
            squares += self.count / count / (self.count + count) * gap * gap
        self.count += count
        self.total += total
        self.squares += squares

    def partial(self) -> Value:
        return self.count, self.total, self.squares

    def result(self) -> Value:
        return self.finish(self.count, self.squares) if self.count else None


class _Sums:
    """The count, the sum, and the sum of the squares. What is no number counts, but adds nothing."""

    def __init__(self, to_double: Callable[[Value], Value], finish: _Finish) -> None:
        self.to_double = to_double
        self.finish = finish
        self.count = 0
        self.total: float | None = None
        self.squares = 0.0

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.count += 1
            if (value := self.to_double(values[0])) is not None:
                self.total = (self.total or 0.0) + value
                self.squares += value * value

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.count += partial[0]
            if partial[1] is not None:
                self.total = (self.total or 0.0) + partial[1]
                self.squares += partial[2]

    def partial(self) -> Value:
        return self.count, self.total, self.squares

    def result(self) -> Value:
        if self.total is None:
            return None
        return self.finish(self.count, self.squares - self.total * self.total / self.count)


def spread(finish: _Finish) -> BoundAggregate:
    return BoundAggregate((DOUBLE,), moments_type("sum", "variance"), DOUBLE, partial(_Spread, finish))


def _from_sums(finish: _Finish) -> Binder[BoundAggregate]:
    def bind(arguments: Sequence[Argument]) -> BoundAggregate:
        type = arguments[0].type
        first = converter(type, cast_detour(type, DOUBLE))
        second = converter(cast_detour(type, DOUBLE), DOUBLE)
        start = partial(_Sums, lambda value: second(first(value)), finish)
        return BoundAggregate((type,), moments_type("sum", "squares"), DOUBLE, start)

    return bind


def of_population(count: int, products: float) -> float:
    return products / count


def of_sample(count: int, products: float) -> float | None:
    return products / (count - 1) if count > 1 else None


def _root(variance: _Finish, *, as_power: bool = False) -> _Finish:
    """The optimiser raises to the power of 0.5, which unlike a root makes infinity of its negative."""

    def finish(count: int, squares: float) -> float | None:
        square = variance(count, squares)
        if square == -math.inf and as_power:
            return math.inf
        return square if square is None else math.sqrt(square) if square >= 0 else math.nan

    return finish


@aggregate(
    "variance",
    "var_pop",
    evaluator=evaluator("GenericUDAFVarianceEvaluator"),
    from_sums=_from_sums(of_population),
)
def variance(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the variance of the values, taken as the whole population.

    > SELECT variance(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    4.0
    """
    check_one_number(arguments)
    return spread(of_population)


@aggregate(
    "var_samp", evaluator=evaluator("GenericUDAFVarianceSampleEvaluator"), from_sums=_from_sums(of_sample)
)
def var_samp(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the variance of the values, taken as a sample. One value gives NULL.

    > SELECT var_samp(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    8.0
    """
    check_one_number(arguments, or_text=["string"])
    return spread(of_sample)


@aggregate(
    "std",
    "stddev",
    "stddev_pop",
    evaluator=evaluator("GenericUDAFStdEvaluator"),
    from_sums=_from_sums(_root(of_population, as_power=True)),
)
def std(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the standard deviation of the values, taken as the whole population.

    > SELECT std(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    2.0
    """
    check_one_number(arguments)
    return spread(_root(of_population))


@aggregate(
    "stddev_samp",
    evaluator=evaluator("GenericUDAFStdSampleEvaluator"),
    from_sums=_from_sums(_root(of_sample, as_power=True)),
)
def stddev_samp(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the standard deviation of the values, taken as a sample. One value gives NULL.

    > SELECT stddev_samp(x) FROM (SELECT explode(array(1, 3, 5)) AS x) t;
    2.0
    """
    check_one_number(arguments, or_text=["string"])
    return spread(_root(of_sample))
