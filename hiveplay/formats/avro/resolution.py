"""Avro's schema resolution, a column at a time: from what `decoding` gives to the types of a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.avro_schemas import REQUIRED, Member, Schema
from hiveplay.datatypes.types import BIGINT, BINARY, STRING, TIMESTAMP, DecimalType, UnionType
from hiveplay.formats.avro.decoding import TRUE, raw_type
from hiveplay.formats.columnar.file_types import adopt
from hiveplay.formats.containers.bytewise import from_unscaled_bytes
from hiveplay.formats.containers.container import CUT_SHORT
from hiveplay.java.hashes import string_hash
from hiveplay.vectors.columns import arrow_type, map_distinct, nulls, rebuild_lists, rebuild_structs
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.stray_bytes import decode_column, without_strays

#: What else each kind may be read as.
_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}
_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}


class Mismatch(Exception):
    """Avro's AvroTypeException."""


def find_member(written: Schema, member: Member) -> int | None:
    """Return the place in a file's record of a table's field. Letter case counts."""
    names = [known.name for known in written.members]
    aliases = member.aliases if member.record == written.name else ()
    place = next((names.index(name) for name in (member.name, *aliases) if name in names), None)
    if place is None and member.default is REQUIRED:
        raise Mismatch(f"missing required field {member.name}")
    return place


@dataclass(frozen=True)
class Resolver:
    #: In which the file's timestamps were meant.
    zone: tzinfo | None
    #: Hears of a field that the file has only in another letter case: the table's name, and the file's.
    report_case: Callable[[str, str], None]

    def member(
        self, found: pa.Array | None, written: Schema, member: Member, length: int, absent: int = 0
    ) -> pa.Array:
        """Return a field of `length` records, of which `absent` are NULL. `found` is the file's, if any."""
        if found is not None:
            place = find_member(written, member)
            assert place is not None
            return self.resolve(found, written.members[place].schema, member.schema, absent)
        for other in written.members:
            if other.name.lower() == member.name.lower():
                self.report_case(member.name, other.name)
        try:
            default = pa.array([_raw_default(member.default, member.schema)], raw_type(member.schema))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise Mismatch(f"the default of {member.name} is not of its (first) type") from None
        return self.resolve(default, member.schema, member.schema).take(pa.repeat(0, length))

    def resolve(self, values: pa.Array, written: Schema, read: Schema, absent: int = 0) -> pa.Array:
        """`absent` values are NULL only because what holds them is."""
        if values.null_count > absent and not read.admits_null:
            raise Mismatch(f"Found null, expecting {read.name or read.kind}")
        if values.null_count == len(values):
            return nulls(len(values), read.type)
        if written.kind == "union":
            slots = [values] if written.is_optional else values.flatten()
            pairs = zip(slots, written.choices, strict=True)
            columns = [self.resolve(slot, choice, read, len(slot)) for slot, choice in pairs]
            return pc.coalesce(*columns) if len(columns) > 1 else columns[0]
        if read.kind == "union":
            return self._into_union(values, written, read)
        if read.kind not in (written.kind, *_PROMOTIONS.get(written.kind, ())) or read.size != written.size:
            raise _mismatch(written, read)
        match read.kind:
            case "record":
                return self._records(values, written, read)
            case "array":
                return rebuild_lists(
                    values, lambda items: self.resolve(items, written.parts[0], read.parts[0])
                )
            case "map":
                return self._maps(values, written, read)
            case "enum":
                _check_range(values, 0, len(written.symbols) - 1)
                symbols = pa.array(written.symbols, pa.string()).take(values)
                if unknown := set(symbols.drop_null().unique().to_pylist()) - set(read.symbols):
                    raise Mismatch(f"No match for {min(unknown)!r}")
                return symbols
        return self._primitives(values, written, read)

    def _into_union(self, values: pa.Array, written: Schema, read: Schema) -> pa.Array:
        choices = read.choices
        ranked = [
            (choice.kind != written.kind, choice.name != written.name, tag)
            for tag, choice in enumerate(choices)
            if choice.kind in (written.kind, *_PROMOTIONS.get(written.kind, ()))
        ]
        if not ranked:
            raise _mismatch(written, read)
        *_, tag = min(ranked)
        chosen = self.resolve(values, written, choices[tag], len(values))
        if not isinstance(read.type, UnionType):
            return chosen
        slots = [chosen if at == tag else nulls(len(values), each.type) for at, each in enumerate(choices)]
        tags = pa.repeat(pa.scalar(tag, pa.int8()), len(values))
        return rebuild_structs(values, [tags, *slots], arrow_type(read.type))

    def _records(self, values: pa.Array, written: Schema, read: Schema) -> pa.Array:
        found, places = values.flatten(), [find_member(written, member) for member in read.members]
        fields = [
            self.member(
                None if place is None else found[place], written, member, len(values), values.null_count
            )
            for place, member in zip(places, read.members, strict=True)
        ]
        return rebuild_structs(values, fields, arrow_type(read.type))

    def _maps(self, values: pa.Array, written: Schema, read: Schema) -> pa.Array:
        def resolve_entries(entries: pa.Array) -> pa.Array:
            keys = without_strays(decode_column(entries.field(0)))
            items = self.resolve(entries.field(1), written.parts[0], read.parts[0])
            pairs = rebuild_structs(entries, [keys, items], arrow_type(read.type).value_type)
            return pairs.take(_hash_map_order(keys, values))

        return rebuild_lists(values, resolve_entries)

    def _primitives(self, values: pa.Array, written: Schema, read: Schema) -> pa.Array:
        type = read.type
        if written.kind == "boolean":
            _check_range(values, TRUE, 0)
        elif written.kind == "int":
            _check_range(values, -(2**31), 2**31 - 1)
            values = values.cast(pa.int32())
        if type.is_text:
            return fit_text(without_strays(decode_column(values)), type)
        if isinstance(type, DecimalType):
            # The digits are those of the file's scale.
            scale = str((written.attributes or {}).get("scale", 0))
            if not (scale.isdecimal() and int(scale) <= 38):
                raise Mismatch(f"a decimal has the scale {scale!r}")
            return from_unscaled_bytes(values, int(scale), type)
        if type == TIMESTAMP:
            unit = _UNITS[str((read.attributes or {})["logicalType"]).lower().rpartition("-")[2]]
            return adopt(values.cast(pa.int64()).view(pa.timestamp(unit)), zone=self.zone)
        return values if type == BINARY else values.cast(arrow_type(type), safe=False)


