"""Functions between moments, their text in a pattern of Java's `SimpleDateFormat`, and time zones.

As in Hive 3.1, they all work in UTC, whatever the machine's zone.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from math import floor

from hiveplay.datatypes.coercion import Group, group_of
from hiveplay.datatypes.temporal import timestamp_of
from hiveplay.datatypes.types import BIGINT, INT, STRING, TIMESTAMP
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError
from hiveplay.functions.checks import check_count, check_groups, class_cast_error, primitive_category
from hiveplay.functions.date_arguments import milliseconds
from hiveplay.functions.definitions import Argument, BoundScalar, types_of
from hiveplay.functions.failures import check_converts, method_failure
from hiveplay.functions.notation import compact
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar
from hiveplay.java.date_parsing import date_parser
from hiveplay.java.date_patterns import date_formatter
from hiveplay.java.exceptions import JavaError
from hiveplay.java.numbers import quotient, wrap
from hiveplay.java.zones import offset_at_clock, offset_at_instant, time_zone

_USUAL_PATTERN = "yyyy-MM-dd HH:mm:ss"


@generic("date_format")
def date_format(arguments: Sequence[Argument]) -> BoundScalar:
    """Return a date or timestamp written in a constant pattern: `yyyy`, `MM`, `dd`, `HH`, `mm`, `ss`, `u`…

    > SELECT date_format('2024-06-15 18:30:45', 'yyyyMMdd HH');
    20240615 18
    """
    check_count("date_format", arguments, 2)
    check_groups("date_format", arguments, 0, Group.STRING, Group.DATE)
    check_groups("date_format", arguments, 1, Group.STRING)
    if not arguments[1].is_constant:
        raise ArgumentTypeError(1, "date_format only takes constant as 2nd argument")
    try:
        write = date_formatter(arguments[1].value or "")
    except JavaError:
        return BoundScalar((TIMESTAMP, STRING), STRING, lambda *_: None)
    return BoundScalar((TIMESTAMP, STRING), STRING, lambda timestamp, _: write(milliseconds(timestamp)))


def _write_seconds(seconds: int, pattern: str, java_type: str) -> str:
    method = f"Text UDFFromUnixTime {java_type} Text"
    if not pattern:
        raise method_failure(method, (seconds, pattern), "null", "The pattern is empty.")
    try:
        return date_formatter(pattern)(wrap(seconds * 1000, 64))
    except JavaError as error:
        raise method_failure(method, (seconds, pattern), error.detail, error.hint) from None


@scalar("from_unixtime", takes=(INT, STRING), returns=STRING, java="UDFFromUnixTime")
def from_unixtime(seconds: int, pattern: str = _USUAL_PATTERN) -> str:
    """Return the moment so many `seconds` after 1970, in UTC, written in `pattern`.

    > SELECT from_unixtime(1718476245), from_unixtime(1718476245, 'yyyyMMdd');
    2024-06-15 18:30:45	20240615
    """
    return _write_seconds(seconds, pattern, "IntWritable")


@scalar("from_unixtime", takes=(BIGINT, STRING), returns=STRING)
def from_unixtime_bigint(seconds: int, pattern: str = _USUAL_PATTERN) -> str:
    return _write_seconds(seconds, pattern, "LongWritable")


def _read_seconds(text: str, pattern: str = _USUAL_PATTERN, *_: object) -> int | None:
    read = date_parser(pattern)(text)
    return None if read is None else quotient(wrap(read, 64), 1000)


def _bind_seconds(name: str, arguments: Sequence[Argument]) -> BoundScalar:
    if not arguments:
        raise ArgumentCountError(f"The function {name}requires at least one argument")
    type, *others = types_of(arguments)
    if not type.is_primitive:
        raise ArgumentError(f"{name} only takes string/date/timestamp types, got {type}")
    if group_of(type) == Group.DATE:
        return BoundScalar(
            (type if type.is_instant else TIMESTAMP, *others),
            BIGINT,
            lambda at, *_: None if at is None else floor(at),
            accepts_nulls=True,
        )
    if not type.is_text:
        wanted = "string/date/timestamp/timestampwltz types"
        raise ArgumentError(f"The function {name} takes only {wanted}. Got Type:{primitive_category(type)}")
    if others and not others[0].is_text:
        raise ArgumentError(f"The time pattern for {name} should be string type")
    return BoundScalar((STRING, STRING, *others[1:])[: len(arguments)], BIGINT, _read_seconds)


@generic("to_unix_timestamp", display=compact("to_unix_timestamp"))
def to_unix_timestamp(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the seconds since 1970 of a date, a timestamp, or a string that fits a pattern.

    > SELECT to_unix_timestamp('2024-06-15 18:30:45');
    1718476245
    """
    return _bind_seconds("TO_UNIX_TIMESTAMP", arguments)


