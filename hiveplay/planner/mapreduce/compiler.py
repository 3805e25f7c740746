"""The passes of the MapReduce compiler, in order."""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan.stages import Edge, EdgeType, LocalStage, MapReduceStage, Plan, Vertex
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.mapreduce.map_joins import MapJoins
from hiveplay.planner.mapreduce.staging import Stager
from hiveplay.planner.stages.stage_graph import StageGraph
from hiveplay.planner.stages.write_stages import WriteStages


def compile_mapreduce(
    graph: OperatorGraph, stages: StageGraph, writes: WriteStages, settings: Settings
) -> None:
    Stager(graph, stages, writes, settings).cut()
    map_joins = MapJoins(graph, stages, settings)
    if settings.flag("hive.optimize.skewjoin"):
        from hiveplay.planner.mapreduce.skew_joins import add_skew_joins

        add_skew_joins(graph, stages, map_joins)
    if settings.flag("hive.auto.convert.join"):
        map_joins.convert()
    map_joins.add_local_work()
    for stage in Plan(stages.roots).stages():
        if isinstance(stage, MapReduceStage | LocalStage):
            stage.vertices = _vertices(stage)


def _vertices(stage: MapReduceStage | LocalStage) -> list[Vertex]:
    if isinstance(stage, LocalStage):
        return [Vertex(name=f"local {stage.number}", roots=[*stage.scans])]
    mapper = Vertex(name=f"map {stage.number}", roots=[*stage.scans])
    if not (reducer := stage.reducer):
        return [mapper]
    edges = [Edge(EdgeType.SIMPLE, mapper, sink, reducer) for sink in reducer.parents]
    return [mapper, Vertex(name=f"reduce {stage.number}", roots=[reducer], inputs=edges)]
