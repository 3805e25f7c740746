"""Counts dictionary-encoded strings, and finds their extremes, on the ranks of the dictionary's values."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BIGINT, STRING
from hiveplay.executor.aggregation.definitions import argument_types
from hiveplay.executor.grouping import Groups, Pending
from hiveplay.plan.operators import Aggregation
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.dictionaries import Encoded
from hiveplay.vectors.indexes import INDEX, ONE, gather, order_of
from hiveplay.vectors.stray_bytes import encode_column

#: Sorting one value takes as long as decoding and comparing so many rows.
_ROWS_FOR_A_VALUE = 64


def on_ranks(aggregation: Aggregation, column: Encoded, groups: Groups) -> Pending | None:
    name, dictionary = aggregation.function.name, column.dictionary
    if name not in ("count", "min", "max") or argument_types(aggregation) != (STRING,):
        return None
    values, rows = dictionary.values, len(column) // _ROWS_FOR_A_VALUE

    def rank() -> pa.Array:
        """Equal values get the place of the first of them in sorted order, where NULL comes last."""
        places = pc.rank(encode_column(values), tiebreaker="min").view(INDEX)
        return null_where(values.is_null(), pc.subtract(places, ONE))

    ranks = dictionary.derived("ranks", rows, rank)
    in_order = dictionary.derived("sorted", rows, lambda: gather(values, order_of(encode_column(values))))
    if not ranks or not in_order:
        return None
    numbers = gather(ranks.values, column.indexes)
    if aggregation.distinct:
        firsts, groups = groups.without_repeats([numbers], [BIGINT])
        numbers = gather(numbers, firsts)
    results = groups.measure(name, numbers)
    return results if name == "count" else lambda: gather(in_order.values, results())
