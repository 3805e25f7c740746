"""The everyday aggregates: count, sum, min, max and the two that collect."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import gt, lt
from typing import Any

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import MAX_PRECISION
from hiveplay.datatypes.decimals import EXACT, fitter
from hiveplay.datatypes.ordering import sort_key
from hiveplay.datatypes.types import (
    BIGINT,
    DOUBLE,
    ArrayType,
    DecimalType,
    HiveType,
    StructType,
    Value,
)
from hiveplay.errors import ArgumentTypeError
from hiveplay.functions.aggregate_checks import check_comparable, check_count, check_one_number, evaluator
from hiveplay.functions.definitions import Argument, BoundAggregate, types_of
from hiveplay.functions.registry import aggregate
from hiveplay.java.numbers import wrap


class Count:
    def __init__(self) -> None:
        self.count = 0

    def add(self, *values: Value) -> None:
        if None not in values:
            self.count += 1

    def merge(self, partial: Value) -> None:
        self.count += partial or 0

    def result(self) -> Value:
        return self.count

    partial = result


@aggregate("count", evaluator=evaluator("GenericUDAFCountEvaluator"))
def count(arguments: Sequence[Argument]) -> BoundAggregate:
    """Count all rows with `count(*)`, or with `count(x)` those in which `x` is not NULL.

    `count(DISTINCT a, b)` counts the different pairs in which neither is NULL.

    > SELECT count(*), count(x), count(DISTINCT x) FROM (SELECT explode(array(7, 7, NULL)) AS x) t;
    3	2	1
    """
    return BoundAggregate(types_of(arguments), BIGINT, BIGINT, Count)


class _Sum:
    def __init__(self) -> None:
        self.total: Value = None

    def add(self, *values: Value) -> None:
        self.merge(values[0])

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.total = (self.total or 0.0) + partial

    def partial(self) -> Value:
        return self.result()

    def result(self) -> Value:
        return self.total


class _TextSum(_Sum):
    """Text that is no number adds nothing, but keeps the sum from being NULL."""

    def __init__(self, to_double: Callable[[Value], Value]) -> None:
        super().__init__()
        self.to_double = to_double

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.merge(self.to_double(values[0]) or 0.0)


class _LongSum(_Sum):
    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.total = (self.total or 0) + partial

    def result(self) -> Value:
        return None if self.total is None else wrap(self.total, 64)


class _DecimalSum(_Sum):
    def __init__(self, fit: Callable[[Value], Value]) -> None:
        super().__init__()
        self.fit = fit

    def merge(self, partial: Value) -> None:
        if partial is not None:
            self.total = EXACT.add(self.total or 0, partial)

    def result(self) -> Value:
        return None if self.total is None else self.fit(self.total)


def sum_type(type: DecimalType) -> DecimalType:
    return DecimalType(min(MAX_PRECISION, type.precision + 10), type.scale)


def _sum_evaluator(arguments: Sequence[Argument]) -> str:
    type = arguments[0].type
    kind = "Long" if type.is_integral else "HiveDecimal" if isinstance(type, DecimalType) else "Double"
    return f"GenericUDAFSum{kind}"


@aggregate("sum", evaluator=_sum_evaluator)
def sum_(arguments: Sequence[Argument]) -> BoundAggregate:
    """Add up the values that are not NULL. Without any, the sum is NULL.

    Integers give a BIGINT that wraps around, a DECIMAL gains ten digits, and all else gives a DOUBLE.

    > SELECT sum(x) FROM (SELECT explode(array(1, 2, NULL)) AS x) t;
    3
    """
    type = check_one_number(arguments)
    if type.is_integral:
        return BoundAggregate((BIGINT,), BIGINT, BIGINT, _LongSum)
    if isinstance(type, DecimalType):
        wide = sum_type(type)
        return BoundAggregate((type,), wide, wide, partial(_DecimalSum, fitter(wide)))
    if type.is_text:
        return BoundAggregate((type,), DOUBLE, DOUBLE, partial(_TextSum, converter(type, DOUBLE)))
    return BoundAggregate((DOUBLE,), DOUBLE, DOUBLE, _Sum)


class _Extreme:
    def __init__(self, key: Callable[[Value], Any], beats: Callable[[Any, Any], bool]) -> None:
        self.key = key
        self.beats = beats
        self.best: Value = None
        self.best_key: Any = None

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            key = self.key(values[0])
            if self.best is None or self.beats(key, self.best_key):
                self.best, self.best_key = values[0], key

    def merge(self, partial: Value) -> None:
        self.add(partial)

    def result(self) -> Value:
        return self.best

    partial = result


def _nulls_last(type: HiveType) -> Callable[[Value], Any]:
    """`min` avoids NULL inside arrays and structs too, where every other comparison puts it first."""
    match type:
        case ArrayType():
            element = _nulls_last(type.element)
            return lambda items: (1,) if items is None else (0, *[element(item) for item in items])
        case StructType():
            keys = [_nulls_last(field.type) for field in type.fields]
            return lambda row: (1,) if row is None else (0, *[k(v) for k, v in zip(keys, row, strict=True)])
    key = sort_key(type)
    return lambda value: (1,) if value is None else (0, key(value))


def _extreme(
    arguments: Sequence[Argument],
    order: Callable[[HiveType], Callable[[Value], Any]],
    beats: Callable[[Any, Any], bool],
) -> BoundAggregate:
    check_count(arguments, 1)
    check_comparable(arguments)
    type = arguments[0].type
    return BoundAggregate((type,), type, type, partial(_Extreme, order(type), beats))


@aggregate("min", evaluator=evaluator("GenericUDAFMinEvaluator"))
def min_(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the least value that is not NULL. Arrays and structs compare part by part.

    > SELECT min(x) FROM (SELECT explode(array('9', '10', NULL)) AS x) t;
    10
    """
    return _extreme(arguments, _nulls_last, lt)


