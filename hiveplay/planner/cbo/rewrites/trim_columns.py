"""Drop the columns that nothing reads, and the aggregates too (Calcite's `RelFieldTrimmer`).

Each scan gets a Project of the columns that are read of it. A DISTINCT over rows that are unique goes.
"""

from __future__ import annotations

from collections.abc import Set

from hiveplay.datatypes.types import INT
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import columns_in
from hiveplay.plan.logical import Aggregate, Filter, Join, Node, Project, Scan, Sort, Union
from hiveplay.planner.calls import ZERO
from hiveplay.planner.cbo.builder import selected
from hiveplay.planner.cbo.properties import is_unique
from hiveplay.planner.context import PlanningContext


def trim_columns(root: Node, context: PlanningContext) -> Node:
    return _trimmed(root, root.names)


def _trimmed(node: Node, needed: Set[str]) -> Node:
    """Return a node with at least one column, and the `needed` ones under their names and in their order."""
    match node:
        case Scan():
            columns = tuple([column for column in node.columns if column.name in needed])
            return Project(node, columns, columns) if columns else _one_column(node)
        case Project():
            pairs = [pair for pair in zip(node.values, node.columns, strict=True) if pair[1].name in needed]
            values = tuple([value for value, _ in pairs])
            below = _trimmed(node.input, set(columns_in(values)))
            if not pairs:
                return _one_column(below)
            return node.but(input=below, values=values, columns=tuple([column for _, column in pairs]))
        case Sort(limit=0, offset=0):
            return node.but(input=_trimmed(node.input, needed | set(columns_in(node.expressions))), keys=())
        case Filter() | Sort() | Join():
            read = needed | set(columns_in(node.expressions))
            return node.with_inputs([_trimmed(each, each.names & read) for each in node.inputs])
        case Union():
            kept = [n for n, column in enumerate(node.columns) if column.name in needed] or [
                len(node.columns) - 1
            ]
            wanted = [[branch.outputs[position] for position in kept] for branch in node.branches]
            branches = [
                selected(_trimmed(branch, {column.name for column in columns}), columns)
                for branch, columns in zip(node.branches, wanted, strict=True)
            ]
            return node.but(
                branches=tuple(branches), columns=tuple([node.columns[position] for position in kept])
            )
        case Aggregate():
            return _aggregate(node, needed)
    return node  # Hive trims nothing below a table function.


def _one_column(node: Node) -> Node:
    return node if len(node.outputs) == 1 else Project(node, (ZERO,), (Attribute(INT, "0"),))


def _aggregate(node: Aggregate, needed: Set[str]) -> Node:
    """The arguments of the aggregates that go are still read below."""
    below = _trimmed(node.input, set(columns_in(node.expressions)))
    calls = [each for each, result in zip(node.calls, node.results, strict=True) if result.name in needed]
    keys = node.columns[: len(node.keys)]
    if keys and not calls and not node.sets and is_unique(below, set(columns_in(node.keys))):
        return Project(below, node.keys, keys)
    columns = (*keys, *[column for column in node.columns[len(keys) :] if column.name in needed])
    return node.but(input=below, calls=tuple(calls), columns=columns)
