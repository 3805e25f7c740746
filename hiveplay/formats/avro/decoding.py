"""Avro's bytes to Arrow columns that mirror the encoding and interpret nothing.

The libraries get a plainer schema with the same encoding, so that both give the same columns:

    string, fixed   binary          map       a list of structs of the key and the value
    enum, int       a long          record    a struct whose fields are named by position
    union           a struct with a slot for each branch, unless it is merely optional
    boolean         its byte as a number, so that `resolution` sees one that is neither true nor false
"""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import pyarrow as pa

from hiveplay.catalog.avro_schemas import Schema
from hiveplay.formats.avro.blocks import container, zigzag
from hiveplay.formats.containers.container import CUT_SHORT
from hiveplay.vectors.late_libraries import POLARS
from hiveplay.vectors.polars_bridge import from_series

_PLAIN_KINDS = {"string": "bytes", "enum": "long", "boolean": "long", "int": "long"}
#: The byte 1, read as a number.
TRUE = -1
_ARROW_TYPES = {
    "null": pa.null(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "fixed": pa.binary(),
}
#: fastavro reads so many rows while Polars loads.
_LOADING_ROWS = 20_000


def raw_type(schema: Schema) -> pa.DataType:
    def struct(types: Sequence[pa.DataType]) -> pa.DataType:
        return pa.struct([(f"_{place}", type) for place, type in enumerate(types)])

    match schema.kind:
        case "record":
            return struct([raw_type(member.schema) for member in schema.members])
        case "array":
            return pa.list_(raw_type(schema.parts[0]))
        case "map":
            return pa.list_(struct([pa.binary(), raw_type(schema.parts[0])]))
        case "union":
            slots = list(map(raw_type, schema.choices))
            return slots[0] if schema.is_optional else struct(slots)
    return _ARROW_TYPES[_PLAIN_KINDS.get(schema.kind, schema.kind)]


def _plain(schema: Schema, numbers: Iterator[int]) -> Any:
    def record(nodes: Sequence[Any], first: int = 0) -> Any:
        fields = [{"name": f"_{place}", "type": node} for place, node in enumerate(nodes, first)]
        return {"type": "record", "name": f"r{next(numbers)}", "fields": fields}

    match schema.kind:
        case "record":
            return record([_plain(member.schema, numbers) for member in schema.members])
        case "array":
            return {"type": "array", "items": _plain(schema.parts[0], numbers)}
        case "map":
            return {"type": "array", "items": record(["bytes", _plain(schema.parts[0], numbers)])}
        case "union" if schema.is_optional:
            return [_plain(part, numbers) for part in schema.parts]
        case "union":
            slots = count()
            return [
                "null" if p.kind == "null" else record([_plain(p, numbers)], next(slots))
                for p in schema.parts
            ]
        case "fixed":
            return {"type": "fixed", "name": f"f{next(numbers)}", "size": schema.size}
    return _PLAIN_KINDS.get(schema.kind, schema.kind)


def _suits_polars(schema: Schema) -> bool:
    if schema.kind == "union":
        return schema.is_optional and _suits_polars(schema.choices[0])
    inner = [*schema.parts, *[member.schema for member in schema.members]]
    return bool(inner or schema.size or schema.kind not in ("null", "record", "fixed")) and all(
        map(_suits_polars, inner)
    )


def decode(data: bytes, rows: int, schema: Schema, places: Sequence[int]) -> list[pa.Array]:
    """Return the fields at `places` of so many records."""
    if not places:
        return []
    plain, types = _plain(schema, count()), [raw_type(schema.members[place].schema) for place in places]
    names = [f"_{place}" for place in places]
    is_large = POLARS.repays(rows, _LOADING_ROWS) and _suits_polars(schema)
    if is_large and (frame := _frame(data, rows, plain, names)) is not None:
        return [from_series(frame[name], type) for name, type in zip(names, types, strict=True)]
    records = _records(data, rows, plain)
    return [
        pa.array([record[name] for record in records], type) for name, type in zip(names, types, strict=True)
    ]


def _frame(data: bytes, rows: int, plain: Any, names: Sequence[str]) -> Any:
    """Decode with Polars, or return None if the data may be damaged.

    Polars does not tell whether the records end where the data does, so a known one is put after them.
    """
    import polars as pl
    from fastavro import schemaless_writer

    stream, last = io.BytesIO(), _marker(plain)
    schemaless_writer(stream, plain, last)
    file = io.BytesIO(container(json.dumps(plain), rows + 1, data + stream.getvalue()))
    try:
        frame = pl.read_avro(file, columns=list(names))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return (
        frame[:rows] if all(frame.row(-1, named=True)[name] == last[name] for name in frame.columns) else None
    )


def _marker(node: Any) -> Any:
    """Return a value of a plain schema that no file is likely to hold."""
    match node:
        case {"fields": fields}:
            return {field["name"]: _marker(field["type"]) for field in fields}
        case {"items": items}:
            return [_marker(items)]
        case {"size": size}:
            return b"\xa5" * size
        case ["null", branch] | [branch, *_]:
            return _marker(branch)
    return b"\xa5 end \xa5" if node == "bytes" else -11_223_344


def _records(data: bytes, rows: int, plain: Any) -> Any:
    from fastavro import schemaless_reader

    stream = io.BytesIO(b"".join([zigzag(rows), data, zigzag(0)]))
    try:
        records = schemaless_reader(stream, {"type": "array", "items": plain})
    except (ValueError, LookupError, OverflowError, EOFError, MemoryError):
        raise OSError(CUT_SHORT) from None
    if len(records) != rows or stream.read(1):  # type: ignore[arg-type]
        raise OSError(CUT_SHORT)
    return records