def _check_range(numbers: pa.Array, least: int, most: int) -> None:
    """Most blocks have no checksum, so damage inside a value shows only if no writer could have meant it."""
    found = pc.min_max(numbers).as_py()
    if found["min"] < least or found["max"] > most:
        raise OSError(CUT_SHORT)


def _mismatch(written: Schema, read: Schema) -> Mismatch:
    return Mismatch(f"Found {written.name or written.kind}, expecting {read.name or read.kind}")


def _hash_map_order(keys: pa.Array, maps: pa.Array) -> pa.Array:
    """Hive copies each map into a HashMap, which has 16 buckets, or twice as many once 3/4 are used."""
    owners = pc.list_parent_indices(rebuild_lists(maps, lambda entries: entries))
    sizes = maps.value_lengths().cast(pa.int64())
    masks = map_distinct(
        sizes, BIGINT, BIGINT, lambda size: max((1 << ((4 * size - 1) // 3).bit_length()) - 1, 15)
    )
    codes = map_distinct(keys, STRING, BIGINT, lambda key: (code := string_hash(key) % 2**32) ^ code >> 16)
    buckets = pc.bit_wise_and(codes, masks.take(owners))
    return pc.array_sort_indices(pc.add(pc.multiply(owners, 2**32), buckets))


def _raw_default(value: Any, schema: Schema) -> Any:
    """Return a default as `decoding` would have given it. That of a union is of its first branch."""
    match schema.kind:
        case "null":
            return None
        case "union":
            raw = _raw_default(value, schema.parts[0])
            return raw if schema.is_optional or raw is None else {"_0": raw}
        case "record":
            fields = [
                _raw_default(value.get(each.name, each.default), each.schema) for each in schema.members
            ]
            return tuple(fields)
        case "array":
            return [_raw_default(item, schema.parts[0]) for item in value]
        case "map":
            return [(key.encode(), _raw_default(item, schema.parts[0])) for key, item in value.items()]
        case "boolean":
            return {True: TRUE, False: 0}[value]
        case "enum":
            return schema.symbols.index(value)
        case "string" | "bytes" | "fixed":
            return value.encode("utf-8" if schema.kind == "string" else "latin-1")
    if value is None:
        raise ValueError
    return value
