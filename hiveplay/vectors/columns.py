"""Hive's types as Arrow's, and columns to Python values and back.

Where Arrow's own type would not hold every Hive value, another one stands in:

    timestamp, interval_day_time    decimal seconds, since Arrow's nanoseconds end in 2262
    map                             a list of (key, value) structs, since Arrow refuses NULL keys
    struct                          fields named by position, so that only the Hive type knows their names
    uniontype                       a struct of the tag and a field for each alternative
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import ArrayType, DecimalType, HiveType, MapType, StructType, UnionType, Value
from hiveplay.vectors.fixed_point import magnitude, scaled, unscaled
from hiveplay.vectors.late_libraries import NUMPY
from hiveplay.vectors.numpy_bridge import from_numbers, to_numbers

SECONDS = pa.decimal128(26, 9)

#: So many values go to or from Python in one call, which Ctrl-C cannot interrupt.
_STEP = 1 << 17
_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_VARYING, _NOTHING = (pa.string(), pa.binary()), pa.null()
#: The ids of the common types whose values all take the same bytes.
FIXED_TYPES = {each.id for each in (pa.int32(), pa.int64(), pa.float64(), pa.date32(), pa.decimal128(1))}
_BITS_OF = {"float": pa.int32(), "double": pa.int64()}
_SIMPLE_TYPES = {
    "void": pa.null(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "varchar": pa.string(),
    "char": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": SECONDS,
    "timestamp with local time zone": SECONDS,
    "interval_year_month": pa.int32(),
    "interval_day_time": pa.decimal128(28, 9),
}


@cache
def arrow_type(type: HiveType) -> pa.DataType:
    match type:
        case DecimalType():
            return pa.decimal128(type.precision, type.scale)
        case ArrayType():
            return pa.list_(arrow_type(type.element))
        case MapType():
            return pa.list_(pa.struct([("key", arrow_type(type.key)), ("value", arrow_type(type.value))]))
        case StructType() | UnionType():
            return pa.struct(
                [(f"_{index}", arrow_type(field.type)) for index, field in enumerate(type.fields)]
            )
    return _SIMPLE_TYPES[type.name]


def to_array(values: Sequence[Value], type: HiveType) -> pa.Array:
    if len(values) > _STEP:
        starts = range(0, len(values), _STEP)
        return pa.concat_arrays([to_array(values[start : start + _STEP], type) for start in starts])
    if prepare := _map_unpacker(type):
        values = [None if value is None else prepare(value) for value in values]
    try:
        return pa.array(values, arrow_type(type))
    except UnicodeEncodeError:
        return pa.array(_without_surrogates(values), arrow_type(type))


def to_scalar(value: Value, type: HiveType) -> pa.Scalar:
    return to_array([value], type)[0]


def to_values(array: pa.Array | pa.ChunkedArray, type: HiveType) -> list[Value]:
    if len(array) > _STEP:
        starts = range(0, len(array), _STEP)
        return [value for start in starts for value in to_values(array.slice(start, _STEP), type)]
    if pa.types.is_decimal(array.type):
        # Twice as quick as Arrow's own way.
        return [None if text is None else Decimal(text) for text in array.cast(pa.string()).to_pylist()]
    if type.is_primitive or pa.types.is_null(array.type):
        values: list[Value] = (array.cast(pa.int32()) if array.type == pa.date32() else array).to_pylist()
        return values
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in to_values(chunk, type)]
    match type:
        case StructType() | UnionType():
            fields = [to_values(array.field(index), field.type) for index, field in enumerate(type.fields)]
            values = list(zip(*fields, strict=True)) if fields else [()] * len(array)
        case ArrayType():
            items, bounds = _items_and_bounds(array)
            elements = to_values(items, type.element)
            values = [elements[start:end] for start, end in bounds]
        case MapType():
            items, bounds = _items_and_bounds(array)
            keys = [_hashable(key) for key in to_values(items.field(0), type.key)]
            entries = list(zip(keys, to_values(items.field(1), type.value), strict=True))
            values = [dict(entries[start:end]) for start, end in bounds]
    if array.null_count:
        return [
            value if valid else None
            for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)
        ]
    return values


def nulls(length: int, type: HiveType) -> pa.Array:
    return pa.nulls(length, arrow_type(type))


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the column as one array, without a copy where it has a single chunk."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def size_of(column: pa.Array) -> int:
    """Return the bytes that a column's values take, whichever library has laid them out."""
    type = column.type
    if type in _VARYING and len(column):
        bounds = memoryview(column.buffers()[1])[: 4 * (column.offset + len(column) + 1)].cast("B").cast("i")
        return int(bounds[-1] - bounds[column.offset]) + 4 * len(column)
    is_fixed = pa.types.is_primitive(type) or pa.types.is_decimal(type)
    return int(len(column) * type.bit_width // 8 if is_fixed and type != _NOTHING else column.nbytes)


def as_integers(column: pa.Array) -> pa.Array | None:
    """Return integers in the order of a column's values, if it has a type that holds nothing else."""
    if pa.types.is_decimal128(column.type):
        return unscaled(column, 2**63)
    column = dates_as_days(column)
    return column if pa.types.is_signed_integer(column.type) else None


def dates_as_days(column: pa.Array) -> pa.Array:
    """Return dates as integers, and a column of any other type as it is."""
    return column.view(pa.int32()) if pa.types.is_date32(column.type) else column


def null_where(condition: pa.Array, values: pa.Array) -> pa.Array:
    if not condition.true_count:
        return values
    if isinstance(values, pa.Scalar) or values.type.id not in FIXED_TYPES:
        return pc.if_else(condition, pa.nulls(1, values.type)[0], values)
    is_valid = pc.and_not_kleene(values.is_valid(), condition)
    is_valid = pc.and_kleene(is_valid, is_valid.is_valid()) if is_valid.null_count else is_valid
    data = values.buffers()[1].slice(values.offset * values.type.byte_width)
    return pa.Array.from_buffers(values.type, len(values), [is_valid.buffers()[1], data])


def patch(
    values: pa.Array, is_odd: pa.Array, source: pa.Array, compute: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Replace the values at the odd places with what `compute` makes of `source` at those places."""
    if not (count := is_odd.true_count):
        return values
    return compute(source) if count == len(values) else put(values, is_odd, compute(source.filter(is_odd)))


def put(values: pa.Array, flags: pa.Array, new: pa.Array) -> pa.Array:
    """Replace the values at the flagged places with the new ones, in their order."""
    if len(new) == len(values):
        return new
    flags = flags.fill_null(False)
    # Arrow replaces strings one by one, and takes them in a third of that time.
    if not pa.types.is_nested(values.type) and (values.type not in _VARYING or 16 * len(new) < len(values)):
        return pc.replace_with_mask(values, flags, new)
    places = pc.replace_with_mask(
        pa.arange(0, len(values)), flags, pa.arange(len(values), len(values) + len(new))
    )
    return pa.concat_arrays([values, new]).take(places)


def rebuild_lists(lists: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Return lists of the same lengths, whose items are `change` of all the old ones."""
    return pa.ListArray.from_arrays(list_offsets(lists), change(lists.flatten()), mask=_null_mask(lists))


def list_offsets(lists: pa.Array) -> pa.Array:
    """Return where each list starts among the flattened items, and lastly their number."""
    return offsets_of(lists.value_lengths().fill_null(0))


def offsets_of(sizes: pa.Array) -> pa.Array:
    """Return where runs of these sizes start, and lastly where they end: [2, 3] gives [0, 2, 5]."""
    if sizes.null_count or not (pa.types.is_integer(sizes.type) and NUMPY.is_ready(len(sizes))):
        return pa.concat_arrays([pa.array([0], sizes.type), pc.cumulative_sum(sizes)])
    import numpy as np

    numbers = to_numbers(sizes)
    offsets = np.zeros(len(sizes) + 1, numbers.dtype)
    np.cumsum(numbers, out=offsets[1:], dtype=numbers.dtype)
    return from_numbers(offsets, sizes.type)


def rebuild_structs(structs: pa.Array, fields: list[pa.Array], type: pa.DataType) -> pa.Array:
    """Return structs of other fields, which are NULL where the old ones are."""
    return pa.StructArray.from_arrays(fields, fields=list(type), mask=_null_mask(structs))


def _null_mask(values: pa.Array) -> pa.Array | None:
    return values.is_null() if values.null_count else None


def content_buffer(texts: pa.Array) -> pa.Buffer:
    """Return the bytes of all of an array's strings or binaries, one after another, without a copy."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return pa.py_buffer(b"")
    bounds = memoryview(offsets)[: 4 * (texts.offset + len(texts) + 1)].cast("B").cast("i")
    return data[bounds[texts.offset] : bounds[-1]]


def content(texts: pa.Array) -> bytes:
    return bytes(content_buffer(texts))


def highest_byte(texts: pa.Array) -> int:
    """Return the highest byte in an array's strings or binaries. It is ten times quicker than validating."""
    data = content_buffer(texts)
    if data.size < 256:  # Calling Arrow takes longer than that.
        return max(data.to_pybytes(), default=0)
    return pc.max(pa.Array.from_buffers(pa.uint8(), data.size, [None, data])).as_py() or 0


def seems_varied(values: pa.Array) -> bool:
    """Guess by the first of many values whether they hardly repeat."""
    return len(values[:2048].unique()) > 1800


def map_distinct(
    values: pa.Array, source: HiveType, target: HiveType, function: Callable[[Value], Value]
) -> pa.Array:
    """Call a function once for each distinct value of a primitive type. NULL stays NULL."""
    if values.null_count == len(values):
        return nulls(len(values), target)
    # Arrow's hashing may take -0.0 for 0.0.
    keys = values.view(_BITS_OF[source.name]) if source.is_floating else values
    encoded = keys.dictionary_encode()
    distinct = to_values(encoded.dictionary.view(values.type), source)
    return to_array([function(value) for value in distinct], target).take(encoded.indices)


def seconds_of(moments: pa.Array) -> pa.Array:
    """Turn Arrow's timestamps into Hive's."""
    ticks, per_tick = moments.view(pa.int64()), 10 ** (9 - _DIGITS[moments.type.unit])
    if magnitude(ticks) * per_tick < 2**63:
        return scaled(pc.multiply(ticks, per_tick), SECONDS)
    return (
        ticks.cast(pa.decimal128(19, 0))
        .view(pa.decimal128(19, _DIGITS[moments.type.unit]))
        .cast(SECONDS, safe=False)
    )


def ticks_of(seconds: pa.Array, unit: str) -> pa.Array | None:
    """Turn Hive's timestamps into Arrow's, or return None unless the unit holds them all exactly."""
    if (nanos := unscaled(seconds, 2**63)) is not None:
        per_tick = 10 ** (9 - _DIGITS[unit])
        ticks = pc.divide(nanos, per_tick)
        return None if pc.not_equal(ticks * per_tick, nanos).true_count else ticks.view(pa.timestamp(unit))
    try:
        ticks = seconds.cast(pa.decimal128(SECONDS.precision, _DIGITS[unit])).view(
            pa.decimal128(SECONDS.precision, 0)
        )
        return ticks.cast(pa.int64()).view(pa.timestamp(unit))
    except pa.ArrowInvalid:
        return None


def _items_and_bounds(lists: pa.ListArray) -> tuple[pa.Array, list[tuple[int, int]]]:
    if not len(lists):
        return lists.values.slice(0, 0), []
    offsets = lists.offsets.to_pylist()
    first = offsets[0]
    bounds = [(start - first, end - first) for start, end in pairwise(offsets)]
    return lists.values.slice(first, offsets[-1] - first), bounds


def _hashable(key: Value) -> Value:
    return tuple(key) if isinstance(key, list) else key


@cache
def _map_unpacker(type: HiveType) -> Callable[[Value], Value] | None:
    """Return a function that turns every dict inside a value into its pairs, or None if there can be none."""
    match type:
        case MapType():
            if unpack_value := _map_unpacker(type.value):
                return lambda entries: [
                    (k, None if v is None else unpack_value(v)) for k, v in entries.items()
                ]
            return lambda entries: list(entries.items())
        case ArrayType():
            if unpack_item := _map_unpacker(type.element):
                return lambda items: [None if item is None else unpack_item(item) for item in items]
        case StructType() | UnionType():
            unpackers = [_map_unpacker(field.type) for field in type.fields]
            if any(unpackers):
                return lambda fields: tuple(
                    [f if u is None or f is None else u(f) for u, f in zip(unpackers, fields, strict=True)]
                )
    return None


def _without_surrogates(value: Value) -> Value:
    """Java joins the halves of a surrogate pair, and writes a lone half as a question mark."""
    match value:
        case str():
            joined = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            return joined.encode(errors="replace").decode()
        case list():
            return [_without_surrogates(item) for item in value]
        case tuple():
            return tuple([_without_surrogates(item) for item in value])
    return value
