"""Whole columns of fields in delimited text, to values and back, at any depth of nesting.

A field is bytes, or NULL. `level` is a value's depth, which picks its separator: a column's is 1.
"""

from __future__ import annotations

from base64 import b64encode

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.ordering import equals_natively
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.types import (
    BINARY,
    TINYINT,
    ArrayType,
    HiveType,
    MapType,
    StructType,
    UnionType,
)
from hiveplay.formats.model import Layout
from hiveplay.formats.text.escapes import escaped, unescaped
from hiveplay.formats.text.lazy_simple_serde import Dialect, read_binary
from hiveplay.formats.text.splitting import fields_at, without_null_text
from hiveplay.formats.text.timestamps import parse_formatted
from hiveplay.vectors.columns import (
    arrow_type,
    content,
    map_distinct,
    null_where,
    offsets_of,
    rebuild_lists,
    rebuild_structs,
)
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.stray_bytes import decode_column, encode_column, first_stray
from hiveplay.vectors.text_conversion import format_column, parse_column


def _has_escapes(dialect: Dialect, fields: pa.Array) -> bool:
    return bool(dialect.escape and dialect.escape in content(fields))


def decode_fields(dialect: Dialect, fields: pa.Array, type: HiveType) -> tuple[pa.Array, int | None]:
    """Return the text of a primitive type's fields, and the first of them that is not UTF-8."""
    if type.is_text and _has_escapes(dialect, fields):
        fields = unescaped(dialect, fields)
    texts = decode_column(fields)
    return texts, first_stray(texts)


def parse_texts(dialect: Dialect, texts: pa.Array, type: HiveType) -> pa.Array:
    if type.is_text:
        return fit_text(texts, type)
    if type.name == "timestamp" and dialect.timestamp_formats is not None:
        return parse_formatted(texts, dialect.timestamp_formats, dialect.text_parser(type))
    return parse_column(texts, type, dialect.text_parser(type))


def parse_fields(dialect: Dialect, fields: pa.Array, type: HiveType, level: int = 1) -> pa.Array:
    match type:
        case ArrayType():
            inner = dialect.below(level)
            return rebuild_lists(
                _items(dialect, fields, level),
                lambda items: parse_fields(
                    dialect, without_null_text(items, dialect.null), type.element, inner
                ),
            )
        case MapType():
            return _parse_maps(dialect, fields, type, level)
        case StructType():
            inner, count = dialect.below(level), len(type.fields)
            records = _cut(dialect, fields, level, count - dialect.last_takes_rest)
            parts = zip(fields_at(records, range(count), dialect.null), type.fields, strict=True)
            members = [parse_fields(dialect, part, field.type, inner) for part, field in parts]
            return rebuild_structs(fields, members, arrow_type(type))
        case UnionType():
            return _parse_unions(dialect, fields, type, level)
    if type == BINARY:
        return map_distinct(fields, BINARY, BINARY, read_binary)
    return parse_texts(dialect, decode_fields(dialect, fields, type)[0], type)


def _cut(dialect: Dialect, fields: pa.Array, level: int, most_cuts: int = -1) -> pa.Array:
    if not _has_escapes(dialect, fields):
        return pc.split_pattern(fields, dialect.separators[level], max_splits=most_cuts)
    pieces = [None if data is None else dialect.split(data, level, most_cuts) for data in fields.to_pylist()]
    return pa.array(pieces, pa.list_(pa.binary()))


def _items(dialect: Dialect, fields: pa.Array, level: int) -> pa.Array:
    """An empty field is a collection of no items, not of one empty item."""
    lists = _cut(dialect, null_where(pc.equal(fields, b""), fields), level)
    return pa.ListArray.from_arrays(lists.offsets, lists.values, mask=fields.is_null())


