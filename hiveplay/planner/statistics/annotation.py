"""Works the estimates down the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hiveplay.conf.settings import Settings
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import (
    PTF,
    Filter,
    GroupBy,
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
from hiveplay.planner.statistics.columns import (
    ColumnEstimate,
    ColumnEstimates,
    data_size,
    estimate_columns,
    merged,
)
from hiveplay.planner.statistics.estimate import Estimate, combined_state
from hiveplay.planner.statistics.groups import estimate_groups
from hiveplay.planner.statistics.joins import estimate_join
from hiveplay.planner.statistics.scans import estimate_scan
from hiveplay.planner.statistics.selectivity import filtered


def estimate_statistics(graph: OperatorGraph, settings: Settings) -> None:
    estimates: dict[Operator, Estimate] = {}
    is_cached = graph.is_optimised and bool(graph.find(Join))
    for operator in graph.operators():
        if isinstance(operator, TableScan):
            own = estimate_scan(operator, settings, is_cached=is_cached)
        else:
            own = _estimate(graph, operator, [estimates[parent] for parent in operator.parents], settings)
        # The state of a Limit still is that of its input.
        settled = estimates[operator] = own.settled()
        state = (own if isinstance(operator, Limit) else settled).basic_state
        operator.statistics = Statistics(settled.rows, settled.size, state, own.column_state)


def _estimate(
    graph: OperatorGraph, operator: Operator, inputs: Sequence[Estimate], settings: Settings
) -> Estimate:
    first = inputs[0]
    match operator:
        case Filter():
            is_scanned = isinstance(operator.parent, TableScan)
            settled = {slot.name for slot in operator.schema if slot.is_virtual and is_scanned}
            return filtered(first, operator.predicate, settings, settled)
        case Select() if first.trusts_columns:
            return _selected(graph, operator, first)
        case ReduceSink() if first.trusts_columns:
            # Hive loses sight of the arguments of DISTINCT aggregates, which travel in a union.
            sent = {name: value for name, value in definitions(operator).items() if ":" not in name}
            return replace(first, columns=_computed(graph, operator, sent, first))
        case GroupBy():
            keys = {f"_col{n}": key for n, key in enumerate(operator.keys) if first.trusts_columns}
            return estimate_groups(operator, first, _computed(graph, operator, keys, first), settings)
        case Join():
            return estimate_join(operator, inputs, settings)
        case Limit() if first.trusts_columns:
            return first.with_rows(operator.count) if operator.count <= first.rows else first
        case Limit() if operator.count < first.rows:
            return replace(first, rows=operator.count, size=operator.count * (first.size // first.rows))
        case Select() | ReduceSink() | Limit():
            return first
    return _passed_on(graph, operator, inputs)


def _computed(
    graph: OperatorGraph, operator: Operator, sources: Mapping[str, Expression], source: Estimate
) -> dict[str, ColumnEstimate]:
    slots = [slot for parent in operator.parents for slot in graph.unpruned(parent).schema]
    virtual = {slot.name for slot in slots if slot.is_virtual}
    if isinstance(operator.parent, PTF):
        virtual |= {call.name for call in operator.parent.calls}
    return estimate_columns(sources, source.columns, source.rows, virtual)


def _selected(graph: OperatorGraph, select: Select, source: Estimate) -> Estimate:
    """Hive goes on counting the columns that were pruned from a Select, and a lateral view's last twice."""
    columns = _computed(graph, select, definitions(graph.unpruned(select)) | definitions(select), source)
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
    columns: ColumnEstimates = inputs[0].columns
    for each in inputs:
        columns = merged(
            columns, each.columns if sources is None else _computed(graph, operator, sources, each)
        )
    return Estimate(
        sum(each.rows for each in inputs),
        sum(each.size for each in inputs),
        combined_state(each.basic_state for each in inputs),
        combined_state(each.column_state for each in inputs),
        columns,
    )
