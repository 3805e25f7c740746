"""The kernel of last resort: call the definition once for each distinct value of its only varying argument.

Dates, codes and categories repeat so much that this beats most kernels that could be written for them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import Value
from hiveplay.executor import cancellation
from hiveplay.executor.kernels.registry import Datum, Kernel
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import map_distinct, to_scalar, to_values
from hiveplay.vectors.text_conversion import FEW


def by_definition(call: Call, given: Sequence[Value]) -> Callable[[pa.Array], pa.Array]:
    """Return what computes a call for the values of its first operand that its kernel leaves over."""

    def compute(value: Value) -> Value:
        cancellation.check()
        return call.bound.evaluate(value, *given)

    return lambda values: map_distinct(values, call.bound.takes[0], call.type, compute)


def once_per_value(call: Call) -> Kernel | None:
    bound = call.bound
    if not call.function.is_deterministic or bound.is_lazy:
        return None

    def run(*arguments: Datum) -> pa.Array | None:
        varying = [place for place, argument in enumerate(arguments) if isinstance(argument, pa.Array)]
        place, values = varying[0], arguments[varying[0]]
        if len(varying) > 1 or len(values) < FEW or not bound.takes[place].is_primitive:
            return None
        fixed = [
            None if argument is values else to_values(pa.repeat(argument, 1), type)[0]
            for argument, type in zip(arguments, bound.takes, strict=True)
        ]
        before, after, evaluate = fixed[:place], fixed[place + 1 :], bound.evaluate
        if not bound.accepts_nulls and None in before + after:
            return None

        def compute(value: Value) -> Value:
            cancellation.check()
            return evaluate(*before, value, *after)

        result = map_distinct(values, bound.takes[place], call.type, compute)
        if bound.accepts_nulls and values.null_count:
            return pc.if_else(values.is_null(), to_scalar(evaluate(*fixed), call.type), result)
        return result

    return run
