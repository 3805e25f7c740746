"""Cuts the operator graph into MapReduce stages, each with at most one shuffle.

Hive numbers a stage when it makes it, on a walk down from each scan in turn. A stage that then merges into
another keeps its number, which leaves gaps.
"""

from __future__ import annotations

from itertools import count

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import (
    FileSink,
    IntermediateScan,
    Join,
    LateralViewForward,
    Operator,
    ReduceSink,
    ToNextStage,
    Union,
)
from hiveplay.plan.stages import MapReduceStage
from hiveplay.planner.graph import OperatorGraph, replace
from hiveplay.planner.stages.stage_graph import StageGraph
from hiveplay.planner.stages.write_stages import WriteStages


class Stager:
    def __init__(
        self, graph: OperatorGraph, stages: StageGraph, writes: WriteStages, settings: Settings
    ) -> None:
        self.graph = graph
        self.stages = stages
        self.writes = writes
        self.settings = settings
        #: The stage of each reducer and Union that the walk has reached.
        self._homes: dict[Operator, MapReduceStage] = {}
        self._merged_into: dict[MapReduceStage, MapReduceStage] = {}
        self._seen: set[Operator] = set()
        self._follows_shuffle: dict[Operator, bool] = {}

    def cut(self) -> None:
        for operator in self.graph.operators():
            self._follows_shuffle[operator] = isinstance(operator, ReduceSink) or any(
                self._follows_shuffle[parent] for parent in operator.parents
            )
        for scan in self.graph.scans:
            self._walk(scan, MapReduceStage(number=self.stages.next_number(), scans=[scan]), is_alone=True)

    def _current(self, stage: MapReduceStage) -> MapReduceStage:
        while stage in self._merged_into:
            stage = self._merged_into[stage]
        return stage

    def _walk(self, operator: Operator, stage: MapReduceStage, is_alone: bool) -> None:
        """`is_alone` says that the way from the stage's scans to here is all that the stage has."""
        if operator in self._seen:
            return
        self._seen.add(operator)
        if isinstance(operator, FileSink):
            self.stages.add_root(self._current(stage))
            self.writes.follow(self._current(stage), operator)
        is_alone &= len(operator.children) == 1 or isinstance(operator, LateralViewForward)
        for child in list(operator.children):
            stage = self._current(stage)
            if isinstance(child, ReduceSink):
                self._seen.add(child)
                self._walk(child.children[0], self._shuffle(operator, child, stage, is_alone), is_alone=False)
            elif isinstance(child, Union):
                self._walk(child, self._unite(operator, child, stage, is_alone), is_alone=True)
            else:
                self._walk(child, stage, is_alone)

    def _shuffle(
        self, parent: Operator, sink: ReduceSink, stage: MapReduceStage, is_alone: bool
    ) -> MapReduceStage:
        """Return the stage that runs the shuffle."""
        reducer = sink.children[0]
        if reducer in self._homes and is_alone:
            return self._merge(stage, self._homes[reducer])
        if reducer not in self._homes and not stage.reducer:
            stage.reducer, self._homes[reducer] = reducer, stage
            return stage
        if reducer not in self._homes:
            self._homes[reducer] = MapReduceStage(number=self.stages.next_number(), reducer=reducer)
        return self._split(parent, sink, stage, self._homes[reducer])

    def _unite(self, parent: Operator, union: Union, stage: MapReduceStage, is_alone: bool) -> MapReduceStage:
        """Return the stage that runs the Union."""
        if union not in self._homes:
            is_map_only = is_alone and not self._follows_shuffle[union]
            self._homes[union] = stage if is_map_only else MapReduceStage(number=self.stages.next_number())
        home = self._current(self._homes[union])
        if is_alone and not self._follows_shuffle[parent]:
            return self._merge(stage, home)
        return self._split(parent, union, stage, home)

    def _merge(self, stage: MapReduceStage, home: MapReduceStage) -> MapReduceStage:
        home = self._current(home)
        if stage is not home:
            home.scans += stage.scans
            self._merged_into[stage] = home
            self.stages.absorb(stage, home)
        return home

    def _split(
        self, parent: Operator, child: Operator, stage: MapReduceStage, home: MapReduceStage
    ) -> MapReduceStage:
        """End `stage` in a temporary file between two operators, which `home` reads."""
        sink = self.graph.insert_between(
            parent, child, FileSink(destination=ToNextStage(), schema=parent.schema)
        )
        sink.is_compressed = self.settings.flag("hive.exec.compress.intermediate")
        path = f"file:/tmp/-mr-{sink.id}" if isinstance(child, Union) else _stream_name(home)
        scan = self.graph.add(IntermediateScan(source=sink, schema=parent.schema, path=path))
        sink.children, scan.children = [], [child]
        replace(child.parents, sink, scan)
        home.scans.append(scan)
        self.stages.add_root(stage)
        self.stages.depend(stage, home)
        return home


def _stream_name(stage: MapReduceStage) -> str:
    prefix = f"{stage.reducer.path}:" if isinstance(stage.reducer, Join) and stage.reducer.path else ""
    taken = {scan.path for scan in stage.scans}
    return next(name for number in count() if (name := f"{prefix}$INTNAME{number or ''}") not in taken)
