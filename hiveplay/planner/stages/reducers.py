"""Gives `mapreduce.job.reduces` reducers to each shuffle whose number Hive is free to choose."""

from __future__ import annotations

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import Limit, ReduceSink
from hiveplay.plan.stages import Plan


def set_reducers(plan: Plan, settings: Settings) -> None:
    if (count := settings.number("mapreduce.job.reduces")) < 2:
        return
    for _, vertex in plan.vertices():
        sinks = [edge.sender for edge in vertex.shuffles]
        is_free = all(isinstance(sink, ReduceSink) and sink.reducers is None for sink in sinks)
        # In Hive each reducer skips a LIMIT's offset, and so rows get lost.
        skips = any(isinstance(operator, Limit) and operator.offset for operator in vertex.operators())
        if sinks and is_free and not skips:
            vertex.reducers = count
