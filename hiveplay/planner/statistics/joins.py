"""Hive's estimate of a join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from hiveplay.java.numbers import to_float
from hiveplay.plan.expressions import Column
from hiveplay.plan.operators import Join, JoinType
from hiveplay.planner.statistics.columns import ColumnEstimate, data_size, rescaled
from hiveplay.planner.statistics.estimate import COMPLETE, LARGEST, NONE, Estimate, combined_state
from hiveplay.planner.statistics.widths import stored_width

#: How much larger than its largest input Hive takes a join to be, for each further input.
_GROWTH = to_float(1.1)
#: The inputs that a join of two pads with NULL, and those whose rows it keeps.
_PADDED = {JoinType.LEFT: (1,), JoinType.RIGHT: (0,), JoinType.FULL: (0, 1)}


def estimate_join(join: Join, inputs: Sequence[Estimate]) -> Estimate:
    """Its residual predicates are yet to be applied."""
    if all(each.trusts_columns for each in inputs):
        return _by_columns(join, inputs)
    if join.has_keys:
        largest = max(inputs, key=lambda each: each.rows)
        rows, size = [int(amount * (len(inputs) - 1) * _GROWTH) for amount in (largest.rows, largest.size)]
    else:
        rows = size = 1
        for each in inputs:
            rows, size = min(rows * each.rows, LARGEST), min(size * each.rows + each.size * rows, LARGEST)
    return Estimate(rows, size, combined_state(each.basic_state for each in inputs), NONE).settled()


def _by_columns(join: Join, inputs: Sequence[Estimate]) -> Estimate:
    counts = [each.rows for each in inputs]
    keys = [key.name for key in join.keys[0] if isinstance(key, Column)]
    distinct = {
        key: sorted(each.columns[key].distinct for each in inputs if key in each.columns) for key in keys
    }
    kind = join.conditions[0].type if len(inputs) == 2 else JoinType.INNER
    rows = matched = prod(counts)
    if keys:
        spread = max(prod(each[1:] or each) if each else 2 for each in distinct.values())
        rows = matched = int(matched // max(counts) * (max(counts) / (spread or 1)))
        kept = sum(counts[1 - tag] for tag in _PADDED.get(kind, ()))
        rows = min(counts[0], matched) if kind is JoinType.SEMI else max(kept, matched)
    rows = min(max(rows, 1), LARGEST)

    columns: dict[str, ColumnEstimate] = {}
    for name, (tag, output) in zip(join.names, join.outputs, strict=True):
        if isinstance(output, Column) and (guess := inputs[tag].columns.get(output.name)):
            fewest = replace(guess, distinct=min(distinct.get(output.name, [guess.distinct])))
            padding = rows - matched if tag in _PADDED.get(kind, ()) else 0
            nulls = min(rows, guess.nulls + padding)
            columns[name] = replace(rescaled(fewest, rows / counts[tag]), nulls=nulls)
    unknown = sum(stored_width(slot.type) for slot in join.schema if slot.name not in columns)
    state = combined_state(each.column_state for each in inputs)
    return Estimate(rows, data_size(columns, rows) + rows * unknown, COMPLETE, state, columns).settled()
