"""How rows move between the tasks of a plan, in a few lines: its shuffles, its broadcasts and its pruning."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.explain.captions import input_name, join_clause, join_keys, scan_name, shuffle_keys
from hiveplay.explain.wording import counted, labels, listed, sql, wrap
from hiveplay.plan.operators import Join, MapJoin, Operator, PruningEvent, ReduceSink, Select
from hiveplay.plan.stages import EdgeType, Plan, Stage, TezStage, Vertex

#: Says what a run sent through these sinks, to so many reducers.
Load = Callable[[Sequence[Operator], int], list[str]]
_Place = tuple[Stage, Vertex]


def exchanges_text(plan: Plan, load: Load = lambda sinks, reducers: []) -> list[str]:
    """Wrap the sentences for a terminal."""
    lines = exchanges(plan, load)
    return [part for line in lines for part in (wrap(line[2:], "  ") if _indent(line) == 2 else [line])]


def exchanges(plan: Plan, load: Load) -> list[str]:
    """Return headings, a sentence of any length for each exchange with an indent of 2, and its load."""
    places = plan.vertices()
    return [*_shuffles(places, load), *_broadcasts(places, load), *_pruning(places)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _name(stage: Stage, vertex: Vertex) -> str:
    return str(vertex if isinstance(stage, TezStage) else stage)


def _shuffles(places: Sequence[_Place], load: Load) -> list[str]:
    """Count the shuffles, and give each one's cause and keys."""
    saved = (EdgeType.IN_PLACE, EdgeType.ONE_TO_ONE)
    reducing = [(s, v) for s, v in places if any(edge.type not in saved for edge in v.shuffles)]
    lines = [f"{counted(len(reducing), 'shuffle')}:" if reducing else "No shuffle"]
    for stage, vertex in reducing:
        sinks = [edge.sender for edge in vertex.shuffles if isinstance(edge.sender, ReduceSink)]
        keys = listed(list(dict.fromkeys(map(shuffle_keys, sinks))), most=4).replace(", by ", " = ")
        among = f", among {vertex.reducers:,} reducers" if vertex.reducers > 1 else ""
        if not among and (estimate := max(sink.estimated_reducers for sink in sinks)) > 1:
            among = f", among about {estimate:,} reducers on a cluster"
        lines.append(f"  {_name(stage, vertex)}, for {_cause(vertex.roots[0], sinks[0])}: {keys}{among}")
        lines += load(sinks, vertex.reducers)
    return lines


def _broadcasts(places: Sequence[_Place], load: Load) -> list[str]:
    lines, count = [], 0
    for stage, vertex in places:
        for join in [operator for operator in vertex.operators() if isinstance(operator, MapJoin)]:
            for tag, sink in [(tag, sink) for tag, sink in enumerate(join.parents) if tag != join.big]:
                keys = f", keyed by {', '.join(join_keys(join, tag))}" if join.has_keys else ""
                share = "a bucket of " * join.is_bucketed
                text = f"{_name(stage, vertex)}, for {_cause(join, sink)}: {share}{input_name(sink)}{keys}"
                lines += [f"  {text}", *load([sink], 1)]
                count += 1
    return [f"{counted(count, 'broadcast')}, to every task of a map join:", *lines] if count else []


def _pruning(places: Sequence[_Place]) -> list[str]:
    lines = []
    for _, vertex in places:
        for event in [operator for operator in vertex.operators() if isinstance(operator, PruningEvent)]:
            select = event.parent.parent
            assert isinstance(select, Select)
            own, other = (
                sql(event.key, labels(event.target)),
                sql(select.expressions[0], labels(select.parent)),
            )
            lines.append(f"  {scan_name(event.target)}, to those where {own} matches some {other}")
    return ["A cluster prunes partitions during the run:", *lines] if lines else []


def _cause(receiver: Operator, sink: Operator) -> str:
    if isinstance(receiver, Join):
        return " and ".join(dict.fromkeys([join_clause(condition) for condition in receiver.conditions]))
    origin = sink.origin or receiver.origin
    return str(origin) if origin else "the query"
