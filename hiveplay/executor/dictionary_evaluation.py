"""Computes an expression of one encoded text column once for each value of its dictionary.

A dictionary may hold values that no row has, and does not tell how many rows have each. So an expression
that fails on one of them, might draw a warning or calls a user's function goes back to the rows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import DOUBLE, HiveType
from hiveplay.errors import CancelledError, HiveError
from hiveplay.executor.observer import Observer
from hiveplay.plan.expressions import Call, Expression, calls_only_built_ins
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.dictionaries import Encoded

#: Doubles hold every integer up to this.
_EXACT_DOUBLES = 2.0**53


class _NeedsRows(Exception):
    pass


class _Wary(Observer):
    """Stops at whatever the run's own observer would have to see row by row."""

    def __init__(self, observer: Observer | None) -> None:
        self._observer = observer

    def converted(
        self, where: Expression, operand: Expression, target: HiveType, before: pa.Array, after: pa.Array
    ) -> None:
        is_inexact = target == DOUBLE and (pc.max(pc.abs(after)).as_py() or 0) >= _EXACT_DOUBLES
        if is_inexact or after.null_count > before.null_count:
            raise _NeedsRows

    def probe(self, call: Call) -> None:
        if self._observer and self._observer.probe(call):
            raise _NeedsRows


class OnDictionary:
    def __init__(
        self,
        expression: Expression,
        observer: Observer | None,
        compile: Callable[[Observer], Callable[[Batch], pa.Array]],
    ) -> None:
        self._expression = expression
        (self._name,) = expression.column_names
        self._compile = partial(compile, _Wary(observer))
        self._compute: Callable[[Batch], pa.Array] | None = None
        self._has_given_up = bool(observer and observer.sees_everything)

    def __call__(self, batch: Batch) -> Encoded | None:
        column = batch.stored[self._name]
        assert isinstance(column, Encoded)
        values, indexes = column.dictionary.values, column.indexes
        if self._has_given_up or values.type != pa.string():
            return None
        key = self._expression, bool(indexes.null_count)
        try:
            derived = column.dictionary.derived(key, len(column), lambda: self._on(values, key[1]))
        except CancelledError:
            raise
        except (HiveError, _NeedsRows):
            self._has_given_up = True
            return None
        if derived is None:
            return None
        return Encoded(derived, indexes.cast(pa.int32()).fill_null(len(values)) if key[1] else indexes)

    def _on(self, values: pa.Array, adds_null: bool) -> pa.Array:
        values = pa.concat_arrays([values, pa.nulls(1, values.type)]) if adds_null else values
        if not self._compute:
            if not calls_only_built_ins(self._expression):
                raise _NeedsRows
            self._compute = self._compile()
        return self._compute(Batch({self._name: values}, len(values)))
