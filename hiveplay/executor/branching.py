"""AND, OR, IF, CASE and COALESCE on columns. Each operand is computed only for the rows that reach it."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.coercion import as_decimal, is_implicitly_convertible
from hiveplay.datatypes.ordering import equals_natively
from hiveplay.datatypes.types import VOID, DecimalType, HiveType
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import null_where, nulls
from hiveplay.vectors.indexes import TRUE, count_up, gather, is_true, where
from hiveplay.vectors.keys import groupable
from hiveplay.vectors.polars_bridge import choose

_Evaluator = Callable[[Batch], "pa.Array"]

#: Calls that can neither fail nor warn, and take less time than picking out the rows that need them.
_CHEAP_CALLS = frozenset(
    {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "and", "or", "not", "isnull", "isnotnull", "between"}
)
#: Those that cannot either, but are worth picking rows out for unless most need them.
_SAFE_CALLS = _CHEAP_CALLS | {
    "in",
    "like",
    "/",
    "%",
    "substr",
    "substring",
    "length",
    "trim",
    "upper",
    "lower",
}
#: An operand of more parts than this is worth picking them out for.
_SMALL = 32
#: With more branches, it pays to work on fewer and fewer rows.
_FEW_BRANCHES = 8
#: A ladder of cheap tests and constant answers may have so many.
_MOST_RUNGS = 40


@dataclass(frozen=True)
class Operand:
    expression: Expression
    #: The type to which `compiled` converts it.
    type: HiveType
    compiled: Callable[[Batch], pa.Array | pa.Scalar]

    @cached_property
    def is_cheap(self) -> bool:
        """Whether to compute it even for rows that do not reach it."""
        return self._only_calls(_CHEAP_CALLS) and not any(
            isinstance(part, Call) and part.type.name == "decimal" for part in self.expression.walk()
        )

    @cached_property
    def is_safe(self) -> bool:
        """Whether it may be computed for such rows."""
        return self._only_calls(_SAFE_CALLS)

    def _only_calls(self, names: Container[str]) -> bool:
        parts = list(islice(self.expression.walk(), _SMALL + 1))
        is_small = len(parts) <= _SMALL and all(_is_harmless(part, names) for part in parts)
        return is_small and _converts_harmlessly(self.expression, self.type)

    def where(self, batch: Batch, needed: pa.Array) -> pa.Array | pa.Scalar:
        """Compute it for the rows that are flagged. What the other rows get must not be used."""
        if self.is_cheap or (count := needed.true_count) == batch.length:
            return self.compiled(batch)
        if not count:
            return nulls(1, self.type)[0]
        if self.is_safe and 2 * count > batch.length:
            return self.compiled(batch)
        rows = where(needed)
        return pc.scatter(self.on_rows(batch, rows), rows, max_index=batch.length - 1)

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
    if isinstance(expression, Constant) or source == target or (source.is_numeric and target.is_floating):
        return True
    if isinstance(target, DecimalType) and (source.is_integral or isinstance(source, DecimalType)):
        return as_decimal(source).precision - as_decimal(source).scale <= target.precision - target.scale
    return source.is_integral and target.is_integral and is_implicitly_convertible(source, target)


def _is_harmless(part: Expression, names: Container[str]) -> bool:
    match part:
        case Column() | Constant():
            return True
        case Call() if part.function.is_stateful:
            return True
        case Cast(operand):
            return _converts_harmlessly(operand, part.type)
        case Call(name, operands) if name in names and is_built_in(part.function):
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
        return gather(pa.concat_arrays(self._answers), pc.inverse_permutation(pa.concat_arrays(self._rows)))


def _connective(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    is_and = call.name == "and"
    combine = pc.and_kleene if is_and else pc.or_kleene

    def evaluate(batch: Batch) -> pa.Array:
        result = operands[0].on(batch)
        for operand in operands[1:]:
            if operand.is_cheap:
                result = combine(result, operand.compiled(batch))
                continue
            undecided = pc.invert(is_true(pc.invert(result) if is_and else result))
            if not undecided.true_count:
                break
            result = combine(result, operand.where(batch, undecided))
        return result

    return evaluate


def _branches(operands: Sequence[Operand]) -> tuple[list[tuple[Operand, Operand]], Operand | None]:
    """Split `test, value, test, value, …, [default]`."""
    pairs = list(zip(operands[::2], operands[1::2], strict=False))
    return pairs, operands[-1] if len(operands) % 2 else None


def _searched_case(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    branches, default = _branches(operands)

    def evaluate_in_place(batch: Batch) -> pa.Array:
        is_open, masks, answers = pa.repeat(TRUE, batch.length), [], []
        for test, value in branches:
            masks.append(is_true(pc.and_kleene(is_open, test.where(batch, is_open))))
            answers.append(value.where(batch, masks[-1]))
            is_open = pc.and_not(is_open, masks[-1])
        result = default.where(batch, is_open) if default else nulls(1, call.type)[0]
        if len(masks) > 1 and all(isinstance(answer, pa.Scalar) for answer in (*answers, result)):
            numbers = [
                pc.multiply(mask.cast(pa.int8()), _small(place)) for place, mask in enumerate(masks, 1)
            ]
            choices = pa.concat_arrays([pa.repeat(each, 1) for each in (result, *answers)])
            return gather(choices, reduce(pc.add, numbers))
        for mask, answer in zip(masks, answers, strict=True):
            result = _either(mask, answer, result)
        return result

    def evaluate(batch: Batch) -> pa.Array:
        outcome = _Outcome(batch, call.type)
        for test, value in branches:
            if not len(outcome.open):
                break
            hits = is_true(test.on_rows(batch, outcome.open))
            outcome.settle(hits, lambda rows, value=value: value.on_rows(batch, rows))  # type: ignore[misc]
        return outcome.finish(batch, default)

    is_short = len(branches) <= _FEW_BRANCHES or (
        len(branches) <= _MOST_RUNGS
        and all(test.is_cheap and isinstance(value.expression, Constant) for test, value in branches)
        and (not default or isinstance(default.expression, Constant))
    )
    return evaluate_in_place if call.type.is_primitive and is_short else evaluate


def _either(mask: pa.Array, chosen: pa.Array | pa.Scalar, other: pa.Array | pa.Scalar) -> pa.Array:
    """Between a column and NULL no value needs copying."""
    if isinstance(chosen, pa.Array) and isinstance(other, pa.Scalar) and not other.is_valid:
        return null_where(pc.invert(mask), chosen)
    if isinstance(other, pa.Array) and isinstance(chosen, pa.Scalar) and not chosen.is_valid:
        return null_where(mask, other)
    return choose(mask, chosen, other)


def _small(number: int) -> pa.Scalar:
    return pa.scalar(number, pa.int8())


def _simple_case(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    subject = operands[0]
    branches, default = _branches(operands[1:])

    def look_up(batch: Batch) -> pa.Array:
        candidates = pa.concat_arrays([pa.repeat(test.compiled(batch), 1) for test, _ in branches])
        places = pc.index_in(subject.on(batch), candidates, skip_nulls=True).fill_null(len(branches))
        answers = [pa.repeat(value.compiled(batch), 1) for _, value in branches]
        answers.append(pa.repeat(default.compiled(batch), 1) if default else nulls(1, call.type))
        return pa.concat_arrays(answers).take(places)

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

    is_table = all(isinstance(operand.expression, Constant) for operand in operands[1:])
    return look_up if is_table and equals_natively(subject.type) and subject.type != VOID else evaluate


def _coalesce(call: Call, operands: Sequence[Operand]) -> _Evaluator:
    def evaluate(batch: Batch) -> pa.Array:
        outcome = _Outcome(batch, call.type)
        for operand in operands[:-1]:
            if not len(outcome.open):
                break
            values = operand.on_rows(batch, outcome.open)
            outcome.settle(values.is_valid(), lambda rows, values=values: values.drop_null())  # type: ignore[misc]
        return outcome.finish(batch, operands[-1])

    def evaluate_in_place(batch: Batch) -> pa.Array:
        result = operands[0].on(batch)
        for operand in operands[1:]:
            if result.null_count:
                result = pc.coalesce(result, operand.where(batch, result.is_null()))
        return result

    return evaluate_in_place if call.type.is_primitive and call.type != VOID else evaluate


BRANCHERS: dict[str, Callable[[Call, Sequence[Operand]], _Evaluator]] = {
    "and": _connective,
    "or": _connective,
    "if": _searched_case,
    "when": _searched_case,
    "case": _simple_case,
    "coalesce": _coalesce,
    "nvl": _coalesce,
}
