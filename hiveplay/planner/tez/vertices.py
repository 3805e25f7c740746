"""Cuts the operator graph into vertices, at each Reduce Sink and before each Union.

Hive's `GenTezWork` walks down from each scan in turn, and numbers a vertex when it first reaches its end.
"""

from __future__ import annotations

from itertools import count

from hiveplay.plan.operators import FileSink, MapJoin, Operator, ReduceSink, TableScan, Union
from hiveplay.plan.stages import Edge, EdgeType, Vertex
from hiveplay.planner.graph import OperatorGraph


def cut_into_vertices(graph: OperatorGraph) -> list[Vertex]:
    """Return the vertices, each after those that feed it."""
    operators = graph.operators()
    homes = _homes(operators)
    for operator in operators:
        for parent in operator.parents:
            if homes[parent] is not homes[operator]:
                homes[operator].inputs.append(
                    Edge(_edge_type(parent, operator), homes[parent], parent, operator)
                )
    _name(graph.scans, homes)
    ordered: dict[Vertex, None] = {}

    def visit(vertex: Vertex) -> None:
        if vertex not in ordered:
            for edge in vertex.inputs:
                visit(edge.source)
            ordered[vertex] = None

    for operator in operators:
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


def _edge_type(sender: Operator, receiver: Operator) -> EdgeType:
    if not isinstance(sender, ReduceSink):
        return EdgeType.CONTAINS
    if isinstance(receiver, MapJoin):
        return EdgeType.CUSTOM if receiver.is_bucketed else EdgeType.BROADCAST
    if sender.is_forwarding:
        return EdgeType.ONE_TO_ONE
    return EdgeType.SIMPLE if sender.keys else EdgeType.CUSTOM_SIMPLE


def _name(scans: list[TableScan], homes: dict[Operator, Vertex]) -> None:
    numbers, seen = count(1), set()

    def walk(operator: Operator, vertex: Vertex) -> None:
        """`vertex` is the one that Hive runs the operator in, which for a Union's is one that feeds it."""
        if (operator, vertex) in seen:
            return
        seen.add((operator, vertex))
        if not isinstance(operator, ReduceSink | FileSink):
            for child in operator.children:
                walk(child, vertex)
            return
        for each in (vertex, homes[operator]):
            root = each.roots[0]
            kind = "Map" if isinstance(root, TableScan) else "Union" if isinstance(root, Union) else "Reducer"
            each.name = each.name or f"{kind} {next(numbers)}"
        for child in operator.children:
            if not isinstance(child, MapJoin):
                walk(child, homes[child])

    for scan in scans:
        walk(scan, homes[scan])
