"""Where a constant lies beside the least and the greatest value of a column."""

from __future__ import annotations

from typing import NamedTuple

from hiveplay.datatypes.temporal import parse_date
from hiveplay.datatypes.types import DATE, FLOAT, Value
from hiveplay.java.numbers import parse_double, to_float, wrap
from hiveplay.planner.statistics.columns import ColumnEstimate, as_long

_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "date": 32, "bigint": 64}


class Placement(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def is_inside(self) -> bool:
        return self.value == self.low or self.low <= self.value <= self.high


def placed(value: Value, column: ColumnEstimate | None) -> Placement | None:
    """Hive reads the constant's text as the column's type. Return None where that fails, or with no range."""
    if not (column and column.range):
        return None
    if column.type == DATE and isinstance(value, str):
        value = parse_date(value)
    text, (low, high) = str(value), column.range
    if column.type.is_floating and (number := parse_double(text)) is not None:
        return Placement(*map(to_float if column.type == FLOAT else float, (number, low, high)))
    bits = _BITS.get(column.type.name)
    if bits and len(text) <= 20 and text.removeprefix("-").isdecimal() and wrap(int(text), bits) == int(text):
        return Placement(int(text), wrap(as_long(low), bits), wrap(as_long(high), bits))
    return None
