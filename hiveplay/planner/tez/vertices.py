"""Cuts the operator graph into vertices, at each Reduce Sink and before each Union.

Hive's `GenTezWork` walks down from each scan in turn, and numbers a vertex when it first reaches its end.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count

from hiveplay.conf.settings import Settings
from hiveplay.plan.operators import FileSink, Join, MapJoin, MergeJoin, Operator, ReduceSink, TableScan, Union
from hiveplay.plan.stages import Edge, EdgeType, Vertex
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.tez.convert_joins import is_cartesian


def cut_into_vertices(graph: OperatorGraph, settings: Settings) -> list[Vertex]:
    """Return the vertices, each after those that feed it."""
    operators = graph.operators()
    homes = _homes(operators)
    for operator in operators:
        home = homes[operator]
        for parent in operator.parents:
            if homes[parent] is not home:
                home.inputs.append(
                    Edge(_edge_type(parent, operator, home, settings), homes[parent], parent, operator)
                )
    _name(graph.scans, homes)
    ordered: dict[Vertex, None] = {}

    def visit(vertex: Vertex) -> None:
        if vertex not in ordered:
            for edge in vertex.inputs:
                visit(edge.source)
            ordered[vertex] = None

    for operator in operators:
        operator.vertex = homes[operator]
        visit(homes[operator])
    return list(ordered)


def _homes(operators: list[Operator]) -> dict[Operator, Vertex]:
    homes: dict[Operator, Vertex] = {}
    for operator in operators:
        within = [homes[parent] for parent in operator.parents if not isinstance(parent, ReduceSink)]
        if not isinstance(operator, Union):
            homes[operator] = within[0] if within else Vertex(name="", roots=[operator])
            continue
        # A Union of Unions is one vertex.
        operator.is_vertex = True
        inner = [vertex for vertex in dict.fromkeys(within) if isinstance(vertex.roots[0], Union)]
        united = Vertex(name="", roots=[*[root for vertex in inner for root in vertex.roots], operator])
        homes |= {each: united for each, home in homes.items() if home in inner}
        homes[operator] = united
    return homes


def _edge_type(sender: Operator, receiver: Operator, vertex: Vertex, settings: Settings) -> EdgeType:
    if not isinstance(sender, ReduceSink):
        return EdgeType.CONTAINS
    if isinstance(receiver, MapJoin) and not receiver.is_bucketed:
        return EdgeType.BROADCAST
    if isinstance(receiver, MapJoin):
        return EdgeType.CUSTOM if isinstance(vertex.roots[0], TableScan) else EdgeType.CUSTOM_SIMPLE
    if sender.is_in_place:
        return EdgeType.IN_PLACE
    if sender.is_forwarding:
        return EdgeType.ONE_TO_ONE
    if isinstance(receiver, Join) and is_cartesian(receiver, settings):
        return EdgeType.XPROD
    return EdgeType.SIMPLE if sender.keys else EdgeType.CUSTOM_SIMPLE


def _name(scans: Sequence[TableScan], homes: Mapping[Operator, Vertex]) -> None:
    numbers, seen = count(1), set()
    #: Each input of a sort-merge join, with the vertex of that join.
    merged: list[tuple[Vertex, Vertex]] = []

    def number(vertex: Vertex) -> None:
        root = vertex.roots[0]
        kind = "Map" if isinstance(root, TableScan) else "Union" if isinstance(root, Union) else "Reducer"
        vertex.name = vertex.name or f"{kind} {next(numbers)}"

    def walk(operator: Operator, vertex: Vertex) -> None:
        """`vertex` is the one that Hive runs the operator in, which for a Union's is one that feeds it."""
        if (operator, vertex) in seen:
            return
        seen.add((operator, vertex))
        match operator:
            case ReduceSink(children=[MergeJoin(big=int(big)) as join]):
                number(vertex)
                merged.append((vertex, homes[join]))
                if join.parents[big] is operator:
                    homes[join].name = vertex.name
                    walk(join, homes[join])
            case ReduceSink() | FileSink():
                number(vertex)
                number(homes[operator])
                for child in operator.children:
                    if not isinstance(child, MapJoin):
                        walk(child, homes[child])
            case _:
                for child in operator.children:
                    walk(child, vertex)

    for scan in scans:
        walk(scan, homes[scan])
    for vertex, joining in merged:
        vertex.name = joining.name
