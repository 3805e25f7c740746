"""Columns as Polars' series and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from hiveplay.vectors.columns import contiguous

if TYPE_CHECKING:
    import polars as pl


def to_series(values: pa.Array) -> pl.Series:
    import polars as pl

    return pl.Series(values)


def from_series(series: pl.Series, type: pa.DataType) -> pa.Array:
    """Polars has its own layouts for strings and lists, which become those of `type`."""
    values = contiguous(series.to_arrow())
    return values if values.type == type else values.cast(type)
