"""Computes aggregates for groups of rows: the common ones with Arrow, and any other by its definition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat

import pyarrow as pa
import pyarrow.compute as pc

# `pyarrow.acero` offers the same classes, but imports `pyarrow.dataset`, which slows every start.
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from hiveplay.datatypes.types import DOUBLE, DecimalType, HiveType
from hiveplay.executor import cancellation
from hiveplay.executor.indexes import INDEX, ZERO, count_up, offsets_of, order_of, where
from hiveplay.executor.keys import comparable, group_numbers, run_starts
from hiveplay.formats.columns import arrow_type, contiguous, nulls, to_array, to_values
from hiveplay.functions.registry import builtin
from hiveplay.plan.operators import Aggregation

#: Gives a value for each group. All are asked for before any is called, so that one pass serves them all.
Pending = Callable[[], "pa.Array"]


class Groups:
    """Rows numbered by their group, the groups in the order of their first rows."""

    def __init__(self, numbers: pa.Array, count: int) -> None:
        self.numbers = numbers
        self.count = count
        self._measures: list[tuple[str, pa.Array]] = []
        self._results: pa.Table | None = None

    @staticmethod
    def by(keys: Sequence[pa.Array], length: int) -> Groups:
        return Groups(*group_numbers(keys, length))

    def first_rows(self) -> pa.Array:
        if self.count == len(self.numbers):
            return self.numbers
        return where(run_starts([pc.cumulative_max(self.numbers)], len(self.numbers)))

    def without_repeats(self, columns: Sequence[pa.Array], types: Sequence[HiveType]) -> pa.Array:
        """Return the rows that are the first in their group with such values."""
        keys = [self.numbers, *map(comparable, columns, types)]
        return Groups.by(keys, len(self.numbers)).first_rows()

    def measure(self, function: str, column: pa.Array) -> Pending:
        """Ask for one of Arrow's hash aggregates, which add in the order of the rows as Hive does."""
        name = str(len(self._measures))
        self._measures.append((function, column))
        return lambda: self._result(name)

    def _result(self, name: str) -> pa.Array:
        # Not a `cached_property`, which on Python 3.11 lets only one thread compute at a time.
        if self._results is None:
            self._results = self._measured()
        return contiguous(self._results[name])

    def _measured(self) -> pa.Table:
        names = [str(index) for index in range(len(self._measures))]
        rows = pa.Table.from_arrays([self.numbers, *[c for _, c in self._measures]], ["group", *names])
        wanted = [(n, f"hash_{f}", None, n) for n, (f, _) in zip(names, self._measures, strict=True)]
        source = Declaration("table_source", TableSourceNodeOptions(rows))
        plan = Declaration("aggregate", AggregateNodeOptions(wanted, ["group"]), [source])
        results = plan.to_table(use_threads=False)
        numbers = contiguous(results["group"])
        return results if numbers.equals(count_up(self.count)) else results.take(order_of(numbers))


def argument_types(aggregation: Aggregation) -> tuple[HiveType, ...]:
    return (aggregation.bound.partial_type,) if aggregation.takes_partial else aggregation.bound.takes


def result_type(aggregation: Aggregation) -> HiveType:
    return aggregation.bound.partial_type if aggregation.gives_partial else aggregation.bound.returns


