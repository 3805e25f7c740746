"""Kernels register here, under the name of their function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import HiveType, Value
from hiveplay.plan.expressions import Call, Constant

Datum: TypeAlias = "pa.Array | pa.Scalar"
Kernel: TypeAlias = Callable[..., "pa.Array | None"]
#: Takes arrays only. Gives the index of each output row's input row, ascending, and the output columns.
TableKernel: TypeAlias = Callable[..., "tuple[pa.Array, list[pa.Array]] | None"]
#: Looks at a call's types and constants, and returns a kernel if it has one for them.
Chooser: TypeAlias = Callable[[Call], "Kernel | None"]
TableChooser: TypeAlias = Callable[[Sequence[HiveType]], "TableKernel | None"]

CALL_KERNELS: dict[str, Chooser] = {}
TABLE_KERNELS: dict[str, TableChooser] = {}


def kernel(*names: str) -> Callable[[Chooser], Chooser]:
    def register(choose: Chooser) -> Chooser:
        CALL_KERNELS.update(dict.fromkeys(names, choose))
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


def known_constants(call: Call) -> list[Value] | None:
    """Return the operands after the first, or None unless all are constant and not NULL."""
    values = constants(call)
    return None if values is None or None in values else values


def as_arrays(*arguments: Datum) -> list[pa.Array]:
    length = next(len(argument) for argument in arguments if isinstance(argument, pa.Array))
    return [
        argument if isinstance(argument, pa.Array) else pa.repeat(argument, length) for argument in arguments
    ]