@aggregate("max", evaluator=evaluator("GenericUDAFMaxEvaluator"))
def max_(arguments: Sequence[Argument]) -> BoundAggregate:
    """Return the greatest value that is not NULL. Arrays and structs compare part by part.

    > SELECT max(x) FROM (SELECT explode(array(9, 10, NULL)) AS x) t;
    10
    """
    return _extreme(arguments, sort_key, gt)


class _List:
    def __init__(self) -> None:
        self.items: list[Value] = []

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.items.append(values[0])

    def merge(self, partial: Value) -> None:
        self.items.extend(partial or ())

    def result(self) -> Value:
        return list(self.items)

    partial = result


class _Set:
    def __init__(self, key: Callable[[Value], Hashable]) -> None:
        self.key = key
        self.items: dict[Hashable, Value] = {}

    def add(self, *values: Value) -> None:
        if values[0] is not None:
            self.items.setdefault(self.key(values[0]), values[0])

    def merge(self, partial: Value) -> None:
        for value in partial or ():
            self.add(value)

    def result(self) -> Value:
        return list(self.items.values())

    partial = result


_COLLECTOR = evaluator("GenericUDAFMkCollectionEvaluator")


def _collected_type(arguments: Sequence[Argument]) -> HiveType:
    check_count(arguments, 1)
    if (type := arguments[0].type).name == "uniontype":
        accepted = "Only primitive, struct, list or map type arguments are accepted"
        raise ArgumentTypeError(0, f"{accepted} but {type} was passed as parameter 1.")
    return type


@aggregate("collect_list", evaluator=_COLLECTOR)
def collect_list(arguments: Sequence[Argument]) -> BoundAggregate:
    """Gather the values that are not NULL into an array, in the order of their arrival.

    > SELECT collect_list(x) FROM (SELECT explode(array(2, 1, NULL, 2)) AS x) t;
    [2,1,2]
    """
    type = _collected_type(arguments)
    return BoundAggregate((type,), ArrayType(type), ArrayType(type), _List)


@aggregate("collect_set", evaluator=_COLLECTOR)
def collect_set(arguments: Sequence[Argument]) -> BoundAggregate:
    """Gather the different values that are not NULL into an array, in the order of their arrival.

    > SELECT collect_set(x) FROM (SELECT explode(array(2, 1, NULL, 2)) AS x) t;
    [2,1]
    """
    type = _collected_type(arguments)
    return BoundAggregate((type,), ArrayType(type), ArrayType(type), partial(_Set, sort_key(type)))
