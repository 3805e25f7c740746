"""Variances, covariances and regressions.

Hive updates running moments row by row. For many rows, two passes do the same: one for each group's means,
and one for the products of the distances from those. That is as accurate, but gives other last digits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.executor.aggregation.definitions import (
    EXACT_ROWS,
    by_definition,
    partial_of,
)
from hiveplay.executor.aggregation.totals import average
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.functions.builtin.variances import LOST_DIGITS, VARIANCES
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.columns import (
    null_where,
)
from hiveplay.vectors.indexes import (
    ONE,
    ZERO,
    gather,
    number,
)

SPREADS = (*VARIANCES, "squared_distances")
CORRELATIONS = ("covar_pop", "covar_samp", "corr", "regr_slope", "regr_intercept", "regr_r2", "regr_sxy")
#: For each function, the argument that it aggregates where neither is NULL.
ONE_SIDED = {"regr_avgy": 0, "regr_avgx": 1, "regr_syy": 0, "regr_sxx": 1}
_NOTHING = pa.scalar(0.0, pa.float64())


class _Moments(NamedTuple):
    counts: pa.Array
    #: For each variable its sum, and for some pairs of them the sum of the products of their distances.
    totals: list[pa.Array]
    products: list[pa.Array]


def _moments(
    groups: Groups,
    counts: pa.Array | None,
    totals: Sequence[pa.Array],
    pairs: Sequence[tuple[int, int]],
    products: Sequence[pa.Array],
) -> Callable[[], _Moments | None]:
    """Merge partial moments, or without `counts` single rows. It comes to None if a sum is not finite."""
    counted = groups.measure("count", totals[0]) if counts is None else groups.measure("sum", counts)
    summed = [groups.measure("sum", each) for each in totals]

    def merged() -> _Moments | None:
        sizes, sums = counted().fill_null(ZERO), [each().fill_null(_NOTHING) for each in summed]
        if not all(pc.all(pc.is_finite(each)).as_py() for each in sums):
            return None
        gaps = [_gaps(groups, own, counts, _means(s, sizes)) for own, s in zip(totals, sums, strict=True)]
        factors = [[gaps[first], gaps[second]] for first, second in pairs]
        terms = [groups.once("product", each, partial(pc.multiply, *each)) for each in factors]
        if counts is not None:
            weights = counts.cast(pa.float64())
            terms = [
                pc.add(pc.multiply(term, weights), own) for term, own in zip(terms, products, strict=True)
            ]
        again = groups.again()
        pending = [again.measure("sum", term) for term in terms]
        return _Moments(sizes, sums, [each().fill_null(_NOTHING) for each in pending])

    return merged


def _gaps(groups: Groups, totals: pa.Array, counts: pa.Array | None, means: pa.Array) -> pa.Array:
    """Return how far each row's mean lies from its group's."""
    if counts is not None:
        return pc.subtract(_means(totals, counts), gather(means, groups.numbered()[0]))
    return groups.once("gaps", [totals], lambda: pc.subtract(totals, gather(means, groups.numbered()[0])))


def _means(totals: pa.Array, counts: pa.Array) -> pa.Array:
    return pc.divide(totals, pc.max_element_wise(counts, ONE).cast(pa.float64()))


def _is_worthwhile(aggregation: Aggregation, groups: Groups) -> bool:
    return groups.length > EXACT_ROWS or (aggregation.takes_partial and groups.length > EXACT_ROWS // 8)


def spread(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    if not _is_worthwhile(aggregation, groups):
        return None
    (column,), has_squares = arguments, aggregation.function.name == "squared_distances"
    if aggregation.takes_partial:
        counts, totals, distances, *squares = column.flatten()
        moments = _moments(groups, counts, [totals], [(0, 0)], [distances])
    else:
        squares = [pc.multiply(column, column)] if has_squares else []
        moments = _moments(groups, None, [column], [(0, 0)], [])
    raw = [groups.measure("sum", each) for each in squares]

    def finish() -> pa.Array:
        if (found := moments()) is None:
            return by_definition(aggregation, arguments, groups)
        fields = [found.counts, *found.totals, *found.products, *[each().fill_null(_NOTHING) for each in raw]]
        if aggregation.gives_partial:
            return partial_of(aggregation, fields)
        return spread_from(aggregation.function.name, fields[0], fields[2], fields[1], *fields[3:])

    return finish


def spread_from(name: str, counts: pa.Array, distances: pa.Array, *sums: pa.Array) -> pa.Array:
    """`sums` are those of the values, and of their squares where Hive would compute from these."""
    is_sample, is_root = VARIANCES.get(name, (False, False))
    divisors = pc.subtract(counts, number(int(is_sample)))
    if sums[1:]:
        subtracted = pc.subtract(sums[1], _means(pc.multiply(sums[0], sums[0]), counts))
        error = pc.abs(pc.subtract(subtracted, distances))
        distances = pc.if_else(
            pc.less_equal(error, pc.multiply(distances, LOST_DIGITS)), subtracted, pc.negate(distances)
        )
    result = _means(distances, divisors) if name in VARIANCES else distances
    return null_where(pc.less(divisors, ONE), pc.sqrt(result) if is_root else result)


def correlation(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    if not _is_worthwhile(aggregation, groups):
        return None
    is_covariance = aggregation.function.name.startswith("covar")
    pairs = [(0, 1)] if is_covariance else [(0, 0), (1, 1), (0, 1)]
    if aggregation.takes_partial:
        counts, x, y, *products = arguments[0].flatten()
        totals = [pc.multiply(means, counts.cast(pa.float64())) for means in (x, y)]
        moments = _moments(groups, counts, totals, pairs, products)
    else:
        # SQL writes a regression's y first.
        moments = _moments(groups, None, _paired(arguments)[:: 1 if is_covariance else -1], pairs, [])

    def finish() -> pa.Array:
        if (found := moments()) is None:
            return by_definition(aggregation, arguments, groups)
        # Rounding must not make a constant seem to vary, or it would correlate with something.
        means = [_means(each, found.counts) for each in found.totals]
        products = list(found.products)
        for place, mean in enumerate([] if is_covariance else means):
            noise = pc.multiply(pc.power(pc.multiply(mean, found.counts.cast(pa.float64())), 2), 1e-32)
            is_constant = pc.less_equal(_means(products[place], found.counts), noise)
            products[place] = pc.if_else(is_constant, _NOTHING, products[place])
        if aggregation.gives_partial:
            return partial_of(aggregation, [found.counts, *means, *products])
        return _correlation_from(aggregation.function.name, found.counts, *means, *products)

    return finish


def _correlation_from(name: str, counts: pa.Array, x: pa.Array, y: pa.Array, *products: pa.Array) -> pa.Array:
    if name.startswith("covar") or name == "regr_sxy":
        divisors = pc.subtract(counts, number(int(name == "covar_samp")))
        result = products[-1] if name == "regr_sxy" else _means(products[-1], divisors)
        return null_where(pc.less(divisors, ONE), result)
    xx, yy = [null_where(pc.equal(each, _NOTHING), each) for each in products[:2]]
    xy = products[2]
    match name:
        case "corr":
            return xy / pc.sqrt(yy) / pc.sqrt(xx)
        case "regr_r2":
            return null_where(xx.is_null(), (xy * xy / xx / yy).fill_null(1.0))
    return xy / xx if name == "regr_slope" else y - xy / xx * x


def one_side(aggregation: Aggregation, arguments: Sequence[pa.Array], groups: Groups) -> Pending | None:
    name, bound = aggregation.function.name, aggregation.bound
    if not aggregation.takes_partial:
        column, side = _paired(arguments)[ONE_SIDED[name]], ONE_SIDED[name]
        if pa.types.is_floating(column.type) and not pc.all(pc.is_finite(column), min_count=0).as_py():
            return None
        arguments, bound = [column], replace(bound, takes=(bound.takes[side],))
    return (average if "avg" in name else spread)(replace(aggregation, bound=bound), arguments, groups)


def _paired(arguments: Sequence[pa.Array]) -> list[pa.Array]:
    """Return two columns, each NULL where either is."""
    is_missing = pc.or_(*[argument.is_null() for argument in arguments])
    return [null_where(is_missing, argument) for argument in arguments]
