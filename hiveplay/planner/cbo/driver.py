"""Applies rewrites to a logical plan until none changes it, as Calcite's `HepPlanner` does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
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

    def meets(self, kinds: Iterable[type[Node]]) -> bool:
        """Whether it would be offered anything in a plan of these kinds of node."""
        return not self.kind or any(map(issubclass, kinds, repeat(self.kind)))


def rewritten(
    root: Node, rewrites: Sequence[Rewrite], context: PlanningContext, listener: Listener | None
) -> Node:
    driver = _Driver(rewrites, context, listener)
    if rewrites[0].is_top_down:
        return driver.top_down(root)
    return driver.bottom_up(root) if rewrites[0].kind else driver.changed(root, rewrites) or root


class _Driver:
    def __init__(
        self, rewrites: Sequence[Rewrite], context: PlanningContext, listener: Listener | None
    ) -> None:
        self._rewrites, self._context, self._listener = rewrites, context, listener
        self._settled: set[Node] = set()
        self._by_kind: dict[type[Node], list[Rewrite]] = {}

    def changed(self, node: Node, offered: Sequence[Rewrite]) -> Node | None:
        for rewrite in offered:
            if (result := rewrite.apply(node, self._context)) and result is not node:
                if self._listener:
                    self._listener(rewrite.name, node, result)
                return result
        return None

    def bottom_up(self, node: Node) -> Node:
        """At a node the first rewrite that applies wins, and its result starts anew."""
        settled, changes = self._settled, 0
        while node not in settled:
            if not settled.issuperset(node.inputs):
                node = rebuilt(node, [self.bottom_up(each) for each in node.inputs])
            if (kind := type(node)) not in self._by_kind:
                self._by_kind[kind] = [r for r in self._rewrites if r.kind and issubclass(kind, r.kind)]
            offered = self._by_kind[kind]
            if offered and changes < _MOST_CHANGES_IN_PLACE and (result := self.changed(node, offered)):
                node, changes = result, changes + 1
            else:
                settled.add(node)
        return node

    def top_down(self, node: Node) -> Node:
        while isinstance(node, self._rewrites[0].kind or ()) and (
            result := self.changed(node, self._rewrites)
        ):
            node = result
        return rebuilt(node, [self.top_down(each) for each in node.inputs])
