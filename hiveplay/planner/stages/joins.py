"""What both compilers need to turn a join behind a shuffle into another kind."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import fields
from typing import Any, TypeVar

from hiveplay.plan.operators import Join, JoinType, MapJoin, ReduceSink
from hiveplay.planner.graph import replace
from hiveplay.planner.provenance import definitions

_Kind = TypeVar("_Kind", bound=Join)


def sinks_of(join: Join) -> list[ReduceSink]:
    return [parent for parent in join.parents if isinstance(parent, ReduceSink)]


def converted(join: Join, kind: type[_Kind], **more: Any) -> _Kind:
    """Put a join of another class in the place of `join`."""
    new = kind(**{field.name: getattr(join, field.name) for field in fields(Join)}, **more)
    new.planned_keys = [sink.keys for sink in sinks_of(join)]
    for parent in join.parents:
        replace(parent.children, join, new)
    for child in join.children:
        replace(child.parents, join, new)
    return new


def bypass_sinks(join: MapJoin, tags: Container[int]) -> None:
    """Feed these inputs straight from above their `ReduceSink`s, which leave the graph."""
    sinks = sinks_of(join)
    sent = [definitions(sink) if tag in tags else {} for tag, sink in enumerate(sinks)]
    join.keys = [sink.keys if tag in tags else join.keys[tag] for tag, sink in enumerate(sinks)]
    join.filters = [
        [(n, test.substitute(sent[tag])) for n, test in tests] for tag, tests in enumerate(join.filters)
    ]
    join.outputs = [(tag, output.substitute(sent[tag])) for tag, output in join.outputs]
    for tag, sink in enumerate(sinks):
        if tag in tags:
            join.parents[tag] = sink.parent
            replace(sink.parent.children, sink, join)


def may_be_big(join: Join) -> list[int]:
    """Return the inputs that a map join could stream. Only the streamed input can keep its unmatched rows."""
    candidates: set[int] = set()
    is_open, padded = True, range(0)
    for condition in join.conditions:
        if condition.type in (JoinType.FULL, JoinType.UNIQUE):
            return []
        if condition.type is JoinType.RIGHT:
            candidates, is_open, padded = {condition.right}, True, range(condition.right)
        elif condition.type is not JoinType.INNER:
            candidates, is_open = candidates or {condition.left}, False
        elif is_open:
            candidates |= {condition.left, condition.right} - set(padded)
    return sorted(candidates)


def dependants(join: Join, source: int) -> list[int]:
    """Return the inputs whose rows matter only if they match a row of input `source`."""
    edges: list[set[int]] = [set() for _ in join.parents]
    for condition in join.conditions:
        if condition.type in (JoinType.INNER, JoinType.SEMI, JoinType.LEFT):
            edges[condition.left].add(condition.right)
        if condition.type in (JoinType.INNER, JoinType.SEMI, JoinType.RIGHT):
            edges[condition.right].add(condition.left)
    reached, pending = {source}, [source]
    while pending:
        pending += (new := edges[pending.pop()] - reached)
        reached |= new
    return sorted(reached - {source})
