"""Turns each join into a broadcast map join if the estimates say that it fits, and else into a merge join.

    big → Reduce Sink ↘                      big ↘
                       Join      becomes           Map Join
    small → Reduce Sink ↗          small → Reduce Sink ↗

Hive does this in `ConvertJoinMapJoin`.
"""

from __future__ import annotations

from math import ceil, log2

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import Join, MapJoin, MergeJoin, Operator
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.stages import joins

#: What a hash table takes for each row and each slot, in bytes, and how full it gets.
_ROW_OVERHEAD, _SLOT_SIZE, _LOAD_FACTOR = 12, 8, 0.75


def convert_joins(graph: OperatorGraph, settings: Settings) -> None:
    memory = settings.number("hive.auto.convert.join.noconditionaltask.size")
    for join in graph.find(Join):
        big = _big_input(join, memory) if settings.flag("hive.auto.convert.join") else None
        if big is None:
            joins.converted(join, MergeJoin)
        else:
            may_spill = join.has_keys and settings.flag("hive.mapjoin.hybridgrace.hashtable")
            joins.bypass_sinks(joins.converted(join, MapJoin, big=big, may_spill=may_spill), [big])


def hash_table_size(operator: Operator) -> int:
    """Return the bytes that the operator's rows would take in a map join's memory."""
    assert operator.statistics
    rows, size = operator.statistics.rows, operator.statistics.size
    return size + _ROW_OVERHEAD * rows + (_SLOT_SIZE << ceil(log2(max(rows, 1) / _LOAD_FACTOR)))


def _big_input(join: Join, memory: int) -> int | None:
    """Return the input to stream, if the others fit into memory together."""
    candidates = joins.may_be_big(join)
    if not candidates or (len(join.conditions) > 1 and join.conditions[-1].type.is_outer):
        return None
    sizes = [hash_table_size(parent) for parent in join.parents]
    # One that does not fit must be streamed. Else it is the one that took the most rows to compute.
    big = max(candidates, key=lambda tag: (sizes[tag] > memory, _rows_behind(join.parents[tag]), sizes[tag]))
    return big if sum(sizes) - sizes[big] <= memory else None


def _rows_behind(operator: Operator) -> int:
    """Add up the rows of the operator and all above it, but only those of a join's costliest input."""
    assert operator.statistics
    above = [_rows_behind(parent) for parent in operator.parents]
    return operator.statistics.rows + (max(above) if isinstance(operator, Join) else sum(above))
