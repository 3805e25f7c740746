"""Finds the links that the long form does not print: which operator sends its rows to which.

The text says only which vertices and stages feed one another. Where one has several senders, each goes to
the receiver that it fits best: by the keys of a join, by the columns and their types, and by the estimates.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hiveplay.explain.reader.expressions import is_constant, is_internal, names_in
from hiveplay.explain.reader.model import Node
from hiveplay.explain.reader.stage_order import StageOrder

#: So many of a receiver's possible senders are compared. More occur only in text that is no real plan.
_CANDIDATES = 300


@dataclass(eq=False)
class Job:
    """The operators of one stage."""

    name: str
    nodes: list[Node] = field(default_factory=list)
    #: The first operators of each vertex or side.
    roots: dict[str, list[Node]] = field(default_factory=dict)
    #: For each vertex, the vertex and the type of each edge on its line.
    edges: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    #: For each map join on Tez, the vertices that it names, by tag.
    small_inputs: dict[Node, dict[int, str]] = field(default_factory=dict)
    #: The operators that feed none, and are no sinks either.
    loose_ends: list[Node] = field(default_factory=list)

    def vertex_names(self) -> set[str]:
        return {*self.edges, *[source for edges in self.edges.values() for source, _ in edges]}


class _Need(NamedTuple):
    """An input of `receiver`, which is one of `candidates`. `tag` is its place in a join, if known."""

    receiver: Node
    candidates: Sequence[Node]
    tag: int | None = None
    is_broadcast: bool = False


def link_jobs(jobs: Sequence[Job], order: StageOrder) -> None:
    by_name = {job.name: job for job in jobs}
    local = {job.name for job in jobs if any(side.startswith("local") for side in job.roots)}
    writing = {job.name for job in jobs if job.nodes} - local
    passable = by_name.keys() - writing
    consumers = {source: node for job in jobs for node in job.nodes[::-1] for source in node.inputs}
    needs, tags = [], {}
    for job in [job for job in jobs if job.nodes]:
        earlier = [by_name[name] for name in order.nearest(job.name, writing, passable)]
        files = [n for each in earlier for n in each.nodes if n.title == "File Output" and not n.table]
        needs += [_Need(node, files) for node in job.nodes if node.reads_stage]
        for sink in job.roots.get("fetch", ()):
            sink.inputs += files if sink.title == "ListSink" else []
        if job.edges:
            needs += _vertex_needs(job)
        else:
            tables = [n for name in order.nearest(job.name, local, ()) for n in by_name[name].nodes]
            needs += _stage_needs(job, [node for node in tables if node.is_sender])
    for need, sender in _matched(needs, consumers):
        need.receiver.inputs.append(sender)
        sender.is_broadcast |= need.is_broadcast
        if need.tag is not None:
            tags[need.receiver, sender] = need.tag
    for join in [node for job in jobs for node in job.nodes if node.is_join]:
        _sort_by_tag(join, tags)


def _stage_needs(job: Job, hash_tables: Sequence[Node]) -> list[_Need]:
    shuffled = [node for node in job.nodes if node.title == "Reduce Output"]
    for reducer in [roots[0] for side, roots in job.roots.items() if side.startswith("reduce") and roots]:
        reducer.inputs += shuffled
    joins = [node for node in job.nodes if node.title == "Map Join"]
    return [_Need(join, hash_tables) for join in joins for _ in join.conditions]


def _vertex_needs(job: Job) -> list[_Need]:
    members: dict[str, list[str]] = {}
    for name, edges in job.edges.items():
        for union in [source for source, type in edges if type == "CONTAINS"]:
            members.setdefault(union, []).append(name)
    senders: dict[str, list[Node]] = {}
    for node in [node for node in job.nodes if node.is_sender]:
        senders.setdefault(node.side, []).append(node)
    needs = []
    for name, edges in job.edges.items():
        small = [
            (j, *each) for j in job.small_inputs if j.side == name for each in job.small_inputs[j].items()
        ]
        roots = job.roots.get(name, [])
        shuffles = 0
        for source, type in sorted(edges, key=lambda edge: int(edge[0].split()[1])):
            is_broadcast = type == "BROADCAST_EDGE"
            taken = next((each for each in small if each[2] == source), None)
            if type == "CONTAINS" or not roots:
                continue
            if taken and (is_broadcast or type in ("CUSTOM_EDGE", "CUSTOM_SIMPLE_EDGE")):
                small.remove(taken)
                receiver, tag = taken[:2]
            else:
                receiver, tag = roots[min(shuffles, len(roots) - 1)], None
                shuffles += not is_broadcast
            needs += [
                _Need(receiver, senders.get(each, []), tag, is_broadcast)
                for each in members.get(source, [source])
            ]
    _link_merged_work(job)
    return needs


def _link_merged_work(job: Job) -> None:
    """A sort-merge join's other inputs are operator trees of its own vertex, which just stop."""
    for join in [node for node in job.nodes if node.title == "Merge Join" and node.inputs]:
        stored = [node for node in job.nodes if node.title == "Dummy Store"]
        ends = [node for node in [*job.loose_ends, *stored] if node.side == join.side]
        join.inputs[:0] = ends
        job.loose_ends = [node for node in job.loose_ends if node not in ends]


