"""A plan as the text of Hive's EXPLAIN."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hiveplay.conf import limits
from hiveplay.explain.hive_description import Edges, Entries, Group, Pairs, Section, describe, operator_id
from hiveplay.explain.hive_stages import JOINED, StageDescription
from hiveplay.explain.tez_vertices import edge_lines, shown_children
from hiveplay.plan.operators import Operator
from hiveplay.plan.stages import Plan

#: What EXPLAIN VECTORIZATION ONLY keeps.
_SUMMARY = ("Edges", "Vertices", "Vertex", "Execution mode", "Map Vectorization", "Reduce Vectorization")


def explain_text(
    stages: Sequence[StageDescription], actual_rows: Mapping[int, int] | None, *, only_summary: bool = False
) -> list[str]:
    """`actual_rows` are those that a run counted, by operator id, for EXPLAIN ANALYZE."""
    printer = _Printer(actual_rows, only_summary)
    printer.lines += ["STAGE DEPENDENCIES:", *map(_dependencies, stages), "", "STAGE PLANS:"]
    for stage in stages:
        printer.lines.append(f"  Stage: {stage.name}")
        printer.item(stage.work, 4)
        printer.lines.append("")
    return printer.lines


def explain_logical(plan: Plan) -> list[str]:
    """Print a graph that was not cut into stages. What follows a shared operator is printed once."""
    if not plan.scans:
        return []
    printer, seen = _Printer(None), set()

    def show(operator: Operator, indent: int) -> None:
        section = describe(operator)
        printer.item(Section(f"{section.title} ({operator_id(operator)})", section.entries), indent)
        if operator not in seen:
            seen.add(operator)
            for child in operator.children:
                show(child, indent + 2)

    printer.lines.append("LOGICAL PLAN:")
    for scan in sorted(plan.scans, key=lambda scan: scan.path):
        printer.lines.append(f"{scan.path} ")
        show(scan, 2)
    return [*printer.lines, ""]


def _dependencies(stage: StageDescription) -> str:
    line = f"  {stage.name}"
    if stage.is_root:
        line += " is a root stage"
    elif stage.parents:
        line += f" depends on stages: {', '.join(stage.parents)}"
    if stage.backup:
        line += f" has a backup stage: {stage.backup}"
    if stage.alternatives:
        line += f" , consists of {', '.join(stage.alternatives)}"
    return line


class _Printer:
    def __init__(self, actual_rows: Mapping[int, int] | None, only_summary: bool = False) -> None:
        self.only_summary = only_summary
        self.actual_rows = actual_rows
        self.lines: list[str] = []

    def item(self, item: Section | Operator | str, indent: int) -> None:
        if isinstance(item, Operator):
            self.operator(item, indent)
        elif isinstance(item, Section):
            self.lines += [" " * indent + item.title] if item.title else []
            kept = {k: v for k, v in item.entries.items() if k in _SUMMARY or not self.only_summary}
            self.entries(kept, indent + 2)
        else:
            self.lines.append(" " * indent + item)

    def operator(self, operator: Operator, indent: int) -> None:
        """An operator with several parents is printed again under each."""
        limits.PLAN_LINES.check(len(self.lines))
        self.item(describe(operator, self.actual_rows), indent)
        for child in shown_children(operator):
            self.operator(child, indent + 2)

    def entries(self, entries: Entries, indent: int) -> None:
        for label, value in entries.items():
            if isinstance(value, Edges):
                value = Group(edge_lines(value.works), indent=2)
            if isinstance(value, Group | Pairs):
                self.lines += [f"{' ' * indent}{label}:"] * (label != JOINED)
                self._nested(value, indent)
            elif value is not None and value != []:
                text = value if isinstance(value, str) else ", ".join(value)
                self.lines += f"{' ' * indent}{label}: {text}".split("\n")

    def _nested(self, value: Group | Pairs, indent: int) -> None:
        if isinstance(value, Pairs):
            for key, item in sorted(value.items.items()):
                self.item(f"{key} {item if isinstance(item, str) else ''}", indent + 2)
                if not isinstance(item, str):
                    self.item(item, indent + 4)
        elif isinstance(value.items, Mapping):
            self.entries(value.items, indent + value.indent)
        else:
            for each in value.items:
                self.item(each, indent + value.indent)
