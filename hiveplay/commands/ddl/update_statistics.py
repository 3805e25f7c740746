"""ALTER TABLE … UPDATE STATISTICS FOR COLUMN: figures that the user types, such as a cluster's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from hiveplay.catalog import column_statistics
from hiveplay.catalog.model import ColumnStatistics, Table
from hiveplay.commands.lookup import Stored
from hiveplay.datatypes.casts import strict_reader
from hiveplay.datatypes.decimals import parse_decimal
from hiveplay.datatypes.temporal import FIRST_DAY, LAST_DAY, parse_date
from hiveplay.datatypes.types import BIGINT, BINARY, BOOLEAN, DATE, HiveType
from hiveplay.errors import ExecutionError, SemanticError
from hiveplay.java.numbers import parse_double

_whole = strict_reader(BIGINT)


def with_typed_figures(stored: Stored, name: str, figures: Mapping[str, str]) -> Stored:
    """The column's other figures stay as they were."""
    type = next((column.type for column in stored.columns if column.name == name), None)
    if type is None:
        raise SemanticError("column type not found")
    if isinstance(stored, Table) and stored.partition_columns:
        raise _failure("Name a partition: each has its own statistics.")
    if not type.is_primitive:
        raise _failure("Only columns of primitive types have statistics.")
    readers, changes = _readers(type), {}
    for key, text in figures.items():
        if key not in readers:
            raise _failure(f"A column of the type {type} has the figures {', '.join(readers)}.")
        field, read = readers[key]
        changes[field] = read(text)
        if changes[field] is None:
            raise _failure(f"{text!r} is no value for {key}.")
    old = column_statistics.find(stored, name)
    if old is None and "nulls" not in changes:
        raise _failure("A column's first statistics must include numNulls.")
    new = (old or ColumnStatistics(name, 0))._replace(**changes, measured_on=None)
    return column_statistics.with_columns(stored, [new])


def _readers(type: HiveType) -> dict[str, tuple[str, Callable[[str], Any]]]:
    """Return Hive's name for each figure of such a column, with its field and how to read it."""
    readers: dict[str, tuple[str, Callable[[str], Any]]] = {"numNulls": ("nulls", _whole)}
    if type == BOOLEAN:
        return readers | {"numTrues": ("trues", _whole), "numFalses": ("falses", _whole)}
    if type != BINARY:
        readers["numDVs"] = ("distinct", _whole)
    if type.is_text or type == BINARY:
        return readers | {"avgColLen": ("average_length", _length), "maxColLen": ("max_length", _whole)}
    end = parse_double if type.is_floating else {"decimal": _digits, DATE.name: _day}.get(type.name, _whole)
    return readers | {"lowValue": ("low", end), "highValue": ("high", end)}


def _length(text: str) -> float | None:
    length = parse_double(text)
    return length if length is not None and 0 <= length < 2**63 else None


def _digits(text: str) -> str | None:
    number = parse_decimal(text)
    return None if number is None else str(number)


def _day(text: str) -> int | None:
    day = parse_date(text)
    days = _whole(text) if day is None else day
    return days if days is not None and FIRST_DAY <= days <= LAST_DAY else None


def _failure(hint: str) -> ExecutionError:
    return ExecutionError("ColumnStatsUpdateTask", hint=hint)
