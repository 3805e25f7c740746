"""Finds the fields of struct columns that a scan must read, where it need not read them whole."""

from __future__ import annotations

from hiveplay.plan.expressions import Column, Expression, FieldAccess
from hiveplay.plan.operators import (
    Filter,
    GroupBy,
    LateralViewForward,
    Limit,
    Operator,
    ReduceSink,
    Select,
    TableScan,
)

_Path = tuple[str, ...]


def find_nested_paths(scan: TableScan) -> list[str]:
    if all(slot.type.is_primitive for slot in scan.schema if slot.name in scan.needed):
        return []
    paths = dict.fromkeys(path for child in scan.children for path in _read_by(child))
    shortest = [path for path in paths if not any(path[:length] in paths for length in range(1, len(path)))]
    columns = list(dict.fromkeys(path[0] for path in paths))
    return [
        ".".join(path) for path in sorted(shortest, key=lambda path: columns.index(path[0])) if len(path) > 1
    ]


def _read_by(operator: Operator) -> list[_Path]:
    """Return the parts of its input's columns that an operator reads or hands on."""
    own: list[Expression] = []
    match operator:
        case Select() if operator.is_star and isinstance(operator.children[0], GroupBy):
            return _read_by(operator.children[0])
        case Select():
            return _paths(operator.expressions)
        case ReduceSink():
            return _paths([*operator.partition_by, *operator.outputs])
        case GroupBy():
            return _paths(
                [*operator.keys, *[argument for each in operator.aggregations for argument in each.arguments]]
            )
        case Filter():
            own = [operator.predicate]
    if not isinstance(operator, Filter | Limit | LateralViewForward):
        return [(name,) for name in operator.parent.names]
    return [*[path for child in operator.children for path in _read_by(child)], *_paths(own)]


def _paths(expressions: list[Expression]) -> list[_Path]:
    paths: list[_Path] = []
    pending: list[tuple[Expression, _Path]] = [(expression, ()) for expression in reversed(expressions)]
    while pending:
        expression, fields = pending.pop()
        if expression.type.name in ("array", "map"):
            fields = ()  # Hive reads these whole.
        if isinstance(expression, Column):
            paths.append((expression.name, *fields))
        elif isinstance(expression, FieldAccess):
            pending.append((expression.operand, (expression.name.lower(), *fields)))
        else:
            pending += [(operand, ()) for operand in reversed(expression.operands)]
    return paths
