"""Drop the columns that nothing further down reads. The others keep their names: `_colN` has gaps.

Scan(a, b, c) -> Select(a, b, c) -> Select(_col2)   becomes   Scan(c) -> Select(c) -> Select(_col2)
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import TypeVar

from hiveplay.plan.expressions import Expression, columns_in
from hiveplay.plan.operators import (
    PTF,
    UDTF,
    FileSink,
    Filter,
    GroupBy,
    Join,
    LateralViewForward,
    LateralViewJoin,
    Operator,
    ReduceSink,
    Script,
    Select,
    TableScan,
    Union,
)
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph, unlinked_copy
from hiveplay.planner.rules.nested_columns import find_nested_paths

_Item = TypeVar("_Item")


def prune_columns(graph: OperatorGraph, context: PlanningContext) -> None:
    #: For each operator, what it reads of each parent.
    reads: dict[Operator, list[set[str]]] = {}
    operators = graph.operators()
    reached = _reached(operators)
    for operator in reversed(operators):
        wanted = {child: reads[child][child.parents.index(operator)] for child in operator.children}
        if operator not in reached:
            wanted = {child: names for child, names in wanted.items() if isinstance(child, Union)}
        needed = set().union(*wanted.values()) if operator in reached else set(operator.names)
        if len(needed) < len(operator.schema):
            graph.before_pruning[operator] = unlinked_copy(operator)
        reads[operator] = _prune(operator, needed)
        for child, names in wanted.items():
            if _needs_select(operator, child, names):
                graph.select_between(
                    operator, child, [slot for slot in operator.schema if slot.name in names]
                )


def _reached(operators: Iterable[Operator]) -> set[Operator]:
    """Hive's walk stops at a script, so what follows only a script keeps all its columns."""
    reached: set[Operator] = set()
    for operator in operators:
        if not isinstance(operator, Script) and (
            not operator.parents or not reached.isdisjoint(operator.parents)
        ):
            reached.add(operator)
    return reached


def _needs_select(operator: Operator, child: Operator, names: set[str]) -> bool:
    """Whether the operator cannot drop columns itself, and the child would carry them on."""
    if len(names) == len(operator.schema):
        return False
    if isinstance(child, Union):
        return bool(names)
    return isinstance(operator, GroupBy) and not isinstance(child, Select | ReduceSink)


def _keep(operator: Operator, names: set[str], aligned: Iterable[_Item] = ()) -> list[_Item]:
    """Narrow the schema to `names`, and return what is left of a list that runs along with it."""
    kept = [item for slot, item in zip(operator.schema, aligned, strict=False) if slot.name in names]
    operator.schema = [slot for slot in operator.schema if slot.name in names]
    return kept


def _names(*expressions: Iterable[Expression]) -> set[str]:
    return {name for each in expressions for name in columns_in(each)}


def _listed(scan: TableScan) -> list[str]:
    """A Select names its columns in the order of use, and a shuffle sorts them."""
    used: list[str] = []
    readers = [each.children if isinstance(each, LateralViewForward) else [each] for each in scan.children]
    for child in chain.from_iterable(readers):
        match child:
            case Select():
                used += columns_in(child.expressions)
            case ReduceSink():
                used += sorted(_names(child.keys, child.partition_by, child.outputs))
            case _:
                used += [name for name in scan.needed if name in child.names]
    stored = {field.name for field in scan.table.columns} if scan.table else set()
    return [name for name in dict.fromkeys([*used, *scan.needed]) if name in stored]


def _prune(operator: Operator, needed: set[str]) -> list[set[str]]:
    match operator:
        case TableScan():
            operator.needed = [name for name in operator.names if name in needed]
            operator.listed = _listed(operator)
            operator.nested_paths = find_nested_paths(operator)
            return []
        case FileSink() | UDTF() | Script():
            return [set(operator.parent.names)]
        case Select():
            operator.expressions = _keep(operator, needed, operator.expressions)
            return [_names(operator.expressions)]
        case GroupBy():
            position = operator.grouping_id_position
            if position is not None and operator.names[position] not in needed:
                operator.prunes_grouping_id = True
                _keep(operator, set(operator.names) - {operator.names[position]})
            return [_names(operator.keys, *[aggregation.arguments for aggregation in operator.aggregations])]
        case ReduceSink():
            keys = {name for name in operator.names if name.startswith("KEY.")}
            operator.outputs = _keep(operator, needed | keys, operator.outputs)
            return [_names(operator.keys, operator.partition_by, operator.outputs)]
        case Join():
            operator.outputs = _keep(operator, needed | _names(operator.residual), operator.outputs)
            return [
                _names(
                    [output for source, output in operator.outputs if source == tag],
                    [test for _, test in tests],
                )
                for tag, tests in enumerate(operator.filters)
            ]
        case Union():
            reads = [
                {p.name for own, p in zip(operator.schema, parent.schema, strict=True) if own.name in needed}
                for parent in operator.parents
            ]
            _keep(operator, needed)
            return reads
        case LateralViewJoin():
            kept, made = operator.parents
            generated = set(operator.names[len(kept.schema) :])
            return [set(_keep(operator, needed | generated, kept.names)), set(made.names)]
        case PTF():
            results = {call.name for call in operator.calls}
            arguments = [call.arguments for call in (*operator.offsets, *operator.calls)]
            read = _names(operator.partition_by, operator.order_by, *arguments)
            _keep(operator, needed | results | read)
            return [set(operator.names) - results]
    needed = needed | (_names([operator.predicate]) if isinstance(operator, Filter) else set())
    _keep(operator, needed)
    return [needed]
