"""Columns as NumPy's arrays and back, without a copy.

NumPy does the work on integers that Arrow lacks or does slowly: scattering, hashing, sorting and flags.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

if TYPE_CHECKING:
    from numpy.typing import NDArray

Numbers: TypeAlias = "NDArray[Any]"


@cache
def _dtype(type: pa.DataType) -> str:
    if pa.types.is_decimal(type):
        return f"V{type.byte_width}"
    kind = "f" if pa.types.is_floating(type) else "u" if pa.types.is_unsigned_integer(type) else "i"
    return f"{kind}{type.byte_width}"


def to_numbers(column: pa.Array) -> Numbers:
    """Return the values of a column of fixed width, not to be written to. A NULL's place holds anything."""
    import numpy as np

    return np.frombuffer(
        column.buffers()[1] or b"", _dtype(column.type), len(column), column.offset * column.type.byte_width
    )


def to_flags(flags: pa.Array) -> Numbers:
    """Like `to_numbers`, for booleans."""
    import numpy as np

    first, skipped = divmod(flags.offset, 8)
    bits = np.frombuffer(flags.buffers()[1], np.uint8, offset=first)
    return np.unpackbits(bits, count=skipped + len(flags), bitorder="little")[skipped:].view(np.bool_)


def from_numbers(numbers: Numbers, type: pa.DataType, valid: Numbers | None = None) -> pa.Array:
    """Return a column that is NULL where `valid` is false. The numbers must be as wide as the type."""
    import numpy as np

    bits = None if valid is None else from_flags(valid).buffers()[1]
    values = pa.py_buffer(np.ascontiguousarray(numbers).view(np.uint8))
    return pa.Array.from_buffers(type, len(numbers), [bits, values])


def from_flags(flags: Numbers) -> pa.Array:
    import numpy as np

    return pa.Array.from_buffers(
        pa.bool_(), len(flags), [None, pa.py_buffer(np.packbits(flags, bitorder="little"))]
    )
