"""How the date functions read their arguments.

Most read a string more strictly than a cast does: '2024-06-15 10:30:00' is a date to them, but
'2024-06-15T10:30:00' is not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from math import floor

from hiveplay.datatypes.coercion import Group
from hiveplay.datatypes.temporal import parse_date
from hiveplay.datatypes.types import DATE, STRING, HiveType, Value
from hiveplay.functions.checks import check_count, check_groups
from hiveplay.functions.definitions import Argument, BoundScalar

#: A column holds few different dates.
read_date = lru_cache(maxsize=4096)(parse_date)


def bind_on_date(
    first: Argument, returns: HiveType, evaluate: Callable[..., Value], *others: HiveType
) -> BoundScalar:
    """Bind a function whose first parameter is a date. A string that is none gives NULL."""
    if not first.type.is_text:
        return BoundScalar((DATE, *others), returns, evaluate)

    def on_text(text: str, *rest: Value) -> Value:
        day = read_date(text)
        return None if day is None else evaluate(day, *rest)

    return BoundScalar((STRING, *others), returns, on_text)


def check_date(name: str, arguments: Sequence[Argument], least: int, most: int | None = None) -> None:
    """Check the number of arguments, and that the first is a string, a date, a timestamp or NULL."""
    check_count(name, arguments, least, most)
    check_groups(name, arguments, 0, Group.STRING, Group.DATE, Group.VOID)


def milliseconds(timestamp: Decimal) -> int:
    return floor(timestamp.scaleb(3))
