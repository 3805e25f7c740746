"""Walks over the expressions of a syntax tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from hiveplay.syntax import tree


def children(node: tree.Expression) -> list[tree.Expression]:
    """A subquery's own expressions belong to another query block, and are not among them."""
    match node:
        case tree.Call(over=tree.Window() as window):
            return [*node.arguments, *window_expressions(window)]
        case tree.Call():
            return node.arguments
        case tree.Dot(base=operand) | tree.Cast(operand=operand):
            return [operand]
        case tree.Subquery() if node.operand:
            return [node.operand]
    return []


def window_expressions(window: tree.Window) -> list[tree.Expression]:
    return [*window.partition_by, *[key.expression for key in window.order_by]]


def descendants(
    nodes: Iterable[tree.Expression], stop: Callable[[tree.Expression], bool] = lambda node: False
) -> Iterator[tree.Expression]:
    """Yield the nodes and those inside them, left to right, but nothing inside one at which to `stop`."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not stop(node):
            pending.extend(reversed(children(node)))


def subqueries_in(nodes: Iterable[tree.Expression]) -> list[tree.Subquery]:
    return [node for node in descendants(nodes) if isinstance(node, tree.Subquery)]


def and_parts(condition: tree.Expression | None) -> list[tree.Expression]:
    if isinstance(condition, tree.Call) and condition.name == "and":
        return condition.arguments
    return [condition] if condition else []


def is_equality(node: tree.Expression) -> bool:
    return isinstance(node, tree.Call) and node.name in ("=", "==", "<=>") and len(node.arguments) == 2


class Fingerprints:
    """Numbers expressions so that two get the same number if they are written alike.

    That is how Hive matches a select item with a GROUP BY key: `f(t.a)` is not `f(a)`, nor `"x"` `'x'`.
    """

    def __init__(self) -> None:
        self._of_node: dict[tree.Expression, int] = {}
        self._of_shape: dict[object, int] = {}

    def __call__(self, node: tree.Expression) -> int:
        if node not in self._of_node:
            shape = (_head(node), *[self.__call__(child) for child in children(node)])
            self._of_node[node] = self._of_shape.setdefault(shape, len(self._of_shape))
        return self._of_node[node]


def _head(node: tree.Expression) -> object:
    match node:
        case tree.Literal():
            return node.type, repr(node.value), node.span.text.startswith('"')
        case tree.Name():
            return node.name
        case tree.Dot():
            return ".", node.field.name
        case tree.Star():
            return "*", node.qualifier
        case tree.Cast():
            return node.type
        case tree.Call(over=tree.Window() as window):
            orders = tuple((key.descending, key.nulls_first) for key in window.order_by)
            return node.name, node.distinct, len(node.arguments), window.base, orders, repr(window.frame)
        case tree.Call():
            return node.name, node.distinct
    return node
