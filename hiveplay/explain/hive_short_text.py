"""A Tez plan in the short form that `hive.explain.user` chooses: upside down, from the result to the scans.

Each operator stands above its input, and `<-` begins another input. What was printed before is only named.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hiveplay.catalog.acid import is_transactional
from hiveplay.conf import limits
from hiveplay.explain.hive_description import Group, Section, describe, operator_id, operator_name
from hiveplay.explain.hive_stages import StageDescription
from hiveplay.explain.hive_vectorization import execution_mode
from hiveplay.explain.tez_vertices import Work, edge_lines, homes, shown_children, vertex_name, works_of
from hiveplay.plan import operators as op
from hiveplay.plan.display import display
from hiveplay.plan.expressions import Expression
from hiveplay.plan.stages import EdgeType, FetchStage, MergeStage, TezStage

#: What a Reduce Output is called, after the last edge that leaves its vertex.
_OUTPUTS = {
    EdgeType.SIMPLE: "SHUFFLE",
    EdgeType.CUSTOM_SIMPLE: "PARTITION_ONLY_SHUFFLE",
    EdgeType.ONE_TO_ONE: "FORWARD",
    EdgeType.XPROD: "XPROD_EDGE",
    EdgeType.BROADCAST: "BROADCAST",
    EdgeType.CUSTOM: "MULTICAST",
}
#: What the short form keeps of the long form's entries: of operators, and of stages that work on the catalog.
_OPERATOR_ENTRIES = (
    "aggregations",
    "command",
    "function name",
    "HybridGraceHashJoin",
    "Number of rows",
    "Offset of rows",
    "residual filter predicates",
)
_TASK_ENTRIES = (
    "database name",
    "name",
    "new name",
    "old name",
    "original text",
    "table",
    "TableName",
    "type",
)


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
            name: _Tree(list(_ends(work.vertex.roots[0], None, work)) if work.vertex else [])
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
            for deeper, text in enumerate(_task_lines(stage), 1):
                self.line(depth + deeper, text)
        if isinstance(stage.stage, FetchStage) and stage.stage.printed_scan:
            for node in _ends(stage.stage.printed_scan, None, Work("")):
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
        if attributes := sorted(_attributes(node).items()):
            self.line(depth + 1, ",".join([label + value for label, value in attributes]))
        small = [vertex_name(p) for p in operator.parents if isinstance(p, op.ReduceSink)]
        small = small if isinstance(operator, op.MapJoin) else []
        self.inlined.update(small)
        others = [name for name in self.inputs.get(work.name, ()) if name not in self.inlined]
        self.works_read(small, depth + 1, work.name)
        if isinstance(operator, op.MergeJoin) and operator.big is not None:
            for root in work.merged:
                for end in _ends(root, None, Work("")):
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


def _ends(operator: op.Operator, parent: _Node | None, work: Work, copy: int = 0) -> Iterator[_Node]:
    """Yield the operators without children. `copy` counts its earlier copies among its siblings."""
    node = _Node(operator, parent, work)
    if isinstance(operator, op.ReduceSink):
        node.target = homes(operator.children[0])[copy]
    children = [child for child in shown_children(operator) if not isinstance(child, op.ListSink)]
    if not children:
        yield node
    seen = Counter[op.Operator]()
    for child in children:
        yield from _ends(child, node, work, seen[child])
        seen[child] += 1


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _listed(expressions: Sequence[Expression]) -> str:
    return ", ".join(map(display, expressions))


def _attributes(node: _Node) -> dict[str, str]:
    operator, long = node.operator, describe(node.operator).entries
    found: dict[str, object] = {f"{label}:": long.get(label) for label in _OPERATOR_ENTRIES}
    found["Output:"] = long.get("outputColumnNames")
    match operator:
        case op.TableScan(table=table):
            found["Output:"] = operator.listed
            # Hive copies the operators of a Union's inputs, and the copies know no table.
            if operator.statistics and EdgeType.CONTAINS not in node.work.edges.values():
                name = f"{table.database}@{table.name}" if table else "_dummy_database@_dummy_table"
                states = f"Tbl:{operator.statistics.basic_state},Col:{operator.statistics.column_state}"
                kind = " ACID table," if table and is_transactional(table) else ""
                found[""] = f"{name},{operator.alias},{kind}{states}"
        case op.Filter():
            found["predicate:"] = display(operator.predicate)
        case op.GroupBy():
            found["keys:"] = _listed(operator.keys)
        case op.ReduceSink():
            found["PartitionCols:"] = _listed(operator.partition_by)
        case op.Join():
            found["Conds:"] = _conditions(operator, node)
            found["BucketMapJoin:"] = isinstance(operator, op.MapJoin) and operator.is_bucketed
        case op.PTF():
            found["Function definitions:"] = [{}, _window(long["Function definitions"])]
        case op.FileSink():
            found["table:"] = _table(long["table"])
    return {
        label: value if isinstance(value, str) else _json(value) for label, value in found.items() if value
    }


def _conditions(join: op.Join, node: _Node) -> str:
    def source(tag: int) -> str:
        parent = join.parents[tag]
        if not isinstance(parent, op.ReduceSink):
            return operator_id(node.parent.operator if node.parent else parent)
        if parent.is_in_place:
            return operator_id(parent.parent)
        return vertex_name(parent) if homes(parent) != [vertex_name(parent)] else operator_id(parent)

    def test(condition: op.JoinCondition) -> str:
        sides = [
            f"{source(tag)}.{_listed(join.planned_keys[tag])}" for tag in (condition.left, condition.right)
        ]
        return f"{'='.join(sides) * join.has_keys}({condition.type.value.removesuffix(' Join')})"

    return ",".join(map(test, join.conditions))


def _entries(value: object) -> Mapping[str, object]:
    """Return the entries of a group, or of the last section in it."""
    items = value.items if isinstance(value, Group) else {}
    last = None if isinstance(items, Mapping) else items[-1]
    return last.entries if isinstance(last, Section) else items if isinstance(items, Mapping) else {}


def _window(definitions: object) -> dict[str, object]:
    return {f"{label}:": _entries(definitions)[label] for label in ("name", "order by", "partition by")}


def _table(table: object) -> dict[str, object]:
    return {"name:": name} if (name := _entries(table).get("name")) else {}


def _task_lines(stage: StageDescription) -> list[str]:
    """Return the title of a stage without vertices, and what is said below that."""
    title, entries = stage.work.title, stage.work.entries
    if isinstance(stage.stage, MergeStage):
        return ["File Merge"]
    if title == "Fetch Operator":
        return [title, f"limit:{entries['limit']}"]
    if title == "Move Operator":
        table = _table(_entries(entries.get("tables")).get("table"))
        return [title, *[f"table:{_json(table)}"] * bool(table)]
    if title:
        return [title if "Operator" in title else f"{title}{{}}"]
    for label, value in entries.items():
        facts = sorted(_entries(value).items())
        said = ",".join([f"{key}:{fact}" for key, fact in facts if key in _TASK_ENTRIES])
        return [f"{label}:", *[said] * bool(said)]
    return []
