"""Kernels register here, under the name of their function."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

from hiveplay.plan.expressions import Call

Kernel: TypeAlias = Callable[..., "pa.Array | None"]
#: Takes arrays only. Gives the index of each output row's input row, ascending, and the output columns.
TableKernel: TypeAlias = Callable[..., "tuple[pa.Array, list[pa.Array]] | None"]
#: Looks at a call's types and constants, and returns a kernel if it has one for them.
Chooser: TypeAlias = Callable[[Call], "Kernel | None"]

CALL_KERNELS: dict[str, Chooser] = {}


def kernel(*names: str) -> Callable[[Chooser], Chooser]:
    def register(choose: Chooser) -> Chooser:
        CALL_KERNELS.update(dict.fromkeys(names, choose))
        return choose

    return register
