"""The mean, as Hive's own `avg` computes it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from hiveplay.datatypes.coercion import MAX_PRECISION
from hiveplay.datatypes.decimals import EXACT, fitter, normalize
from hiveplay.datatypes.types import BIGINT, DOUBLE, DecimalType, Field, HiveType, StructType, Value
from hiveplay.functions.aggregate_checks import check_one_number
from hiveplay.functions.builtin.aggregates import sum_type
from hiveplay.functions.definitions import Argument, BoundAggregate
from hiveplay.functions.registry import aggregate


class _Average:
    def __init__(self) -> None:
        self.count = 0
        self.total: Value = 0.0

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.count += 1
            self.total += values[0]

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.count += partial[0]
            self.total += partial[1]

    def partial(self) -> Value:
        # The third field only carries the input's type across the shuffle.
        return self.count, self.total, None

    def result(self) -> Value:
        return self.total / self.count if self.count else None


class _DecimalAverage:
    def __init__(self, fit_sum: Callable[[Value], Value], fit_result: Callable[[Value], Value]) -> None:
        self.fit_sum = fit_sum
        self.fit_result = fit_result
        self.count = 0
        #: None once it has overflowed.
        self.total: Decimal | None = Decimal(0)

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.merge((1, values[0]))

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.count += partial[0]
            self.total = (
                None if self.total is None or partial[1] is None else EXACT.add(self.total, partial[1])
            )

    def partial(self) -> Value:
        return self.count, None if self.total is None else self.fit_sum(self.total), None

    def result(self) -> Value:
        total = normalize(self.total) if self.count and self.total is not None else None
        return None if total is None else self.fit_result(EXACT.divide(total, self.count))


def _partial_type(total: HiveType, input: HiveType) -> StructType:
    return StructType((Field("count", BIGINT), Field("sum", total), Field("input", input)))


def _four_more_places(type: DecimalType) -> DecimalType:
    whole = type.precision - type.scale
    scale = min(type.scale + 4, MAX_PRECISION - whole)
    return DecimalType(whole + scale, scale)


def _of_decimals(type: DecimalType, returns: DecimalType) -> BoundAggregate:
    total = sum_type(type)
    start = partial(_DecimalAverage, fitter(total), fitter(returns))
    return BoundAggregate((type,), _partial_type(total, type), returns, start)


def average_of(type: HiveType) -> BoundAggregate:
    if isinstance(type, DecimalType):
        return _of_decimals(type, _four_more_places(type))
    return BoundAggregate((DOUBLE,), _partial_type(DOUBLE, type), DOUBLE, _Average)


def _average_evaluator(arguments: Sequence[Argument]) -> str:
    return (
        f"GenericUDAFAverageEvaluator{'Decimal' if isinstance(arguments[0].type, DecimalType) else 'Double'}"
    )


@aggregate("avg", evaluator=_average_evaluator)
def avg(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the mean of the values that are not NULL: a DOUBLE, or a DECIMAL with at least four more places.

    > SELECT avg(x) FROM (SELECT explode(array(1, 2, NULL)) AS x) t;
    1.5
    """
    return average_of(check_one_number(arguments))
