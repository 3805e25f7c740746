"""Hive's estimate of a join, as its `JoinStatsRule` makes it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from hiveplay.conf.settings import Settings
from hiveplay.plan.expressions import Column
from hiveplay.plan.operators import Join, JoinType
from hiveplay.planner.calls import conjunction
from hiveplay.planner.statistics.columns import ColumnEstimate, data_size, decayed_product, rescaled
from hiveplay.planner.statistics.estimate import COMPLETE, LARGEST, NONE, Estimate, combined_state
from hiveplay.planner.statistics.foreign_keys import referring_inputs
from hiveplay.planner.statistics.selectivity import filtered
from hiveplay.planner.statistics.table_statistics import factor
from hiveplay.planner.statistics.widths import stored_width

#: The inputs that a join of two pads with NULL.
_PADDED = {JoinType.LEFT: (1,), JoinType.RIGHT: (0,), JoinType.FULL: (0, 1)}


def estimate_join(join: Join, inputs: Sequence[Estimate], settings: Settings) -> Estimate:
    by_columns = all(each.trusts_columns for each in inputs)
    joined = (_by_columns if by_columns else _by_sizes)(join, inputs, settings).settled()
    if join.is_outer or not join.residual:
        return joined
    return filtered(joined, conjunction(join.residual), settings)


def _by_sizes(join: Join, inputs: Sequence[Estimate], settings: Settings) -> Estimate:
    """A join on keys is a little larger than its largest input, for each further input."""
    if join.has_keys:
        largest, growth = max(inputs, key=lambda each: each.rows), factor(settings, "hive.stats.join.factor")
        rows, size = [int(amount * (len(inputs) - 1) * growth) for amount in (largest.rows, largest.size)]
    else:
        rows = size = 1
        for each in inputs:
            rows, size = min(rows * each.rows, LARGEST), min(size * each.rows + each.size * rows, LARGEST)
    return Estimate(rows, size, combined_state(each.basic_state for each in inputs), NONE)


def _by_columns(join: Join, inputs: Sequence[Estimate], settings: Settings) -> Estimate:
    counts = [each.rows for each in inputs]
    names = [key.name for key in join.keys[0] if isinstance(key, Column)]
    keys = {name: [each.columns[name] for each in inputs if name in each.columns] for name in names}
    kind = join.conditions[0].type if len(inputs) == 2 else JoinType.INNER
    if not keys:
        rows = matched = prod(counts)
    elif len(keys) == 1 and (referring := referring_inputs(join, keys[names[0]], counts)):
        rows = matched = _matched(referring.rows, _divisor(referring.distinct) if len(inputs) > 2 else 1)
    else:
        divisors = [_divisor([column.distinct for column in columns]) for columns in keys.values()]
        if settings.flag("hive.stats.correlated.multi.key.joins"):
            divisor = max(divisors)
        else:
            divisor = decayed_product(divisors) if len(keys) > len(inputs) else prod(divisors)
        matched = _matched(counts, divisor)
        kept = sum(counts[1 - tag] for tag in _PADDED.get(kind, ()))
        rows = min(counts[0], matched) if kind is JoinType.SEMI else max(kept, matched)
    rows = min(max(rows, 1), LARGEST)

    key_names = {key.name for side in join.planned_keys for key in side if isinstance(key, Column)}
    columns: dict[str, ColumnEstimate] = {}
    for name, (tag, output) in zip(join.names, join.outputs, strict=True):
        if isinstance(output, Column) and (column := inputs[tag].columns.get(output.name)):
            fewest = column._replace(distinct=min(each.distinct for each in keys.get(output.name, [column])))
            is_padded = tag in _PADDED.get(kind, ()) and (rows != matched or kind is JoinType.FULL)
            # Hive means to drop a key's own NULLs, but looks the output's name up among those of the inputs.
            own = 0 if is_padded and name in key_names else column.nulls
            nulls = own + (rows - matched) * is_padded
            nulls = min(rows, nulls) if len(inputs) == 2 else column.nulls
            columns[name] = rescaled(fewest, rows / counts[tag])._replace(nulls=nulls)
    unknown = sum(stored_width(slot.type) for slot in join.schema if slot.name not in columns)
    state = combined_state(each.column_state for each in inputs)
    return Estimate(rows, data_size(columns, rows) + rows * unknown, COMPLETE, state, columns)


def _divisor(distinct: Sequence[int]) -> int:
    """The key values of the input with the fewest are taken to occur in all the others."""
    return prod(sorted(distinct)[1:] or distinct or [2])


def _matched(counts: Sequence[int], divisor: int) -> int:
    *others, most = sorted(counts)
    return int(min(prod(others), LARGEST) * (most / (min(divisor, LARGEST) or 1)))
