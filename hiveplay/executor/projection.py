"""Computes columns without decoding their dictionaries, where that can be done."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.evaluation import Compiler, Evaluator
from hiveplay.plan.expressions import Column, Expression
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.dictionaries import Stored
from hiveplay.vectors.indexes import ZERO, repeated

Projector: TypeAlias = Callable[[Batch], Stored]


def projector(compiler: Compiler, expression: Expression, target: HiveType | None = None) -> Projector:
    """Like `compiler.column`, but the result may be encoded."""
    if isinstance(expression, Column) and target in (None, expression.type):
        name = expression.name
        return lambda batch: batch.stored[name]
    if expression.is_constant and not expression.type.is_primitive:
        return _repeating(compiler.column(expression, target))
    return compiler.stored(expression, target)


def _repeating(constant: Evaluator) -> Projector:
    """Arrow repeats a nested value far more slowly than it takes one."""
    return lambda batch: constant(Batch({}, 1)).take(repeated(ZERO, batch.length))


def project(batch: Batch, projectors: Mapping[str, Projector]) -> Batch:
    return batch.with_columns({name: compute(batch) for name, compute in projectors.items()})
