"""Functions that take one field out of a date, a timestamp or an interval. EXTRACT calls them.

Hive's cost-based optimiser casts their argument, so they also read '2024-06-15T10:30:00'. It overlooks
`dayofmonth` and `dayofweek`, which give NULL for that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from math import floor

from hiveplay.datatypes.coercion import Group, group_of
from hiveplay.datatypes.temporal import SECONDS_PER_DAY, split_date, text_to_date
from hiveplay.datatypes.types import (
    DATE,
    INT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    HiveType,
    Value,
)
from hiveplay.errors import ArgumentTypeError
from hiveplay.functions.checks import check_convertible, check_count, check_primitive, primitive_category
from hiveplay.functions.date_arguments import bind_on_date, check_date, read_date
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.calendars import MONDAY, calendar_date, week_of_year, weekday, year_of_era
from hiveplay.java.numbers import quotient, remainder


def _is_interval(name: str, arguments: Sequence[Argument], interval: HiveType) -> bool:
    """Check the one argument, which may be a moment or that kind of interval, and tell which it is."""
    check_count(name, arguments, 1)
    check_primitive(name, arguments, 0)
    type = arguments[0].type
    if type != interval and group_of(type) not in (Group.STRING, Group.DATE, Group.VOID):
        raise ArgumentTypeError(0, f"{name} does not take {primitive_category(type)} type")
    return type == interval


def _date_field(
    name: str, arguments: Sequence[Argument], interval: HiveType, of_interval: Callable[[Value], int]
) -> BoundScalar:
    if _is_interval(name, arguments, interval):
        return BoundScalar((interval,), INT, of_interval)
    if name == "year":
        return BoundScalar((DATE,), INT, lambda day: year_of_era(calendar_date(day)[0]))
    index = 1 if name == "month" else 2
    return BoundScalar((DATE,), INT, lambda day: calendar_date(day)[index])


def _time_field(name: str, arguments: Sequence[Argument], seconds: int, count: int) -> BoundScalar:
    """The field counts units of `seconds`, and starts again at `count`."""
    if _is_interval(name, arguments, INTERVAL_DAY_TIME):
        return BoundScalar(
            (INTERVAL_DAY_TIME,), INT, lambda span: remainder(quotient(int(span), seconds), count)
        )
    check_convertible(name, arguments, 0, TIMESTAMP)
    return BoundScalar((TIMESTAMP,), INT, lambda timestamp: floor(timestamp) // seconds % count)


@generic("year")
def year(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the year of a date, or the whole years of an interval.

    > SELECT year('2024-06-15');
    2024
    """
    return _date_field("year", arguments, INTERVAL_YEAR_MONTH, lambda months: quotient(months, 12))


@generic("month")
def month(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the month of a date, from 1 to 12, or an interval's months beyond its whole years.

    > SELECT month('2024-06-15');
    6
    """
    return _date_field("month", arguments, INTERVAL_YEAR_MONTH, lambda months: remainder(months, 12))


@generic("day")
def day(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a date's day of the month, or the whole days of an interval.

    > SELECT day('2024-06-15');
    15
    """
    return _date_field("day", arguments, INTERVAL_DAY_TIME, lambda span: quotient(int(span), SECONDS_PER_DAY))


@generic("dayofmonth", display=lambda arguments: f"day({arguments[0]})")
def dayofmonth(arguments: Sequence[Argument]) -> BoundScalar:
    """Return what `day` does, but NULL for a string with a T between its date and its time.

    > SELECT dayofmonth('2024-06-15');
    15
    """
    bound = day(arguments)
    return bind_on_date(arguments[0], INT, bound.evaluate) if arguments[0].type.is_text else bound


@generic("hour")
def hour(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the hour of a timestamp or an interval, from 0 to 23.

    > SELECT hour('2024-06-15 18:30:45');
    18
    """
    return _time_field("hour", arguments, 3600, 24)


@generic("minute")
def minute(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the minute of a timestamp or an interval, from 0 to 59.

    > SELECT minute('2024-06-15 18:30:45');
    30
    """
    return _time_field("minute", arguments, 60, 60)


@generic("second")
def second(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the second of a timestamp or an interval, from 0 to 59.

    > SELECT second('2024-06-15 18:30:45');
    45
    """
    return _time_field("second", arguments, 1, 60)


@generic("quarter")
def quarter(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a date's quarter of the year, from 1 to 4.

    > SELECT quarter('2024-06-15');
    2
    """
    check_date("quarter", arguments, 1)
    return BoundScalar((DATE,), INT, lambda day: (split_date(day)[1] + 2) // 3)


def _days(moment: str | int | Decimal | None) -> int | None:
    if isinstance(moment, Decimal):
        return floor(moment) // SECONDS_PER_DAY
    return read_date(moment) if isinstance(moment, str) else moment


@scalar("dayofweek", takes=(TIMESTAMP,), returns=INT)
@scalar("dayofweek", takes=(DATE,), returns=INT)
@scalar("dayofweek", takes=(STRING,), returns=INT, java="UDFDayOfWeek")
def dayofweek(moment: Value) -> int | None:
    """Return a date's day of the week, from 1 for Sunday to 7 for Saturday.

    > SELECT dayofweek('2024-06-15');
    7
    """
    days = _days(moment)
    return None if days is None else weekday(days) + 1


@scalar("weekofyear", takes=(TIMESTAMP,), returns=INT)
@scalar("weekofyear", takes=(DATE,), returns=INT)
@scalar("weekofyear", takes=(STRING,), returns=INT, java="UDFWeekOfYear")
def weekofyear(moment: Value) -> int | None:
    """Return a date's ISO week. Weeks start on Monday, and week 1 holds the year's first Thursday.

    > SELECT weekofyear('2024-12-30');
    1
    """
    days = _days(text_to_date(moment) if isinstance(moment, str) else moment)
    return None if days is None else week_of_year(days, MONDAY, least_days=4)[1]
