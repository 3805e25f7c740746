"""A Tez plan in the short form that `hive.explain.user` chooses: upside down, from the result to the scans.

Each operator stands above its input, and `<-` begins another input. What was printed before is only named.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from hiveplay.conf import limits
from hiveplay.explain.hive_description import operator_id, operator_name
from hiveplay.explain.hive_short_description import operator_line, stage_lines
from hiveplay.explain.hive_stages import StageDescription
from hiveplay.explain.hive_vectorization import execution_mode
from hiveplay.explain.tez_vertices import Work, edge_lines, homes, shown_children, vertex_name, works_of
from hiveplay.plan import operators as op
from hiveplay.plan.stages import EdgeType, FetchStage, TezStage

#: What a Reduce Output is called, after the last edge that leaves its vertex.
_OUTPUTS = {
    EdgeType.SIMPLE: "SHUFFLE",
    EdgeType.CUSTOM_SIMPLE: "PARTITION_ONLY_SHUFFLE",
    EdgeType.ONE_TO_ONE: "FORWARD",
    EdgeType.XPROD: "XPROD_EDGE",
    EdgeType.BROADCAST: "BROADCAST",
    EdgeType.CUSTOM: "MULTICAST",
}


def explain_short_text(
    stages: Sequence[StageDescription], actual_rows: Mapping[int, int] | None
) -> list[str]:
    printer = _Printer(stages, actual_rows)
    if edges := edge_lines(printer.works):
        printer.lines += ["Vertex dependency in root stage", *edges, ""]
    awaited = {parent for parents in printer.parents.values() for parent in parents}
    for name in printer.stages:
        if name not in awaited:
            printer.stage(name, 0)
    return [*printer.lines, ""]


@dataclass(eq=False)
class _Node:
    """One copy of an operator. One with several parents has a copy below each."""

    operator: op.Operator
    parent: _Node | None
    work: Work
    #: For a Reduce Output, the work that it sends to.
    target: str | None = None


@dataclass
class _Tree:
    """The operators of a work, by those without children."""

    ends: list[_Node] = field(default_factory=list)

    @property
    def outputs(self) -> list[_Node]:
        return [node for node in self.ends if node.target]


class _Printer:
    def __init__(self, stages: Sequence[StageDescription], actual_rows: Mapping[int, int] | None) -> None:
        self.actual_rows = actual_rows
        self.lines: list[str] = []
        self.stages = {stage.name: stage for stage in stages}
        self.choices = {name: stage.name for stage in stages for name in stage.alternatives}
        self.parents = {s.name: [*s.parents, *filter(None, [self.choices.get(s.name)])] for s in stages}
        jobs = [stage.stage for stage in stages if isinstance(stage.stage, TezStage)]
        self.works = works_of(jobs[0]) if jobs else {}
        #: For each work, those that it reads. A Union reads the works that it contains.
        self.inputs: dict[str, dict[str, EdgeType]] = {name: {} for name in self.works}
        self.output_names: dict[str, str] = {}
        for work in self.works.values():
            for name, type in work.edges.items():
                if type is EdgeType.CONTAINS:
                    self.inputs[name][work.name] = type
                else:
                    self.inputs[work.name][name], self.output_names[name] = type, _OUTPUTS[type]
        self.trees = {
            name: _Tree(_ends(work.vertex.roots[0], work) if work.vertex else [])
            for name, work in self.works.items()
        }
        self.printed: set[object] = set()
        #: The works that have been printed as the small input of a map join.
        self.inlined: set[str] = set()

    def line(self, depth: int, text: str, *, is_branch: bool = False) -> None:
        limits.PLAN_LINES.check(len(self.lines))
        self.lines += ("  " * (depth - is_branch) + "<-" * is_branch + text).split("\n")

    def is_new(self, item: object) -> bool:
        is_new = item not in self.printed
        self.printed.add(item)
        return is_new

    def stage(self, name: str, depth: int) -> None:
        stage, title = self.stages[name], name + "(CONDITIONAL)" * (name in self.choices)
        if stage.alternatives:
            title += f"(CONDITIONAL CHILD TASKS: {', '.join(stage.alternatives)})"
        if not self.is_new(name):
            return self.line(depth, f" Please refer to the previous {title}")
        self.line(depth, title)
        if isinstance(stage.stage, TezStage):
            read = {name for inputs in self.inputs.values() for name in inputs}
            for work in sorted(self.works.values(), key=lambda work: not work.edges):
                if work.name not in read:
                    self.work(work.name, depth + 1, None)
        else:
            for deeper, text in enumerate(stage_lines(stage), 1):
                self.line(depth + deeper, text)
        if isinstance(stage.stage, FetchStage) and stage.stage.printed_scan:
            for node in _ends(stage.stage.printed_scan, Work("")):
                self.operator(node, depth + 2)
        for parent in self.parents[name]:
            self.stage(parent, depth + 2)
        return None

    def work(self, name: str, depth: int, reader: str | None) -> None:
        work, tree = self.works[name], self.trees[name]
        title = f"{name} [{self.inputs[reader][name].value}]" if reader else name
        if not self.is_new(work) and len(tree.outputs) < 2:
            return self.line(depth, f" Please refer to the previous {title}", is_branch=True)
        mode = work.vertex and execution_mode(work.vertex)
        self.line(depth, f"{title} {mode}" if mode else title, is_branch=bool(reader))
        chosen = [node for node in tree.outputs if node.target == reader]
        for node in chosen[-1:] if len(tree.outputs) > 1 and chosen else tree.ends:
            self.operator(node, depth)
        for member in () if work.vertex else self.inputs[name]:
            self.work(member, depth + 1, name)
        return None

    def works_read(self, names: Sequence[str], depth: int, reader: str) -> None:
        for name in sorted(names, key=lambda name: (-len(self.trees[name].outputs), name)):
            self.work(name, depth, reader)

    def operator(self, node: _Node, depth: int, *, is_branch: bool = False) -> None:
        operator, work = node.operator, node.work
        title = f"{operator_name(operator)} [{operator_id(operator)}]"
        if isinstance(operator, op.ReduceSink) and work.name in self.output_names:
            title = f"{self.output_names[work.name]} [{operator_id(operator)}]"
        if not self.is_new(node):
            return self.line(depth, f" Please refer to the previous {title}")
        self.line(depth, title + self._estimate(operator), is_branch=is_branch)
        if said := operator_line(operator, node.parent.operator if node.parent else None, work):
            self.line(depth + 1, said)
        small = [vertex_name(p) for p in operator.parents if isinstance(p, op.ReduceSink)]
        small = small if isinstance(operator, op.MapJoin) else []
        self.inlined.update(small)
        others = [name for name in self.inputs.get(work.name, ()) if name not in self.inlined]
        self.works_read(small, depth + 1, work.name)
        if isinstance(operator, op.MergeJoin) and operator.big is not None:
            for root in work.merged:
                for end in _ends(root, Work("")):
                    self.operator(end, depth + 1, is_branch=True)
        if node.parent:
            self.operator(node.parent, depth + 1, is_branch=isinstance(operator, op.Join))
        else:
            self.works_read(others, depth + 1, work.name)
        return None

    def _estimate(self, operator: op.Operator) -> str:
        if not (figures := operator.statistics) or isinstance(operator, op.ReduceSink | op.FileSink):
            return ""
        actual = f"/{self.actual_rows.get(operator.id, 0)}" if self.actual_rows is not None else ""
        return f" (rows={figures.rows}{actual} width={figures.size // figures.rows if figures.rows else -1})"


def _ends(root: op.Operator, work: Work) -> list[_Node]:
    """Return the copies of the operators without children. Each lateral view doubles those below it."""
    ends, pending = [], [_Node(root, None, work)]
    copied = count()
    while pending:
        node = pending.pop()
        limits.PLAN_LINES.check(2 * next(copied))  # Each takes two lines.
        children = [child for child in shown_children(node.operator) if not isinstance(child, op.ListSink)]
        ends += [] if children else [node]
        copies = {sink: iter(homes(sink.children[0])) for sink in children if isinstance(sink, op.ReduceSink)}
        pending += [_Node(c, node, work, next(copies[c], None) if c in copies else None) for c in children][
            ::-1
        ]
    return ends
