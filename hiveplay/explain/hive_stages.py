"""What Hive says about each stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hiveplay.catalog.storage import ORC_INPUT, RCFILE_INPUT
from hiveplay.explain.hive_description import Entries, Group, Pairs, Section, table_entries
from hiveplay.plan import stages
from hiveplay.plan.operators import FileSink, IntermediateScan, Operator, ReduceSink, ToDirectory, ToTable

STATISTICS = Section("Stats Work", {"Basic Stats Work": Group({})})


@dataclass(frozen=True)
class StageDescription:
    """One stage of an EXPLAIN, whether of a query or of another statement. Other stages go by their names."""

    name: str
    work: Section
    is_root: bool
    parents: Sequence[str] = ()
    backup: str | None = None
    alternatives: Sequence[str] = ()


def describe_stages(plan: stages.Plan) -> list[StageDescription]:
    return [
        StageDescription(
            str(stage),
            _work(stage),
            is_root=stage in plan.roots or (stage is plan.fetch and not stage.parents),
            parents=[str(parent) for parent in stage.parents],
            backup=str(stage.backup) if isinstance(stage, stages.LocalStage) and stage.backup else None,
            alternatives=[*map(str, stage.alternatives)]
            if isinstance(stage, stages.ConditionalStage)
            else (),
        )
        for stage in plan.stages()
    ]


def shown_children(operator: Operator) -> list[Operator]:
    """The map side ends at a shuffle."""
    return [] if isinstance(operator, ReduceSink) else operator.children


def _work(stage: stages.Stage) -> Section:
    match stage:
        case stages.MapReduceStage():
            has_local_work = any(isinstance(parent, stages.LocalStage) for parent in stage.parents)
            return Section(
                "Map Reduce",
                {
                    "Map Operator Tree": Group(stage.scans),
                    "Local Work": Group([Section("Map Reduce Local Work", {})], indent=2)
                    if has_local_work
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
            return fetch(stage.scan or stage.sink, stage.limit)
        case stages.MergeStage():
            return _merge(stage.sink)
        case stages.MoveStage():
            return _move(stage)
        case stages.CreateTableStage(sink=FileSink(destination=ToTable(facts=facts))):
            return task("Create Table", "Create Table", facts)
        case stages.StatsStage():
            return STATISTICS
    return Section("Conditional Operator", {})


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


def move_to_table(table: Group, partition: Mapping[str, str | None], overwrite: bool) -> Section:
    values = Pairs({name: value or "" for name, value in partition.items()}) if partition else None
    entries: Entries = {"partition": values, "replace": str(overwrite).lower(), "table": table}
    return Section("Move Operator", {"tables": Group(entries)})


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
    merged = FileSink(id=sink.id, destination=destination, is_compressed=sink.is_compressed)
    scan = IntermediateScan(id=sink.id, source=sink, children=[merged])
    return Section("Map Reduce", {"Map Operator Tree": Group([scan])})


def _move(stage: stages.MoveStage) -> Section:
    destination, staging = stage.sink.destination, "/.hive-staging/-ext-10000" * stage.is_interim
    if isinstance(destination, ToDirectory):
        path, is_local = f"file:{staging}" if staging else destination.path, destination.local
    else:
        assert isinstance(destination, ToTable)
        if not destination.creates and not stage.is_interim:
            return move_to_table(table_entries(stage.sink), destination.partition, destination.overwrite)
        path, is_local = f"file:/{destination.table.database}.db/{destination.table.name}{staging}", False
    files = Group({"hdfs directory": str(not is_local).lower(), "destination": path})
    return Section("Move Operator", {"files": files})
