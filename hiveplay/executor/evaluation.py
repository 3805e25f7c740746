"""Turns an expression into a function from a batch to a column.

A call runs as an Arrow kernel where there is one, and otherwise as its Python definition. So do all calls on
a few rows, for which the kernels are not even loaded. What occurs several times is computed once for a batch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.conf.limits import TEXT_LENGTH
from hiveplay.datatypes.casts import cast_detour, converter, identity
from hiveplay.datatypes.types import ArrayType, HiveType, Value
from hiveplay.executor import cancellation
from hiveplay.executor.branching import BRANCHERS, Operand
from hiveplay.executor.kernels.fallback import row_by_row, values_of
from hiveplay.executor.kernels.generators import choose_generator, is_repeatable
from hiveplay.executor.kernels.registry import ARROW_ERRORS, Datum
from hiveplay.executor.observer import Observer
from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction
from hiveplay.functions.registry import is_built_in
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess, MacroFunction
from hiveplay.vectors.batch import Batch
from hiveplay.vectors.columns import arrow_type, offsets_of, to_array, to_scalar
from hiveplay.vectors.dictionaries import Encoded, Stored
from hiveplay.vectors.indexes import repeated
from hiveplay.vectors.text_conversion import FEW

#: Gives an array, or a scalar that stands for every row.
_Compiled = Callable[[Batch], "pa.Array | pa.Scalar"]
_Encoder = Callable[[Batch], Encoded | None]
Evaluator = Callable[[Batch], "pa.Array"]

#: The most bytes that Arrow adds to a string.
_BOOKKEEPING = 16
_FEW_FOR_DICTIONARIES = 256


def evaluate(expression: Expression, batch: Batch) -> pa.Array:
    return Compiler().column(expression)(batch)


class Compiler:
    """Compiles the expressions of one task."""

    def __init__(self, observer: Observer | None = None) -> None:
        self._observer = observer
        self._latest: dict[tuple[Expression, HiveType], _Latest] = {}

    def column(self, expression: Expression, target: HiveType | None = None) -> Evaluator:
        """Return a function that computes `expression`, converted to `target` if there is one."""
        compiled = self._converted(expression, target or expression.type, expression)
        empty = pa.nulls(0, arrow_type(target or expression.type))

        def evaluate(batch: Batch) -> pa.Array:
            if not batch.length:
                return empty
            result = compiled(batch)
            return repeated(result, batch.length) if isinstance(result, pa.Scalar) else result

        return evaluate

    def stored(self, expression: Expression, target: HiveType | None = None) -> Callable[[Batch], Stored]:
        """Like `column`, but the result may be encoded."""
        plain = self.column(expression, target)
        if target not in (None, expression.type) or not _reads_one_column(expression):
            return plain
        encode = self._on_dictionary(expression)
        return lambda batch: plain(batch) if (encoded := encode(batch)) is None else encoded

    def _on_dictionary(self, expression: Expression) -> _Encoder:
        (name,) = expression.column_names
        encoders: list[_Encoder] = []

        def encode(batch: Batch) -> Encoded | None:
            if batch.length < _FEW_FOR_DICTIONARIES or not isinstance(batch.stored[name], Encoded):
                return None
            if not encoders:
                from hiveplay.executor.dictionary_evaluation import OnDictionary

                encoders.append(
                    OnDictionary(expression, self._observer, lambda o: Compiler(o).column(expression))
                )
            return encoders[0](batch)

        return encode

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
                probe = self._observer.probe(expression) if self._observer else None
                return partial(_probed, probe, self._call(expression)) if probe else self._call(expression)
        raise TypeError(f"{type(expression).__name__} cannot be computed")

    def _converted(self, operand: Expression, target: HiveType, where: Expression) -> _Compiled:
        source = operand.type
        convert = identity if source == target else converter(source, target)
        if isinstance(operand, Constant):
            constant = to_scalar(convert(operand.value), target)
            return lambda batch: constant
        compiled = self._compile(operand)
        if _reads_one_column(operand) and (where is operand or not _reads_one_column(where)):
            compiled = partial(_decoded_or_plain, self._on_dictionary(operand), compiled)
        compiled = self._shared(operand, source, compiled)
        if convert is identity and arrow_type(source) == arrow_type(target):
            return compiled
        apply = _Function(
            BoundScalar((source,), target, convert), partial(_cast_kernel, source, target)
        ).apply
        observer = self._observer

        def converted(batch: Batch) -> pa.Array | pa.Scalar:
            before = compiled(batch)
            after = apply([before], batch.length)
            if observer and not isinstance(before, pa.Scalar):
                observer.converted(where, operand, target, before, after)
            return after

        return self._shared(operand, target, converted)

    def _shared(self, expression: Expression, type: HiveType, compiled: _Compiled) -> _Compiled:
        """Let all occurrences of an expression, as one type, use the first one's values for a batch."""
        if not expression.is_deterministic or (isinstance(expression, Column) and type == expression.type):
            return compiled
        latest = self._latest.setdefault((expression, type), _Latest())
        latest.uses += 1
        return partial(latest.get, compiled)

    def _call(self, call: Call) -> _Compiled:
        # `rand(seed)` keeps its generator in its binding, and starts anew in each task as it does in Hive.
        bound = call.bound if call.function.is_deterministic else bind(call.function, call.operands)
        pairs = list(zip(call.operands, bound.takes, strict=True))
        operands = [self._converted(operand, target, call) for operand, target in pairs]
        if (branch := BRANCHERS.get(call.name)) and is_built_in(call.function):
            return branch(call, [Operand(e, t, c) for (e, t), c in zip(pairs, operands, strict=True)])
        if isinstance(call.function, MacroFunction):
            return _expanded(call.function, operands)
        if bound.is_lazy:
            return lambda batch: _call_lazily(bound, operands, batch)
        if not call.function.is_deterministic and not (is_built_in(call.function) and is_repeatable(call)):
            if is_built_in(call.function) and (generate := choose_generator(call)):
                return lambda batch: generate(batch.length)
            return lambda batch: row_by_row(bound, [operand(batch) for operand in operands], batch.length)
        apply = _Function(bound, partial(_call_kernel, call)).apply
        return lambda batch: apply([operand(batch) for operand in operands], batch.length)


