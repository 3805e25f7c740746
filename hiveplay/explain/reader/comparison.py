"""What `--plan` prints of two plans: their totals, the operators that differ, and the findings that do."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

from hiveplay.explain.reader.captions import amount, detail
from hiveplay.explain.reader.findings import findings
from hiveplay.explain.reader.model import Node, PrintedPlan
from hiveplay.explain.reader.report import summary
from hiveplay.explain.wording import clip, counted, plain, wrap


def comparison_text(old: PrintedPlan, new: PrintedPlan, origins: tuple[str, str], width: int) -> list[str]:
    lines = []
    for sign, plan, origin in zip("-+", (old, new), origins, strict=True):
        lines += [f"{sign} {plain(origin)}{' (cut short)' * plan.is_cut_short}", f"    {summary(plan)}"]
    matcher = SequenceMatcher(None, [*map(_text, old.nodes)], [*map(_text, new.nodes)], len(new.nodes) > 1000)
    changes = [clip(line, width) for line in _operators(matcher, old.nodes, new.nodes)]
    pairs = [
        (old.nodes[block.a + step], new.nodes[block.b + step])
        for block in matcher.get_matching_blocks()
        for step in range(block.size)
    ]
    estimates = _estimates(pairs)
    lines += ["", *(changes or [f"The same operators{'' if estimates else ', with the same estimates'}."])]
    return [*lines, *estimates, *_findings(old, new)]


def _text(node: Node) -> str:
    """Vertices are numbered anew in each plan, so theirs is no part of it."""
    return f"{plain(node.title)}  {detail(node)}".rstrip()


def _operators(matcher: SequenceMatcher[str], old: list[Node], new: list[Node]) -> Iterator[str]:
    gutter = max([len(node.side) for node in (*old, *new)], default=0)
    for number, group in enumerate(matcher.get_grouped_opcodes(1)):
        yield from ["  …"] * bool(number)
        for change, old_start, old_end, new_start, new_end in group:
            gone = [] if change == "equal" else old[old_start:old_end]
            signs = ["-"] * len(gone) + [" " if change == "equal" else "+"] * (new_end - new_start)
            for sign, node in zip(signs, [*gone, *new[new_start:new_end]], strict=True):
                yield f"{sign} {plain(node.side):{gutter}}  {_text(node)}"


def _estimates(pairs: list[tuple[Node, Node]]) -> list[str]:
    """Other estimates follow from those of the scans."""
    changed = [(new, old.estimate, new.estimate) for old, new in pairs if old.estimate != new.estimate]
    known = [(node, before, after) for node, before, after in changed if before and after]
    scans = [
        f"{detail(n)}: {amount(before)} → {amount(after)}" for n, before, after in known if n.is_table_scan
    ]
    if not known:
        return []
    heading = f"The estimates of {counted(len(known), 'operator')} differ{':' if scans else '.'}"
    return ["", heading, *[line for scan in dict.fromkeys(scans) for line in wrap(scan, "  ")]]


def _findings(old: PrintedPlan, new: PrintedPlan) -> list[str]:
    before, after = [{each.title: each for each in findings(plan)} for plan in (old, new)]
    groups = {
        "Gone:": [title for title in before if title not in after],
        "New:": [f"{title}: {each.text}" for title, each in after.items() if title not in before],
        "In both:": [title for title in after if title in before],
    }
    lines: list[str] = []
    for heading, texts in groups.items():
        if texts:
            lines += ["", heading, *[line for text in texts for line in wrap(plain(text), "  - ", "    ")]]
    return lines
