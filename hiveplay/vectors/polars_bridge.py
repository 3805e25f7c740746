"""Columns as Polars' series and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.vectors.late_libraries import POLARS

if TYPE_CHECKING:
    import polars as pl


def to_series(values: pa.Array) -> pl.Series:
    import polars as pl

    return pl.Series(values)


def from_series(series: pl.Series, type: pa.DataType) -> pa.Array:
    """Polars has its own layouts for strings and lists, which become those of `type`."""
    values = series.to_arrow()
    return values if values.type == type else values.cast(type)


def choose(flags: pa.Array, chosen: pa.Array | pa.Scalar, other: pa.Array | pa.Scalar) -> pa.Array:
    """Like `pc.if_else`, which branches on each of the flags. They must hold no NULL."""
    type = chosen.type
    is_number = pa.types.is_signed_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal128(type)
    if not (is_number and type == other.type and POLARS.is_ready(len(flags) // 16)):
        return pc.if_else(flags, chosen, other)
    first, second = [to_series(pa.repeat(c, 1) if isinstance(c, pa.Scalar) else c) for c in (chosen, other)]
    return from_series(first.zip_with(to_series(flags), second), type)
