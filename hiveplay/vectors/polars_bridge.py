"""Polars, for the few things that it does much faster than Arrow.

Importing it takes as long as the rest of a cold start, so it is loaded only for work that repays that. What
runs on it must give exactly the answer of the code that runs otherwise.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import pyarrow as pa

from hiveplay.conf import process
from hiveplay.vectors.columns import contiguous

if TYPE_CHECKING:
    import polars as pl

#: Below this many rows, the call itself costs more than it saves.
_FEW_ROWS = 2048
_FEW_BYTES = 1 << 20
_SCANNED_ROWS = 1_000_000

#: What Polars would have saved so far, as a share of the time that its import takes.
_missed = 0.0


def repays(rows: int, loading_rows: int) -> bool:
    """Return whether Polars should work on `rows` rows, where `loading_rows` make up for its import."""
    return rows >= (min(_FEW_ROWS, loading_rows) if "polars" in sys.modules else loading_rows)


def repays_by_now(rows: int, loading_rows: int) -> bool:
    """Like `repays`, for work that comes in batches: the rows of the earlier ones count too."""
    global _missed
    if rows < _FEW_ROWS:
        return False
    _missed += rows / loading_rows
    return _missed >= 1 or "polars" in sys.modules


def repays_for_scan(rows: int, size: int) -> bool:
    """Return whether Polars should decode `size` bytes of a file that has so many rows.

    It saves about 20 ms for each million rows, so a process that runs one script needs many more than a
    session.
    """
    return size >= _FEW_BYTES and repays(rows, _SCANNED_ROWS * (20 if process.is_brief else 1))


def to_series(values: pa.Array) -> pl.Series:
    import polars as pl

    return pl.Series(values)


def from_series(series: pl.Series, type: pa.DataType) -> pa.Array:
    """Polars has its own layouts for strings and lists, which become those of `type`."""
    values = contiguous(series.to_arrow())
    return values if values.type == type else values.cast(type)
