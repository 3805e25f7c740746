"""Kernels register here, under the name of their function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Call, Constant
from hiveplay.vectors.indexes import repeated

Datum: TypeAlias = "pa.Array | pa.Scalar"
#: With these a kernel declines.
ARROW_ERRORS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError)


class Partial(NamedTuple):
    """A kernel's answer that leaves some rows to the function's definition."""

    values: pa.Array
    #: True for those rows. None if there are none.
    is_odd: pa.Array | None


Answer: TypeAlias = "pa.Array | Partial | None"
Kernel: TypeAlias = Callable[..., Answer]
#: Takes arrays only. Gives the index of each output row's input row, ascending, and the output columns.
TableKernel: TypeAlias = Callable[..., "tuple[pa.Array, list[pa.Array]] | None"]
#: Gives so many values of a function that has no varying argument.
Generator: TypeAlias = Callable[[int], "pa.Array"]
#: Looks at a call's types and constants, and returns a kernel if it has one for them.
Chooser: TypeAlias = Callable[[Call], "Kernel | None"]
TableChooser: TypeAlias = Callable[[Sequence[HiveType]], "TableKernel | None"]

#: A function's choosers are asked in turn, until one has a kernel.
CALL_KERNELS: dict[str, list[Chooser]] = {}
TABLE_KERNELS: dict[str, TableChooser] = {}
#: The functions whose kernels cost several times more than finding their first argument's distinct values.
COSTLY: set[str] = set()


def kernel(*names: str, is_costly: bool = False) -> Callable[[Chooser], Chooser]:
    def register(choose: Chooser) -> Chooser:
        for name in names:
            CALL_KERNELS.setdefault(name, []).append(choose)
        COSTLY.update(names if is_costly else ())
        return choose

    return register


def table_kernel(name: str) -> Callable[[TableChooser], TableChooser]:
    return lambda choose: TABLE_KERNELS.setdefault(name, choose)


def constants(call: Call, start: int = 1) -> list[Value] | None:
    """Return the operands from `start` on as the function gets them, or None unless all are constant."""
    values = []
    for operand, type in zip(call.operands[start:], call.bound.takes[start:], strict=True):
        if not isinstance(operand, Constant):
            return None
        values.append(converter(operand.type, type)(operand.value))
    return values


def known_constants(call: Call, start: int = 1) -> list[Value] | None:
    """Like `constants`, but None if any is NULL too."""
    values = constants(call, start)
    return None if values is None or None in values else values


def constant_at(call: Call, place: int) -> Value:
    """Return an operand as the function gets it, or None unless it is constant."""
    operand = call.operands[place]
    return (
        converter(operand.type, call.bound.takes[place])(operand.value)
        if isinstance(operand, Constant)
        else None
    )


def as_arrays(*arguments: Datum) -> list[pa.Array]:
    length = next(len(argument) for argument in arguments if isinstance(argument, pa.Array))
    return [
        argument if isinstance(argument, pa.Array) else repeated(argument, length) for argument in arguments
    ]


def either(*flags: pa.Array | None) -> pa.Array | None:
    """Combine several reasons for rows to be odd."""
    found = None
    for flag in flags:
        found = flag if found is None else found if flag is None else pc.or_kleene(found, flag)
    return found
