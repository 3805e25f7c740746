"""Hive's estimates of columns, and how it derives those of an expression from its input's."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from math import ceil
from typing import NamedTuple, TypeAlias

from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.types import HiveType
from hiveplay.java.numbers import truncate, wrap
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess, Widening
from hiveplay.planner.calls import COMPARISONS, is_call
from hiveplay.planner.statistics.widths import constant_length, stored_width, width_of_length

#: What a row costs if no column is known.
_REFERENCE = 8
_TESTS = "and or not between isnull isnotnull istrue isnottrue isfalse isnotfalse array_contains"
#: The functions whose number of different results Hive knows.
_MOST_VALUES = {
    **dict.fromkeys([*COMPARISONS, *_TESTS.split(), "is distinct from"], 2),
    **dict.fromkeys(["month", "day", "dayofmonth"], 31),
    **dict.fromkeys(["minute", "second"], 60),
    **{"year": 20, "weekofyear": 52, "dayofweek": 7, "hour": 24, "add_months": 250},
}


class ColumnEstimate(NamedTuple):
    type: HiveType
    #: Characters for text, and otherwise bytes.
    length: float
    distinct: int
    nulls: int = 0
    #: The least and the greatest value of a number, or of a date in days since 1970.
    range: tuple[float, float] | None = None
    trues: int = 0
    falses: int = 0
    #: Whether the figures are Hive's stand-ins for statistics that are not stored.
    is_estimated: bool = False
    is_primary_key: bool = False

    @property
    def span(self) -> int | None:
        """The width of the range, in Java's longs."""
        return self.range and wrap(as_long(self.range[1]) - as_long(self.range[0]), 64)


def as_long(number: float) -> int:
    return number if isinstance(number, int) else truncate(number, 64)


ColumnEstimates: TypeAlias = Mapping[str, ColumnEstimate]


def estimate_columns(
    sources: Mapping[str, Expression], inputs: ColumnEstimates, rows: int, virtual: Container[str]
) -> dict[str, ColumnEstimate]:
    """`virtual` names those of the input's columns that Hive guesses at if it has no statistics of them."""
    columns = {name: _estimate(source, inputs, rows, virtual) for name, source in sources.items()}
    return {name: column for name, column in columns.items() if column}


def _estimate(
    expression: Expression, inputs: ColumnEstimates, rows: int, virtual: Container[str]
) -> ColumnEstimate | None:
    type = expression.type
    match expression:
        case Column(name):
            return inputs.get(name) or (
                ColumnEstimate(type, stored_width(type), rows) if name in virtual else None
            )
        case Constant(value):
            length = constant_length(value, type)
            return ColumnEstimate(type, length, 0, rows) if value is None else ColumnEstimate(type, length, 1)
        case Widening(operand):
            return _estimate(operand, inputs, rows, virtual)
        case Cast(Column(name) as column) if name in inputs and is_implicitly_convertible(column.type, type):
            return inputs[name]._replace(type=type, length=stored_width(type))
    return ColumnEstimate(type, _length(expression), min(_distinct(expression, inputs, rows), rows))


def _length(expression: Expression) -> int:
    """Hive knows the value of a constant call, unless it takes a part out of a container."""
    known = as_argument(expression)
    if known.is_constant and not any(
        isinstance(part, FieldAccess) or is_call(part, "index") for part in expression.walk()
    ):
        return constant_length(known.value, known.type)
    return stored_width(expression.type)


def _distinct(expression: Expression, inputs: ColumnEstimates, rows: int) -> int:
    if isinstance(expression, Call) and expression.name in _MOST_VALUES:
        return _MOST_VALUES[expression.name]
    counts = [inputs[name].distinct for name in expression.column_names if name in inputs]
    follows_columns = not isinstance(expression, FieldAccess) and expression.is_deterministic
    return decayed_product(counts) if counts and follows_columns else rows


def decayed_product(counts: Iterable[int]) -> int:
    """Return the distinct values of several columns together. Each further column counts for less."""
    total, *others = sorted(counts, reverse=True)
    for position, count in enumerate(others, 1):
        total = int(total * count ** (0.5**position))
    return total


def merged(first: ColumnEstimates, second: ColumnEstimates) -> ColumnEstimates:
    """Of two columns with one name, the first one's type counts, and the greater length."""
    result = {**second, **first}
    for name in first.keys() & second.keys():
        old, new = first[name], second[name]
        result[name] = old._replace(
            length=max(old.length, new.length),
            distinct=max(old.distinct, new.distinct),
            nulls=old.nulls + new.nulls,
        )
    return result


def rescaled(column: ColumnEstimate, ratio: float) -> ColumnEstimate:
    return column._replace(
        nulls=int(ratio * column.nulls + 0.5), distinct=ceil(min(ratio, 1) * column.distinct)
    )


def data_size(columns: ColumnEstimates, rows: int) -> int:
    if not columns:
        return rows * _REFERENCE
    return sum(
        width_of_length(column.type, int(column.length + 0.5)) * (rows - column.nulls + bool(column.nulls))
        for column in columns.values()
    )
