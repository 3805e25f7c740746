"""A result as an Arrow table, in the types that other programs expect rather than the executor's own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from hiveplay.datatypes import types
from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.vectors.columns import arrow_type


def arrow_table(
    names: Sequence[str], hive_types: Sequence[HiveType], rows: Sequence[Sequence[Any]]
) -> pa.Table:
    """`rows` hold Python's values, as a cursor gives them."""
    arrays = [pa.array([row[index] for row in rows], _type(t)) for index, t in enumerate(hive_types)]
    return pa.Table.from_arrays(arrays, names=list(names))


def _type(hive_type: HiveType) -> pa.DataType:
    match hive_type:
        case ArrayType(element):
            return pa.list_(_type(element))
        case MapType(key, value):
            return pa.map_(_type(key), _type(value))
        case StructType() | UnionType():
            return pa.struct([(field.name, _type(field.type)) for field in hive_type.fields])
        case _ if hive_type.is_instant:
            return pa.timestamp("us", "UTC")
        case types.TIMESTAMP:
            return pa.timestamp("us")
        case types.INTERVAL_DAY_TIME:
            return pa.duration("us")
    return arrow_type(hive_type)
