"""Fit a column of one type to a table that declares another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import TypeAlias

import pyarrow as pa

from hiveplay.datatypes.types import ArrayType, HiveType, MapType, StructType, UnionType
from hiveplay.vectors.columns import arrow_type, nulls, rebuild_lists, rebuild_structs

#: Converts values from one type to another, where at least one of the two is primitive.
Conversion: TypeAlias = Callable[[pa.Array, HiveType, HiveType], pa.Array]


class Matching(Enum):
    """How a file's columns and struct fields find the table's."""

    POSITION = auto()
    #: In any letter case.
    NAME = auto()
    EXACT_NAME = auto()


def cast_values(values: pa.Array, source: HiveType, target: HiveType) -> pa.Array:
    from hiveplay.vectors.casts import column_converter

    if not (source.is_primitive and target.is_primitive):
        return nulls(len(values), target)
    return column_converter(source, target)(values)


def evolve(
    values: pa.Array,
    source: HiveType,
    target: HiveType,
    convert: Conversion = cast_values,
    matching: Matching = Matching.POSITION,
) -> pa.Array:
    """Struct fields that find no match are NULL."""
    if source == target:
        return values
    match source, target:
        case ArrayType(), ArrayType():
            return rebuild_lists(
                values, lambda items: evolve(items, source.element, target.element, convert, matching)
            )
        case MapType(), MapType():

            def evolve_entries(entries: pa.Array) -> pa.Array:
                keys = evolve(entries.field(0), source.key, target.key, convert, matching)
                items = evolve(entries.field(1), source.value, target.value, convert, matching)
                return rebuild_structs(entries, [keys, items], arrow_type(target).value_type)

            return rebuild_lists(values, evolve_entries)
        case StructType(), StructType():
            places = match_fields([f.name for f in source.fields], [f.name for f in target.fields], matching)
            fields = [
                nulls(len(values), field.type)
                if place is None
                else evolve(values.field(place), source.fields[place].type, field.type, convert, matching)
                for place, field in zip(places, target.fields, strict=True)
            ]
            return rebuild_structs(values, fields, arrow_type(target))
        case UnionType(), UnionType():
            return evolve(values, StructType(source.fields), StructType(target.fields), convert, matching)
    return nulls(len(values), target) if source.name == "void" else convert(values, source, target)


def match_fields(found: list[str], declared: list[str], matching: Matching) -> list[int | None]:
    """Return the place among `found` of each declared name."""
    if matching is Matching.POSITION:
        return [index if index < len(found) else None for index in range(len(declared))]
    fold = str.lower if matching is Matching.NAME else str
    places = {fold(name): index for index, name in reversed(list(enumerate(found)))}
    return [places.get(fold(name)) for name in declared]


def unmatched_fields(
    source: HiveType, target: HiveType, matching: Matching, path: str
) -> Iterator[tuple[str, str]]:
    """Yield the path of each struct field that seems renamed, at any depth, and the file's name for it."""
    match source, target:
        case ArrayType(), ArrayType():
            yield from unmatched_fields(source.element, target.element, matching, path)
        case MapType(), MapType():
            yield from unmatched_fields(source.value, target.value, matching, path)
        case StructType(), StructType():
            found, declared = [f.name for f in source.fields], [f.name for f in target.fields]
            places = match_fields(found, declared, matching)
            for index, (field, place) in enumerate(zip(target.fields, places, strict=True)):
                inner = f"{path}.{field.name}"
                if place is not None:
                    yield from unmatched_fields(source.fields[place].type, field.type, matching, inner)
                elif other := former_name(found, places, index, field.name):
                    yield inner, other


def hides_fields(source: HiveType, target: HiveType) -> bool:
    """Return whether a file's type has a struct field, at any depth, that the table's does not name."""
    match source, target:
        case ArrayType(), ArrayType():
            return hides_fields(source.element, target.element)
        case MapType(), MapType():
            return hides_fields(source.value, target.value)
        case StructType(), StructType():
            declared = {field.name.lower(): field.type for field in target.fields}
            pairs = [(field.type, declared.get(field.name.lower())) for field in source.fields]
            return any(theirs is None or hides_fields(own, theirs) for own, theirs in pairs)
    return False


def former_name(found: list[str], places: list[int | None], index: int, name: str) -> str | None:
    """Return what a file seems to call the field that found no match, or None if it merely predates it."""
    unused = [other for place, other in enumerate(found) if place not in places]
    in_its_place = found[index] if index < len(found) and index not in places else None
    return next((other for other in unused if other.lower() == name.lower()), in_its_place)
