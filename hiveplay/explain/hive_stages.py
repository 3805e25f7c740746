"""What Hive says about each stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hiveplay.catalog.acid import is_full_acid
from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import ORC_INPUT, RCFILE_INPUT
from hiveplay.datatypes.types import Field
from hiveplay.explain.hive_description import Edges, Entries, Group, Pairs, Section, table_entries, write_type
from hiveplay.explain.hive_vectorization import MAPREDUCE_REDUCER, execution_mode, map_summary, reduce_summary
from hiveplay.explain.tez_vertices import Work, works_of
from hiveplay.plan import stages
from hiveplay.plan.operators import (
    FileSink,
    IntermediateScan,
    Operator,
    TableScan,
    ToDirectory,
    ToTable,
)

STATISTICS = Section("Stats Work", {"Basic Stats Work": Group({})})
#: The entry for the other inputs of a sort-merge join, whose label the text leaves out.
JOINED = "Join"
#: Hive's name for a graph of vertices holds the user and the time.
_DAG = "hiveplay:1"


@dataclass(eq=False, repr=False)
class StageDescription:
    """One stage of an EXPLAIN, whether of a query or of another statement. Other stages go by their names."""

    name: str
    work: Section
    is_root: bool
    parents: Sequence[str] = ()
    backup: str | None = None
    alternatives: Sequence[str] = ()
    #: None for a statement that is no query.
    stage: stages.Stage | None = None


def describe_stages(plan: stages.Plan, *, with_vectorization: bool = False) -> list[StageDescription]:
    return [
        StageDescription(
            str(stage),
            _work(stage, plan, with_vectorization),
            is_root=stage in plan.roots or (stage is plan.fetch and not stage.parents),
            parents=[str(parent) for parent in stage.parents],
            backup=str(stage.backup) if isinstance(stage, stages.LocalStage) and stage.backup else None,
            alternatives=[*map(str, stage.alternatives)]
            if isinstance(stage, stages.ConditionalStage)
            else (),
            stage=stage,
        )
        for stage in plan.stages()
    ]


def _work(stage: stages.Stage, plan: stages.Plan, with_vectorization: bool) -> Section:
    match stage:
        case stages.TezStage():
            works = works_of(stage)
            vertices = {name: _vertex(work, with_vectorization) for name, work in works.items()}
            return _tez(vertices, Edges(works) if len(works) > 1 else None)
        case stages.DependencyStage():
            return Section("Dependency Collection", {})
        case stages.MapReduceStage():
            mapper = stage.vertices[0]
            has_local_work = any(isinstance(parent, stages.LocalStage) for parent in stage.parents)
            return Section(
                "Map Reduce",
                {
                    "Map Operator Tree": Group(stage.scans),
                    "Execution mode": execution_mode(mapper),
                    "Map Vectorization": map_summary(mapper) if with_vectorization else None,
                    "Local Work": Group([Section("Map Reduce Local Work", {})], indent=2)
                    if has_local_work
                    else None,
                    "Reduce Vectorization": MAPREDUCE_REDUCER
                    if with_vectorization and mapper.vectorization and stage.reducer
                    else None,
                    "Reduce Operator Tree": Group([stage.reducer], indent=2) if stage.reducer else None,
                },
            )
        case stages.LocalStage():
            reader = Section("Fetch Operator", {"limit": "-1"})
            return Section(
                "Map Reduce Local Work",
                {
                    "Alias -> Map Local Tables": Pairs({scan.path: reader for scan in stage.scans}),
                    "Alias -> Map Local Operator Tree": Pairs({scan.path: scan for scan in stage.scans}),
                },
            )
        case stages.FetchStage():
            return fetch(stage.printed_scan or stage.sink, stage.limit)
        case stages.MergeStage():
            merge = _merge(stage.sink)
            if not any(isinstance(root, stages.TezStage) for root in plan.roots):
                return merge
            return _tez({"File Merge": Section("", merge.entries) if merge.title == "Map Reduce" else merge})
        case stages.MoveStage():
            return _move(stage)
        case stages.CreateTableStage(sink=FileSink(destination=ToTable(facts=facts))):
            return task("Create Table", "Create Table", facts)
        case stages.StatsStage(has_columns=True, sink=FileSink(destination=ToTable(table))):
            return column_statistics(table, table.columns)
        case stages.StatsStage():
            return STATISTICS
    return Section("Conditional Operator", {})


def _tez(vertices: Mapping[str, Section], edges: Edges | None = None) -> Section:
    return Section("Tez", {"DagId": _DAG, "Edges": edges, "DagName": _DAG, "Vertices": Pairs(vertices)})


def _vertex(work: Work, with_vectorization: bool) -> Section:
    if not (vertex := work.vertex):
        return Section("", {"Vertex": work.name})
    mode = execution_mode(vertex)
    is_map = isinstance(vertex.roots[0], TableScan)
    label, indent = ("Map Operator Tree", 4) if is_map else ("Reduce Operator Tree", 2)
    tree: Entries = {label: Group(vertex.roots, indent)}
    if work.merged:
        merged = [Section("", {label: Group([root], indent)}) for root in work.merged]
        return Section("", {JOINED: Group(merged, indent=-2), **tree})
    if is_map:
        summary = map_summary(vertex) if with_vectorization else None
        return Section("", {**tree, "Execution mode": mode, "Map Vectorization": summary})
    summary = reduce_summary(vertex) if with_vectorization else None
    return Section("", {"Execution mode": mode, "Reduce Vectorization": summary, **tree})


def column_statistics(table: Table, columns: Sequence[Field]) -> Section:
    entries: Entries = {
        "Columns": [column.name for column in columns],
        "Column Types": [str(column.type) for column in columns],
        "Table": table.qualified_name,
    }
    return Section(STATISTICS.title, {**STATISTICS.entries, "Column Stats Desc": Group(entries)})


def fetch(first: Operator, limit: int | None = None) -> Section:
    entries: Entries = {
        "limit": str(-1 if limit is None else limit),
        "Processor Tree": Group([first], indent=2),
    }
    return Section("Fetch Operator", entries)


def task(operator: str, title: str, facts: Mapping[str, object]) -> Section:
    """Describe a stage that works on the catalog. Facts that are empty or false are left out."""
    entries = {label: _fact(fact) for label, fact in facts.items() if fact}
    return Section("", {f"{operator} Operator": Group([Section(title, entries)], indent=2)})


def _fact(fact: object) -> str | list[str] | Pairs:
    if isinstance(fact, dict):
        return Pairs(fact)
    return fact if isinstance(fact, list) else "true" if fact is True else str(fact)


def move_to_table(
    table: Group, partition: Mapping[str, str | None], overwrite: bool, more: Entries | None = None
) -> Section:
    values = Pairs({name: value or "" for name, value in partition.items()}) if partition else None
    entries: Entries = {"partition": values, "replace": str(overwrite).lower(), "table": table}
    return Section("Move Operator", {"tables": Group({**entries, **(more or {})})})


def _merge(sink: FileSink) -> Section:
    destination = sink.destination
    assert isinstance(destination, ToTable | ToDirectory)
    storage = destination.table.storage if isinstance(destination, ToTable) else destination.storage
    if storage.input_format in (ORC_INPUT, RCFILE_INPUT):
        name, level = ("ORC File", "stripe") if storage.input_format == ORC_INPUT else ("RCFile", "block")
        merger = Group([Section(f"{name} Merge Operator", {})])
        return Section(
            "Merge File Operator",
            {"Map Operator Tree": merger, "merge level": level, "input format": storage.input_format},
        )
    if isinstance(destination, ToTable):
        # This copy is no transactional write.
        destination = replace(destination, table=replace(destination.table, properties={}))
    merged = FileSink(id=sink.id, destination=destination, is_compressed=sink.is_compressed)
    scan = IntermediateScan(id=sink.id, source=sink, children=[merged])
    return Section("Map Reduce", {"Map Operator Tree": Group([scan])})


def _move(stage: stages.MoveStage) -> Section:
    destination, staging = stage.sink.destination, "/.hive-staging/-ext-10000" * stage.is_interim
    if isinstance(destination, ToDirectory):
        path, is_local = f"file:{staging}" if staging else destination.path, destination.local
    else:
        assert isinstance(destination, ToTable)
        kind = write_type(destination)
        if kind and stage.is_interim:
            return Section("Dependency Collection", {})
        if not destination.creates and not stage.is_interim:
            is_full = is_full_acid(destination.table)
            more: Entries = {"Write Type": kind} if is_full else {"micromanaged table": kind and "true"}
            replaces = destination.overwrite and not is_full
            return move_to_table(table_entries(stage.sink), destination.partition, replaces, more)
        path, is_local = f"file:/{destination.table.database}.db/{destination.table.name}{staging}", False
    files = Group({"hdfs directory": str(not is_local).lower(), "destination": path})
    return Section("Move Operator", {"files": files})
