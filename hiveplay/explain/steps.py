"""EXPLAIN STEPS: how a query becomes a plan, from its syntax tree to its stages."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from hiveplay.errors import Span
from hiveplay.explain.graph import Box, boxes_of_graph
from hiveplay.explain.logical_text import logical_changes
from hiveplay.explain.naming import shortener
from hiveplay.explain.optimiser_outcome import OptimiserOutcome
from hiveplay.explain.tree import drawn, tree_text
from hiveplay.explain.wording import WIDTH, change, clip, one_line, wrap
from hiveplay.plan.logical import Node
from hiveplay.plan.operators import Operator
from hiveplay.plan.stages import Plan
from hiveplay.syntax import tree

#: Below this, the syntax tree shows a part as its SQL.
_DEEPEST = 14
#: Of more parts than this, it shows only the first.
_WIDEST = 50


def _children(node: Any) -> Iterator[tuple[str, Any]]:
    """Yield the nodes directly inside a node, each with the name of its field."""
    for field in fields(node):
        value = getattr(node, field.name)
        pending = list(value.values()) if isinstance(value, dict) else [value]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                pending.extend(reversed(item))
            elif is_dataclass(item) and type(item).__module__ == tree.__name__:
                yield field.name, item


def _summary(node: Any) -> str | None:
    """Return the text that stands for a whole node, if it is simple enough to be a leaf."""
    match node:
        case tree.Name(span) | tree.Literal(span) | tree.Dot(span, tree.Name()) | tree.Star(span):
            return span.text
        case tree.TableName(span):
            return span.text
        case tree.TableSource(table, alias, None):
            return f"table {table.span.text} {alias.name if alias else ''}"
        case tree.Frame(is_range, start, end):
            ends = " AND ".join([_boundary(boundary) for boundary in (start, end) if boundary])
            return f"{'RANGE' if is_range else 'ROWS'} {'BETWEEN ' if end else ''}{ends}"
    return None


def _boundary(boundary: tree.Boundary) -> str:
    if not boundary.direction:
        return "CURRENT ROW"
    amount = "UNBOUNDED" if boundary.amount is None else boundary.amount
    return f"{amount} {'PRECEDING' if boundary.direction < 0 else 'FOLLOWING'}"


def _caption(node: Any) -> str:
    match node:
        case tree.Call():
            return node.name + " DISTINCT" * node.distinct
        case tree.Cast():
            return f"CAST AS {node.type}"
        case tree.Branch():
            limit = "" if node.limit is None else f", LIMIT {node.limit}"
            return f"SELECT{' DISTINCT' * node.distinct}{limit}"
        case tree.LateralView():
            return "LATERAL VIEW" + " OUTER" * node.outer
        case tree.SortKey():
            return "DESC" if node.descending else "ASC"
        case tree.SelectItem():
            return "AS"
        case tree.DerivedTable():
            return "subquery"
        case tree.GroupBy():
            return "WITH ROLLUP" if node.rollup else "WITH CUBE" if node.cube else "keys"
    kind = getattr(node, "kind", None)
    return str(kind.value) if isinstance(kind, Enum) else type(node).__name__


#: What a field is called in the syntax tree, where that is not its name.
_ROLES = {
    "source": "from",
    **dict.fromkeys(
        ["items", "branches", "arguments", "expression", "operand", "keys", "aliases", "query"], ""
    ),
}


def _syntax_lines(node: Any, role: str, stem: str, twig: str) -> list[str]:
    if isinstance(node, tree.SelectItem) and not node.aliases:
        node = node.expression
    role = _ROLES.get(role, role.replace("_", " "))
    summary, span = _summary(node), getattr(node, "span", None)
    if summary is None and len(stem) >= 3 * _DEEPEST and isinstance(span, Span):
        summary = span.text[: 2 * WIDTH]
    lines = [f"{stem}{twig}{f'{role}: ' if role else ''}{one_line(summary or _caption(node))}"]
    children = [] if summary else list(_children(node))
    omitted = len(children) - _WIDEST if len(children) > _WIDEST else 0
    stem += {"├─ ": "│  ", "└─ ": "   "}.get(twig, "")
    for number, (name, child) in enumerate(children[:_WIDEST], 1):
        lines += _syntax_lines(child, name, stem, "└─ " if number == len(children) else "├─ ")
    return [*lines, f"{stem}└─ and {omitted:,} more"] if omitted else lines


class Steps(OptimiserOutcome):
    """Is shown each step of planning, and keeps what changed."""

    def __init__(self) -> None:
        super().__init__()
        self.rewrites: list[str] = []
        self.last_rewrite = ""
        self.naive: list[str] = []
        self.changes: list[str] = []
        self.idle: list[str] = []
        self.shorten: Callable[[str], str] | None = None
        self.previous: list[Box] | None = None

    def rewritten(self, rewrite: str, before: Node, after: Node) -> None:
        if changes := logical_changes(before, after):
            self.rewrites += changes if rewrite == self.last_rewrite else [rewrite, *changes]
            self.last_rewrite = rewrite

    def declined(self, reason: str) -> None:
        super().declined(reason)
        self.rewrites = []

    def graph(self, step: str, scans: Sequence[Operator]) -> None:
        boxes = boxes_of_graph(scans)
        self.shorten = self.shorten or shortener([box.operator for box in boxes if box.operator])
        for box in boxes:
            box.detail = self.shorten(box.detail)
        if self.previous is None:
            self.naive = drawn(boxes)
        elif changes := _differences(self.previous, boxes):
            self.changes += [step.replace("_", " "), *changes]
        else:
            self.idle.append(step.replace("_", " "))
        self.previous = boxes

    def text(self, query: tree.Query, plan: Plan, width: int) -> list[str]:
        never = [step for step in dict.fromkeys(self.idle) if step not in self.changes]
        idle = wrap(f"Changed nothing: {', '.join(never)}.") if never else []
        sections = {
            "1. The syntax tree": _syntax_lines(query, "", "", ""),
            "2. The logical plan, from its last step down": self.bound_plan(),
            "3. What the cost-based optimiser made of it": [
                *self.rewrites,
                *[""] * bool(self.rewrites),
                *self.outcome,
            ],
            "4. The naive graph of operators": self.naive,
            "5. What each rule changed": [*self.changes, *idle],
            "6. The cut into stages": tree_text(plan, width),
        }
        lines = [line for heading, body in sections.items() for line in ("", heading, "", *body)]
        return [clip(line.rstrip(), width) for line in lines[1:]]


def _differences(before: Sequence[Box], after: Sequence[Box]) -> list[str]:
    def place(box: Box) -> str:
        return f" after {box.parents[0].title}" if box.title == "Filter" and box.parents else ""

    old, new = ({box.operator: box for box in boxes} for boxes in (before, after))
    lines = [
        f"  - {box.title}{place(box)}  {box.detail}" for operator, box in old.items() if operator not in new
    ]
    for operator, box in new.items():
        if operator not in old:
            lines.append(f"  + {box.title}{place(box)}  {box.detail}")
        elif box.text != old[operator].text:
            lines += change(box.title, old[operator].detail, box.detail)
    return lines
