"""Counts, sums and averages."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, DecimalType, HiveType
from hiveplay.executor.aggregation.definitions import (
    argument_types,
    finished,
    partial_of,
)
from hiveplay.executor.evaluation import evaluate
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.plan.expressions import Cast, Column
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import (
    arrow_type,
    as_integers,
    null_where,
    nulls,
)
from hiveplay.vectors.fixed_point import DIGITS, SAFE_DIVISOR_DIGITS, magnitude, scaled
from hiveplay.vectors.indexes import (
    INDEX,
    ZERO,
    number,
)
from hiveplay.vectors.narrowing import fit_decimals


def count(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending:
    if aggregation.takes_partial:
        return groups.measure("sum", pc.coalesce(arguments[0], ZERO))
    counted = groups.rows
    for argument in arguments:
        if argument.null_count:
            counted = null_where(argument.is_null(), counted)
    return groups.measure("count", counted)


def _total(column: pa.Array, type: HiveType, groups: Groups) -> Pending | None:
    """Ask for sums of the type `type`, unless they might overflow it."""
    if not isinstance(type, DecimalType):
        return groups.measure("sum", column) if column.type == arrow_type(type) else None
    units = groups.once("units", [column], lambda: as_integers(column))
    if units is not None and 2 * magnitude(units) * len(units) < 10 ** min(type.precision, DIGITS):
        totals = groups.measure("sum", units)
        return lambda: scaled(totals(), arrow_type(type))
    is_narrow = column.type.precision + len(str(len(column))) < type.precision
    extremes = () if is_narrow else pc.min_max(column).as_py().values()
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


def total(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    (column,), (type,) = arguments, argument_types(aggregation)
    return _total(summands(column, type) if type.is_text else column, aggregation.bound.returns, groups)


def average(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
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
        if not aggregation.gives_partial and (quotients := decimal_averages(sums(), counts(), bound.returns)):
            return quotients
        fields = [counts(), sums().fill_null(0), nulls(groups.count, input_field.type)]
        return finished(aggregation, partial_of(aggregation, fields))

    return finish


def decimal_averages(sums: pa.Array, counts: pa.Array, type: HiveType) -> pa.Array | None:
    """Divide and round half up."""
    if not isinstance(type, DecimalType):
        return None
    divisors, factor = null_where(pc.equal(counts, ZERO), counts), 10 ** (type.scale - sums.type.scale)
    units = as_integers(sums)
    if units is not None and max(magnitude(units), 1) * factor < min(1 << 61, 10**type.precision):
        doubled = pc.add(pc.multiply(units, number(2 * factor)), pc.multiply(pc.sign(units), divisors))
        return scaled(pc.divide(doubled, pc.add(divisors, divisors)), arrow_type(type))
    if magnitude(counts) >= 10**SAFE_DIVISOR_DIGITS:
        return None
    # Arrow cuts the quotient off after ten more places than the sums have.
    wide_counts = scaled(divisors, pa.decimal128(SAFE_DIVISOR_DIGITS, 0))
    return fit_decimals(pc.divide(sums.cast(pa.decimal256(38, sums.type.scale)), wide_counts), type)
