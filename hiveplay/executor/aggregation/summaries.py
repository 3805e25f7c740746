"""`compute_stats`, which summarises a column for the statistics."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa

from hiveplay.executor.aggregation.definitions import result_type
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.functions.hyperloglog import EXACT_UP_TO
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.columns import to_array, to_values
from hiveplay.vectors.indexes import order_of
from hiveplay.vectors.keys import run_offsets


def column_statistics(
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
