"""Finds which fields of structs and keys of maps a plan reads, so that a page can leave the others out.

Hive's own pruning (`TableScan.nested_paths`) is too coarse for that: it reads a map, or a struct that
crosses a shuffle, whole.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

from hiveplay.datatypes.types import STRING, ArrayType, Field, HiveType, MapType, StructType, Value
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Call, Column, Constant, Expression, FieldAccess
from hiveplay.plan.flow import Flow
from hiveplay.tracing.events import Cell

#: Each path is the indexes of fields and the keys of maps that lead to a part. Arrays add nothing to it.
Paths: TypeAlias = set[tuple[Hashable, ...]]
#: An expression, and the parts of its value that are used.
_Use: TypeAlias = tuple[Expression, Paths]

_WHOLE: Paths = {()}


class UsedParts:
    def __init__(self, flow: Flow) -> None:
        self._used: dict[ops.Operator, defaultdict[str, Paths]] = {
            operator: defaultdict(set) for operator in flow.operators
        }
        for operator in reversed(flow.operators):
            if isinstance(operator, ops.Join):
                self._add(operator, _whole(operator.residual))
            for tag, feeder in enumerate(flow.feeders[operator]):
                self._add(feeder, _uses(operator, tag, feeder, self._used[operator]))

    def _add(self, operator: ops.Operator, uses: Iterable[_Use]) -> None:
        for name, paths in _columns(uses):
            self._used[operator][name] |= paths

    def of(self, operator: ops.Operator, cells: Mapping[str, Cell]) -> dict[str, Cell]:
        """Return columns of an operator's output, with "…" for unused fields, and without unused keys."""
        used = self._used[operator]
        return {
            name: Cell(
                cell.label, _shown_type(cell.type, used[name]), _shown(cell.value, cell.type, used[name])
            )
            for name, cell in cells.items()
        }


def _whole(expressions: Iterable[Expression]) -> list[_Use]:
    return [(expression, _WHOLE) for expression in expressions]


def _uses(operator: ops.Operator, tag: int, feeder: ops.Operator, used: Mapping[str, Paths]) -> list[_Use]:
    """Return what an operator reads of its input `tag`, given what is used of its own output."""
    columns: list[Expression] = [slot.column for slot in feeder.schema]
    by_name: list[_Use] = [(slot.column, used[slot.name]) for slot in feeder.schema]

    def by_position(expressions: list[Expression], first: int = 0) -> list[_Use]:
        return [(each, used[name]) for each, name in zip(expressions, operator.names[first:], strict=False)]

    match operator:
        case ops.Select():
            return by_position(operator.expressions)
        case ops.Filter():
            return [*by_name, (operator.predicate, _WHOLE)]
        case ops.Limit() | ops.Forward() | ops.LateralViewForward():
            return by_name
        case ops.HashTableSink() | ops.FileSink(destination=ops.ToNextStage()):
            return by_name
        case ops.IntermediateScan():
            return by_position([slot.column for slot in feeder.parent.schema])
        case ops.Union():
            return by_position(columns)
        case ops.LateralViewJoin():
            return by_position(columns, len(operator.schema) - len(columns) if tag else 0)
        case ops.ReduceSink():
            return by_position(operator.outputs) + _whole([*operator.keys, *operator.partition_by])
        case ops.Join():
            outputs = zip(operator.names, operator.outputs, strict=True)
            tests = _whole([*operator.keys[tag], *[test for _, test in operator.filters[tag]]])
            return tests + [(value, used[name]) for name, (side, value) in outputs if side == tag]
        case ops.GroupBy():
            return _whole([*operator.keys, *[a for each in operator.aggregations for a in each.arguments]])
        case ops.PTF():
            arguments = [a for call in (*operator.calls, *operator.offsets) for a in call.arguments]
            return by_name + _whole([*operator.partition_by, *operator.order_by, *arguments])
        case ops.UDTF() if operator.function.name.endswith("explode") and columns[0].type.name == "array":
            return [(columns[0], used[operator.names[-1]])]
    return _whole(columns)


def _columns(uses: Iterable[_Use]) -> Iterator[tuple[str, Paths]]:
    pending = list(uses)
    while pending:
        expression, paths = pending.pop()
        match expression:
            case Column(name):
                yield name, paths
            case FieldAccess(struct, index):
                pending.append((struct, {(index, *path) for path in _with_own_value(expression, paths)}))
            case Call("index", (array, position)) if isinstance(array.type, ArrayType):
                pending += [(array, _with_own_value(expression, paths)), (position, _WHOLE)]
            case Call("index", (entries, Constant(key))):
                pending.append((entries, {(key, *path) for path in _with_own_value(expression, paths)}))
            case Call("isnull" | "isnotnull", (tested,)):
                pending.append((tested, _with_own_value(tested, set())))
            case _:
                pending += _whole(expression.operands)


def _with_own_value(expression: Expression, paths: Paths) -> Paths:
    """What is computed shows, if only whether it is NULL. `...` is a path that leads to no part."""
    return _WHOLE if expression.type.is_primitive else paths | {(...,)}


def _below(paths: Paths, step: Hashable) -> Paths:
    return {path[1:] for path in paths if path[:1] == (step,)}


def _below_any_key(paths: Paths) -> Paths:
    return {path[1:] for path in paths if path != (...,)}


def _shown_type(type: HiveType, paths: Paths) -> HiveType:
    match type:
        case _ if () in paths:
            return type
        case ArrayType():
            return ArrayType(_shown_type(type.element, paths))
        case MapType():
            return MapType(type.key, _shown_type(type.value, _below_any_key(paths)))
        case StructType():
            fields = [(field, _below(paths, index)) for index, field in enumerate(type.fields)]
            return StructType(
                tuple([Field(f.name, _shown_type(f.type, below) if below else STRING) for f, below in fields])
            )
    return type


def _shown(value: Value, type: HiveType, paths: Paths) -> Value:
    match type:
        case _ if value is None or () in paths:
            return value
        case ArrayType():
            return [_shown(element, type.element, paths) for element in value]
        case MapType():
            inner = _below_any_key(paths)
            return {key: _shown(each, type.value, inner) for key, each in value.items() if _below(paths, key)}
        case StructType():
            parts = [
                (each, type.fields[index].type, _below(paths, index)) for index, each in enumerate(value)
            ]
            return tuple([_shown(each, own, below) if below else "…" for each, own, below in parts])
    return value
