"""Arrow kernels: quick equivalents of the functions' Python definitions.

A kernel gets one argument for each operand, already converted to the type that the call takes. Each is an
array, or a scalar where the operand is constant, and at least one is an array. It returns an array of the
call's type, or None to decline the batch, which the Python definition then computes. A kernel never raises.
"""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from hiveplay.datatypes.types import VOID, HiveType
from hiveplay.errors import HiveError

# Each of these modules registers its kernels.
from hiveplay.executor.kernels import comparisons, containers, dates, documents, numbers, patterns, strings  # noqa: F401
from hiveplay.executor.kernels.casts import choose_cast
from hiveplay.executor.kernels.distinct import once_per_value
from hiveplay.executor.kernels.registry import CALL_KERNELS, TABLE_KERNELS, Kernel, TableKernel
from hiveplay.functions.decoding import DECODING_FUNCTIONS
from hiveplay.functions.definitions import TableFunction
from hiveplay.functions.registry import builtin
from hiveplay.plan.expressions import Call
from hiveplay.vectors.stray_bytes import may_have_strays

__all__ = ["Kernel", "TableKernel", "call_kernel", "cast_kernel", "table_kernel"]

#: These go by a string's bytes, which are not those that Arrow sees if some are strays.
_BYTEWISE = frozenset({"<", "<=", ">", ">=", "between", "greatest", "least", "reverse"})


def call_kernel(call: Call) -> Kernel | None:
    # A user's function may bear the name of a built-in one.
    if builtin(call.name) is not call.function or VOID in (call.type, *call.bound.takes):
        return None
    choose = CALL_KERNELS.get(call.name)
    kernel = choose(call) if choose else None
    if kernel and (call.name in DECODING_FUNCTIONS or call.name in _BYTEWISE):
        kernel = _declining_strays(kernel)
    return _first_of(kernel, once_per_value(call))


def cast_kernel(source: HiveType, target: HiveType) -> Kernel | None:
    """Return the equivalent of `datatypes.casts.converter(source, target)`."""
    return _first_of(choose_cast(source, target))


def table_kernel(function: TableFunction, takes: Sequence[HiveType]) -> TableKernel | None:
    choose = TABLE_KERNELS.get(function.name)
    return choose(takes) if choose and builtin(function.name) is function else None


def _declining_strays(kernel: Kernel) -> Kernel:
    def run(*arguments: pa.Array | pa.Scalar) -> pa.Array | None:
        columns = [pa.repeat(each, 1) if isinstance(each, pa.Scalar) else each for each in arguments]
        return None if any(map(may_have_strays, columns)) else kernel(*arguments)

    return run


def _first_of(*candidates: Kernel | None) -> Kernel | None:
    """Return a kernel that tries each in turn. An error declines, so that the definition words it."""
    kernels = [kernel for kernel in candidates if kernel]

    def run(*arguments: pa.Array | pa.Scalar) -> pa.Array | None:
        for kernel in kernels:
            try:
                if (result := kernel(*arguments)) is not None:
                    return result
            except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, HiveError):
                continue
        return None

    return run if kernels else None
