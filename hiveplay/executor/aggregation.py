"""Computes aggregates for groups of rows: the common ones with Arrow, and any other by its definition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise, repeat

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, DecimalType, HiveType
from hiveplay.executor import cancellation
from hiveplay.executor.evaluation import evaluate
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.functions.hyperloglog import EXACT_UP_TO
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Cast, Column
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import arrow_type, nulls, offsets_of, to_array, to_values
from hiveplay.vectors.indexes import INDEX, ZERO, count_up, order_of
from hiveplay.vectors.keys import groupable, run_offsets
from hiveplay.vectors.stray_bytes import may_have_strays


def argument_types(aggregation: Aggregation) -> tuple[HiveType, ...]:
    return (aggregation.bound.partial_type,) if aggregation.takes_partial else aggregation.bound.takes


def result_type(aggregation: Aggregation) -> HiveType:
    return aggregation.bound.partial_type if aggregation.gives_partial else aggregation.bound.returns


def aggregate(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    """`arguments` are of the `argument_types`."""
    if aggregation.distinct and not aggregation.takes_partial and groups.length:
        rows, groups = groups.without_repeats(arguments, aggregation.bound.takes)
        arguments = [argument.take(rows) for argument in arguments]
    name = aggregation.function.name
    kernel = _KERNELS.get(name) if groups.length and builtin(name) is aggregation.function else None
    pending = kernel(aggregation, arguments, groups) if kernel else None
    return pending or (lambda: by_definition(aggregation, arguments, groups))


def by_definition(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> pa.Array:
    group_of_row, count = groups.numbered()
    accumulators = [aggregation.bound.start() for _ in range(count)]
    feeds = [a.merge if aggregation.takes_partial else a.add for a in accumulators]
    types, stride = argument_types(aggregation), 8192
    for start in range(0, groups.length, stride):
        cancellation.check()
        numbers = group_of_row.slice(start, stride).to_pylist()
        columns = [to_values(a.slice(start, stride), t) for a, t in zip(arguments, types, strict=True)]
        for number, row in zip(numbers, zip(*columns, strict=True) if columns else repeat(()), strict=False):
            feeds[number](*row)
    results = [a.partial() if aggregation.gives_partial else a.result() for a in accumulators]
    return to_array(results, result_type(aggregation))


def _count(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    if aggregation.takes_partial:
        return groups.measure("sum", pc.coalesce(arguments[0], ZERO))
    counted = groups.rows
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


def summands(texts: pa.Array, type: HiveType) -> pa.Array:
    """Return text as `sum` takes it: what is no number adds nothing, but keeps the sum from being NULL."""
    numbers = evaluate(Cast(Column("text", type), DOUBLE), Batch({"text": texts}, len(texts)))
    return pc.if_else(texts.is_valid(), numbers.fill_null(0.0), numbers)


def _sum(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    (column,), (type,) = arguments, argument_types(aggregation)
    return _total(summands(column, type) if type.is_text else column, aggregation.bound.returns, groups)


def _average(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    bound, (column,) = aggregation.bound, arguments
    _, sum_field, input_field = bound.partial_type.fields  # type: ignore[attr-defined]
    if not aggregation.takes_partial and bound.takes[0].is_text:
        column = summands(column, bound.takes[0])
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
            return pc.divide(sums().cast(pa.float64(), safe=False), divisors.cast(pa.float64()))
        fields = [counts(), sums().fill_null(0), nulls(groups.count, input_field.type)]
        partials = pa.StructArray.from_arrays(fields, fields=list(arrow_type(bound.partial_type)))
        if aggregation.gives_partial:
            return partials
        merge = Aggregation(aggregation.function, bound, (), takes_partial=True)
        return by_definition(merge, [partials], Groups([count_up(groups.count)], groups.count))

    return finish


def _extreme(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    type, (column,) = aggregation.bound.returns, arguments
    # Arrow passes over NaN, which to Hive is the greatest number.
    if not type.is_primitive or type.name == "void" or (type.is_floating and pc.is_nan(column).true_count):
        return None
    return None if may_have_strays(column) else groups.measure(aggregation.function.name, column)


def _collect(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    (values,), (numbers, count) = arguments, groups.numbered()
    if aggregation.takes_partial:
        values, numbers = values.flatten(), numbers.take(pc.list_parent_indices(values))
    if values.null_count:
        values, numbers = values.drop_null(), numbers.filter(values.is_valid())
    if aggregation.function.name == "collect_set" and len(values):
        rows = Groups([numbers, groupable(values, aggregation.bound.takes[0])], len(values)).first_rows()
        values, numbers = values.take(rows), numbers.take(rows)
    # Every group is counted once more, so that an empty one is there too, and in its place.
    sizes = pc.value_counts(pa.concat_arrays([count_up(count), numbers])).field(1)
    offsets = pc.subtract(offsets_of(sizes), count_up(count + 1)).cast(pa.int32())
    return lambda: pa.ListArray.from_arrays(offsets, values.take(order_of(numbers)))


def _column_statistics(
    aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups
) -> Pending | None:
    if aggregation.takes_partial or groups.length <= EXACT_UP_TO:
        return None
    from hiveplay.executor.kernels.column_statistics import figures_of

    bound, (numbers, count) = aggregation.bound, groups.numbered()
    order, summaries = order_of(numbers), [bound.start() for _ in range(count)]
    values, numbers = arguments[0].take(order), numbers.take(order)
    for start, end in pairwise(run_offsets([numbers], groups.length).to_pylist()):
        part, summary = values.slice(start, end - start), summaries[numbers[start].as_py()]
        if len(part) - part.null_count > EXACT_UP_TO and (figures := figures_of(part, bound.takes[0])):
            summary.merge(tuple([figures.get(field.name) for field in bound.partial_type.fields]))  # type: ignore[attr-defined]
        else:
            for value in to_values(part, bound.takes[0]):
                summary.add(value)
    results = [each.partial() if aggregation.gives_partial else each.result() for each in summaries]
    return lambda: to_array(results, result_type(aggregation))


#: Each may decline by returning None.
_KERNELS: dict[str, Callable[[Aggregation, Sequence[pa.Array], Groups], Pending | None]] = {
    "count": _count,
    "sum": _sum,
    "avg": _average,
    "min": _extreme,
    "max": _extreme,
    "collect_list": _collect,
    "collect_set": _collect,
    "compute_stats": _column_statistics,
}
