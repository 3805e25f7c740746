"""The passes of the Tez compiler, in the order of Hive's `TezCompiler`."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import FileSink
from hiveplay.plan.stages import DependencyStage, TezStage
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.stages.stage_graph import StageGraph
from hiveplay.planner.stages.write_stages import WriteStages
from hiveplay.planner.statistics.annotation import estimate_statistics
from hiveplay.planner.tez.convert_joins import convert_joins
from hiveplay.planner.tez.estimate_reducers import estimate_reducers
from hiveplay.planner.tez.forward_shuffles import forward_shuffles
from hiveplay.planner.tez.prune_partitions_dynamically import add_pruning_events, drop_unfit_events
from hiveplay.planner.tez.share_work import share_work
from hiveplay.planner.tez.simplify_expressions import simplify_expressions
from hiveplay.planner.tez.vertices import cut_into_vertices
from hiveplay.planner.watching import Watcher


def _estimate(graph: OperatorGraph, settings: Settings) -> None:
    estimate_statistics(graph, settings)
    graph.narrow_scans()
    estimate_reducers(graph, settings)


#: Each with the setting that turns it off, if there is one.
_PASSES: tuple[tuple[Callable[[OperatorGraph, Settings], None], str | None], ...] = (
    (add_pruning_events, None),
    (simplify_expressions, "hive.optimize.constant.propagation"),
    (_estimate, None),
    (convert_joins, None),
    (forward_shuffles, "hive.optimize.joinreducededuplication"),
    (drop_unfit_events, None),
    (share_work, "hive.optimize.shared.work"),
)


def compile_tez(
    graph: OperatorGraph, stages: StageGraph, writes: WriteStages, settings: Settings, watcher: Watcher | None
) -> None:
    for apply, switch in _PASSES:
        if not switch or settings.flag(switch):
            apply(graph, settings)
            if watcher and apply is not _estimate:
                watcher.graph(apply.__name__, graph.scans)
    stage = TezStage(number=stages.next_number(), vertices=cut_into_vertices(graph, settings))
    stages.add_root(stage)
    writes.collector = DependencyStage(number=stages.next_number())
    for sink in graph.find(FileSink):
        writes.follow(stage, sink)
