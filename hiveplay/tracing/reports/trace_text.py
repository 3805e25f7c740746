"""TRACE: each row's path through the operators, and a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from hiveplay.explain.captions import detail, input_name, join_clause, scan_name, sink_name, title
from hiveplay.explain.wording import clip, counted, listed, plain, wrap
from hiveplay.plan.operators import Join, LateralViewJoin, ListSink, Select, TableScan
from hiveplay.plan.stages import Plan
from hiveplay.tracing import events
from hiveplay.tracing.events import BackwardTrace, DeadEnd, ForwardTrace, Output, SourceRow, Step
from hiveplay.tracing.reports.cells import equations, row, values
from hiveplay.tracing.reports.reasons import company, fate, gave, key_text, no_match, note, source_name

_DEEPEST_INDENT = 32
_MOST_FATES = 3
_Branch = TypeVar("_Branch")


def steps_of(step: Step) -> Iterator[Step]:
    """Yield a step and all that follow it."""
    pending, seen = [step], set()
    while pending:
        if (step := pending.pop()) not in seen:
            seen.add(step)
            yield step
            pending.extend(reversed([later for output in step.outputs for later in output.next]))


def verdicts(trace: ForwardTrace) -> list[str]:
    """Say which rows a source row reached, or else what stopped it."""
    lines = []
    for arrival in trace.arrivals:
        name, numbers = sink_name(arrival.sink), arrival.numbers
        rows = f"row{'s' * (len(numbers) > 1)} {listed([f'{n:,}' for n in numbers[:8]], len(numbers), 8)}"
        lines.append(f"✓ reached result {rows}" if name == "result" else f"✓ reached {name}, as {rows}")
    if lines:
        return lines
    steps = list(steps_of(trace.first))
    fates = [f"✗ {text}" for text in dict.fromkeys([fate(step) for step in steps]) if text]
    if len(fates) > _MOST_FATES or any(step.omitted for step in steps):
        fates[_MOST_FATES:] = ["✗ the other rows made of it were dropped too"]
    if any(isinstance(step.event, events.Scripted) for step in steps):
        return ["? it cannot be followed through the TRANSFORM script"]
    lookups = [join_clause(s.event.condition) for s in steps if isinstance(s.event, events.Consulted)]
    return fates + [f"· it is only there for {clause} to look up" for clause in dict.fromkeys(lookups)]


class _PathWriter:
    """Writes steps as chains of arrows. A line ends after each note, and the chain forks where rows do."""

    def __init__(self, plan: Plan) -> None:
        self.fetches_table = bool(plan.fetch and plan.fetch.scan)
        self.lines: list[str] = []
        self.text = ""
        self.first = self.rest = "  "
        #: For each group whose path is told, the source row under which it is.
        self.told: dict[Output, SourceRow] = {}
        self.source: SourceRow | None = None

    def write(self, trace: ForwardTrace) -> list[str]:
        self.source = trace.source
        self.lines = _heading(trace.source)
        self.step(trace.first, "", values(trace.source.cells))
        self.end_line()
        return self.lines + [line for verdict in verdicts(trace) for line in wrap(verdict, "  ")]

    def end_line(self) -> None:
        if self.text:
            self.lines += wrap(self.text.strip(), self.first, self.rest + "  ")
            self.text, self.first = "", self.rest

    def step(self, step: Step, arrow: str, known: list[str]) -> None:
        operator = step.operator
        is_fetched = isinstance(operator, TableScan if self.fetches_table else ListSink)
        self.text += f"{arrow}{'Fetch → ' * is_fetched}{title(operator)}"
        if isinstance(operator, LateralViewJoin) and not step.outputs:
            self.text += "  waits for the other branch"
        remark = note(step)
        if len(step.outputs) == 1 and step.outputs[0].partners and isinstance(step.event, events.Matched):
            remark = self.introduction(step.outputs[0], "matched")
        self.text += f"  {remark}" if remark else ""
        if len(step.outputs) == 1 and not step.omitted:
            output = step.outputs[0]
            if remark:
                self.end_line()
            if isinstance(operator, Select | LateralViewJoin) and values(output.cells) not in ([], known):
                self.text += f" {row(output.cells)}"
                known = values(output.cells)
            self.onward(output, known)
            return
        for output in self.fork(step.outputs, step.omitted):
            if [type(later.operator) for later in output.next] == [LateralViewJoin]:
                self.step(output.next[0], "", [])
                continue
            self.text = self.introduction(output, "with") if output.partners else row(output.cells)
            if output.partners:
                self.end_line()
            self.onward(output, values(output.cells))

    @staticmethod
    def introduction(output: Output, verb: str) -> str:
        padding = (
            f", and {join_clause(output.padding.condition)} found {no_match(output.padding)}"
            if output.padding
            else ""
        )
        return f"{verb} {company(output)}{padding}"

    def onward(self, output: Output, known: list[str]) -> None:
        if earlier := self.told.get(output):
            self.text += (
                " → on as above" if earlier is self.source else f" → on as for {source_name(earlier)}"
            )
            return
        if self.source:
            self.told[output] = self.source
        if len(output.next) == 1:
            self.step(output.next[0], " → ", known)
            return
        for step in self.fork(output.next):
            self.step(step, "", [])

    def fork(self, branches: Sequence[_Branch], omitted: int = 0) -> Iterator[_Branch]:
        self.end_line()
        outer = self.rest
        stem = outer[:_DEEPEST_INDENT]
        for branch in branches:
            is_last = branch is branches[-1] and not omitted
            self.first, self.rest = (f"{stem}└─ ", f"{stem}   ") if is_last else (f"{stem}├─ ", f"{stem}│  ")
            yield branch
            self.end_line()
        if omitted:
            self.lines.append(f"{stem}└─ and {omitted:,} more")
        self.first = self.rest = outer


def _heading(source: SourceRow, indent: str = "") -> list[str]:
    return wrap(
        f"{source_name(source)}  {row(source.cells) if source.cells else ''}", indent, indent + "    "
    )


def forward_text(plan: Plan, traces: Sequence[ForwardTrace]) -> list[str]:
    writer = _PathWriter(plan)
    texts = []
    for _, group in groupby(traces, _pruned_partition):
        first, *others = group
        likewise = [f"  and likewise {counted(len(others), 'more row')} of this partition"] if others else []
        texts.append((*writer.write(first), *likewise))
    # A subquery that the plan runs twice has two scans, in which a row may go the same way.
    return [line for text in dict.fromkeys(texts) for line in (*text, "")]


def _pruned_partition(trace: ForwardTrace) -> object:
    """Return a key that only the rows of one pruned partition share, since they all have one story."""
    is_pruned = isinstance(trace.first.event, events.Pruned)
    return (trace.source.scan, trace.source.partition) if is_pruned else id(trace)


def _making(step: Step) -> str:
    match event := step.event:
        case events.Merged(key, size):
            return f"GROUP BY merged {counted(size)}{f' under {equations(key)}' if key else ''}"
        case events.Unmatched():
            return f"{join_clause(event.condition)} found {no_match(event)}, and padded the row"
        case events.Matched(join, tag, key, count):
            on = f" on {key_text(key)}" if key else ""
            return f"the join{on} made {counted(count)} of the row from {input_name(join.parents[tag])}"
        case events.Generated():
            return gave(event) + ("" if event.count else ", and OUTER padded the row")
        case events.Scripted():
            return "a TRANSFORM script made it, of rows that cannot be told"
    return note(step)


def why_empty(dead_ends: Sequence[DeadEnd]) -> str:
    """Return the end of a sentence."""
    return f": {'; '.join(dict.fromkeys(map(_dead_end, dead_ends)))}" if dead_ends else ""


def _dead_end(end: DeadEnd) -> str:
    match operator := end.operator:
        case TableScan() if operator.pruned and not operator.inputs:
            return f"no partition of {scan_name(operator)} meets the condition"
        case TableScan() if operator.pruned:
            return f"the chosen partitions of {scan_name(operator)} are empty"
        case TableScan():
            return f"{scan_name(operator)} is empty"
        case Join():
            return f"no row of {' matched one of '.join(map(input_name, operator.parents))}"
    step = f"{title(operator)} {clip(detail(operator), 150)}"
    return f"{step} left none of the {counted(end.rows_in)} from {input_name(operator)}"


def backward_text(traces: Sequence[BackwardTrace]) -> list[str]:
    lines: list[str] = []
    for trace in traces:
        lines += wrap(f"{sink_name(trace.sink)} row {trace.number:,}  {row(trace.cells)}", "", "    ")
        for step in trace.making:
            lines += wrap(f"← {_making(step)}", "  ")
        for contribution in trace.sources:
            for source, uses in contribution.rows:
                lines += _heading(source, "  ")
                place = [f"line {source.line:,} of {plain(str(source.file))}"] if source.file else []
                # A path stays in one piece, however long, so that it can be copied.
                lines += [f"    {text}" for text in [f"used {uses:,} times"] * (uses > 1) + place]
            if more := contribution.count - len(contribution.rows):
                lines.append(f"  and {counted(more, 'more row')} of {scan_name(contribution.scan)}")
        if not trace.sources:
            lines += wrap(f"no source row is behind it{why_empty(trace.dead_ends)}", "  ")
        lines.append("")
    return lines