def _parse_maps(dialect: Dialect, fields: pa.Array, type: MapType, level: int) -> pa.Array:
    """An entry is dropped if its key is NULL, or that of an earlier entry."""
    from hiveplay.vectors.maps import is_first_of_key, repeating_keys

    inner, lists = dialect.below(level + 1), _items(dialect, fields, level)
    keys, values = fields_at(_cut(dialect, lists.values, level + 1, 1), (0, 1), dialect.null)
    keys, values = (
        parse_fields(dialect, keys, type.key, inner),
        parse_fields(dialect, values, type.value, inner),
    )
    owners = pc.list_parent_indices(lists)
    entries = pa.StructArray.from_arrays([keys, values], fields=list(arrow_type(type).value_type))
    if equals_natively(type.key) and not keys.null_count and not len(repeating_keys(owners, keys)):
        return pa.ListArray.from_arrays(lists.offsets, entries, mask=fields.is_null())
    is_kept = is_first_of_key(owners, keys)
    offsets = offsets_of(is_kept.cast(pa.int32())).take(lists.offsets)
    return pa.ListArray.from_arrays(offsets, entries.filter(is_kept), mask=fields.is_null())


def _parse_unions(dialect: Dialect, fields: pa.Array, type: UnionType, level: int) -> pa.Array:
    """A field is a tag, the separator and a value. Hive fails on a bad tag, which here gives NULL."""
    inner = dialect.below(level)
    tags, contents = fields_at(_cut(dialect, fields, level, 1), (0, 1), dialect.null)
    tags = parse_fields(dialect, tags, TINYINT, inner)
    tags = null_where(pc.or_(pc.less(tags, 0), pc.greater_equal(tags, len(type.alternatives))), tags)
    slots = [
        parse_fields(dialect, null_where(pc.not_equal(tags, tag).fill_null(True), contents), slot, inner)
        for tag, slot in enumerate(type.alternatives)
    ]
    return rebuild_structs(tags, [tags, *slots], arrow_type(type))


def print_fields(dialect: Dialect, values: pa.Array, type: HiveType, level: int = 1) -> pa.Array:
    """NULL becomes the table's NULL text."""
    fields = _print(dialect, values, type, level)
    return fields.fill_null(dialect.null) if fields.null_count else fields


def _print(dialect: Dialect, values: pa.Array, type: HiveType, level: int) -> pa.Array:
    def separator(level: int) -> pa.Scalar:
        return pa.scalar(dialect.separators[level], pa.binary())

    def print_records(structs: pa.Array, types: list[HiveType], level: int) -> pa.Array:
        inner, members = dialect.below(level), zip(structs.flatten(), types, strict=True)
        parts = [print_fields(dialect, member, type, inner) for member, type in members]
        return null_where(structs.is_null(), pc.binary_join_element_wise(*parts, separator(level)))

    match type:
        case ArrayType():
            inner = dialect.below(level)
            items = rebuild_lists(values, lambda items: print_fields(dialect, items, type.element, inner))
            return pc.binary_join(items, separator(level))
        case MapType():
            entries = rebuild_lists(
                values, lambda pairs: print_records(pairs, [type.key, type.value], level + 1)
            )
            return pc.binary_join(entries, separator(level))
        case StructType():
            return print_records(values, [field.type for field in type.fields], level)
        case UnionType():
            (tags, *slots), inner = values.flatten(), dialect.below(level)
            texts = [
                print_fields(dialect, *slot, inner) for slot in zip(slots, type.alternatives, strict=True)
            ]
            tag_texts = print_fields(dialect, tags, TINYINT)
            return pc.binary_join_element_wise(tag_texts, pc.choose(tags, *texts), separator(level))
    if type == BINARY:
        return map_distinct(values, BINARY, BINARY, b64encode)
    if not type.is_text:
        return format_column(values, type, formatter(type)).cast(pa.binary())
    fields = encode_column(values)
    return escaped(dialect, fields) if dialect.escape else fields


class TextFields:
    """ColumnarSerDe, with which an RCFile holds the fields of delimited text."""

    def __init__(self, layout: Layout) -> None:
        self._dialect, self._types = Dialect(layout), layout.types

    def parse(self, fields: pa.Array, index: int) -> pa.Array:
        return parse_fields(self._dialect, without_null_text(fields, self._dialect.null), self._types[index])

    def print(self, values: pa.Array, index: int) -> pa.Array:
        return print_fields(self._dialect, values, self._types[index])
