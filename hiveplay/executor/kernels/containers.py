"""Kernels for arrays, maps and structs, and the table functions that unpack them."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import equals_natively
from hiveplay.datatypes.types import HiveType, MapType
from hiveplay.executor.kernels.registry import Datum, Kernel, TableKernel, as_arrays, kernel, table_kernel
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import arrow_type, list_offsets, null_where


def _parents(lists: pa.Array) -> pa.Array:
    """Return the list that each flattened item is from. Items that a NULL list covers do not count."""
    if lists.null_count:
        lists = pa.ListArray.from_arrays(list_offsets(lists), lists.flatten())
    return pc.list_parent_indices(lists)


def _first_matches(lists: pa.Array, items: pa.Array, sought: Datum) -> pa.Array:
    """Return for each list the place among `items` of its first one that equals `sought`, or NULL."""
    parents = _parents(lists)
    places = pc.indices_nonzero(
        pc.equal(items, sought.take(parents) if isinstance(sought, pa.Array) else sought)
    )
    return places.take(pc.index_in(pa.arange(0, len(lists)), parents.take(places)))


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
        return lists.values.take(pc.add(lists.offsets[:-1], null_where(is_outside, positions)))

    def entry(maps: Datum, key: Datum) -> pa.Array:
        if isinstance(maps, pa.Scalar):
            keys, values = (
                maps.values.flatten() if maps.is_valid else pa.array([], maps.type.value_type).flatten()
            )
            return values.take(pc.index_in(key, keys, skip_nulls=True))
        keys, values = maps.flatten().flatten()
        return values.take(_first_matches(maps, keys, key))

    if isinstance(container, MapType):
        return entry if equals_natively(container.key) else None
    return element


@kernel("array_contains")
def array_contains(call: Call) -> Kernel | None:
    def run(lists: Datum, sought: Datum) -> pa.Array:
        if isinstance(lists, pa.Scalar):
            lists = as_arrays(lists, sought)[0]
        return _first_matches(lists, lists.flatten(), sought).is_valid()

    return run if equals_natively(call.bound.takes[1]) else None


@kernel("map_keys", "map_values")
def map_part(call: Call) -> Kernel:
    part = int(call.name == "map_values")
    return lambda maps: pa.ListArray.from_arrays(list_offsets(maps), maps.flatten().field(part))


@kernel("array")
def array(call: Call) -> Kernel:
    def run(*arguments: Datum) -> pa.Array:
        columns = as_arrays(*arguments)
        width, length = len(columns), len(columns[0])
        places = pa.arange(0, width * length)
        rows = pc.divide(places, width)
        items = pa.concat_arrays(columns).take(
            pc.add(pc.multiply(pc.subtract(places, pc.multiply(rows, width)), length), rows)
        )
        return pa.ListArray.from_arrays(pa.arange(0, width * length + 1, width).cast(pa.int32()), items)

    return run


@kernel("struct", "named_struct")
def struct(call: Call) -> Kernel:
    step = 2 if call.name == "named_struct" else 1
    fields = list(arrow_type(call.type))
    return lambda *arguments: pa.StructArray.from_arrays(
        as_arrays(*arguments)[step - 1 :: step], fields=fields
    )


def _unpack_structs(lists: pa.Array) -> tuple[pa.Array, list[pa.Array]]:
    return _parents(lists), lists.flatten().flatten()


@table_kernel("explode")
def explode(takes: Sequence[HiveType]) -> TableKernel:
    if isinstance(takes[0], MapType):
        return _unpack_structs
    return lambda lists: (_parents(lists), [lists.flatten()])


@table_kernel("inline")
def inline(takes: Sequence[HiveType]) -> TableKernel:
    return _unpack_structs


@table_kernel("posexplode")
def posexplode(takes: Sequence[HiveType]) -> TableKernel:
    def run(lists: pa.Array) -> tuple[pa.Array, list[pa.Array]]:
        parents = _parents(lists)
        positions = pc.subtract(pa.arange(0, len(parents)), list_offsets(lists).take(parents))
        return parents, [positions.cast(pa.int32()), lists.flatten()]

    return run
