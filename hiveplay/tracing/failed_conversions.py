"""Finds the values that an expression loses by converting them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression


def failed_conversions(
    expression: Expression, row: Mapping[str, Value]
) -> Iterator[tuple[Value, HiveType, HiveType]]:
    """Yield each constant, and each value of `row`, that becomes NULL, with its type and the one wanted."""
    for part in expression.walk():
        targets = part.bound.takes if isinstance(part, Call) else [part.type] * isinstance(part, Cast)
        for operand, target in zip(part.operands, targets, strict=False):
            if operand.type != target and isinstance(operand, Column | Constant):
                value = row.get(operand.name) if isinstance(operand, Column) else operand.value
                if value is not None and converter(operand.type, target)(value) is None:
                    yield value, operand.type, target