def aggregate(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    """`arguments` are of the `argument_types`."""
    if aggregation.distinct and not aggregation.takes_partial and len(groups.numbers):
        rows = groups.without_repeats(arguments, aggregation.bound.takes)
        arguments = [argument.take(rows) for argument in arguments]
        groups = Groups(groups.numbers.take(rows), groups.count)
    name = aggregation.function.name
    kernel = _KERNELS.get(name) if len(groups.numbers) and builtin(name) is aggregation.function else None
    pending = kernel(aggregation, arguments, groups) if kernel else None
    return pending or (lambda: by_definition(aggregation, arguments, groups))


def by_definition(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> pa.Array:
    accumulators = [aggregation.bound.start() for _ in range(groups.count)]
    feeds = [a.merge if aggregation.takes_partial else a.add for a in accumulators]
    types, stride = argument_types(aggregation), 8192
    for start in range(0, len(groups.numbers), stride):
        cancellation.check()
        numbers = groups.numbers.slice(start, stride).to_pylist()
        columns = [to_values(a.slice(start, stride), t) for a, t in zip(arguments, types, strict=True)]
        for number, row in zip(numbers, zip(*columns, strict=True) if columns else repeat(()), strict=False):
            feeds[number](*row)
    results = [a.partial() if aggregation.gives_partial else a.result() for a in accumulators]
    return to_array(results, result_type(aggregation))


def _count(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    if aggregation.takes_partial:
        return groups.measure("sum", pc.coalesce(arguments[0], ZERO))
    counted = groups.numbers
    for argument in arguments:
        if argument.null_count:
            counted = pc.if_else(argument.is_valid(), counted, pa.scalar(None, INDEX))
    return groups.measure("count", counted)


def _total(column: pa.Array, type: HiveType, groups: Groups) -> Pending | None:
    """Ask for sums of the type `type`, unless they might overflow it."""
    if not isinstance(type, DecimalType):
        return groups.measure("sum", column) if column.type == arrow_type(type) else None
    extremes = pc.min_max(column).as_py().values()
    if any(
        extreme and abs(extreme) * len(column) * 2 >= 10 ** (type.precision - type.scale)
        for extreme in extremes
    ):
        return None
    sums = groups.measure("sum", column.view(arrow_type(type)))
    return lambda: sums().view(arrow_type(type))


def _sum(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    return _total(arguments[0], aggregation.bound.returns, groups)


def _average(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    bound, (column,) = aggregation.bound, arguments
    _, sum_field, input_field = bound.partial_type.fields  # type: ignore[attr-defined]
    values = pc.struct_field(column, [1]) if aggregation.takes_partial else column
    # A partial sum is NULL once it has overflowed.
    sums = None if aggregation.takes_partial and values.null_count else _total(values, sum_field.type, groups)
    if sums is None:
        return None
    if aggregation.takes_partial:
        counts = groups.measure("sum", pc.struct_field(column, [0]))
    else:
        counts = groups.measure("count", column)

    def finish() -> pa.Array:
        if bound.returns == DOUBLE and not aggregation.gives_partial:
            divisors = pc.if_else(pc.equal(counts(), ZERO), pa.scalar(None, INDEX), counts())
            return pc.divide(sums(), divisors.cast(pa.float64()))
        fields = [counts(), sums().fill_null(0), nulls(groups.count, input_field.type)]
        partials = pa.StructArray.from_arrays(fields, fields=list(arrow_type(bound.partial_type)))
        if aggregation.gives_partial:
            return partials
        merge = Aggregation(aggregation.function, bound, (), takes_partial=True)
        return by_definition(merge, [partials], Groups(count_up(groups.count), groups.count))

    return finish


def _extreme(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    type, (column,) = aggregation.bound.returns, arguments
    # Arrow passes over NaN, which to Hive is the greatest number.
    if not type.is_primitive or type.name == "void" or (type.is_floating and pc.is_nan(column).true_count):
        return None
    return groups.measure(aggregation.function.name, column)


def _collect(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    (values,), numbers = arguments, groups.numbers
    if aggregation.takes_partial:
        values, numbers = values.flatten(), numbers.take(pc.list_parent_indices(values))
    if values.null_count:
        values, numbers = values.drop_null(), numbers.filter(values.is_valid())
    if aggregation.function.name == "collect_set" and len(values):
        rows = Groups.by([numbers, comparable(values, aggregation.bound.takes[0])], len(values)).first_rows()
        values, numbers = values.take(rows), numbers.take(rows)
    # Every group is counted once more, so that an empty one is there too, and in its place.
    sizes = pc.value_counts(pa.concat_arrays([count_up(groups.count), numbers])).field(1)
    offsets = pc.subtract(offsets_of(sizes), count_up(groups.count + 1)).cast(pa.int32())
    return lambda: pa.ListArray.from_arrays(offsets, values.take(order_of(numbers)))


#: Each may decline by returning None.
_KERNELS: dict[str, Callable[[Aggregation, Sequence[pa.Array], Groups], Pending | None]] = {
    "count": _count,
    "sum": _sum,
    "avg": _average,
    "min": _extreme,
    "max": _extreme,
    "collect_list": _collect,
    "collect_set": _collect,
}
