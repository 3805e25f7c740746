"""What Hive says about each stage."""

from __future__ import annotations

from collections.abc import Mapping

from hiveplay.explain.hive_description import Entries, Group, Pairs, Section, table_entries
from hiveplay.plan import stages
from hiveplay.plan.operators import FileSink, IntermediateScan, Operator, ReduceSink, ToDirectory, ToTable
from hiveplay.storage import ORC_INPUT, RCFILE_INPUT


def is_root(stage: stages.Stage, plan: stages.Plan) -> bool:
    return stage in plan.roots or (stage is plan.fetch and not stage.parents)


def shown_children(operator: Operator) -> list[Operator]:
    """The map side ends at a shuffle."""
    return [] if isinstance(operator, ReduceSink) else operator.children


def describe_stage(stage: stages.Stage) -> Section:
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
            fetch = Section("Fetch Operator", {"limit": "-1"})
            return Section(
                "Map Reduce Local Work",
                {
                    "Alias -> Map Local Tables": Pairs({scan.path: fetch for scan in stage.scans}),
                    "Alias -> Map Local Operator Tree": Pairs({scan.path: scan for scan in stage.scans}),
                },
            )
        case stages.FetchStage():
            limit = str(-1 if stage.limit is None else stage.limit)
            return Section(
                "Fetch Operator",
                {"limit": limit, "Processor Tree": Group([stage.scan or stage.sink], indent=2)},
            )
        case stages.MergeStage():
            return _merge(stage.sink)
        case stages.MoveStage():
            return Section("Move Operator", _move(stage))
        case stages.CreateTableStage(sink=FileSink(destination=ToTable(facts=facts))):
            return Section(
                "", {"Create Table Operator": Group([Section("Create Table", _creation(facts))], indent=2)}
            )
        case stages.StatsStage():
            return Section("Stats Work", {"Basic Stats Work": Group({})})
    return Section("Conditional Operator", {})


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
    scan = IntermediateScan(id=sink.id, source=sink, children=[FileSink(id=sink.id, destination=destination)])
    return Section("Map Reduce", {"Map Operator Tree": Group([scan])})


def _move(stage: stages.MoveStage) -> Entries:
    destination = stage.sink.destination
    if isinstance(destination, ToTable) and not destination.creates and not stage.is_interim:
        partition = Pairs({name: value or "" for name, value in destination.partition.items()})
        entries: Entries = {
            "partition": partition if destination.partition else None,
            "replace": str(destination.overwrite).lower(),
            "table": table_entries(stage.sink),
        }
        return {"tables": Group(entries)}
    is_final_directory = isinstance(destination, ToDirectory) and not stage.is_interim
    if isinstance(destination, ToDirectory):
        path, is_local = (
            destination.path if is_final_directory else "file:/.hive-staging/-ext-10000",
            destination.local,
        )
    else:
        assert isinstance(destination, ToTable)
        staging = "/.hive-staging/-ext-10000" if stage.is_interim else ""
        path, is_local = f"file:/{destination.table.database}.db/{destination.table.name}{staging}", False
    return {"files": Group({"hdfs directory": str(not is_local).lower(), "destination": path})}


def _creation(facts: Mapping[str, object]) -> Entries:
    return {
        label: Pairs(fact) if isinstance(fact, dict) else "true" if fact is True else str(fact)
        for label, fact in facts.items()
        if fact
    }
