"""The stages after a write: merging small files, moving them into place, counting them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.acid import is_full_acid
from hiveplay.catalog.storage import SEQUENCE_INPUT, SEQUENCE_OUTPUT, Storage
from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import FileSink, ToDirectory, ToResult, ToStatistics, ToTable
from hiveplay.plan.stages import (
    ConditionalStage,
    CreateTableStage,
    DependencyStage,
    MapReduceStage,
    MergeStage,
    MoveStage,
    Plan,
    Stage,
    StatsStage,
)
from hiveplay.planner.stages.stage_graph import StageGraph


class WriteStages:
    def __init__(self, stages: StageGraph, sinks: Sequence[FileSink], settings: Settings) -> None:
        """The moves get the first numbers, those into existing tables before the others."""
        self.stages = stages
        self.settings = settings
        ordered = sorted(sinks, key=lambda sink: not isinstance(sink.destination, ToTable))
        self.moves = {sink: MoveStage(number=stages.next_number(), sink=sink) for sink in ordered}
        #: On Tez, what the moves into existing tables wait for.
        self.collector: DependencyStage | None = None

    def follow(self, stage: Stage, sink: FileSink) -> None:
        """Add what comes after `stage` for one of its sinks."""
        sink.is_compressed = self.settings.flag("hive.exec.compress.output")
        if isinstance(sink.destination, ToResult | ToStatistics):
            sink.destination = replace(sink.destination, storage=_result_storage(self.settings))
        if sink not in self.moves:
            return
        move, destination = self.moves[sink], sink.destination
        if isinstance(destination, ToTable) and self.settings.flag("hive.stats.autogather"):
            self.stages.depend(move, StatsStage(number=self.stages.next_number(), sink=sink))
        is_mergeable = (
            not destination.local if isinstance(destination, ToDirectory) else _has_loose_files(sink)
        )
        if is_mergeable and self.settings.flag(_merge_switch(stage)):
            self._merge_files(stage, sink, move)
        else:
            self._move_after(stage, move)

    def _move_after(self, stage: Stage, move: MoveStage) -> None:
        if self.collector:
            self.stages.depend(stage, self.collector)
            destination = move.sink.destination
            if isinstance(destination, ToTable) and not destination.creates:
                stage = self.collector
        self.stages.depend(stage, move)

    def _merge_files(self, stage: Stage, sink: FileSink, move: MoveStage) -> None:
        """Hive merges all the files, or none, or those of some partitions, once it sees their sizes."""
        number = self.stages.next_number
        merge_all, move_all = (
            MergeStage(number=number(), sink=sink),
            MoveStage(number=number(), sink=sink, is_interim=True),
        )
        merge_some, move_rest = (
            MergeStage(number=number(), sink=sink),
            MoveStage(number=number(), sink=sink, is_interim=True),
        )
        choice = ConditionalStage(
            number=number(), alternatives=[move_all, merge_all, merge_some], chosen=[move_all]
        )
        self.stages.depend(stage, choice)
        self.stages.depend(merge_some, move_rest)
        for last in (move_all, merge_all, move_rest):
            self._move_after(last, move)

    def add_column_statistics(self, gathering: Sequence[FileSink]) -> None:
        """Every stage that stores statistics waits for all the others, some of which compute them."""
        writes = [each.destination.write for each in gathering if isinstance(each.destination, ToStatistics)]
        stages = Plan(self.stages.roots).stages() if writes else []
        storing = [stage for stage in stages if isinstance(stage, StatsStage)]
        last = [
            each
            for each in stages
            if not each.children and not isinstance(each, StatsStage | ConditionalStage)
        ]
        for stage in last:
            for stats in storing:
                self.stages.depend(stage, stats)
        for stats in storing:
            stats.has_columns = stats.sink.destination in writes

    def add_table_creation(self) -> None:
        for sink, move in self.moves.items():
            if isinstance(sink.destination, ToTable) and sink.destination.creates:
                creation = CreateTableStage(number=self.stages.next_number(), sink=sink)
                self.stages.hand_over(move, creation)
                for last in filter(None, [self.collector, move]):
                    self.stages.depend(last, creation)


def _merge_switch(stage: Stage) -> str:
    if not isinstance(stage, MapReduceStage):
        return "hive.merge.tezfiles"
    return "hive.merge.mapredfiles" if stage.reducer else "hive.merge.mapfiles"


def _has_loose_files(sink: FileSink) -> bool:
    assert isinstance(sink.destination, ToTable)
    table = sink.destination.table
    if is_full_acid(table) or sink.destination.is_cardinality_check:
        return False
    return sink.destination.creates or not table.buckets


def _result_storage(settings: Settings) -> Storage:
    is_text = (settings.get("hive.query.result.fileformat") or "").lower() == "textfile"
    return Storage() if is_text else Storage(SEQUENCE_INPUT, SEQUENCE_OUTPUT)
