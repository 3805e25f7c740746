"""Reads the long form of a plan, `STAGE PLANS:`, whose operators stand above those that they feed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from hiveplay.conf import limits
from hiveplay.explain.reader.links import Job, link_jobs
from hiveplay.explain.reader.long_operators import entries_of, read_operator, whole_number
from hiveplay.explain.reader.model import Node, PrintedPlan, in_order
from hiveplay.explain.reader.paste import Line
from hiveplay.explain.reader.stage_order import StageOrder

_VERTEX = re.compile(r"(?:Map|Reducer|Union) \d{1,6}")
_EDGE = re.compile(rf"({_VERTEX.pattern}) \(([A-Z_ -]+)")
#: An operator's own lines have a colon, so any plain title below one is another operator, known or not.
_TITLE = re.compile(r"[A-Z][A-Za-z -]{2,60}")
_FIRST = re.compile(
    r"TableScan|ListSink|Limit|Forward|Extract"
    r"|(?!Fetch|Move|Conditional|Merge File|Create)[A-Za-z ]{2,60} Operator"
)
_ENGINES = {"Tez": "Tez", "Spark": "Spark", "Map Reduce": "MapReduce"}
_SIDES = {"Map Operator Tree:": "map", "Reduce Operator Tree:": "reduce", "Map Reduce Local Work": "local"}
_LAST = ("File Output", "ListSink", "Reduce Output", "Sink", "Event", "Dummy Store", "Merge")


@dataclass
class _Reader:
    plan: PrintedPlan = field(default_factory=PrintedPlan)
    jobs: dict[str, Job] = field(default_factory=dict)
    count: int = 0
    #: For each Union's text, the one that still lacks inputs.
    unions: dict[tuple[str, ...], Node] = field(default_factory=dict)
    #: For each Lateral View Forward above the line at hand, its join once that was read.
    views: list[list[Node]] = field(default_factory=list)

    def section(self, line: Line, job: Job, side: str) -> None:
        """Find the operators below a line, whichever headings stand between."""
        text = line.text
        if text.startswith("Stage: "):
            job, side = self.jobs.setdefault(text[7:], Job(text[7:])), ""
        elif text in _ENGINES:
            self.plan.engine = self.plan.engine or _ENGINES[text]
        elif _VERTEX.fullmatch(text):
            side = text
            job.roots.setdefault(side, [])
        elif text in _SIDES and not _VERTEX.fullmatch(side):
            side = f"{_SIDES[text]} {job.name.removeprefix('Stage-')}".strip()
        elif text == "Processor Tree:":
            side = "fetch"
        elif text == "Edges:":
            for child in line.children:
                target, _, sources = child.text.partition(" <- ")
                job.edges[target] = _EDGE.findall(sources)
        elif _FIRST.fullmatch(text):
            job.roots.setdefault(side, []).append(self.operator(line, None, job, side))
            return
        for child in line.children:
            self.section(child, job, side)

    def operator(self, line: Line, source: Node | None, job: Job, side: str) -> Node:
        """Hive prints an operator with several inputs, and all that it feeds, below each of them."""
        view = self.views.pop() if self.views and line.text == "Lateral View Join Operator" else None
        text = (side, *[each.text for each in line.walk()]) if line.text == "Union" else ()
        known = view[0] if view else self.unions.pop(text, None)
        node = known or read_operator(line, side)
        node.inputs += [source] if source else []
        if text and _lacks_rows(node):
            self.unions[text] = node
        if not known:
            self.count += 1
            limits.PRINTED_OPERATORS.check(self.count)
            job.nodes.append(node)
            if "input vertices" in (entries := entries_of(line)):
                tagged = [each.text.partition(" ") for each in entries["input vertices"][1].children]
                job.small_inputs[node] = {whole_number(tag) or 0: name for tag, _, name in tagged}
            self._consumers(line, node, job)
        if view is not None:
            view.append(node)
            self.views.append(view)
        return node

    def _consumers(self, line: Line, node: Node, job: Job) -> None:
        is_view = node.title == "Lateral View Forward"
        self.views += [[]] * is_view
        children = [child for child in line.children if _TITLE.fullmatch(child.text)]
        for child in children:
            self.operator(child, node, job, node.side)
        if is_view:
            self.views.pop()
        if not children and not node.title.endswith(_LAST):
            job.loose_ends.append(node)


def _lacks_rows(union: Node) -> bool:
    """Two Unions of one stage may have the same text. Their estimates tell which inputs belong together."""
    given = [source.flow for source in union.inputs]
    if not union.estimate or not all(given):
        return True
    return sum(each.rows for each in given if each) < union.estimate.rows


def read_long_form(top: Line) -> PrintedPlan:
    reader, order = _Reader(), StageOrder(top)
    reader.section(top, reader.jobs.setdefault("", Job("")), "")
    plan, jobs = reader.plan, reader.jobs
    has_operators = {name for name, job in jobs.items() if job.nodes}
    running = [jobs[name] for name in order.running(list(jobs), has_operators, plan.notes)]
    link_jobs(running, order)
    plan.nodes = in_order(node for job in running for node in job.nodes)
    named = [(job, name) for job in jobs.values() for name in job.vertex_names()]
    plan.is_cut_short = (
        not any(line.text.startswith("STAGE DEPENDENCIES") for line in top.children)
        or any(name not in jobs for name in order.parents)
        or any(name not in job.roots for job, name in named)
        or any(job.loose_ends for job in running)
        or _ends_early(top)
    )
    return plan


def _ends_early(top: Line) -> bool:
    """Whether the last stage stops at a heading, or a fetch before its sink."""
    stages = [line for line in top.walk() if line.text.startswith("Stage: ")]
    if not stages:
        return not top.children[-1].text.startswith("STAGE PLANS")
    last = [line.text for line in stages[-1].walk()]
    return len(last) < 2 or (last[1] == "Fetch Operator" and "ListSink" not in last)
