"""Turns an expression into a function from a batch to a column.

A call runs as an Arrow kernel where there is one, and otherwise as its Python definition, row by row.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.conf.limits import TEXT_LENGTH
from hiveplay.datatypes.casts import cast_detour, converter, identity
from hiveplay.datatypes.types import ArrayType, HiveType, Value
from hiveplay.executor import cancellation
from hiveplay.executor.branching import BRANCHERS, Operand
from hiveplay.executor.kernels import Kernel, call_kernel, cast_kernel
from hiveplay.executor.observer import Observer
from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import arrow_type, offsets_of, to_array, to_scalar, to_values

#: Gives an array, or a scalar that stands for every row.
_Compiled = Callable[[Batch], "pa.Array | pa.Scalar"]
Evaluator = Callable[[Batch], "pa.Array"]

#: How many rows Python works through between two looks at whether the task is cancelled.
_STRIDE = 2048
#: The most bytes that Arrow adds to a string.
_BOOKKEEPING = 16


def evaluate(expression: Expression, batch: Batch) -> pa.Array:
    return Compiler().column(expression)(batch)


class Compiler:
    """Compiles the expressions of one task."""

    def __init__(self, observer: Observer | None = None) -> None:
        self._observer = observer

    def column(self, expression: Expression, target: HiveType | None = None) -> Evaluator:
        """Return a function that computes `expression`, converted to `target` if there is one."""
        compiled = self._converted(expression, target or expression.type, expression)
        empty = pa.nulls(0, arrow_type(target or expression.type))

        def evaluate(batch: Batch) -> pa.Array:
            if not batch.length:
                return empty
            result = compiled(batch)
            return pa.repeat(result, batch.length) if isinstance(result, pa.Scalar) else result

        return evaluate

    def columns(self, expressions: Sequence[Expression], targets: Sequence[HiveType]) -> list[Evaluator]:
        return [self.column(e, target) for e, target in zip(expressions, targets, strict=True)]

    def _compile(self, expression: Expression) -> _Compiled:
        match expression:
            case Column(name):
                return lambda batch: batch.columns[name]
            case Cast(operand):
                if (detour := cast_detour(operand.type, expression.type)) != operand.type:
                    operand = Cast(operand, detour)
                return self._converted(operand, expression.type, expression)
            case FieldAccess(operand, index):
                struct = self.column(operand)
                pick = _field_of_each if isinstance(operand.type, ArrayType) else _field
                return lambda batch: pick(struct(batch), index)
            case Call():
                return self._call(expression)
        raise TypeError(f"{type(expression).__name__} cannot be computed")

    def _converted(self, operand: Expression, target: HiveType, where: Expression) -> _Compiled:
        source = operand.type
        convert = identity if source == target else converter(source, target)
        if isinstance(operand, Constant):
            constant = to_scalar(convert(operand.value), target)
            return lambda batch: constant
        compiled = self._compile(operand)
        if convert is identity and arrow_type(source) == arrow_type(target):
            return compiled
        apply = _Function(BoundScalar((source,), target, convert), cast_kernel(source, target)).apply
        observer = self._observer

        def converted(batch: Batch) -> pa.Array | pa.Scalar:
            before = compiled(batch)
            after = apply([before], batch.length)
            if observer and not isinstance(before, pa.Scalar):
                observer.converted(where, operand, target, before, after)
            return after

        return converted

    def _call(self, call: Call) -> _Compiled:
        # `rand(seed)` keeps its generator in its binding, and starts anew in each task as it does in Hive.
        bound = call.bound if call.function.is_deterministic else bind(call.function, call.operands)
        pairs = list(zip(call.operands, bound.takes, strict=True))
        operands = [self._converted(operand, target, call) for operand, target in pairs]
        if (branch := BRANCHERS.get(call.name)) and builtin(call.name).bind is call.function.bind:  # type: ignore[union-attr]
            return branch(call, [Operand(e, t, c) for (e, t), c in zip(pairs, operands, strict=True)])
        if bound.is_lazy:
            return lambda batch: _call_lazily(bound, operands, batch)
        apply = _Function(bound, call_kernel(call), call.function.is_deterministic).apply
        return lambda batch: apply([operand(batch) for operand in operands], batch.length)


class _Function:
    """Applies a function to arguments that are already of the types that it takes."""

    def __init__(self, bound: BoundScalar, kernel: Kernel | None, is_deterministic: bool = True) -> None:
        self._bound = bound
        self._kernel = kernel
        self._is_deterministic = is_deterministic

    def apply(self, arguments: list[pa.Array | pa.Scalar], length: int) -> pa.Array | pa.Scalar:
        is_constant = self._is_deterministic and all(isinstance(a, pa.Scalar) for a in arguments)
        result = (
            self._kernel(*arguments) if self._kernel and self._is_deterministic and not is_constant else None
        )
        if result is None:
            result = self._map(arguments, 1 if is_constant else length)
        # A value that doubles at each step would soon fill the memory.
        TEXT_LENGTH.check(result.nbytes // max(len(result), 1) - _BOOKKEEPING)
        return result[0] if is_constant else result

    def _map(self, arguments: Sequence[pa.Array | pa.Scalar], length: int) -> pa.Array:
        bound, parts = self._bound, []
        function = bound.evaluate
        skips_nulls = not bound.accepts_nulls and any(_has_nulls(argument) for argument in arguments)
        for start in range(0, length, _STRIDE):
            cancellation.check()
            count = min(_STRIDE, length - start)
            columns = [_values(a, type, start, count) for a, type in zip(arguments, bound.takes, strict=True)]
            rows = zip(*columns, strict=True) if columns else repeat((), count)
            if skips_nulls:
                results = [None if None in row else function(*row) for row in rows]
            else:
                results = [function(*row) for row in rows]
            parts.append(to_array(results, bound.returns))
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)


def _has_nulls(argument: pa.Array | pa.Scalar) -> bool:
    return not argument.is_valid if isinstance(argument, pa.Scalar) else bool(argument.null_count)


def _values(argument: pa.Array | pa.Scalar, type: HiveType, start: int, count: int) -> list[Value]:
    if isinstance(argument, pa.Scalar):
        return to_values(pa.repeat(argument, 1), type) * count
    return to_values(argument.slice(start, count), type)


def _call_lazily(bound: BoundScalar, operands: Sequence[_Compiled], batch: Batch) -> pa.Array:
    def thunk(operand: _Compiled, type: HiveType, row: Batch) -> Callable[[], Value]:
        return lambda: _values(operand(row), type, 0, 1)[0]

    pairs, results = list(zip(operands, bound.takes, strict=True)), []
    for row in batch.slices(1):
        cancellation.check()
        results.append(bound.evaluate(*[thunk(operand, type, row) for operand, type in pairs]))
    return to_array(results, bound.returns)


def bind(function: ScalarFunction, operands: Sequence[Expression]) -> BoundScalar:
    return function.bind(
        [Argument(o.type, True, o.value) if isinstance(o, Constant) else Argument(o.type) for o in operands]
    )


def _field(structs: pa.Array, index: int) -> pa.Array:
    return pc.struct_field(structs, [index])


def _field_of_each(lists: pa.Array, index: int) -> pa.Array:
    sizes = pc.list_value_length(lists).fill_null(0).cast(pa.int64())
    offsets = offsets_of(sizes).cast(pa.int32())
    return pa.ListArray.from_arrays(offsets, _field(lists.flatten(), index), mask=lists.is_null())
