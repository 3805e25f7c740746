"""Hive's basic statistics, which it keeps among the properties of a table or a partition.

The estimates in a plan start from them, so they are exactly as stale as Hive's would be. The functions
return new properties.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from hiveplay.catalog.model import DataFile, Partition, Table

Properties: TypeAlias = Mapping[str, str]
_Stored = TypeVar("_Stored", Table, Partition)

#: JSON that says whether the basic figures are up to date, and which columns' statistics are.
ACCURATE = "COLUMN_STATS_ACCURATE"
FIGURES = ("numFiles", "numRows", "rawDataSize", "totalSize")
#: The properties that no reader of files looks at.
_BOOKKEEPING = (
    ACCURATE,
    *FIGURES,
    "comment",
    "last_modified_by",
    "last_modified_time",
    "transient_lastDdlTime",
)


def are_accurate(properties: Properties) -> bool:
    return "BASIC_STATS" in _state(properties)


def accurate_columns(properties: Properties) -> list[str]:
    columns = _state(properties).get("COLUMN_STATS")
    return list(columns) if isinstance(columns, dict) else []


def vouched(properties: Properties, columns: Iterable[str] = (), *, basic: bool = True) -> dict[str, str]:
    """Mark the basic figures and the statistics of just these columns as up to date."""
    state: dict[str, object] = {"BASIC_STATS": "true"} if basic else {}
    if names := sorted(columns):
        state["COLUMN_STATS"] = dict.fromkeys(names, "true")
    return {**properties, ACCURATE: json.dumps(state, separators=(",", ":"), ensure_ascii=False)}


def doubted(properties: Properties) -> dict[str, str]:
    """Keep the figures, but no longer vouch for them."""
    return {key: value for key, value in properties.items() if key != ACCURATE}


def of_nothing(properties: Properties, columns: Iterable[str] = ()) -> dict[str, str]:
    """Record that there are no files."""
    return vouched({**properties, **dict.fromkeys(FIGURES, "0")}, columns)


def with_files(properties: Properties, files: Sequence[DataFile]) -> dict[str, str]:
    """Record what a listing of the files tells."""
    return {**properties, "numFiles": str(len(files)), "totalSize": str(sum(file.size for file in files))}


def with_rows(properties: Properties, rows: int, raw_size: int) -> dict[str, str]:
    """Record a count of all rows."""
    return vouched({**properties, "numRows": str(rows), "rawDataSize": str(raw_size)})


def with_more_rows(properties: Properties, rows: int, raw_size: int) -> dict[str, str]:
    """Record appended rows. Hive adds them only to figures that were up to date."""
    if not are_accurate(properties):
        return vouched(properties, basic=False)
    return with_rows(
        properties, figure(properties, "numRows") + rows, figure(properties, "rawDataSize") + raw_size
    )


def fingerprint(table: Table, stored: Table | Partition, files: Sequence[DataFile]) -> str:
    """Digest all that decides which rows a scan finds, so that any change shows, even one behind our back.

    `stored` is `table` or one of its partitions.
    """
    from hashlib import sha256

    properties = sorted(item for item in table.properties.items() if item[0] not in _BOOKKEEPING)
    stamps = [(file.path.name, file.size, file.path.stat().st_mtime_ns) for file in files]
    return sha256(ascii((stored.storage, properties, stamps)).encode()).hexdigest()[:16]


def counted(table: Table, stored: _Stored, files: Sequence[DataFile]) -> _Stored:
    """Record that `numRows` is the true number of rows in these files."""
    return replace(stored, counted_on=_count_stamp(table, stored, files))


def is_counted(table: Table, stored: Table | Partition, files: Sequence[DataFile]) -> bool:
    """Tell whether `numRows` is known to be true of these files."""
    if not files:
        return figure(stored.properties, "numRows") == 0
    return stored.counted_on is not None and stored.counted_on == _count_stamp(table, stored, files)


def _count_stamp(table: Table, stored: Table | Partition, files: Sequence[DataFile]) -> str:
    return f"{fingerprint(table, stored, files)}:{figure(stored.properties, 'numRows')}"


def figure(properties: Properties, name: str) -> int:
    try:
        return int(properties.get(name, 0))
    except ValueError:
        return 0


def _state(properties: Properties) -> dict[str, Any]:
    """A user may have set the property to anything. Old versions of Hive wrote `true`."""
    text = properties.get(ACCURATE, "{}")
    try:
        return {"BASIC_STATS": "true"} if text.lower() == "true" else dict(json.loads(text))
    except (ValueError, TypeError):
        return {}
