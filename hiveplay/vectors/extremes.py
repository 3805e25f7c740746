"""The least or the greatest value of a column. Arrow finds that quickly only among integers."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.fixed_point import scaled, unscaled
from hiveplay.vectors.indexes import gather, where
from hiveplay.vectors.late_libraries import POLARS
from hiveplay.vectors.polars_bridge import to_series

_SAMPLE_ROWS = 256
#: Polars saves 10 ns for each string.
_LOADING_ROWS = 20_000_000


def extreme_of(function: str, column: pa.Array) -> pa.Array:
    """Return the "min" or the "max" as a column of one value. There must be no NaN."""
    type = column.type
    if type in (pa.string(), pa.binary()) and POLARS.repays(len(column), _LOADING_ROWS):
        return pa.array([getattr(to_series(column), function)()], type)
    if (integers := unscaled(column, 2**63)) is not None:
        return scaled(extreme_of(function, integers), type)
    if pa.types.is_floating(type):
        column = _contenders(function, column)
    return pa.repeat(pc.call_function(function, [column]), 1)


def _contenders(function: str, numbers: pa.Array) -> pa.Array:
    """Keep the numbers that are no worse than the best of a sample."""
    sample = gather(numbers, pa.arange(0, len(numbers), len(numbers) // _SAMPLE_ROWS + 1))
    best = pc.call_function(function, [sample])
    is_good = (pc.less_equal if function == "min" else pc.greater_equal)(numbers, best)
    return gather(numbers, where(is_good)) if 0 < 2 * is_good.true_count < len(numbers) else numbers
