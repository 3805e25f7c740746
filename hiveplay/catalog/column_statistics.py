"""What Hive's metastore does with column statistics: it stores, drops and merges them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from hiveplay.catalog import statistics
from hiveplay.catalog.model import ColumnStatistics, Partition, Table
from hiveplay.datatypes.ordering import nan_last
from hiveplay.datatypes.types import Field

Stored = TypeVar("Stored", Table, Partition)

#: How the figures of two sets of rows combine. Without sketches, the greater distinct count wins.
_COMBINED: dict[str, Callable[[Any], Any]] = {
    "nulls": sum,
    "trues": sum,
    "falses": sum,
    "low": partial(min, key=nan_last),
    "high": partial(max, key=nan_last),
    "distinct": max,
    "average_length": max,
    "max_length": max,
}


def find(stored: Table | Partition, name: str) -> ColumnStatistics | None:
    return next((column for column in stored.column_statistics if column.name == name), None)


def with_columns(stored: Stored, columns: Iterable[ColumnStatistics]) -> Stored:
    """Store these statistics in place of older ones, and mark them as up to date."""
    new: dict[str, ColumnStatistics] = {column.name: column for column in columns}
    kept: list[ColumnStatistics] = [column for column in stored.column_statistics if column.name not in new]
    marked = {*statistics.accurate_columns(stored.properties), *new}
    return _marked(replace(stored, column_statistics=(*kept, *new.values())), marked)


def with_schema(stored: Stored, columns: tuple[Field, ...]) -> Stored:
    """Give it these columns, and drop the statistics of those that were renamed, retyped or removed."""
    old = {(column.name, column.type) for column in stored.columns}
    gone = {name for name, _ in old - {(column.name, column.type) for column in columns}}
    gone &= {column.name for column in stored.column_statistics}
    kept = tuple([column for column in stored.column_statistics if column.name not in gone])
    changed = replace(stored, columns=columns, column_statistics=kept)
    marked = set(statistics.accurate_columns(stored.properties))
    return _marked(changed, marked - gone) if marked & gone else changed


def _marked(stored: Stored, names: Iterable[str]) -> Stored:
    basic = statistics.are_accurate(stored.properties)
    return replace(stored, properties=statistics.vouched(stored.properties, names, basic=basic))


def column_fingerprint(data: str, table: Table, name: str) -> str:
    """Add a column's place and type to a `statistics.fingerprint`: both decide what is read for it."""
    place = [column.name for column in table.columns].index(name)
    return f"{data}:{place}:{table.columns[place].type}"


def with_measured(stored: Stored, table: Table, columns: Iterable[ColumnStatistics], data: str) -> Stored:
    """Store statistics that were just computed from the data with that fingerprint."""
    return with_columns(
        stored, [each._replace(measured_on=column_fingerprint(data, table, each.name)) for each in columns]
    )


def is_measured(stored: Table | Partition, table: Table, name: str, data: str) -> bool:
    """Tell whether a column's statistics are true of the data with that fingerprint."""
    found = find(stored, name)
    return found is not None and found.measured_on == column_fingerprint(data, table, name)


def merged(parts: Sequence[ColumnStatistics | None]) -> ColumnStatistics | None:
    """Return a column's statistics over several partitions, of which some may have none.

    Hive makes up for those by extrapolating along the partitions' order, if at least two have statistics.
    """
    known = [(place, part) for place, part in enumerate(parts) if part]
    if not known:
        return None
    figures: dict[str, Any] = {}
    for name, combine in _COMBINED.items():
        points = [(value, place) for place, part in known if (value := getattr(part, name)) is not None]
        is_decimal = any(isinstance(value, str) for value, _ in points)
        if is_decimal:
            points = [(Decimal(value), place) for value, place in points]
        if not points:
            continue
        if len(known) in (1, len(parts)):
            figure = combine([value for value, _ in points])
        elif combine is sum:
            figure = sum(value for value, _ in points) // len(known) * len(parts)
        else:
            figure = _extrapolated(min(points), max(points), len(parts) - 1, upwards=combine is max)
        figures[name] = str(figure) if is_decimal else figure
    return ColumnStatistics(known[0][1].name, **figures)


def _extrapolated(least: tuple[Any, int], greatest: tuple[Any, int], last: int, *, upwards: bool) -> Any:
    """Follow the line through two (figure, place) points to the first or the last partition."""
    (start, origin), (end, target) = (least, greatest) if upwards else (greatest, least)
    if origin == target:
        return start
    rise, run = abs(end - start) * (last - origin if origin < target else origin), abs(target - origin)
    change = rise // run if isinstance(rise, int) else rise / run
    return start + change if upwards else start - change
