"""Between the Arrow types that ORC and Parquet files have, and those that `columns` gives Hive's types."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import tzinfo

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes import types
from hiveplay.datatypes.types import (
    ArrayType,
    CharType,
    DecimalType,
    Field,
    HiveType,
    MapType,
    StructType,
    UnionType,
)
from hiveplay.errors import DataError, UnsupportedError
from hiveplay.java.zones import offset_at_instant
from hiveplay.vectors.columns import (
    SECONDS,
    arrow_type,
    map_distinct,
    null_where,
    rebuild_lists,
    rebuild_structs,
    seconds_of,
    ticks_of,
)
from hiveplay.vectors.stray_bytes import decode_column, encode_column

_HIVE_TYPES = {
    pa.null(): types.VOID,
    pa.bool_(): types.BOOLEAN,
    pa.int8(): types.TINYINT,
    pa.int16(): types.SMALLINT,
    pa.int32(): types.INT,
    pa.int64(): types.BIGINT,
    pa.uint8(): types.SMALLINT,
    pa.uint16(): types.INT,
    pa.uint32(): types.BIGINT,
    pa.uint64(): DecimalType(20, 0),
    pa.float16(): types.FLOAT,
    pa.float32(): types.FLOAT,
    pa.float64(): types.DOUBLE,
    pa.string(): types.STRING,
    pa.large_string(): types.STRING,
    pa.string_view(): types.STRING,
    pa.binary(): types.BINARY,
    pa.large_binary(): types.BINARY,
    pa.binary_view(): types.BINARY,
    pa.date32(): types.DATE,
    pa.date64(): types.DATE,
    # Hive has no type for a time of day or a duration, and sees the number of units that the file stores.
    **dict.fromkeys([pa.time32("s"), pa.time32("ms")], types.INT),
    **dict.fromkeys(
        [pa.time64("us"), pa.time64("ns"), *map(pa.duration, ["s", "ms", "us", "ns"])], types.BIGINT
    ),
}


def _is_list(type: pa.DataType) -> bool:
    return isinstance(type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def hive_type(type: pa.DataType, special: Callable[[pa.DataType], HiveType | None] | None = None) -> HiveType:
    """Return the Hive type that holds every value of a file's type. `special` may choose for a leaf."""
    if pa.types.is_map(type):
        return MapType(hive_type(type.key_type, special), hive_type(type.item_type, special))
    if _is_list(type):
        return ArrayType(hive_type(type.value_type, special))
    if pa.types.is_struct(type):
        return StructType(tuple([Field(field.name, hive_type(field.type, special)) for field in type]))
    if pa.types.is_union(type):
        return UnionType(tuple([hive_type(field.type, special) for field in type]))
    if pa.types.is_dictionary(type):
        return hive_type(type.value_type, special)
    if special and (chosen := special(type)):
        return chosen
    if isinstance(type, pa.BaseExtensionType):
        return hive_type(type.storage_type, special)
    if pa.types.is_timestamp(type):
        return types.TIMESTAMP
    if pa.types.is_decimal(type):
        fits = 0 <= type.scale <= type.precision <= 38
        return DecimalType(type.precision, type.scale) if fits else types.STRING
    if pa.types.is_fixed_size_binary(type):
        return types.BINARY
    if type not in _HIVE_TYPES:
        raise UnsupportedError(f"a file's values of type {type}")
    return _HIVE_TYPES[type]


def adopt(values: pa.Array, nanos: pa.Array | None = None, zone: tzinfo | None = None) -> pa.Array:
    """Return a file's values as a column of their `hive_type`.

    `nanos` is the same column with its timestamps in nanoseconds, which wrap around outside 1677 to 2262.
    It supplies the digits that `values` lacks. With a `zone`, timestamps become what its clocks showed.
    """
    type = values.type
    target = arrow_type(hive_type(type))
    if pa.types.is_dictionary(type):
        return adopt(values.dictionary_decode())
    if isinstance(type, pa.BaseExtensionType):
        return adopt(values.storage)
    if pa.types.is_map(type) or _is_list(type):
        fine = None if nanos is None else _as_lists(nanos).flatten()
        if pa.types.is_map(type):
            return rebuild_lists(
                _as_lists(values), lambda pairs: _adopt_fields(pairs, fine, zone, target.value_type)
            )
        return rebuild_lists(_as_lists(values), lambda items: adopt(items, fine, zone))
    if pa.types.is_struct(type):
        return _adopt_fields(values, nanos, zone, target)
    if pa.types.is_union(type):
        return _adopt_unions(values, target)
    if pa.types.is_timestamp(type):
        return _adopt_timestamps(values, nanos, zone)
    if target == pa.string() and not pa.types.is_decimal(type):
        return decode_column(values.cast(pa.binary()))
    return values.cast(target)


def _adopt_fields(
    structs: pa.Array, nanos: pa.Array | None, zone: tzinfo | None, target: pa.DataType
) -> pa.Array:
    places = range(structs.type.num_fields)
    fields = [adopt(structs.field(at), None if nanos is None else nanos.field(at), zone) for at in places]
    return rebuild_structs(structs, fields, target)


