"""Variances and standard deviations.

Hive's own keep running moments, so that two partial states merge (Chan, Golub and LeVeque). The order of the
operations is the one that gives Hive's digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from hiveplay.datatypes.types import BIGINT, DOUBLE, Field, StructType, Value
from hiveplay.functions.aggregate_checks import check_one_number, evaluator
from hiveplay.functions.definitions import AggregateFunction, Argument, BoundAggregate
from hiveplay.functions.registry import aggregate, register_internal

#: Gives the result from the count and the sum of the squared distances from the mean.
_Finish: TypeAlias = Callable[[int, float], float | None]

#: For each function: whether it is that of a sample, and whether it is a root.
VARIANCES = {
    **dict.fromkeys(("variance", "var_pop"), (False, False)),
    **dict.fromkeys(("std", "stddev", "stddev_pop"), (False, True)),
    "var_samp": (True, False),
    "stddev_samp": (True, True),
}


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


class _SquaredDistances(_Spread):
    """The sum of the squared distances from the mean, which Hive's optimiser derives from a sum of squares.

    That gives the result's last digits, unless it has cancelled more than those. The result is then negated,
    so that a warning can tell of it.
    """

    def __init__(self) -> None:
        super().__init__(lambda count, squares: squares)
        self.raw_squares = 0.0

    def add(self, *values: Value) -> None:
        super().add(*values)
        self.raw_squares += 0.0 if values[0] is None else values[0] * values[0]

    def merge(self, partial: Value) -> None:
        if partial is not None:
            super().merge(partial[:3])
            self.raw_squares += partial[3]

    def partial(self) -> Value:
        return self.count, self.total, self.squares, self.raw_squares

    def result(self) -> Value:
        if not self.count:
            return None
        subtracted = self.raw_squares - self.total * self.total / self.count
        return subtracted if abs(subtracted - self.squares) <= self.squares * LOST_DIGITS else -self.squares


#: The relative error from which the subtraction counts as wrong.
LOST_DIGITS = 1e-10
_DISTANCES = moments_type("sum", "variance", "squares")
SQUARED_DISTANCES = AggregateFunction(
    "squared_distances",
    "",
    lambda arguments: BoundAggregate((DOUBLE,), _DISTANCES, DOUBLE, _SquaredDistances),
)
register_internal(SQUARED_DISTANCES)


def spread(finish: _Finish) -> BoundAggregate:
    return BoundAggregate((DOUBLE,), moments_type("sum", "variance"), DOUBLE, partial(_Spread, finish))


def of_population(count: int, products: float) -> float:
    return products / count


def of_sample(count: int, products: float) -> float | None:
    return products / (count - 1) if count > 1 else None


def _root(variance: _Finish) -> _Finish:
    def finish(count: int, squares: float) -> float | None:
        square = variance(count, squares)
        return square if square is None else math.sqrt(square) if square >= 0 else math.nan

    return finish


@aggregate("variance", "var_pop", evaluator=evaluator("GenericUDAFVarianceEvaluator"))
def variance(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the variance of the values, taken as the whole population.

    > SELECT variance(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    4.0
    """
    check_one_number(arguments)
    return spread(of_population)


@aggregate("var_samp", evaluator=evaluator("GenericUDAFVarianceSampleEvaluator"))
def var_samp(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the variance of the values, taken as a sample. One value gives NULL.

    > SELECT var_samp(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    8.0
    """
    check_one_number(arguments, or_text=["string"])
    return spread(of_sample)


@aggregate("std", "stddev", "stddev_pop", evaluator=evaluator("GenericUDAFStdEvaluator"))
def std(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the standard deviation of the values, taken as the whole population.

    > SELECT std(x) FROM (SELECT explode(array(1, 5)) AS x) t;
    2.0
    """
    check_one_number(arguments)
    return spread(_root(of_population))


@aggregate("stddev_samp", evaluator=evaluator("GenericUDAFStdSampleEvaluator"))
def stddev_samp(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the standard deviation of the values, taken as a sample. One value gives NULL.

    > SELECT stddev_samp(x) FROM (SELECT explode(array(1, 3, 5)) AS x) t;
    2.0
    """
    check_one_number(arguments, or_text=["string"])
    return spread(_root(of_sample))
