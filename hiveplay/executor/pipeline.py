"""Makes a task's running operators from those of the plan."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from hiveplay.executor.context import TaskContext
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.bypass import Bypass
from hiveplay.executor.operators.lateral import RunningLateralViewForward, RunningLateralViewJoin, RunningUDTF
from hiveplay.executor.operators.rows import RunningFilter, RunningLimit, RunningSelect, RunningUnion
from hiveplay.executor.operators.scans import RunningIntermediateScan, RunningTableScan, UnionScan
from hiveplay.executor.operators.sinks import (
    BroadcastingSink,
    Handover,
    KeepingSink,
    RunningReduceSink,
    UnionSink,
    WritingSink,
)
from hiveplay.executor.scheduling.fragments import Fragment
from hiveplay.plan import operators as planned
from hiveplay.plan.operators import Operator

_RUNNING: dict[type[Operator], type[Running[Any]]] = {
    planned.TableScan: RunningTableScan,
    planned.IntermediateScan: RunningIntermediateScan,
    planned.Filter: RunningFilter,
    planned.Select: RunningSelect,
    planned.Limit: RunningLimit,
    planned.Union: RunningUnion,
    planned.Forward: Running,
    planned.LateralViewForward: RunningLateralViewForward,
    planned.UDTF: RunningUDTF,
    planned.LateralViewJoin: RunningLateralViewJoin,
    planned.ReduceSink: RunningReduceSink,
    planned.HashTableSink: KeepingSink,
    planned.ListSink: KeepingSink,
    planned.FileSink: KeepingSink,
}


def build(roots: Iterable[Operator], fragment: Fragment, context: TaskContext) -> dict[int, Any]:
    """Return the running operators at `roots` by their ids, linked to all below them in the fragment.

    A root that is not among its operators ran in an earlier one, and its rows are read back.
    """
    linker = _Linker(fragment, context)
    return {root.id: linker.start(root) for root in roots}


class _Linker:
    def __init__(self, fragment: Fragment, context: TaskContext) -> None:
        self._operators, self._handovers = set(fragment.operators), fragment.handovers
        self._context = context
        self._running: dict[Operator, Running[Any]] = {}

    def start(self, operator: Operator) -> Running[Any]:
        if operator in self._running:
            return self._running[operator]
        operators, context = self._operators, self._context
        is_here, children = operator in operators, list(dict.fromkeys(operator.children))
        if scan := self._handovers.get(operator):
            parent: Running[Any] = Handover(operator, context, scan)
            parent.children.append((self.start(scan.children[0]), 0))
        elif operator.id in context.bypasses:
            parent = Bypass(_kind_of(operator)(operator, context), context)
        else:
            parent = (_kind_of(operator) if is_here else UnionScan)(operator, context)
        self._running[operator] = parent
        for child in [] if isinstance(operator, planned.ReduceSink) else children:
            # What is read back goes to the Unions alone.
            if child in operators and (is_here or isinstance(child, planned.Union)):
                tags = [tag for tag, other in enumerate(child.parents) if other is operator]
                parent.children += [(self.start(child), tag) for tag in tags]
        if is_here and any(isinstance(child, planned.Union) and child not in operators for child in children):
            parent.children.append((UnionSink(operator, context), 0))
        for below, _ in parent.children:
            below.open_parents += 1
        return parent


def _kind_of(operator: Operator) -> type[Running[Any]]:
    match operator:
        case planned.FileSink(destination=planned.ToTable() | planned.ToDirectory()):
            return WritingSink
        case planned.ReduceSink(children=[planned.MapJoin()]):
            return BroadcastingSink
        # These take a while to import, which a query without them need not wait for.
        case planned.TableScan(children=[child]) if any(map(_is_total, [child, *child.children])):
            from hiveplay.executor.operators.totalling_scan import TotallingScan

            return TotallingScan
        case planned.GroupBy():
            from hiveplay.executor.operators.group_by import RunningGroupBy

            return RunningGroupBy
        case planned.Join():
            from hiveplay.executor.operators.joins import RunningJoin, RunningMapJoin

            return RunningMapJoin if isinstance(operator, planned.MapJoin) else RunningJoin
        case planned.PTF():
            from hiveplay.executor.operators.ptf import RunningPTF

            return RunningPTF
        case planned.Script():
            from hiveplay.executor.operators.script import RunningScript

            return RunningScript
    return _RUNNING[type(operator)]


def _is_total(operator: Operator) -> bool:
    return isinstance(operator, planned.GroupBy) and not operator.keys