def _adopt_unions(unions: pa.Array, target: pa.DataType) -> pa.Array:
    """Arrow's unions cannot be NULL themselves. It gives such a one as a NULL under the tag 0."""
    tags = pa.Array.from_buffers(pa.int8(), len(unions), [None, unions.buffers()[1]], offset=unions.offset)
    slots = [null_where(pc.not_equal(tags, tag), adopt(unions.field(tag))) for tag in unions.type.type_codes]
    is_null = pc.and_(pc.equal(tags, 0), slots[0].is_null())
    return pa.StructArray.from_arrays([tags, *slots], fields=list(target), mask=is_null)


def _as_lists(values: pa.Array) -> pa.Array:
    if pa.types.is_map(values.type):
        return values.view(pa.list_(values.type.field(0).type))
    return values.cast(pa.list_(values.type.value_field))


def _adopt_timestamps(moments: pa.Array, nanos: pa.Array | None, zone: tzinfo | None) -> pa.Array:
    ticks, unit = moments.view(pa.int64()), moments.type.unit
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
    shifted = ticks
    if zone:
        shifted = pc.add(
            ticks, pc.multiply(_zone_offsets(pc.divide(ticks, 60 * per_second), zone), per_second)
        )
    seconds = seconds_of(shifted.view(moments.type))
    if nanos is None or nanos.type.unit == unit:
        return seconds
    rest = pc.subtract(nanos.view(pa.int64()), pc.multiply(ticks, 1000))
    return pc.add(seconds, seconds_of(rest.view(pa.timestamp("ns")))).cast(SECONDS)


def _zone_offsets(minutes: pa.Array, zone: tzinfo) -> pa.Array:
    return map_distinct(minutes, types.BIGINT, types.BIGINT, lambda at: offset_at_instant(zone, 60 * at))


def leaves(values: pa.Array, type: HiveType) -> Iterator[tuple[pa.Array, HiveType]]:
    """Yield the primitive values in a column, however deep they lie."""
    match type:
        case ArrayType():
            yield from leaves(values.flatten(), type.element)
        case MapType():
            keys, items = values.flatten().flatten()
            yield from leaves(keys, type.key)
            yield from leaves(items, type.value)
        case StructType() | UnionType():
            for field_values, field in zip(values.flatten(), type.fields, strict=True):
                yield from leaves(field_values, field.type)
        case _:
            yield values, type


def map_leaves(
    values: pa.Array, type: HiveType, change: Callable[[pa.Array, HiveType], pa.Array]
) -> pa.Array:
    """Return a column of the same shape, whose primitive values are `change` of the old ones."""

    def map_fields(structs: pa.Array, field_types: list[HiveType]) -> pa.Array:
        fields = [map_leaves(*field, change) for field in zip(structs.flatten(), field_types, strict=True)]
        members = [(old.name, new.type) for old, new in zip(structs.type, fields, strict=True)]
        return rebuild_structs(structs, fields, pa.struct(members))

    match type:
        case ArrayType():
            return rebuild_lists(values, lambda items: map_leaves(items, type.element, change))
        case MapType():
            return rebuild_lists(values, lambda entries: map_fields(entries, [type.key, type.value]))
        case StructType():
            return map_fields(values, [field.type for field in type.fields])
    return change(values, type)


def export(values: pa.Array, type: HiveType, unit: str) -> pa.Array:
    """Undo `adopt`, and strip the padding of a CHAR. Timestamps must fit `unit`."""

    def inner(type: HiveType) -> Callable[[pa.Array], pa.Array]:
        return lambda values: export(values, type, unit)

    match type:
        case ArrayType():
            return rebuild_lists(values, inner(type.element))
        case MapType():
            return _export_maps(values, inner(type.key), inner(type.value))
        case StructType():
            fields = [
                inner(field.type)(field_values)
                for field_values, field in zip(values.flatten(), type.fields, strict=True)
            ]
            named = pa.struct(
                [(field.name, array.type) for field, array in zip(type.fields, fields, strict=True)]
            )
            return rebuild_structs(values, fields, named)
        case UnionType():
            tags, *slots = values.flatten()
            children = [inner(each)(slot) for slot, each in zip(slots, type.alternatives, strict=True)]
            return pa.UnionArray.from_sparse(pa.concat_arrays([tags.fill_null(0)]), children)
        case CharType():
            return pc.ascii_rtrim(values, " ")
    if type == types.STRING:
        return encode_column(values).view(pa.string())
    if type.name.startswith("interval") or type == types.VOID or type.is_instant:
        raise UnsupportedError(f"values of type {type} in ORC and Parquet")
    return ticks_of(values, unit) if type == types.TIMESTAMP else values


def _export_maps(
    maps: pa.Array, export_keys: Callable[[pa.Array], pa.Array], export_items: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    def export_entries(entries: pa.Array) -> pa.Array:
        keys, items = export_keys(entries.field(0)), export_items(entries.field(1))
        if keys.null_count:
            raise DataError("A map with a NULL key cannot be stored in ORC or Parquet")
        return rebuild_structs(entries, [keys, items], pa.map_(keys.type, items.type).field(0).type)

    lists = rebuild_lists(maps, export_entries)
    return lists.view(pa.map_(*[field.type for field in lists.type.value_type]))
