"""What Hive guesses about computed columns. It does not fetch the statistics of stored ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import TypeAlias

from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.plan.operators import Operator
from hiveplay.planner.provenance import definitions
from hiveplay.planner.statistics.widths import constant_width, object_width

#: What a row costs if no column is known.
_REFERENCE = 8


@dataclass(frozen=True)
class ColumnGuess:
    width: int
    distinct: int
    nulls: int = 0
    #: The part of `width` that is the Java string around the text.
    overhead: int = 0


Guesses: TypeAlias = Mapping[str, ColumnGuess]


def guess_outputs(operator: Operator, inputs: Guesses, rows: int) -> dict[str, ColumnGuess]:
    virtual = {slot.name for slot in operator.parent.schema if slot.is_virtual}
    guesses = {name: _guess(source, inputs, rows, virtual) for name, source in definitions(operator).items()}
    return {name: guess for name, guess in guesses.items() if guess}


def _guess(expression: Expression, inputs: Guesses, rows: int, virtual: set[str]) -> ColumnGuess | None:
    if isinstance(expression, Column):
        is_guessed = expression.name in virtual and expression.name not in inputs
        return ColumnGuess(object_width(expression.type), rows) if is_guessed else inputs.get(expression.name)
    known = as_argument(expression)
    width = constant_width(known.value, known.type) if known.is_constant else object_width(known.type)
    if isinstance(expression, Constant):
        return ColumnGuess(width, 0, rows) if expression.value is None else ColumnGuess(width, 1)
    read = [inputs[name].distinct for name in expression.column_names if name in inputs]
    return ColumnGuess(width, min(max(read), rows) if read else rows)


def merged(first: Guesses, second: Guesses) -> Guesses:
    """Of two columns with one name, the wider counts."""
    result = dict(first)
    for name, new in second.items():
        old = result.get(name)
        result[name] = _merged(old, new) if old else new
    return result


def _merged(old: ColumnGuess, new: ColumnGuess) -> ColumnGuess:
    width = max(old.width - old.overhead, new.width - new.overhead) + old.overhead
    return ColumnGuess(width, max(old.distinct, new.distinct), old.nulls + new.nulls, old.overhead)


def rescaled(guesses: Guesses, ratio: float) -> Guesses:
    return {
        name: replace(
            guess, nulls=int(ratio * guess.nulls + 0.5), distinct=ceil(min(ratio, 1) * guess.distinct)
        )
        for name, guess in guesses.items()
    }


def data_size(guesses: Guesses, rows: int) -> int:
    if not guesses:
        return rows * _REFERENCE
    return sum(guess.width * (rows - guess.nulls + 1 if guess.nulls else rows) for guess in guesses.values())
