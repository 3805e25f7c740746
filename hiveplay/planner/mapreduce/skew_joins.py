"""Under `hive.optimize.skewjoin`, plans a later map join for the keys that turn out to have too many rows.

A reducer of Hive's sets aside each key with more than `hive.skewjoin.key` rows, and a conditional stage then
joins those. hiveplay sets none aside, and so goes straight on. Hive plans this in `GenMRSkewJoinProcessor`.
"""

from __future__ import annotations

from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.operators import FileSink, HashTableSink, IntermediateScan, Join, MapJoin, ToNextStage
from hiveplay.plan.stages import ConditionalStage, MapReduceStage
from hiveplay.planner.graph import OperatorGraph, link
from hiveplay.planner.mapreduce.map_joins import MapJoins
from hiveplay.planner.stages import joins
from hiveplay.planner.stages.stage_graph import StageGraph


def add_skew_joins(graph: OperatorGraph, stages: StageGraph, map_joins: MapJoins) -> None:
    for stage in stages.last_first():
        if isinstance(stage, MapReduceStage) and isinstance(join := stage.reducer, Join):
            if join.is_outer or join.streamed not in (None, len(join.parents) - 1):
                continue
            # The last input is streamed, so its keys never pile up.
            later = [_map_join(graph, stages, map_joins, join, big) for big in range(len(join.parents) - 1)]
            join.handles_skew, onward = True, list(stage.children)
            stages.hand_over(stage, *later)
            choice = ConditionalStage(
                number=stages.next_number(), alternatives=[*later, *onward], chosen=onward
            )
            stages.depend(stage, choice)
            stages.skew_choices.append(choice)


def _map_join(
    graph: OperatorGraph, stages: StageGraph, map_joins: MapJoins, join: Join, big: int
) -> MapReduceStage:
    copy = graph.copy_downstream([join])[join]
    keys: list[Expression] = [Column(f"reducesinkkey{n}", key.type) for n, key in enumerate(join.keys[0])]
    copy.parents, copy.statistics = [], None
    later = joins.converted(copy, MapJoin, big=big)
    later.planned_keys = [keys] * len(join.parents)
    aside = FileSink(destination=ToNextStage())
    scans = [graph.add(IntermediateScan(source=aside, path=str(tag))) for tag in range(len(join.parents))]
    for tag, scan in enumerate(scans):
        if tag == big:
            link(scan, later)
        else:
            later.parents.append(graph.add(HashTableSink(join=later), scan))
    stage = MapReduceStage(number=stages.next_number(), scans=[scans.pop(big)])
    map_joins.small[stage] = [*scans]
    return stage
