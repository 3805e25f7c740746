"""Columns to Avro's bytes. Each function gives a value's bytes for each row, and NULL for NULL."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.avro_schemas import Schema
from hiveplay.datatypes.types import DATE, TIMESTAMP, CharType, DecimalType
from hiveplay.errors import DataError
from hiveplay.formats.avro.blocks import zigzag
from hiveplay.formats.containers import bytewise
from hiveplay.formats.containers.bytewise import EMPTY, constant, joined, zigzags
from hiveplay.vectors.columns import null_where, rebuild_lists, ticks_of
from hiveplay.vectors.narrowing import round_decimals
from hiveplay.vectors.stray_bytes import encode_column, without_strays

_END = constant(zigzag(0))


def _invalid(path: str, problem: str) -> DataError:
    return DataError(f"Avro could not validate record against schema: {path} {problem}")


def encode_record(fields: list[pa.Array], schema: Schema, path: str = "", absent: int = 0) -> pa.Array:
    """`absent` records are NULL."""
    pairs = zip(fields, schema.members, strict=True)
    return joined(*[_required(values, member.schema, path + member.name, absent) for values, member in pairs])


def _required(values: pa.Array, schema: Schema, path: str, absent: int = 0) -> pa.Array:
    if (encoded := _encode(values, schema, path)).null_count > absent:
        raise _invalid(path, "is NULL, which its schema does not allow")
    return encoded


def _encode(values: pa.Array, schema: Schema, path: str) -> pa.Array:
    match schema.kind:
        case "null":
            return pa.repeat(EMPTY, len(values))
        case "union":
            return _unions(values, schema, path)
        case "record":
            records = encode_record(values.flatten(), schema, f"{path}.", values.null_count)
            return null_where(values.is_null(), records)
        case "array":
            return _blocks(rebuild_lists(values, lambda items: _required(items, schema.parts[0], path)))
        case "map":
            return _blocks(rebuild_lists(values, lambda entries: _entries(entries, schema.parts[0], path)))
        case "enum":
            numbers = pc.index_in(values, pa.array(schema.symbols, pa.string()))
            if numbers.null_count > values.null_count:
                raise _invalid(path, f"must be one of {', '.join(schema.symbols)}")
            return zigzags(numbers)
        case "fixed":
            if pc.not_equal(pc.binary_length(values), schema.size).true_count:
                raise _invalid(path, f"must be {schema.size} bytes long")
            return values
        case "string":
            return _texts(pc.ascii_rtrim(values, " ") if isinstance(schema.type, CharType) else values)
        case "bytes":
            return _sized(bytewise.unscaled_bytes(values) if isinstance(schema.type, DecimalType) else values)
        case "boolean":
            return bytewise.little_endian(values.cast(pa.int8()))
        case "float" | "double":
            return bytewise.little_endian(values)
    if schema.type == TIMESTAMP:
        millis = ticks_of(values, "ms")
        values = ticks_of(round_decimals(values, 3, "down"), "ms") if millis is None else millis
        return zigzags(values.view(pa.int64()))
    return zigzags(values.view(pa.int32()) if schema.type == DATE else values)


def _sized(fields: pa.Array) -> pa.Array:
    return joined(zigzags(pc.binary_length(fields)), fields)


def _texts(texts: pa.Array) -> pa.Array:
    return _sized(encode_column(without_strays(texts)))


def _entries(entries: pa.Array, schema: Schema, path: str) -> pa.Array:
    keys, items = entries.flatten()
    if keys.null_count:
        raise _invalid(path, "has a NULL key")
    return joined(_texts(keys), _required(items, schema, path))


def _blocks(lists: pa.Array) -> pa.Array:
    """The items follow their number, and a block of none ends them."""
    counts = lists.value_lengths()
    return pc.if_else(pc.equal(counts, 0), _END, joined(zigzags(counts), pc.binary_join(lists, EMPTY), _END))


def _unions(values: pa.Array, schema: Schema, path: str) -> pa.Array:
    slots = iter([values] if schema.is_optional else values.flatten()[1:])
    tags = [(constant(zigzag(place)), part) for place, part in enumerate(schema.parts)]
    branches = [joined(tag, _encode(next(slots), part, path)) for tag, part in tags if part.kind != "null"]
    if len(branches) == 1 and not branches[0].null_count:
        return branches[0]
    return pc.coalesce(*branches, *[tag for tag, part in tags if part.kind == "null"])
