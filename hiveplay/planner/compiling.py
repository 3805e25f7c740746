"""Makes a `Plan` of the optimised operator graph, with the compiler that `hive.execution.engine` names."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.types import Field
from hiveplay.plan.operators import Destination, FileSink, ListSink, ToResult, ToStatistics, ToTable
from hiveplay.plan.stages import FetchStage, JobStage, Plan
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.graph import OperatorGraph, replace
from hiveplay.planner.stages.fetching import as_fetched, can_fetch
from hiveplay.planner.stages.reducers import set_reducers
from hiveplay.planner.stages.stage_graph import StageGraph
from hiveplay.planner.stages.write_stages import WriteStages
from hiveplay.planner.watching import Watcher


def compile_plan(
    graph: OperatorGraph,
    sinks: list[FileSink],
    headers: Sequence[str],
    limit: int | None,
    context: PlanningContext,
    watcher: Watcher | None,
) -> Plan:
    """`headers` and `limit` are those of the result, where the one sink is the result."""
    # Tez makes its own estimates, and only if there is a job to run.
    if not context.settings.is_tez:
        if not context.is_unseen:
            from hiveplay.planner.statistics.annotation import estimate_statistics

            estimate_statistics(graph, context.settings)
        graph.narrow_scans()
    if context.is_logical:
        return Plan([])
    if isinstance(sinks[0].destination, ToResult):
        columns = [Field(header, slot.type) for header, slot in zip(headers, sinks[0].schema, strict=True)]
        plan = _plan_reading(graph, sinks[0], columns, limit, context, watcher)
    else:
        plan = _plan_writing(graph, sinks, context, watcher)
    set_reducers(plan, context.settings)
    if context.settings.flag("hive.vectorized.execution.enabled"):
        from hiveplay.planner.stages.vectorization import vectorize

        vectorize(plan, context.settings)
    return plan


def _plan_reading(
    graph: OperatorGraph,
    sink: FileSink,
    columns: list[Field],
    limit: int | None,
    context: PlanningContext,
    watcher: Watcher | None,
) -> Plan:
    stages, settings = StageGraph(), context.settings
    fetch = FetchStage(number=stages.next_number(), sink=graph.add(ListSink(schema=sink.schema)), limit=limit)
    if limit == 0:
        return Plan([], fetch, columns)
    if settings.flag("hive.compute.query.using.stats") and not context.is_traced:
        from hiveplay.planner.statistics.answers import answer_from_statistics

        if answer_from_statistics(graph, context):
            fetch.limit, fetch.is_from_statistics = 1, True
    if fetch.is_from_statistics or can_fetch(graph, settings, limit):
        graph.narrow_scans()
        fetch.scan, fetch.sink.parents = graph.scans[0], [sink.parent]
        replace(sink.parent.children, sink, fetch.sink)
        return Plan([], fetch, as_fetched(columns, sink.parent))
    _compile_jobs(graph, stages, [], settings, watcher)
    fetch.source = sink
    plan = Plan(stages.roots, fetch, columns)
    fetch.parents = [stage for stage in plan.stages() if isinstance(stage, JobStage) and not stage.children]
    return plan


def _plan_writing(
    graph: OperatorGraph, sinks: list[FileSink], context: PlanningContext, watcher: Watcher | None
) -> Plan:
    if any(_is_skipped(sink.destination, context) for sink in sinks):
        return Plan([])
    stages = StageGraph()
    gathering = _compile_jobs(graph, stages, sinks, context.settings, watcher)
    return Plan(stages.roots, writes=sinks, gathering=gathering)


def _is_skipped(destination: Destination, context: PlanningContext) -> bool:
    """Whether it is a partition that exists, under IF NOT EXISTS. Hive then skips the whole statement."""
    if not isinstance(destination, ToTable) or not destination.if_not_exists:
        return False
    values = tuple(destination.partition.values())
    return any(partition.values == values for partition in context.catalog.partitions(destination.table))


def _compile_jobs(
    graph: OperatorGraph,
    stages: StageGraph,
    sinks: Sequence[FileSink],
    settings: Settings,
    watcher: Watcher | None,
) -> list[FileSink]:
    """Return the sinks that gather the statistics of columns."""
    writes = WriteStages(stages, sinks, settings)
    gathering = [sink for sink in graph.find(FileSink) if isinstance(sink.destination, ToStatistics)]
    if settings.is_tez:
        from hiveplay.planner.tez.compiler import compile_tez

        compile_tez(graph, stages, writes, settings, watcher)
    else:
        from hiveplay.planner.mapreduce.compiler import compile_mapreduce

        compile_mapreduce(graph, stages, writes, settings)
    writes.add_column_statistics(gathering)
    writes.add_table_creation()
    return gathering
