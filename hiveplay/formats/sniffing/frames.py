"""Find the columns and the rows of a pandas, Polars or Arrow table."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import BIGINT
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.sniffing.model import Discovered, Unreadable, Warn
from hiveplay.formats.sniffing.new_table import combined
from hiveplay.formats.sniffing.sources import Source
from hiveplay.formats.sniffing.typed import from_schema
from hiveplay.vectors.columns import map_distinct

_BATCH_ROWS = 1 << 17


def discover_frame(frame: Any, warn: Warn) -> Discovered:
    try:
        if hasattr(frame, "iloc"):
            # An index with a name is data, as after `groupby`. One without only numbers the rows.
            table = pa.Table.from_pandas(frame, preserve_index=any(frame.index.names))
        else:
            table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise Unreadable("; ".join(map(str, error.args))) from None
    batches = (
        [adopt(_on_local_clock(column)) for column in batch.columns]
        for batch in table.to_batches(_BATCH_ROWS)
    )
    schema = pa.schema([(f.name, _on_local_clock(pa.nulls(0, f.type)).type) for f in table.schema])
    return combined([(Source(Path("the data frame")), from_schema(schema, batches, warn))], warn)


def _on_local_clock(column: pa.Array) -> pa.Array:
    """A TIMESTAMP has no zone, so a moment that has one is read off the local clock."""
    if not (pa.types.is_timestamp(column.type) and column.type.tz):
        return column
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    ticks = column.view(pa.int64())
    minutes = pc.divide(ticks, 60 * per_second)
    offsets = map_distinct(minutes, BIGINT, BIGINT, lambda at: time.localtime(60 * at).tm_gmtoff * per_second)
    return pc.add(ticks, offsets).view(pa.timestamp(column.type.unit))
