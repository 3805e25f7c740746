"""Kernels for table functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import STRING, HiveType, MapType
from hiveplay.executor.kernels import json_paths, json_search, urls
from hiveplay.executor.kernels.containers import interleave, parents_of
from hiveplay.executor.kernels.registry import TABLE_KERNELS, Partial, TableKernel, either, table_kernel
from hiveplay.functions.definitions import Argument, TableFunction
from hiveplay.functions.registry import builtin
from hiveplay.vectors.columns import list_offsets, offsets_of, put, to_array
from hiveplay.vectors.indexes import run_numbers
from hiveplay.vectors.stray_bytes import may_have_strays

Rows = tuple["pa.Array", list["pa.Array"]]
#: More copies of a row are left to the definition, which limits them.
_MOST_COPIES = 1000


def choose_table_kernel(function: TableFunction, takes: Sequence[HiveType]) -> TableKernel | None:
    choose = TABLE_KERNELS.get(function.name)
    return choose(takes) if choose and builtin(function.name) is function else None


def _unpack_structs(lists: pa.Array) -> Rows:
    return parents_of(lists), lists.flatten().flatten()


@table_kernel("explode")
def explode(takes: Sequence[HiveType]) -> TableKernel:
    if isinstance(takes[0], MapType):
        return _unpack_structs
    return lambda lists: (parents_of(lists), [lists.flatten()])


@table_kernel("inline")
def inline(takes: Sequence[HiveType]) -> TableKernel:
    return _unpack_structs


@table_kernel("posexplode")
def posexplode(takes: Sequence[HiveType]) -> TableKernel:
    def run(lists: pa.Array) -> Rows:
        parents = parents_of(lists)
        positions = pc.subtract(pa.arange(0, len(parents)), list_offsets(lists).take(parents))
        return parents, [positions.cast(pa.int32()), lists.flatten()]

    return run


@table_kernel("stack")
def stack(takes: Sequence[HiveType]) -> TableKernel:
    def run(heights: pa.Array, *cells: pa.Array) -> Rows | None:
        if not len(heights) or len(cells) % (height := heights[0].as_py()):
            return None
        width = len(cells) // height
        columns = [_of_one_type(cells[column::width]) for column in range(width)]
        return pc.divide(pa.arange(0, len(heights) * height), height), list(map(interleave, columns))

    return run


def _of_one_type(cells: Sequence[pa.Array]) -> list[pa.Array]:
    """A NULL that is written as such has no type."""
    type = next((cell.type for cell in cells if cell.type != pa.null()), pa.null())
    return [cell if cell.type == type else pa.nulls(len(cell), type) for cell in cells]


@table_kernel("replicate_rows")
def replicate_rows(takes: Sequence[HiveType]) -> TableKernel:
    def run(counts: pa.Array, *others: pa.Array) -> Rows | None:
        sizes = pc.max_element_wise(counts, 0)
        if not len(counts) or pc.max(sizes).as_py() > _MOST_COPIES:
            return None
        parents = run_numbers(offsets_of(sizes))
        return parents, [column.take(parents) for column in (counts, *others)]

    return run


def _tuple_kernel(name: str, part_of: Callable[[pa.Array, str], Partial | None]) -> TableKernel:
    """Return the kernel of a function that gives a row of the named parts of a text."""

    def run(texts: pa.Array, *names: pa.Array) -> Rows | None:
        if not json_search.is_worthwhile(texts) or may_have_strays(texts):
            return None
        if any(column.null_count or pc.not_equal(column, column[0]).true_count for column in names):
            return None
        words = [column[0].as_py() for column in names]
        parts = list(filter(None, [part_of(texts, word) for word in words]))
        if len(parts) < len(words):
            return None
        columns, is_odd = [part.values for part in parts], either(*[part.is_odd for part in parts])
        if is_odd is not None and is_odd.true_count:
            generate = builtin(name).bind([Argument(STRING)] * (1 + len(names))).generate  # type: ignore[union-attr]
            rows = [row for text in texts.filter(is_odd).to_pylist() for row in generate(text, *words)]
            mended = [to_array(cells, STRING) for cells in zip(*rows, strict=True)]
            columns = [put(column, is_odd, cells) for column, cells in zip(columns, mended, strict=True)]
        return pa.arange(0, len(texts)), columns

    return run


@table_kernel("json_tuple")
def json_tuple(takes: Sequence[HiveType]) -> TableKernel:
    def member(texts: pa.Array, key: str) -> Partial | None:
        return json_paths.extract(texts, [key]) if json_search.is_plain_key(key) else None

    return _tuple_kernel("json_tuple", member)


@table_kernel("parse_url_tuple")
def parse_url_tuple(takes: Sequence[HiveType]) -> TableKernel:
    def part(texts: pa.Array, name: str) -> Partial | None:
        named = name.split(":", 1)
        return urls.url_parts(texts, *named) if urls.is_known(*named) else None

    return _tuple_kernel("parse_url_tuple", part)
