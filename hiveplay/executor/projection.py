"""Computes columns without decoding their dictionaries, where that can be done."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.evaluation import Compiler, Evaluator
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.dictionaries import Encoded, Stored
from hiveplay.vectors.indexes import ZERO, repeated

Projector: TypeAlias = Callable[[Batch], Stored]

#: These neither fail nor warn, so they may see values that no row has. Each gives NULL for NULL.
_ON_DICTIONARIES = frozenset(
    {"=", "<>", "<", "<=", ">", ">=", "in", "between", "like"}
    | {"substr", "substring", "upper", "lower", "trim", "length"}
)


def projector(compiler: Compiler, expression: Expression, target: HiveType | None = None) -> Projector:
    """Like `compiler.column`, but the result may be encoded."""
    if isinstance(expression, Column) and target in (None, expression.type):
        name = expression.name
        return lambda batch: batch.stored[name]
    if expression.is_constant and not expression.type.is_primitive:
        return _repeating(compiler.column(expression, target))
    return _Projector(compiler, expression, target or expression.type)


def _repeating(constant: Evaluator) -> Projector:
    """Arrow repeats a nested value far more slowly than it takes one."""
    return lambda batch: constant(Batch({}, 1)).take(repeated(ZERO, batch.length))


def project(batch: Batch, projectors: Mapping[str, Projector]) -> Batch:
    return batch.with_columns({name: compute(batch) for name, compute in projectors.items()})


class _Projector:
    """Computes the calls on one encoded text column once for each value of its dictionary."""

    def __init__(self, compiler: Compiler, expression: Expression, target: HiveType) -> None:
        self._compiler, self._expression, self._target = compiler, expression, target
        self._plain = compiler.column(expression, target)
        #: By the columns that are encoded: the calls on them by new names, and the rest of the expression.
        self._variants: dict[frozenset[str], tuple[dict[str, tuple[Call, Evaluator]], Projector]] = {}

    def __call__(self, batch: Batch) -> Stored:
        stored = batch.stored
        encoded = frozenset([n for n in self._expression.column_names if isinstance(stored.get(n), Encoded)])
        if not encoded:
            return self._plain(batch)
        if encoded not in self._variants:
            self._variants[encoded] = self._split(encoded)
        calls, rest = self._variants[encoded]
        columns = dict(stored)
        for name, (call, compute) in calls.items():
            if (result := _on_dictionary(call, compute, columns)) is None:
                return self._plain(batch)
            columns[name] = result
        return rest(batch.with_columns(columns))

    def _split(self, encoded: frozenset[str]) -> tuple[dict[str, tuple[Call, Evaluator]], Projector]:
        calls: dict[str, tuple[Call, Evaluator]] = {}

        def replace(part: Expression) -> Expression:
            name = _only_text_column(part)
            if name is None or not (name in encoded or name in calls):
                return part
            assert isinstance(part, Call)
            calls[name := f"{name} {hash(part)}"] = part, self._compiler.column(part)
            return Column(name, part.type)

        rest = self._expression.rewrite(replace, in_constants=False)
        if not calls or not rest.is_deterministic:
            return {}, self._plain
        is_whole = isinstance(rest, Column) and rest.type == self._target
        return calls, projector(self._compiler, rest) if is_whole else self._compiler.column(
            rest, self._target
        )


def _only_text_column(part: Expression) -> str | None:
    """Return the column of a harmless call whose other operands are constants."""
    if not (isinstance(part, Call) and part.name in _ON_DICTIONARIES and builtin(part.name) is part.function):
        return None
    pairs = zip(part.operands, part.bound.takes, strict=True)
    match [(operand, type) for operand, type in pairs if not isinstance(operand, Constant)]:
        case [(Column(name) as column, type)] if column.type.is_text and type.is_text:
            return name if column is part.operands[part.name == "between"] else None
    return None


def _on_dictionary(call: Call, compute: Evaluator, columns: Mapping[str, Stored]) -> Encoded | None:
    (name,) = call.column_names
    column = columns[name]
    values = column.dictionary.values
    derived = column.dictionary.derived(
        call, len(column), lambda: compute(Batch({name: values}, len(values)))
    )
    return Encoded(derived, column.indexes) if derived else None
