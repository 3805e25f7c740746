"""What is certain of a node's rows, whatever the data. A table's RELY constraints are taken on trust."""

from __future__ import annotations

from collections.abc import Callable, Set
from functools import wraps
from typing import TypeVar

from hiveplay.plan.expressions import Column
from hiveplay.plan.logical import Aggregate, Binary, Filter, Join, Node, Project, Scan, Sort
from hiveplay.plan.operators import JoinType
from hiveplay.planner.cbo.conditions import column_pair, tests_of

_Value = TypeVar("_Value")


def per_node(function: Callable[[Node], _Value]) -> Callable[[Node], _Value]:
    """Keep the result with the node, which never changes."""
    key = f"_{function.__name__}"

    @wraps(function)
    def cached(node: Node) -> _Value:
        known: dict[str, _Value] = node.__dict__
        if key not in known:
            known[key] = function(node)
        return known[key]

    return cached


def _reliable(scan: Scan, *kinds: str) -> list[set[str]]:
    """Return the attributes of each of the table's RELY constraints of these kinds."""
    names = dict(zip(scan.fields, scan.columns, strict=True))
    constraints = [
        each for each in (scan.table.constraints if scan.table else ()) if each.rely and each.kind in kinds
    ]
    return [
        {names[name].name for name in each.columns}
        for each in constraints
        if names.keys() >= set(each.columns)
    ]


@per_node
def never_null(node: Node) -> frozenset[str]:
    match node:
        case Scan():
            return frozenset(name for names in _reliable(node, "NOT NULL", "PRIMARY KEY") for name in names)
        case Filter() | Sort():
            return never_null(node.input)
        case Project() | Aggregate():
            below = never_null(node.input)
            passed = (
                [n for n, v in node.definitions.items() if isinstance(v, Column) and v.name in below]
                if below
                else []
            )
            counts = zip(node.results, node.calls, strict=True) if isinstance(node, Aggregate) else ()
            if isinstance(node, Aggregate) and len(node.key_columns) > len(node.keys):
                passed.append(node.key_columns[-1].name)
            return frozenset([*passed, *[result.name for result, each in counts if each.is_never_null]])
        case Binary():
            left = frozenset() if pads_left(node.type) else never_null(node.left)
            return left | never_null(node.right) if node.type in (JoinType.INNER, JoinType.RIGHT) else left
    return frozenset()


def pads_left(type: JoinType) -> bool:
    return type in (JoinType.RIGHT, JoinType.FULL)


def pads_right(type: JoinType) -> bool:
    return type in (JoinType.LEFT, JoinType.FULL)


def is_unique(node: Node, names: Set[str]) -> bool:
    """Whether no two rows agree in all the named columns."""
    match node:
        case Scan():
            nullable = names - never_null(node)  # UNIQUE allows many NULLs.
            return any(
                key <= names and not key & nullable for key in _reliable(node, "PRIMARY KEY", "UNIQUE")
            )
        case Sort() if node.limit is not None and node.limit <= 1:
            return True
        case Filter() | Sort():
            return is_unique(node.input, names)
        case Project():
            values = [node.definitions[name] for name in names]
            return is_unique(node.input, {value.name for value in values if isinstance(value, Column)})
        case Aggregate():
            return not node.sets and all(key.name in names for key in node.key_columns)
        case Join(type=JoinType.SEMI):
            return is_unique(node.left, names)
        case Join(type=JoinType.INNER | JoinType.LEFT | JoinType.RIGHT):
            sides = [is_unique(each, names & each.names) for each in node.inputs]
            return any(sides) and (all(sides) or matches_once(node, sides.index(True)))
    return False


def matches_once(join: Join, side: int) -> bool:
    """Whether each row of that input comes out at most once, and is never padded."""
    if (pads_left, pads_right)[side](join.type):
        return False
    pairs = [pair for test in tests_of(join.condition) if (pair := column_pair(test, join))]
    return is_unique(
        join.inputs[1 - side], {pair[1 - side].name for pair in pairs if pair[0].type == pair[1].type}
    )
