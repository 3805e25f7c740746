"""The vertices of a Tez stage as Hive prints them, in either form.

Hive has fewer than the plan: a Union vertex holds no operators, since each of its inputs has a copy of them,
and the inputs of a sort-merge join lie in the vertex of that join.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from hiveplay.plan.operators import MapJoin, MergeJoin, Operator, ReduceSink, Union
from hiveplay.plan.stages import EdgeType, TezStage, Vertex, task_children


@dataclass(eq=False)
class Work:
    """Hive's word for a vertex in a plan."""

    name: str
    #: The one with its root. None for a Union.
    vertex: Vertex | None = None
    #: The roots of the other inputs of a sort-merge join.
    merged: list[Operator] = field(default_factory=list)
    #: The works that it gets rows from, by name. The Union that contains it is listed among them.
    edges: dict[str, EdgeType] = field(default_factory=dict)


def works_of(stage: TezStage) -> dict[str, Work]:
    """Return the works in the order of their names as text."""
    works = {name: Work(name) for name in sorted({vertex.name for vertex in stage.vertices})}
    for vertex in stage.vertices:
        root, work = vertex.roots[0], works[vertex.name]
        if isinstance(root, MergeJoin) and root.big is not None:
            work.vertex = vertex.inputs[root.big].source
            work.merged = [e.source.roots[0] for e in vertex.shuffles if e.source is not work.vertex]
        elif not isinstance(root, Union):
            work.vertex = vertex
        for edge in vertex.inputs:
            if edge.type is EdgeType.CONTAINS:
                works[edge.source.name].edges[vertex.name] = edge.type
            elif edge.type is not EdgeType.IN_PLACE:
                for name in homes(edge.receiver):
                    works[name].edges[edge.source.name] = edge.type
    for work in works.values():
        work.edges = dict(sorted(work.edges.items()))
    return works


def vertex_name(operator: Operator) -> str:
    assert operator.vertex
    return operator.vertex.name


def homes(operator: Operator) -> list[str]:
    """Return the works that have a copy of the operator: its own, or each input of the Unions above."""
    assert operator.vertex
    if not isinstance(operator.vertex.roots[0], Union):
        return [operator.vertex.name]
    if isinstance(operator, Union):
        return [name for parent in operator.parents for name in homes(parent)]
    return homes(operator.parents[operator.big if isinstance(operator, MapJoin) else 0])


def shown_children(operator: Operator) -> list[Operator]:
    """Return what is printed below an operator. A broadcast is repeated for each copy of its map join."""
    children = task_children(operator)
    broadcasts = [child for child in children if isinstance(child, ReduceSink) and child.vertex]
    return [*children, *[sink for sink in broadcasts for _ in homes(sink.children[0])[1:]]]


def edge_lines(works: dict[str, Work]) -> list[str]:
    return [
        f"{work.name} <- {', '.join([f'{name} ({type.value})' for name, type in work.edges.items()])}"
        for work in works.values()
        if work.edges
    ]
