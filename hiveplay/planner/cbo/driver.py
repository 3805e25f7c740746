"""Applies rewrites to a logical plan until none changes it, as Calcite's `HepPlanner` does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from types import UnionType
from typing import Any, NamedTuple, TypeAlias

from hiveplay.plan.logical import Node
from hiveplay.planner.cbo.builder import rebuilt
from hiveplay.planner.context import PlanningContext

#: Is shown each change: the rewrite's name, and the part of the plan before and after.
Listener: TypeAlias = Callable[[str, Node, Node], None]

#: Two rewrites may undo each other's work. Each keeps the rows, so it is safe to stop between them.
_MOST_CHANGES_IN_PLACE = 100


class Rewrite(NamedTuple):
    """`apply` returns a node with the same rows, whose outputs match by position, or None to leave it be."""

    apply: Callable[[Any, PlanningContext], Node | None]
    #: The kind of node that it is offered. Without one, it is offered the whole plan, once.
    kind: type[Node] | UnionType | None = None
    #: The setting that must be true for Hive to run it.
    switch: str | None = None
    #: Whether the generator needs it, rather than only gaining by it.
    is_required: bool = False
    #: Whether it meets a node before that node's inputs. It then stands alone in its phase.
    is_top_down: bool = False

    @property
    def name(self) -> str:
        return self.apply.__name__.replace("_", " ")


def rewritten(
    root: Node, rewrites: Sequence[Rewrite], context: PlanningContext, listener: Listener | None
) -> Node:
    """Work from the scans up. At a node the first rewrite that applies wins, and its result starts anew."""
    settled: set[Node] = set()
    by_kind: dict[type[Node], list[Rewrite]] = {}

    def changed(node: Node, offered: Sequence[Rewrite]) -> Node | None:
        for rewrite in offered:
            if (result := rewrite.apply(node, context)) and result is not node:
                if listener:
                    listener(rewrite.name, node, result)
                return result
        return None

    def visit(node: Node) -> Node:
        for turn in count():
            if node in settled:
                break
            node = rebuilt(node, [visit(each) for each in node.inputs])
            if (kind := type(node)) not in by_kind:
                by_kind[kind] = [each for each in rewrites if each.kind and issubclass(kind, each.kind)]
            result = changed(node, by_kind[kind]) if turn < _MOST_CHANGES_IN_PLACE else None
            if not result:
                settled.add(node)
            node = result or node
        return node

    def descend(node: Node) -> Node:
        while isinstance(node, rewrites[0].kind or ()) and (result := changed(node, rewrites)):
            node = result
        return rebuilt(node, [descend(each) for each in node.inputs])

    if rewrites[0].is_top_down:
        return descend(root)
    return visit(root) if rewrites[0].kind else changed(root, rewrites) or root
