"""Makes a task's running operators from those of the plan."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any

from hiveplay.executor.context import TaskContext
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.group_by import RunningGroupBy
from hiveplay.executor.operators.joins import RunningJoin, RunningMapJoin
from hiveplay.executor.operators.lateral import RunningLateralViewForward, RunningLateralViewJoin, RunningUDTF
from hiveplay.executor.operators.ptf import RunningPTF
from hiveplay.executor.operators.rows import RunningFilter, RunningLimit, RunningSelect, RunningUnion
from hiveplay.executor.operators.scans import RunningIntermediateScan, RunningTableScan, UnionScan
from hiveplay.executor.operators.script import RunningScript
from hiveplay.executor.operators.sinks import (
    BroadcastingSink,
    KeepingSink,
    RunningReduceSink,
    UnionSink,
    WritingSink,
)
from hiveplay.plan import operators as planned
from hiveplay.plan.operators import Operator
from hiveplay.plan.stages import Vertex

_RUNNING: dict[type[Operator], type[Running[Any]]] = {
    planned.TableScan: RunningTableScan,
    planned.IntermediateScan: RunningIntermediateScan,
    planned.Filter: RunningFilter,
    planned.Select: RunningSelect,
    planned.Limit: RunningLimit,
    planned.Union: RunningUnion,
    planned.Forward: Running,
    planned.GroupBy: RunningGroupBy,
    planned.Join: RunningJoin,
    planned.MergeJoin: RunningJoin,
    planned.MapJoin: RunningMapJoin,
    planned.LateralViewForward: RunningLateralViewForward,
    planned.UDTF: RunningUDTF,
    planned.LateralViewJoin: RunningLateralViewJoin,
    planned.PTF: RunningPTF,
    planned.Script: RunningScript,
    planned.ReduceSink: RunningReduceSink,
    planned.HashTableSink: KeepingSink,
    planned.ListSink: KeepingSink,
    planned.FileSink: KeepingSink,
}


def running_operators(vertex: Vertex) -> list[Operator]:
    """Return the operators of a vertex, less the branches that only prune partitions."""

    def is_idle(operator: Operator) -> bool:
        while len(operator.children) == 1 and isinstance(operator, planned.Select | planned.GroupBy):
            operator = operator.children[0]
        return isinstance(operator, planned.PruningEvent)

    return [operator for operator in vertex.operators() if not is_idle(operator)]


def build(roots: Iterable[Operator], operators: Container[Operator], context: TaskContext) -> dict[int, Any]:
    """Return the running operators at `roots` by their ids, linked to all below them among `operators`.

    A root that is not among `operators` ran in an earlier vertex, and its rows are read back.
    """
    running: dict[Operator, Running[Any]] = {}
    return {root.id: _start(root, operators, running, context) for root in roots}


def _start(
    operator: Operator,
    operators: Container[Operator],
    running: dict[Operator, Running[Any]],
    context: TaskContext,
) -> Running[Any]:
    if operator in running:
        return running[operator]
    is_here = operator in operators
    parent = running[operator] = (_kind_of(operator) if is_here else UnionScan)(operator, context)
    children = [] if isinstance(operator, planned.ReduceSink) else list(dict.fromkeys(operator.children))
    for child in children:
        # What is read back goes to the Unions alone.
        if child in operators and (is_here or isinstance(child, planned.Union)):
            tags = [tag for tag, other in enumerate(child.parents) if other is operator]
            parent.children += [(_start(child, operators, running, context), tag) for tag in tags]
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
    return _RUNNING[type(operator)]
