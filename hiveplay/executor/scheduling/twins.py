"""Finds the shuffles that get the same rows, as where a query reads one common table expression twice.

Only the first of them is computed. Twins that merely scan a table are left alone: each may get its own filter
on a join's keys, which saves more.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from hiveplay.executor.exchange.shuffle_input import ShuffleInput
from hiveplay.executor.scheduling.ordering import OrderNeed
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Expression
from hiveplay.plan.flow import feeders
from hiveplay.plan.operators import Operator


def twin_sinks(
    operators: Iterable[Operator], needs: Mapping[Operator, OrderNeed]
) -> dict[Operator, Operator]:
    """Return for each Reduce Sink that has one, its earliest twin. `operators` lists feeders first."""
    firsts: dict[object, Operator] = {}
    twins: dict[Operator, Operator] = {}
    costly: set[Operator] = set()
    for operator in operators:
        sources, work = feeders(operator), _work_of(operator)
        if isinstance(operator, ops.Join | ops.GroupBy) or not costly.isdisjoint(sources):
            costly.add(operator)
        columns = tuple([(slot.name, str(slot.type)) for slot in operator.schema])
        order = needs[operator] if sources and isinstance(sources[0], ops.ReduceSink) else None
        is_sorted = order is not None and order >= OrderNeed.SHOWN
        signature = type(operator), work, columns, is_sorted, tuple([twins[source] for source in sources])
        twins[operator] = operator if work is None else firsts.setdefault(signature, operator)
    return {
        sink: first
        for sink, first in twins.items()
        if sink is not first and sink in costly and isinstance(sink, ops.ReduceSink)
    }


def _work_of(operator: Operator) -> Hashable | None:
    """Return what decides an operator's rows beside its inputs, or None if two runs could differ."""
    match operator:
        case ops.TableScan(table=table) if table and operator.row_limit is None:
            files = tuple([file.path for source in operator.inputs for file in source.files])
            return table.qualified_name, tuple(operator.needed), files
        case ops.Filter():
            return _settled([operator.predicate])
        case ops.Select():
            return _settled(operator.expressions)
        case ops.ReduceSink(children=[reducer]):
            source = ShuffleInput(operator)
            kind = isinstance(reducer, ops.MapJoin), source.limit, source.ranks, operator.reducers
            return _settled(
                operator.keys, operator.outputs, operator.partition_by, also=(kind, *operator.orders)
            )
        case ops.GroupBy(aggregations=calls):
            how = [(c.function.name, c.distinct, c.takes_partial, c.gives_partial) for c in calls]
            sets = *operator.grouping_sets, operator.grouping_id_position, operator.prunes_grouping_id
            also = operator.mode, operator.settles_distinct, sets, *how
            return _settled(operator.keys, *[call.arguments for call in calls], also=also)
        case ops.Join():
            conditions = tuple([(each.type, each.left, each.right) for each in operator.conditions])
            places = tuple(
                [tuple([place for place, _ in pairs]) for pairs in (*operator.filters, operator.outputs)]
            )
            values = [[value for _, value in pairs] for pairs in (*operator.filters, operator.outputs)]
            flags = *operator.null_safe, *operator.preserved, getattr(operator, "big", None)
            return _settled(*operator.keys, operator.residual, *values, also=(conditions, places, flags))
        case ops.PTF():
            calls_of = [*operator.offsets, *operator.calls]
            also = *operator.orders, *[(c.name, c.function.name, c.frame, c.distinct) for c in calls_of]
            return _settled(
                operator.partition_by, operator.order_by, *[c.arguments for c in calls_of], also=also
            )
        case ops.FileSink(destination=ops.ToNextStage()) | ops.IntermediateScan() | ops.HashTableSink():
            return ()
        case ops.Union() | ops.Forward():
            return ()
    return None


def _settled(*lists: Iterable[Expression], also: Hashable = ()) -> Hashable | None:
    groups = tuple(map(tuple, lists))
    return (groups, also) if all(each.is_deterministic for group in groups for each in group) else None
