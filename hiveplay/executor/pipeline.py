"""Makes a task's running operators from those of the plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from hiveplay.executor.context import TaskContext
from hiveplay.executor.operators.base import Running
from hiveplay.executor.operators.group_by import RunningGroupBy
from hiveplay.executor.operators.joins import RunningJoin, RunningMapJoin
from hiveplay.executor.operators.lateral import RunningLateralViewForward, RunningLateralViewJoin, RunningUDTF
from hiveplay.executor.operators.ptf import RunningPTF
from hiveplay.executor.operators.rows import RunningFilter, RunningLimit, RunningSelect, RunningUnion
from hiveplay.executor.operators.scans import RunningIntermediateScan, RunningTableScan
from hiveplay.executor.operators.script import RunningScript
from hiveplay.executor.operators.sinks import KeepingSink, RunningReduceSink, WritingSink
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
    planned.GroupBy: RunningGroupBy,
    planned.Join: RunningJoin,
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


def _children_in_task(operator: Operator) -> list[Operator]:
    return [] if isinstance(operator, planned.ReduceSink | planned.FileSink) else operator.children


def operators_from(roots: Iterable[Operator]) -> Iterator[Operator]:
    """Yield the operators that run in one task with `roots`, each once."""
    seen: set[Operator] = set()
    pending = list(roots)
    while pending:
        if (operator := pending.pop()) not in seen:
            seen.add(operator)
            pending.extend(_children_in_task(operator))
            yield operator


def build(roots: Iterable[Operator], context: TaskContext) -> dict[int, Any]:
    """Return the running operators by their ids, linked as in the plan."""
    running = {operator: _kind_of(operator)(operator, context) for operator in operators_from(roots)}
    for operator, parent in running.items():
        for child in dict.fromkeys(_children_in_task(operator)):
            for tag in [tag for tag, other in enumerate(child.parents) if other is operator]:
                parent.children.append((running[child], tag))
                running[child].open_parents += 1
    return {operator.id: instance for operator, instance in running.items()}


def _kind_of(operator: Operator) -> type[Running[Any]]:
    writes = isinstance(operator, planned.FileSink) and isinstance(
        operator.destination, planned.ToTable | planned.ToDirectory
    )
    return WritingSink if writes else _RUNNING[type(operator)]
