"""The passes of the Tez compiler, in the order of Hive's `TezCompiler`."""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import FileSink
from hiveplay.plan.stages import DependencyStage, TezStage
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.stages.stage_graph import StageGraph
from hiveplay.planner.stages.write_stages import WriteStages
from hiveplay.planner.statistics.annotation import estimate_statistics
from hiveplay.planner.tez.convert_joins import convert_joins
from hiveplay.planner.tez.vertices import cut_into_vertices


def compile_tez(graph: OperatorGraph, stages: StageGraph, writes: WriteStages, settings: Settings) -> None:
    estimate_statistics(graph, settings)
    graph.narrow_scans()
    convert_joins(graph, settings)
    stage = TezStage(number=stages.next_number(), vertices=cut_into_vertices(graph))
    stages.add_root(stage)
    writes.collector = DependencyStage(number=stages.next_number())
    for sink in graph.find(FileSink):
        writes.follow(stage, sink)
