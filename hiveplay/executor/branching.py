"""AND, OR, IF, CASE and COALESCE on columns. Each operand is computed only for the rows that reach it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import HiveType
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import nulls
from hiveplay.vectors.indexes import count_up, is_true
from hiveplay.vectors.keys import groupable

_Evaluator = Callable[[Batch], "pa.Array"]

#: Calls that cannot fail, and take less time than picking out the rows that need them.
_HARMLESS_CALLS = frozenset(
    {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "and", "or", "not", "isnull", "isnotnull", "between"}
)
#: An operand of more parts than this is worth picking them out for.
_SMALL = 32


@dataclass(frozen=True)
class Operand:
    expression: Expression
    #: The type to which `compiled` converts it.
    type: HiveType
    compiled: Callable[[Batch], pa.Array | pa.Scalar]

    @cached_property
    def is_harmless(self) -> bool:
        """Whether it may be computed for rows that do not reach it."""
        parts = list(islice(self.expression.walk(), _SMALL + 1))
        is_cheap = len(parts) <= _SMALL and all(map(_is_harmless, parts))
        return is_cheap and _converts_harmlessly(self.expression, self.type)

    def on(self, batch: Batch) -> pa.Array:
        result = self.compiled(batch)
        return pa.repeat(result, batch.length) if isinstance(result, pa.Scalar) else result

    def on_rows(self, batch: Batch, rows: pa.Array) -> pa.Array:
        """Compute it for the rows at these ascending indexes."""
        return self.on(batch if len(rows) == batch.length else self.narrowed(batch).take(rows))

    def narrowed(self, batch: Batch) -> Batch:
        """Drop the columns that it does not read, unless finding those out takes longer than copying them."""
        is_worthwhile = batch.length * len(batch.columns) > 1000 and len(batch.columns) > 1
        return batch.only(self.expression.column_names) if is_worthwhile else batch


def _converts_harmlessly(expression: Expression, target: HiveType) -> bool:
    """Text that is no number draws a warning, which a guard in front of the conversion should prevent."""
    source = expression.type
    return isinstance(expression, Constant) or source == target or (source.is_numeric and target.is_floating)


def _is_harmless(part: Expression) -> bool:
    match part:
        case Column() | Constant():
            return True
        case Call() if part.function.is_stateful:
            return True
        case Cast(operand):
            return _converts_harmlessly(operand, part.type)
        case Call(name, operands) if name in _HARMLESS_CALLS and part.type.name != "decimal":
            return all(map(_converts_harmlessly, operands, part.bound.takes))
    return False


class _Outcome:
    """Collects the answers of a batch's rows, which branch after branch takes from those still open."""

    def __init__(self, batch: Batch, type: HiveType) -> None:
        self.open = count_up(batch.length)
        self._type = type
        self._rows: list[pa.Array] = []
        self._answers: list[pa.Array] = []

    def settle(self, hits: pa.Array, answer: Callable[[pa.Array], pa.Array]) -> None:
        """Close the open rows that `hits` marks, with what `answer` gives for their indexes."""
        if hits.true_count:
            self._rows.append(self.open.filter(hits))
            self._answers.append(answer(self._rows[-1]))
            self.open = self.open.filter(pc.invert(hits))

    def finish(self, batch: Batch, default: Operand | None) -> pa.Array:
        if len(self.open):
            self._rows.append(self.open)
            rest = default.on_rows(batch, self.open) if default else nulls(len(self.open), self._type)
            self._answers.append(rest)
        if len(self._answers) == 1:
            return self._answers[0]
        return pa.concat_arrays(self._answers).take(pc.inverse_permutation(pa.concat_arrays(self._rows)))


def _connective(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    is_and = call.name == "and"
    combine = pc.and_kleene if is_and else pc.or_kleene

    def evaluate(batch: Batch) -> pa.Array:
        result = operands[0].on(batch)
        for operand in operands[1:]:
            if operand.is_harmless:
                result = combine(result, operand.on(batch))
                continue
            undecided = pc.invert(is_true(pc.invert(result) if is_and else result))
            if not undecided.true_count:
                break
            answers = operand.on(operand.narrowed(batch).filter(undecided))
            result = pc.replace_with_mask(result, undecided, combine(result.filter(undecided), answers))
        return result

    return evaluate


def _branches(operands: Sequence[Operand]) -> tuple[list[tuple[Operand, Operand]], Operand | None]:
    """Split `test, value, test, value, …, [default]`."""
    pairs = list(zip(operands[::2], operands[1::2], strict=False))
    return pairs, operands[-1] if len(operands) % 2 else None


def _searched_case(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    branches, default = _branches(operands)

    def evaluate_all(batch: Batch) -> pa.Array:
        result = default.on(batch) if default else nulls(batch.length, call.type)
        for test, value in reversed(branches):
            result = pc.if_else(is_true(test.on(batch)), value.compiled(batch), result)
        return result

    def evaluate(batch: Batch) -> pa.Array:
        outcome = _Outcome(batch, call.type)
        for test, value in branches:
            if not len(outcome.open):
                break
            hits = is_true(test.on_rows(batch, outcome.open))
            outcome.settle(hits, lambda rows, value=value: value.on_rows(batch, rows))  # type: ignore[misc]
        return outcome.finish(batch, default)

    is_simple = call.type.is_primitive and len(branches) <= 8
    return evaluate_all if is_simple and all(operand.is_harmless for operand in operands) else evaluate


def _simple_case(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    subject = operands[0]
    branches, default = _branches(operands[1:])

    def evaluate(batch: Batch) -> pa.Array:
        outcome = _Outcome(batch, call.type)
        subjects = groupable(subject.on(batch), subject.type)
        for candidate, value in branches:
            if not len(outcome.open):
                break
            candidates = groupable(candidate.on_rows(batch, outcome.open), candidate.type)
            hits = is_true(pc.equal(subjects.take(outcome.open), candidates))
            outcome.settle(hits, lambda rows, value=value: value.on_rows(batch, rows))  # type: ignore[misc]
        return outcome.finish(batch, default)

    return evaluate


def _coalesce(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    def evaluate(batch: Batch) -> pa.Array:
        outcome = _Outcome(batch, call.type)
        for operand in operands[:-1]:
            if not len(outcome.open):
                break
            values = operand.on_rows(batch, outcome.open)
            outcome.settle(values.is_valid(), lambda rows, values=values: values.drop_null())  # type: ignore[misc]
        return outcome.finish(batch, operands[-1])

    if call.type.is_primitive and all(operand.is_harmless for operand in operands[1:]):
        return lambda batch: pc.coalesce(*[operand.compiled(batch) for operand in operands])
    return evaluate


BRANCHERS: dict[str, Callable[[Call, Sequence[Operand]], _Evaluator]] = {
    "and": _connective,
    "or": _connective,
    "if": _searched_case,
    "when": _searched_case,
    "case": _simple_case,
    "coalesce": _coalesce,
    "nvl": _coalesce,
}