class _Latest:
    """An expression's values for the batch that is being worked on, kept only if it has several uses."""

    def __init__(self) -> None:
        self.uses = 0
        self._known: tuple[Batch, Datum] | None = None

    def get(self, compiled: _Compiled, batch: Batch) -> Datum:
        if self.uses == 1:
            return compiled(batch)
        if not (known := self._known) or known[0] is not batch:
            self._known = known = batch, compiled(batch)
        return known[1]


class _Function:
    """Applies a deterministic function to arguments that are already of the types that it takes."""

    def __init__(self, bound: BoundScalar, load: Callable[[], Callable[..., pa.Array] | None]) -> None:
        self._bound = bound
        self._load = load

    @cached_property
    def _kernel(self) -> Callable[..., pa.Array] | None:
        return self._load()

    def apply(self, arguments: list[Datum], length: int) -> Datum:
        is_constant = all(isinstance(argument, pa.Scalar) for argument in arguments)
        is_little = length < FEW and all(type.is_primitive for type in self._bound.takes)
        result = None
        if not (is_constant or is_little) and self._kernel:
            with suppress(*ARROW_ERRORS):
                result = self._kernel(*arguments)
        if result is None:
            result = row_by_row(self._bound, arguments, 1 if is_constant else length)
        # A value that doubles at each step would soon fill the memory.
        if result.get_total_buffer_size() > TEXT_LENGTH.maximum:
            TEXT_LENGTH.check(result.nbytes // max(len(result), 1) - _BOOKKEEPING)
        return result[0] if is_constant else result


def _reads_one_column(expression: Expression) -> bool:
    is_computed = bool(expression.operands) and expression.is_deterministic
    return is_computed and expression.type.is_primitive and len(expression.column_names) == 1


def _decoded_or_plain(encode: _Encoder, compiled: _Compiled, batch: Batch) -> Datum:
    encoded = encode(batch)
    return compiled(batch) if encoded is None else encoded.decoded()


def _probed(probe: Callable[[Batch], None], compiled: _Compiled, batch: Batch) -> Datum:
    probe(batch)
    return compiled(batch)


def _call_kernel(call: Call) -> Callable[..., pa.Array]:
    from hiveplay.executor.kernels.selection import column_function

    return column_function(call)


def _cast_kernel(source: HiveType, target: HiveType) -> Callable[..., pa.Array] | None:
    from hiveplay.vectors.casts import choose_cast

    return choose_cast(source, target)


def _expanded(macro: MacroFunction, operands: Sequence[_Compiled]) -> _Compiled:
    """No observer sees the body, whose columns are not the query's."""
    body = Compiler().column(macro.body)

    def compute(batch: Batch) -> pa.Array:
        arguments = [operand(batch) for operand in operands]
        columns = [
            pa.repeat(each, batch.length) if isinstance(each, pa.Scalar) else each for each in arguments
        ]
        return body(Batch(dict(zip(macro.parameters, columns, strict=True)), batch.length))

    return compute


def _call_lazily(bound: BoundScalar, operands: Sequence[_Compiled], batch: Batch) -> pa.Array:
    def thunk(operand: _Compiled, type: HiveType, row: Batch) -> Callable[[], Value]:
        return lambda: values_of(operand(row), type, 0, 1)[0]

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
