"""Works the estimates down the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import (
    PTF,
    Filter,
    GroupBy,
    GroupByMode,
    Join,
    LateralViewForward,
    LateralViewJoin,
    Limit,
    Operator,
    ReduceSink,
    Select,
    Statistics,
    TableScan,
)
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions
from hiveplay.planner.statistics.columns import ColumnEstimate, Guesses, data_size, guess_columns, merged
from hiveplay.planner.statistics.estimate import NONE, Estimate, combined_state
from hiveplay.planner.statistics.joins import estimate_join
from hiveplay.planner.statistics.scans import estimate_scan
from hiveplay.planner.statistics.selectivity import filtered
from hiveplay.planner.statistics.widths import stored_width

_LAST_MODES = (GroupByMode.MERGE_PARTIAL, GroupByMode.COMPLETE, GroupByMode.FINAL)


def estimate_statistics(graph: OperatorGraph) -> None:
    estimates: dict[Operator, Estimate] = {}
    for operator in graph.operators():
        own = _estimate(graph, operator, [estimates[parent] for parent in operator.parents])
        # The state of a Limit still is that of its input.
        settled = estimates[operator] = own.settled()
        state = (own if isinstance(operator, Limit) else settled).basic_state
        operator.statistics = Statistics(settled.rows, settled.size, state, own.column_state)


def _estimate(graph: OperatorGraph, operator: Operator, inputs: Sequence[Estimate]) -> Estimate:
    if isinstance(operator, TableScan):
        return estimate_scan(operator)
    first = inputs[0]
    match operator:
        case Filter():
            is_scanned = isinstance(operator.parent, TableScan)
            settled = {slot.name for slot in operator.schema if slot.is_virtual and is_scanned}
            return filtered(first, operator.predicate, settled)
        case Select() if first.trusts_columns:
            return _selected(graph, operator, first)
        case ReduceSink() if first.trusts_columns:
            return replace(first, columns=_guessed(graph, operator, definitions(operator), first))
        case GroupBy():
            return _grouped(graph, operator, first)
        case Join():
            joined = estimate_join(operator, inputs)
            for predicate in () if operator.is_outer else operator.residual:
                joined = filtered(joined, predicate)
            return joined
        case Limit() if first.trusts_columns:
            return first.with_rows(operator.count) if operator.count <= first.rows else first
        case Limit() if operator.count < first.rows:
            return replace(first, rows=operator.count, size=operator.count * (first.size // first.rows))
        case Select() | ReduceSink() | Limit():
            return first
    return _passed_on(graph, operator, inputs)


def _guessed(
    graph: OperatorGraph, operator: Operator, sources: Mapping[str, Expression], source: Estimate
) -> dict[str, ColumnEstimate]:
    slots = [slot for parent in operator.parents for slot in graph.unpruned(parent).schema]
    virtual = {slot.name for slot in slots if slot.is_virtual}
    if isinstance(operator.parent, PTF):
        virtual |= {call.name for call in operator.parent.calls}
    return guess_columns(sources, source.columns, source.rows, virtual)


def _selected(graph: OperatorGraph, select: Select, source: Estimate) -> Estimate:
    """Hive goes on counting the columns that were pruned from a Select, and a lateral view's last twice."""
    columns = _guessed(graph, select, definitions(graph.unpruned(select)) | definitions(select), source)
    is_viewed = isinstance(select.parent, LateralViewForward)
    if select.is_star and not is_viewed:
        return replace(source, columns=columns)
    last = graph.unpruned(select).names[-1] if select.is_star else None
    twice = {"": columns[last]} if last in columns else {}
    return replace(source, columns=columns, size=data_size(columns | twice, source.rows))


def _passed_on(graph: OperatorGraph, operator: Operator, inputs: Sequence[Estimate]) -> Estimate:
    """Sum the inputs up. The first one's columns stay under their old names, beside the operator's own."""
    unpruned = graph.unpruned(operator)
    sources = definitions(unpruned) if isinstance(operator, LateralViewForward) else None
    if isinstance(operator, LateralViewJoin):
        slots = [slot for parent in operator.parents for slot in graph.unpruned(parent).schema]
        sources = {name: slot.column for name, slot in zip(unpruned.names, slots, strict=False)}
    columns: Guesses = inputs[0].columns
    for each in inputs:
        columns = merged(
            columns, each.columns if sources is None else _guessed(graph, operator, sources, each)
        )
    return Estimate(
        sum(each.rows for each in inputs),
        sum(each.size for each in inputs),
        combined_state(each.basic_state for each in inputs),
        combined_state(each.column_state for each in inputs),
        columns,
    )


def _grouped(graph: OperatorGraph, group: GroupBy, source: Estimate) -> Estimate:
    sets = len(group.grouping_sets) or 1
    if source.trusts_columns:
        keys = _guessed(graph, group, {f"_col{n}": key for n, key in enumerate(group.keys)}, source)
        counted = replace(source, columns=keys).with_rows(_groups(group, source.rows, keys))
        columns = {
            name: replace(guess, distinct=keys[name].distinct) for name, guess in counted.columns.items()
        }
        estimate = replace(counted, columns=columns)
    else:
        estimate = source.with_rows(source.rows // 2 if group.mode in _LAST_MODES else source.rows * sets)
    if not group.aggregations:
        return estimate
    results = {
        slot.name: ColumnEstimate(slot.type, stored_width(slot.type), estimate.rows)
        for slot in group.schema[-len(group.aggregations) :]
    }
    estimate = replace(estimate, columns=merged(estimate.columns, results))
    if not group.keys:
        return estimate.with_rows(1, by_columns=True)
    return estimate if estimate.column_state == NONE else estimate.with_rows(estimate.rows, by_columns=True)


def _groups(group: GroupBy, rows: int, keys: Guesses) -> int:
    combinations = prod(guess.distinct + bool(guess.nulls) for guess in keys.values()) or rows // 2
    if group.mode in _LAST_MODES:
        earlier = group.parent.parent if isinstance(group.parent, ReduceSink) else None
        return min(
            rows, combinations * (len(earlier.grouping_sets) or 1 if isinstance(earlier, GroupBy) else 1)
        )
    sets = len(group.grouping_sets) or 1
    return min(rows * sets // 2, combinations * sets) if group.mode is GroupByMode.HASH else rows * sets
