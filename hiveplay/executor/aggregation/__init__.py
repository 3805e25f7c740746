"""Computes aggregates for groups of rows: the built-in ones with Arrow, and any other by its definition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa

from hiveplay.executor.aggregation import collections, moments, percentiles, summaries, totals
from hiveplay.executor.aggregation.definitions import argument_types, by_definition, result_type
from hiveplay.executor.aggregation.ranks import on_ranks
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.dictionaries import Encoded, Stored, decoded
from hiveplay.vectors.indexes import gather

__all__ = ["KERNELS", "aggregate", "argument_types", "by_definition", "result_type"]

#: It may decline by returning None.
_Kernel: TypeAlias = Callable[[Aggregation, Sequence["pa.Array"], Groups], Pending | None]

KERNELS: dict[str, _Kernel] = {
    **dict.fromkeys(["count", "regr_count"], totals.count),
    "sum": totals.total,
    "avg": totals.average,
    **dict.fromkeys(["min", "max"], collections.extreme),
    **dict.fromkeys(["collect_list", "collect_set"], collections.collect),
    **dict.fromkeys(moments.SPREADS, moments.spread),
    **dict.fromkeys(moments.CORRELATIONS, moments.correlation),
    **dict.fromkeys(moments.ONE_SIDED, moments.one_side),
    "compute_stats": summaries.column_statistics,
    "percentile": percentiles.exact,
    **dict.fromkeys(["percentile_approx", "histogram_numeric"], percentiles.approximate),
}


def aggregate(aggregation: Aggregation, columns: Sequence[Stored], groups: Groups) -> Pending:
    """`columns` are the arguments, of the `argument_types`."""
    is_encoded = len(columns) == 1 and isinstance(columns[0], Encoded) and is_built_in(aggregation.function)
    if is_encoded and groups.length and (ranked := on_ranks(aggregation, columns[0], groups)):
        return ranked
    arguments = list(map(decoded, columns))
    if aggregation.distinct and not aggregation.takes_partial and groups.length:
        rows, groups = groups.without_repeats(arguments, aggregation.bound.takes)
        arguments = [gather(argument, rows) for argument in arguments]
    function = aggregation.function
    kernel = KERNELS.get(function.name) if groups.length and is_built_in(function) else None
    pending = kernel(aggregation, arguments, groups) if kernel else None
    return pending or (lambda: by_definition(aggregation, arguments, groups))
