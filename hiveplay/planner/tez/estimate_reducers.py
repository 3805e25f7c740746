"""Works out how many reducers Tez would start for each shuffle, from the estimated size of all its inputs.

Hive does this in `SetReducerParallelism`. The number decides on bucket map joins, and changes no row.
"""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import ReduceSink
from hiveplay.planner.graph import OperatorGraph


def estimate_reducers(graph: OperatorGraph, settings: Settings) -> None:
    chosen = max(settings.number("mapreduce.job.reduces"), 0)
    each, most = (
        settings.number("hive.exec.reducers.bytes.per.reducer"),
        settings.number("hive.exec.reducers.max"),
    )
    for sink in graph.find(ReduceSink):
        size = sum(other.statistics.size for other in sink.children[0].parents if other.statistics)
        sink.estimated_reducers = sink.reducers or chosen or max(min(-(-size // max(each, 1)), most), 1)
