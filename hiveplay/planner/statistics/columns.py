"""What Hive guesses about computed columns. It does not fetch the statistics of stored ones."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import TypeAlias

from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.types import BOOLEAN, HiveType
from hiveplay.java.numbers import truncate, wrap
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Cast, Column, Constant, Expression, FieldAccess
from hiveplay.planner.calls import is_call
from hiveplay.planner.statistics.widths import constant_length, stored_width, width_of_length

#: What a row costs if no column is known.
_REFERENCE = 8


@dataclass(frozen=True)
class ColumnEstimate:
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


Guesses: TypeAlias = Mapping[str, ColumnEstimate]


def guess_columns(
    sources: Mapping[str, Expression], inputs: Guesses, rows: int, virtual: Container[str]
) -> dict[str, ColumnEstimate]:
    """`virtual` names those of the input's columns that Hive guesses at although they are not computed."""
    guesses = {name: _guess(source, inputs, rows, virtual) for name, source in sources.items()}
    return {name: guess for name, guess in guesses.items() if guess}


def _guess(
    expression: Expression, inputs: Guesses, rows: int, virtual: Container[str]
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
        case Cast(Column(name) as column) if name in inputs and is_implicitly_convertible(column.type, type):
            return replace(inputs[name], type=type, length=stored_width(type))
    distinct = 2 if type == BOOLEAN else _combinations(expression, inputs) or rows
    return ColumnEstimate(type, _length(expression), min(distinct, rows))


def _length(expression: Expression) -> int:
    """Hive knows the value of a constant call, unless it takes a part out of a container."""
    known = as_argument(expression)
    if known.is_constant and not any(
        isinstance(part, FieldAccess) or is_call(part, "index") for part in expression.walk()
    ):
        return constant_length(known.value, known.type)
    return stored_width(expression.type)


def _combinations(expression: Expression, inputs: Guesses) -> int:
    """Return how many values a call has, or 0 if that is unknown. Each further column counts for less."""
    counts = sorted([inputs[name].distinct for name in expression.column_names if name in inputs])
    if not counts or not expression.is_deterministic:
        return 0
    total = counts.pop()
    for position, count in enumerate(reversed(counts), 1):
        total = int(total * count ** (0.5**position))
    return total


def merged(first: Guesses, second: Guesses) -> Guesses:
    """Of two columns with one name, the first one's type counts, and the greater length."""
    result = {**second, **first}
    for name in first.keys() & second.keys():
        old, new = first[name], second[name]
        result[name] = ColumnEstimate(
            old.type, max(old.length, new.length), max(old.distinct, new.distinct), old.nulls + new.nulls
        )
    return result


def rescaled(guess: ColumnEstimate, ratio: float) -> ColumnEstimate:
    return replace(guess, nulls=int(ratio * guess.nulls + 0.5), distinct=ceil(min(ratio, 1) * guess.distinct))


def data_size(guesses: Guesses, rows: int) -> int:
    if not guesses:
        return rows * _REFERENCE
    return sum(
        width_of_length(guess.type, int(guess.length)) * (rows - guess.nulls + 1 if guess.nulls else rows)
        for guess in guesses.values()
    )
