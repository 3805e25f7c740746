"""Under `hive.auto.convert.join`, turns joins whose other inputs fit into memory into map joins.

Where the sizes are not known in advance, Hive plans one map join for each input that could be the big one,
and keeps the shuffle as their backup. hiveplay then runs the backup, whose rows are the same.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import (
    FileSink,
    HashTableSink,
    IntermediateScan,
    Join,
    MapJoin,
    Operator,
    TableScan,
)
from hiveplay.plan.stages import ConditionalStage, LocalStage, MapReduceStage, Stage
from hiveplay.planner.graph import OperatorGraph, downstream, replace
from hiveplay.planner.stages import joins
from hiveplay.planner.stages.stage_graph import StageGraph

_Scan = TableScan | IntermediateScan


class MapJoins:
    def __init__(self, graph: OperatorGraph, stages: StageGraph, settings: Settings) -> None:
        self.graph = graph
        self.stages = stages
        self.is_unconditional = settings.flag("hive.auto.convert.join.noconditionaltask")
        self.memory = settings.number("hive.auto.convert.join.noconditionaltask.size")
        self.small_table = settings.number("hive.mapjoin.smalltable.filesize")
        #: The scans that fill the hash tables of each converted stage.
        self.small: dict[MapReduceStage, list[_Scan]] = {}
        self._backups: dict[MapReduceStage, Stage] = {}

    def convert(self) -> None:
        for stage in self.stages.last_first():
            if isinstance(stage, MapReduceStage) and isinstance(stage.reducer, Join):
                self._convert(stage, stage.reducer)

    def add_local_work(self) -> None:
        for stage in self.stages.last_first():
            if isinstance(stage, ConditionalStage):
                stage.alternatives = [self._with_local_work(each) for each in stage.alternatives]
            elif stage in self.small:
                self._with_local_work(stage)

    def _convert(self, stage: MapReduceStage, join: Join) -> None:
        reached = {scan: set(downstream([scan])) for scan in stage.scans}
        feeds = [[scan for scan in stage.scans if sink in reached[scan]] for sink in join.parents]
        candidates = joins.may_be_big(join)
        # A scan that serves something else too must stay in the job.
        shared = [
            tag for tag, scans in enumerate(feeds) if any(_has_side_outputs(scan, join) for scan in scans)
        ]
        if shared:
            candidates = [tag for tag in candidates if shared == [tag]]
        sizes = [_size(scans) for scans in feeds]

        def others(tag: int) -> list[int | None]:
            return sizes[:tag] + sizes[tag + 1 :]

        fitting = [
            tag
            for tag in candidates
            if None not in others(tag) and sum(filter(None, others(tag))) <= self.memory
        ]
        if fitting and self.is_unconditional:
            converted = self._as_map_join(
                stage.scans, join, max(reversed(fitting), key=lambda tag: sizes[tag] or 0), feeds
            )
            self.stages.absorb(stage, converted)
            self.stages.hand_over(stage, converted)
            self._merge_into_child(converted)
            return
        viable = [
            tag for tag in candidates if not sizes[tag] or sum(filter(None, others(tag))) <= self.small_table
        ]
        if viable:
            self._offer_alternatives(stage, join, viable, feeds)

    def _offer_alternatives(
        self, stage: MapReduceStage, join: Join, viable: list[int], feeds: list[list[_Scan]]
    ) -> None:
        alternatives: list[Stage] = []
        for tag in viable:
            twins = self.graph.copy_downstream(stage.scans)
            for scan in stage.scans:
                if isinstance(scan, TableScan):
                    twins[scan].is_in_view = False  # Hive's copy forgets it.
            own_join, own_feeds = twins[join], [[twins[scan] for scan in scans] for scans in feeds]
            converted = self._as_map_join([twins[scan] for scan in stage.scans], own_join, tag, own_feeds)
            self._backups[converted] = stage
            alternatives.append(converted)
        choice = ConditionalStage(
            number=self.stages.next_number(), alternatives=[*alternatives, stage], chosen=[stage]
        )
        self.stages.absorb(stage, choice)
        for child in stage.children:
            for alternative in alternatives:
                self.stages.depend(alternative, child)

    def _as_map_join(
        self, scans: Sequence[_Scan], join: Join, big: int, feeds: Sequence[Sequence[_Scan]]
    ) -> MapReduceStage:
        map_join = joins.converted(join, MapJoin, big=big)
        joins.bypass_sinks(map_join, range(len(join.parents)))
        for tag, above in enumerate(map_join.parents):
            if tag != big:
                table = HashTableSink(join=map_join, schema=above.schema, parents=[above], origin=join.origin)
                map_join.parents[tag] = self.graph.add(table)
                replace(above.children, map_join, table)
        converted = MapReduceStage(number=self.stages.next_number(), scans=list(feeds[big]))
        self.small[converted] = [scan for scan in scans if scan not in feeds[big]]
        return converted

    def _merge_into_child(self, stage: MapReduceStage) -> None:
        """A map join needs no job of its own if the next one can read its big table."""
        child = stage.children[0] if len(stage.children) == 1 else None
        sinks = [operator for operator in downstream(stage.scans) if isinstance(operator, FileSink)]
        if not isinstance(child, MapReduceStage) or len(stage.scans) > 1 or len(sinks) > 1:
            return
        readers = [
            scan for scan in child.scans if isinstance(scan, IntermediateScan) and scan.source is sinks[0]
        ]
        small = [*self.small.get(child, []), *self.small[stage]]
        size = _size(small)
        if (
            not readers
            or size is None
            or size > self.memory
            or stage.scans[0].path in [scan.path for scan in child.scans if scan not in readers]
        ):
            return
        above, below = sinks[0].parent, readers[0].children[0]
        replace(above.children, sinks[0], below)
        replace(below.parents, readers[0], above)
        child.scans = [*[scan for scan in child.scans if scan is not readers[0]], *stage.scans]
        self.small[child] = small
        del self.small[stage]
        self.stages.detach(stage, child)
        self.stages.absorb(stage, child)

    def _with_local_work(self, stage: Stage) -> Stage:
        """Put the filling of its hash tables before a stage with map joins. Return what now comes first."""
        if not isinstance(stage, MapReduceStage) or stage not in self.small:
            return stage
        local = LocalStage(
            number=self.stages.next_number(), scans=self.small[stage], backup=self._backups.get(stage)
        )
        self.stages.absorb(stage, local)
        self.stages.depend(local, stage)
        return local


def _size(scans: Sequence[_Scan]) -> int | None:
    """Hive knows no size of what an earlier stage writes, nor of a scan without partitions to read."""
    tables = [scan for scan in scans if isinstance(scan, TableScan) and (scan.inputs or not scan.table)]
    size = sum(file.size for scan in tables for each in scan.inputs for file in each.files)
    return size if len(tables) == len(scans) else None


def _has_side_outputs(scan: Operator, join: Join) -> bool:
    after_join = set(downstream([join]))
    return any(isinstance(each, FileSink) and each not in after_join for each in downstream([scan]))
