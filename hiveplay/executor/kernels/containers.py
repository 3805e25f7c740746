"""Kernels for arrays, maps and structs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import equals_natively
from hiveplay.datatypes.types import ArrayType, MapType, StructType
from hiveplay.executor.kernels.registry import (
    Datum,
    Kernel,
    Partial,
    as_arrays,
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.functions.builtin.containers import sort_fields
from hiveplay.plan.expressions import Call
from hiveplay.plan.operators import Order
from hiveplay.vectors.columns import arrow_type, list_offsets, null_where, rebuild_lists
from hiveplay.vectors.indexes import count_up, gather, where
from hiveplay.vectors.keys import groupable, sort_order


def parents_of(lists: pa.Array) -> pa.Array:
    """Return the list that each flattened item is from. Items that a NULL list covers do not count."""
    if lists.null_count:
        lists = pa.ListArray.from_arrays(list_offsets(lists), lists.flatten())
    return pc.list_parent_indices(lists)


def first_matches(lists: pa.Array, items: pa.Array, sought: Datum) -> pa.Array:
    """Return for each list the place among `items` of its first one that equals `sought`, or NULL."""
    parents = parents_of(lists)
    places = where(pc.equal(items, gather(sought, parents) if isinstance(sought, pa.Array) else sought))
    # Of several values for one place, Arrow keeps the last.
    places = gather(places, pc.subtract(len(places) - 1, count_up(len(places))))
    return pc.scatter(places, gather(parents, places), max_index=len(lists) - 1)


@kernel("size")
def size(call: Call) -> Kernel:
    return lambda lists: lists.value_lengths().fill_null(-1)


@kernel("index")
def index(call: Call) -> Kernel | None:
    container = call.bound.takes[0]

    def element(lists: Datum, position: Datum) -> pa.Array:
        lists, positions = as_arrays(lists, position)
        is_outside = pc.or_(
            pc.less(positions, 0), pc.greater_equal(positions, lists.value_lengths().fill_null(0))
        )
        return gather(lists.values, pc.add(lists.offsets[:-1], null_where(is_outside, positions)))

    def entry(maps: Datum, key: Datum) -> pa.Array:
        if isinstance(maps, pa.Scalar):
            keys, values = (
                maps.values.flatten() if maps.is_valid else pa.array([], maps.type.value_type).flatten()
            )
            return values.take(pc.index_in(key, keys, skip_nulls=True))
        keys, values = maps.flatten().flatten()
        return values.take(first_matches(maps, keys, key))

    if isinstance(container, MapType):
        return entry if equals_natively(container.key) else None
    return element


@kernel("array_contains")
def array_contains(call: Call) -> Kernel | None:
    def run(lists: Datum, sought: Datum) -> pa.Array:
        if isinstance(sought, pa.Scalar) and sought.is_valid:
            return pc.list_contains(lists, sought).fill_null(False)
        lists = as_arrays(lists, sought)[0]
        return first_matches(lists, lists.flatten(), sought).is_valid()

    def among_floating(*arguments: Datum) -> Partial:
        lists, sought = as_arrays(*arguments)
        return Partial(run(lists, sought), pc.is_nan(sought))

    type = call.bound.takes[1]
    return among_floating if type.is_floating else run if equals_natively(type) else None


@kernel("map_keys", "map_values")
def map_part(call: Call) -> Kernel:
    part = int(call.name == "map_values")
    return lambda maps: pa.ListArray.from_arrays(list_offsets(maps), maps.flatten().field(part))


def interleave(columns: Sequence[pa.Array]) -> pa.Array:
    """Return the first value of each column, then the second of each, and so on."""
    return gather(pa.concat_arrays(columns), _transposition(len(columns), len(columns[0])))


@lru_cache(maxsize=2)
def _transposition(width: int, length: int) -> pa.Array:
    places = pa.arange(0, width * length)
    rows = pc.divide(places, width)
    return (places - rows * width) * length + rows


def _lists_of(width: int, items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.arange(0, len(items) + 1, width).cast(pa.int32()), items)


@kernel("array")
def array(call: Call) -> Kernel:
    return lambda *arguments: _lists_of(len(arguments), interleave(as_arrays(*arguments)))


@kernel("map")
def map_of(call: Call) -> Kernel | None:
    fields, keys = (
        list(arrow_type(call.type).value_type),
        [constant_at(call, at) for at in range(0, len(call.operands), 2)],
    )
    are_distinct = None not in keys and len(set(keys)) == len(keys)

    def run(*arguments: Datum) -> Partial:
        columns = as_arrays(*arguments)
        entries = pa.StructArray.from_arrays(
            [interleave(columns[::2]), interleave(columns[1::2])], fields=fields
        )
        # Entries with one key merge.
        pairs = () if are_distinct else combinations(columns[::2], 2)
        return Partial(
            _lists_of(len(keys), entries), either(*[pc.equal(a, b).fill_null(True) for a, b in pairs])
        )

    return run if are_distinct or (len(keys) <= 8 and equals_natively(call.bound.takes[0])) else None


@kernel("sort_array", "sort_array_by")
def sort_array(call: Call) -> Kernel | None:
    words = known_constants(call)
    if not isinstance(call.type, ArrayType) or words is None:
        return None
    element = call.type.element
    types = [field.type for field in element.fields] if isinstance(element, StructType) else [element]
    places, is_descending = list(range(len(types))), False
    if words and isinstance(element, StructType):
        places, is_descending = sort_fields(element, words)
    order = Order(descending=is_descending, nulls_first=not is_descending)

    def sort(parents: pa.Array, items: pa.Array) -> pa.Array:
        fields = items.flatten() if isinstance(element, StructType) else [items]
        keys = [groupable(fields[place], types[place]) for place in places]
        if items.null_count and not words:
            keys.insert(0, items.is_valid().cast(pa.int8()))
        if all(key.type != pa.binary() for key in keys):
            return gather(items, sort_order([parents, *keys], [Order(), *[order] * len(keys)], len(items)))
        # That would rank all the texts, where only those of one list need comparing.
        way = ("descending", "at_end") if is_descending else ("ascending", "at_start")
        table = pa.record_batch([parents, *keys], names=list(map(str, range(len(keys) + 1))))
        ways = [("0", "ascending"), *[(name, *way) for name in table.schema.names[1:]]]
        return gather(items, pc.sort_indices(table, ways))

    if not all(equals_natively(types[place]) or types[place].is_floating for place in places):
        return None
    return lambda lists, *_: rebuild_lists(lists, partial(sort, parents_of(lists)))


@kernel("struct", "named_struct")
def struct(call: Call) -> Kernel:
    step = 2 if call.name == "named_struct" else 1
    fields = list(arrow_type(call.type))
    return lambda *arguments: pa.StructArray.from_arrays(
        as_arrays(*arguments)[step - 1 :: step], fields=fields
    )
