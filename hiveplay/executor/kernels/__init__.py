"""Arrow kernels: quick equivalents of the functions' Python definitions.

A kernel gets one argument for each operand, already converted to the type that the call takes. Each is an
array, or a scalar where the operand is constant, and at least one is an array. It returns an array of the
call's type, or None to decline the batch, which the Python definition then computes. A kernel never raises.
"""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.types import HiveType
from hiveplay.executor.kernels.registry import CALL_KERNELS, Kernel, TableKernel
from hiveplay.functions.definitions import TableFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call

__all__ = ["Kernel", "TableKernel", "call_kernel", "cast_kernel", "table_kernel"]


def call_kernel(call: Call) -> Kernel | None:
    choose = CALL_KERNELS.get(call.name)
    # A user's function may bear the name of a built-in one.
    return choose(call) if choose and builtin(call.name) is call.function else None


def cast_kernel(source: HiveType, target: HiveType) -> Kernel | None:
    """Return the equivalent of `datatypes.casts.converter(source, target)`."""
    return None


def table_kernel(function: TableFunction, takes: Sequence[HiveType]) -> TableKernel | None:
    return None
