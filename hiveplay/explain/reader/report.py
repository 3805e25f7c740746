"""What `--plan` prints of one plan: EXPLAIN TREE's picture with the estimates, then the findings."""

from __future__ import annotations

from rich.cells import cell_len

from hiveplay.explain.graph import Box
from hiveplay.explain.reader.captions import byte_count, detail, row_count
from hiveplay.explain.reader.findings import findings, findings_text
from hiveplay.explain.reader.model import Node, PrintedPlan
from hiveplay.explain.tree import drawn
from hiveplay.explain.wording import counted, pad, plain, wrap

CUT_SHORT = "The text was cut short, so this is only a part of the plan."
_FIGURE = 8


def report_text(plan: PrintedPlan, width: int) -> list[str]:
    notes = [line for note in dict.fromkeys(plan.notes) for line in wrap(plain(note), "", "")]
    if not plan.nodes:
        return [CUT_SHORT if plan.is_cut_short else "The plan has no operators: it runs no job.", *notes]
    found = findings(plan)
    return [
        *_picture(plan.nodes, width),
        "",
        *[CUT_SHORT] * plan.is_cut_short,
        f"{summary(plan)}.",
        *notes,
        "",
        *(findings_text(found) if found else ["Nothing in it stands out."]),
    ]


def summary(plan: PrintedPlan) -> str:
    consumers = plan.consumers()
    senders = [node for node in plan.nodes if node.is_sender]
    shuffled = [node for node in senders if not node.is_broadcast]
    reducers = {next(iter(consumers[node]), node) for node in shuffled}
    parts = [
        _with_size(counted(len(scans := [node for node in plan.nodes if node.is_table_scan]), "scan"), scans),
        _with_size(counted(len(reducers), "shuffle"), shuffled) if shuffled else "no shuffle",
    ]
    if broadcast := [node for node in senders if node.is_broadcast]:
        parts.append(_with_size(counted(len(broadcast), "broadcast"), broadcast))
    return f"{plan.engine or 'No job'}: {', '.join(parts)}"


def _with_size(count: str, nodes: list[Node]) -> str:
    size = sum(flow.size for node in nodes if (flow := node.flow))
    return f"{count} of {byte_count(size)}" if size else count


def _picture(nodes: list[Node], width: int) -> list[str]:
    boxes = {node: Box(plain(node.title), detail(node), None, plain(node.side)) for node in nodes}
    for node, box in boxes.items():
        box.parents = [boxes[source] for source in node.inputs]
    lines = drawn(list(boxes.values()))
    room = max(min(width - 2 * _FIGURE, max(map(cell_len, lines)) + 1), 2 * _FIGURE)

    def row(text: str, rows: str, size: str) -> str:
        return f"{pad(text, room)}{rows:>{_FIGURE}}{size:>{_FIGURE}}".rstrip()

    figures = [
        (row_count(node.estimate.rows), byte_count(node.estimate.size)) if node.estimate else ("", "")
        for node in nodes
    ]
    heading = [row("", "rows", "size")] * any(node.estimate for node in nodes)
    return [*heading, *[row(line, *own) for line, own in zip(lines, figures, strict=True)]]
