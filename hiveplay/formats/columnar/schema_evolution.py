"""Fit a column of one type to a table that declares another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.types import ArrayType, DecimalType, HiveType, MapType, StructType
from hiveplay.vectors.columns import arrow_type, map_distinct, nulls, rebuild_lists, rebuild_structs
from hiveplay.vectors.narrowing import fit_decimals, fit_text

#: Converts values from one type to another, where at least one of the two is primitive.
Conversion: TypeAlias = Callable[[pa.Array, HiveType, HiveType], pa.Array]


def cast_values(values: pa.Array, source: HiveType, target: HiveType) -> pa.Array:
    if not (source.is_primitive and target.is_primitive):
        return nulls(len(values), target)
    if source.name == "string" and target.is_text:
        return fit_text(values, target)
    if isinstance(source, DecimalType) and isinstance(target, DecimalType):
        return fit_decimals(values, target)
    if source.is_integral and target.is_integral:
        return values.cast(arrow_type(target), safe=False)
    return map_distinct(values, source, target, converter(source, target))


def evolve(
    values: pa.Array,
    source: HiveType,
    target: HiveType,
    convert: Conversion = cast_values,
    by_name: bool = False,
) -> pa.Array:
    """The fields of structs match by name or by position. Those that find no match are NULL."""
    if source == target:
        return values
    match source, target:
        case ArrayType(), ArrayType():
            return rebuild_lists(
                values, lambda items: evolve(items, source.element, target.element, convert, by_name)
            )
        case MapType(), MapType():

            def evolve_entries(entries: pa.Array) -> pa.Array:
                keys = evolve(entries.field(0), source.key, target.key, convert, by_name)
                items = evolve(entries.field(1), source.value, target.value, convert, by_name)
                return rebuild_structs(entries, [keys, items], arrow_type(target).value_type)

            return rebuild_lists(values, evolve_entries)
        case StructType(), StructType():
            places = match_fields([f.name for f in source.fields], [f.name for f in target.fields], by_name)
            fields = [
                nulls(len(values), field.type)
                if place is None
                else evolve(values.field(place), source.fields[place].type, field.type, convert, by_name)
                for place, field in zip(places, target.fields, strict=True)
            ]
            return rebuild_structs(values, fields, arrow_type(target))
    return nulls(len(values), target) if source.name == "void" else convert(values, source, target)


def match_fields(found: list[str], declared: list[str], by_name: bool) -> list[int | None]:
    """Return the place among `found` of each declared name."""
    if not by_name:
        return [index if index < len(found) else None for index in range(len(declared))]
    places = {name.lower(): index for index, name in reversed(list(enumerate(found)))}
    return [places.get(name.lower()) for name in declared]
