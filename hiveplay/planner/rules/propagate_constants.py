"""Fold constants, and write a column's value in its place wherever that is known.

Filter(a = 1) -> Select(a + 1)   becomes   Filter(a = 1) -> Select(2)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hiveplay.datatypes.types import BIGINT, DOUBLE, INT, SMALLINT, STRING, TINYINT, CharType, VarcharType
from hiveplay.plan.expressions import Cast, Column, Constant, Expression, Widening, conjuncts
from hiveplay.plan.operators import (
    Filter,
    GroupBy,
    Join,
    JoinType,
    LateralViewForward,
    Limit,
    Operator,
    ReduceSink,
    Select,
    TableScan,
    Union,
)
from hiveplay.planner.calls import FALSE, TRUE, is_call, retype
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import fold
from hiveplay.planner.graph import OperatorGraph
from hiveplay.planner.provenance import definitions

_Constants = Mapping[str, Constant]


class _ComputedKey(Constant):
    """A Group By's key that was a call. Hive folds it, but overlooks that its column is then constant."""


def propagate_constants(graph: OperatorGraph, context: PlanningContext) -> None:
    known: dict[Operator, _Constants] = {}
    for operator in graph.operators():
        known[operator] = _visit(operator, [known[parent] for parent in operator.parents])
    for operator in known:
        if isinstance(operator, Filter) and operator.predicate == TRUE:
            graph.remove(operator)


def _visit(operator: Operator, inputs: Sequence[_Constants]) -> _Constants:
    """Fold the operator's expressions, and return which of its columns are constant."""
    match operator:
        case Filter():
            predicate = fold(operator.predicate, inputs[0], is_filter=True)
            is_null = isinstance(predicate, Constant) and predicate.value is None
            # Hive learns from each conjunct, even if another is false.
            parts = conjuncts(predicate)
            if isinstance(predicate, Constant):
                parts = [fold(part, inputs[0], is_filter=True) for part in conjuncts(operator.predicate)]
            implied = _implied(parts)
            operator.predicate = FALSE.with_origin(predicate.origin) if is_null else predicate
            if isinstance(scan := operator.parent, TableScan):
                scan.constants = {**scan.constants, **implied}
            return {**inputs[0], **implied}
        case Limit() | LateralViewForward():
            return inputs[0]
        case Select(is_star=True, parents=[LateralViewForward()]):
            return {}
        case Select():
            operator.expressions = [fold(expression, inputs[0]) for expression in operator.expressions]
            return _constant_outputs(operator, {})
        case GroupBy() if operator.grouping_sets or _constant_outputs(operator, inputs[0]):
            operator.keys = [_folded_key(key, inputs[0]) for key in operator.keys]
            return _constant_outputs(operator, {})
        case ReduceSink() if _may_fold(operator) and _constant_outputs(operator, inputs[0]):
            operator.keys = [fold(key, inputs[0]) for key in operator.keys]
            operator.partition_by = [fold(key, inputs[0]) for key in operator.partition_by]
            operator.outputs = [fold(output, inputs[0]) for output in operator.outputs]
            return _constant_outputs(operator, {})
        case Join():
            values = [output.substitute(inputs[tag]) for tag, output in operator.outputs]
            return {n: v for n, v in zip(operator.names, values, strict=True) if isinstance(v, Constant)}
        case Union():
            return _common_constants(operator, inputs)
    return {}


def _constant_outputs(operator: Operator, inputs: _Constants) -> _Constants:
    values = {n: inputs.get(e.name) if isinstance(e, Column) else e for n, e in definitions(operator).items()}
    return {name: value for name, value in values.items() if type(value) is Constant}


def _folded_key(key: Expression, inputs: _Constants) -> Expression:
    folded = fold(key, inputs)
    return (
        _ComputedKey(folded.value, folded.type) if key.operands and isinstance(folded, Constant) else folded
    )


def _may_fold(sink: ReduceSink) -> bool:
    """An outer join may turn a constant into NULL."""
    child = sink.children[0]
    if isinstance(child, Join):
        return not child.is_outer and child.conditions[0].type is not JoinType.UNIQUE
    return not any(":" in name for name in sink.names)


def _common_constants(union: Union, inputs: Sequence[_Constants]) -> _Constants:
    common = {}
    for position, slot in enumerate(union.schema):
        first, *others = [
            known.get(p.schema[position].name) for p, known in zip(union.parents, inputs, strict=True)
        ]
        if first and all(other == first for other in others):
            common[slot.name] = first
    return common


def _implied(parts: Sequence[Expression]) -> _Constants:
    """Return the values that columns have in every row that passes."""
    implied = {}
    for part in parts:
        operands = (
            [_without_widening(each) for each in part.operands]
            if is_call(part, "=", "<=>")
            else part.operands
        )
        match operands if is_call(part, "=", "<=>", "isnull") else ():
            case (Column() as column,):
                implied[column.name] = Constant(None, column.type)
            case (Column() as column, Constant() as value) | (Constant() as value, Column() as column):
                if _says_the_value(value, column) and isinstance(
                    typed := retype(value, column.type), Constant
                ):
                    implied[column.name] = typed
    return implied


def _without_widening(expression: Expression) -> Expression:
    """Look through a cast that keeps different values apart."""
    match expression:
        case Widening(operand) if operand.type.name == expression.type.name:
            return operand
        case Cast(operand) if operand.type.is_integral and expression.type in (BIGINT, STRING):
            return operand
        case Cast(operand) if operand.type in (TINYINT, SMALLINT, INT) and expression.type == DOUBLE:
            return operand
    return expression


def _says_the_value(value: Constant, column: Column) -> bool:
    """A string that equals the number 1 may be '1.0'."""
    types = value.type, column.type
    if value.value is None:
        return False
    if value.type == column.type:
        return True
    is_sized = any(isinstance(type, CharType | VarcharType) for type in types)
    return all(type.is_primitive for type in types) and not is_sized and not column.type.is_text