def _matched(needs: Sequence[_Need], consumers: dict[Node, Node]) -> list[tuple[_Need, Node]]:
    """Give each sender to one receiver, the best fits first. One that then has none shares another's."""
    fits = [
        (-_fit(sender, need, consumers), len(need.candidates), number, place)
        for number, need in enumerate(needs)
        for place, sender in enumerate(need.candidates[:_CANDIDATES])
    ]
    chosen: dict[int, Node] = {}
    used: set[Node] = set()
    for may_share in (False, True):
        for _, _, number, place in sorted(fits):
            sender = needs[number].candidates[place]
            if number not in chosen and (may_share or sender not in used):
                chosen[number] = sender
                used.add(sender)
    return [(needs[number], chosen[number]) for number in sorted(chosen)]


def _fit(sender: Node, need: _Need, consumers: dict[Node, Node]) -> int:
    receiver = need.receiver
    if len(need.candidates) == 1:
        return 0
    if receiver.reads_stage:
        return _reads_file(consumers.get(receiver), sender)
    if sender.join_keys is not None:
        return 4 * (sender.join_keys == receiver.join_keys) + _explains_size(sender, receiver)
    if receiver.is_join:
        sides = receiver.join_keys or []
        sides = sides if need.tag is None else sides[need.tag : need.tag + 1]
        same_types = all(receiver.types.get(key) == sender.types.get(key) for key in sender.keys)
        return 4 * (sender.keys in sides and same_types) + _explains_size(sender, receiver)
    if receiver.title == "TableScan":
        return 4 * any(call.startswith("bloom_filter") for each in sender.inputs for call in each.calls)
    return 2 * _reads_shuffle(receiver, sender) + _explains_size(sender, receiver)


def _reads_shuffle(reducer: Node, sender: Node) -> int:
    used = {name for text in (*reducer.keys, *reducer.expressions, *reducer.calls) for name in names_in(text)}
    keys = sorted(name for name in used if name.startswith("KEY."))
    values = [name for name in used if name.startswith("VALUE.")]
    types = {sender.types.get(key) for key in (*sender.keys, *sender.expressions)}
    merged = [re.sub(r"\(.*", "", call) for call in reducer.calls]
    partial = [
        [re.sub(r"\(.*", "", call) for call in each.calls] for each in sender.inputs if each.is_partial
    ]
    return (
        (len(values) == len(sender.expressions))
        + (len(keys) == len([key for key in sender.keys if not is_constant(key)]))
        + all(reducer.types[name] in types for name in used if name in reducer.types)
        + (reducer.title == "Group By" and merged in partial)
        - 3 * (len(keys) > len(sender.keys) or len(values) > len(sender.expressions))
    )


def _reads_file(reader: Node | None, file: Node) -> int:
    """`reader` is the first operator behind the scan of an earlier stage's file."""
    writer = file
    while writer.inputs and not writer.outputs:
        writer = writer.inputs[0]
    if reader is None:
        return 0
    texts = [*reader.keys, *reader.expressions, *reader.partition_by]
    used = {name for text in texts for name in names_in(text) if is_internal(name)}
    return (
        4 * (reader.estimate is not None and reader.estimate == file.flow)
        + 2 * (used <= {*writer.outputs})
        + (used == {*writer.outputs})
        + any({*keys} <= {*writer.outputs} for keys in reader.join_keys or ())
    )


def _explains_size(sender: Node, receiver: Node) -> int:
    """Without column statistics, an operator has the rows of its input, or half, or a tenth more."""
    given, own = sender.flow, receiver.estimate
    return bool(given and own and own.rows in (given.rows, given.rows // 2, int(given.rows * 1.1)))


def _sort_by_tag(join: Node, tags: dict[tuple[Node, Node], int]) -> None:
    """An input whose tag is not printed takes the first free one that has its keys."""
    sides = join.join_keys or []
    places = {source: tags[join, source] for source in join.inputs if (join, source) in tags}
    join.has_tags = bool(places)
    free = [tag for tag in range(len(sides)) if tag not in places.values()]
    for source in sorted(join.inputs, key=lambda source: not source.keys):
        if source not in places and free:
            offered = _columns_of(source)
            if source.title == "Reduce Output":
                fitting = [tag for tag in free if sides[tag] == source.keys]
            else:
                fitting = [t for t in free if all(_is_among(key, offered) for key in sides[t])]
            places[source] = (fitting or free)[0]
            free.remove(places[source])
    join.inputs.sort(key=lambda source: places.get(source, len(sides)))


def _columns_of(node: Node) -> list[str]:
    while len(node.inputs) == 1 and not node.outputs and node.title != "TableScan":
        node = node.inputs[0]
    return node.outputs


def _is_among(key: str, columns: list[str]) -> bool:
    return all(name in columns for name in names_in(key) if is_internal(name))