@generic("unix_timestamp", display=compact("unix_timestamp"))
def unix_timestamp(arguments: Sequence[Argument]) -> BoundScalar:
    """Return what `to_unix_timestamp` does, or without arguments the seconds at the query's start.

    > SELECT unix_timestamp('20240615', 'yyyyMMdd');
    1718409600
    """
    return _bind_seconds("UNIX_TIMESTAMP", arguments)


@generic("to_epoch_milli", display=compact("GenericUDFEpochMilli"))
def to_epoch_milli(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the milliseconds since 1970 of a TIMESTAMP WITH LOCAL TIME ZONE.

    > SELECT to_epoch_milli(TIMESTAMPLOCALTZ '1970-01-01 08:00:01 Asia/Shanghai');
    1000
    """
    if len(arguments) != 1:
        raise ArgumentCountError("The operator GenericUDFEpochMilli only accepts 1 argument.")
    if not arguments[0].type.is_instant:
        raise class_cast_error(arguments[0].type, "timestamp with local time zone")
    return BoundScalar(types_of(arguments), BIGINT, milliseconds)


def _check_zone_shift(name: str, arguments: Sequence[Argument]) -> None:
    if len(arguments) != 2:
        raise ArgumentCountError(f"The function {name} requires two argument, got {len(arguments)}")
    if not all(argument.type.is_primitive for argument in arguments):
        raise ArgumentError(f"The function {name} takes only primitive types")
    check_converts(arguments[0].type, TIMESTAMP)


@scalar(
    "from_utc_timestamp",
    takes=(TIMESTAMP, STRING),
    returns=TIMESTAMP,
    check=partial(_check_zone_shift, "from_utc_timestamp"),
    display=lambda arguments: f"Converting field {arguments[0]} from UTC to timezone: {arguments[1]}",
)
def from_utc_timestamp(timestamp: Decimal, zone: str) -> Decimal | None:
    """Return what clocks in `zone` show at a UTC `timestamp`. A whole number counts milliseconds since 1970.

    > SELECT from_utc_timestamp('2024-06-15 18:30:45', 'Asia/Shanghai');
    2024-06-16 02:30:45
    """
    return timestamp_of(timestamp + offset_at_instant(time_zone(zone), floor(timestamp)))


@scalar(
    "to_utc_timestamp",
    takes=(TIMESTAMP, STRING),
    returns=TIMESTAMP,
    check=partial(_check_zone_shift, "to_utc_timestamp"),
    display=lambda arguments: f"Convert {arguments[0]} from timezone {arguments[1]} to UTC",
)
def to_utc_timestamp(timestamp: Decimal, zone: str) -> Decimal | None:
    """Return the time in UTC when clocks in `zone` show `timestamp`. An unknown zone counts as UTC.

    > SELECT to_utc_timestamp('2024-06-16 02:30:45', 'GMT+8');
    2024-06-15 18:30:45
    """
    return timestamp_of(timestamp - offset_at_clock(time_zone(zone), floor(timestamp)))
