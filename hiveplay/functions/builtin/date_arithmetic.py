"""Functions that move dates and measure between them."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import floor

from hiveplay.datatypes.coercion import Group, group_of
from hiveplay.datatypes.temporal import SECONDS_PER_DAY, days_in_month, format_date, split_date, text_to_date
from hiveplay.datatypes.types import BOOLEAN, DATE, DOUBLE, INT, STRING, TIMESTAMP, VOID
from hiveplay.errors import ArgumentCountError, ArgumentError, ArgumentTypeError
from hiveplay.functions.checks import check_convertible, check_count, check_groups, primitive_category
from hiveplay.functions.date_arguments import bind_on_date, check_date, milliseconds, read_date
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.java.calendars import calendar_date, calendar_days, last_day_of_month, weekday, year_of_era
from hiveplay.java.date_patterns import WEEKDAYS, date_formatter
from hiveplay.java.numbers import wrap

_WEEKDAY_NUMBERS = {name.upper()[:length]: n for n, name in enumerate(WEEKDAYS) for length in (2, 3, None)}
_MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY


def _is_moment(argument: Argument) -> bool:
    return group_of(argument.type) in (Group.STRING, Group.DATE)


def _not_primitive(argument: Argument, index: int) -> ArgumentTypeError:
    problem = f"Only primitive type arguments are accepted but {argument.type} is passed."
    return ArgumentTypeError(index, f"{problem} as {('first', 'second')[index]} arguments")


@generic("to_date")
def to_date(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the date of a timestamp, or of a string that starts with `yyyy-MM-dd` and a space.

    > SELECT to_date('2024-06-15 18:30:45');
    2024-06-15
    """
    if len(arguments) != 1:
        raise ArgumentCountError(f"to_date() requires 1 argument, got {len(arguments)}")
    type = arguments[0].type
    if not type.is_primitive:
        raise ArgumentError(f"to_date() only accepts STRING/TIMESTAMP/DATEWRITABLE types, got {type}")
    if not _is_moment(arguments[0]) and type != VOID:
        got = primitive_category(type)
        raise ArgumentError(f"TO_DATE() only takes STRING/TIMESTAMP/DATEWRITABLE types, got {got}")
    return bind_on_date(arguments[0], DATE, lambda day: day)


def _bind_date_add(arguments: Sequence[Argument], sign: int) -> BoundScalar:
    if len(arguments) != 2:
        raise ArgumentCountError(f"date_add() requires 2 argument, got {len(arguments)}")
    for index, argument in enumerate(arguments):
        if not argument.type.is_primitive:
            raise _not_primitive(argument, index)
    start, days = arguments
    if not _is_moment(start) or start.type.is_instant:
        wanted = "STRING/TIMESTAMP/DATEWRITABLE types as first argument"
        raise ArgumentError(f" DATE_ADD() only takes {wanted}, got {primitive_category(start.type)}")
    if days.type.name not in ("tinyint", "smallint", "int"):
        wanted = "TINYINT/SMALLINT/INT types as second argument"
        hint = "Write CAST(… AS INT) around the number of days."
        raise ArgumentError(
            f" DATE_ADD() only takes {wanted}, got {primitive_category(days.type)}", hint=hint
        )
    return bind_on_date(start, DATE, lambda day, count: wrap(day + sign * count), INT)


@generic("date_add")
def date_add(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the date so many days later.

    > SELECT date_add('2024-02-28', 2);
    2024-03-01
    """
    return _bind_date_add(arguments, 1)


@generic("date_sub")
def date_sub(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the date so many days earlier.

    > SELECT date_sub('2024-03-01', 1);
    2024-02-29
    """
    return _bind_date_add(arguments, -1)


@generic("datediff")
def datediff(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the days from the second date to the first. The time of day does not count.

    > SELECT datediff('2024-03-01', '2024-02-01');
    29
    """
    if len(arguments) != 2:
        raise ArgumentCountError(f"datediff() requires 2 argument, got {len(arguments)}")
    for place, argument in enumerate(arguments, 1):
        if not argument.type.is_primitive:
            raise _not_primitive(argument, 0)
        if not _is_moment(argument):
            raise ArgumentError(
                " DATEDIFF() only takes STRING/TIMESTAMP/DATEWRITABLE/TIMESTAMPLOCALTZ types "
                f"as {place}-th argument, got {primitive_category(argument.type)}"
            )
    # Hive takes the date that an instant has in UTC.
    takes = [STRING if a.type.is_text else a.type if a.type.is_instant else DATE for a in arguments]
    return BoundScalar(tuple(takes), INT, _days_between)


def _as_date(moment: int | str | Decimal) -> int | None:
    if isinstance(moment, Decimal):
        return floor(moment) // SECONDS_PER_DAY
    if not isinstance(moment, str):
        return moment
    return text_to_date(moment) if (day := read_date(moment)) is None else day


def _days_between(end: int | str, start: int | str) -> int | None:
    last, first = _as_date(end), _as_date(start)
    return None if last is None or first is None else wrap(last - first)


@generic("last_day")
def last_day(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the last day of a date's month, as a string.

    > SELECT last_day('2024-02-10');
    2024-02-29
    """
    check_date("last_day", arguments, 1)
    return bind_on_date(arguments[0], STRING, _last_day)


def _last_day(day: int) -> str:
    year, month, day_of_month = split_date(day)
    return format_date(day - day_of_month + days_in_month(year, month))


@generic("next_day")
def next_day(arguments: Sequence[Argument]) -> BoundScalar:
    """Return, as a string, the first later date on a day of the week: 'MO', 'MON', 'MONDAY' and so on.

    > SELECT next_day('2024-06-15', 'MO');
    2024-06-17
    """
    check_date("next_day", arguments, 2)
    check_groups("next_day", arguments, 1, Group.STRING, Group.VOID)
    return bind_on_date(arguments[0], STRING, _next_day, STRING)


def _next_day(day: int, name: str) -> str | None:
    wanted = _WEEKDAY_NUMBERS.get(name.upper())
    if wanted is None:
        return None
    tomorrow = day + 1
    return format_date(tomorrow + (wanted - weekday(tomorrow)) % 7)


@generic("add_months")
def add_months(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the date so many months later, as a string. A month's end stays one. A pattern may follow.

    > SELECT add_months('2024-02-29', 1), add_months('2024-02-29', -2, 'yyyyMM');
    2024-03-31	202312
    """
    check_count("add_months", arguments, 2, 3)
    pattern = None
    if len(arguments) == 3:
        if not arguments[2].is_constant:
            raise ArgumentTypeError(2, "add_months only takes constant as 3rd argument")
        check_groups("add_months", arguments, 2, Group.STRING)
        pattern = arguments[2].value
    write = date_formatter("yyyy-MM-dd" if pattern is None else pattern)
    check_date("add_months", arguments, 2, 3)
    check_convertible("add_months", arguments, 0, TIMESTAMP)
    check_groups("add_months", arguments, 1, Group.NUMERIC, Group.VOID)
    check_convertible("add_months", arguments, 1, INT)

    def shift(timestamp: Decimal | None, months: int | None, *_: object) -> str | None:
        if timestamp is None or months is None:
            return None
        days, time = divmod(milliseconds(timestamp), _MILLISECONDS_PER_DAY)
        year, month, day = calendar_date(days)
        last = last_day_of_month(year, month + months)
        day = last if day == last_day_of_month(year, month) else min(day, last)
        return write(calendar_days(year, month + months, day) * _MILLISECONDS_PER_DAY + time)

    return BoundScalar((TIMESTAMP, INT, STRING)[: len(arguments)], STRING, shift, accepts_nulls=True)


@generic("months_between")
def months_between(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the months from the second date to the first, to 8 decimals. Leftover days count 1/31 each.

    > SELECT months_between('2024-06-15', '2024-01-15'), months_between('2024-06-16', '2024-01-15');
    5.0	5.03225806
    """
    check_count("months_between", arguments, 2, 3)
    for index in (0, 1):
        check_groups("months_between", arguments, index, Group.STRING, Group.DATE)
    rounds = True
    if len(arguments) == 3 and arguments[2].is_constant:
        if arguments[2].value is not None and arguments[2].type != BOOLEAN:
            problem = "months_between only takes BOOLEAN types as 3rd argument"
            raise ArgumentTypeError(2, f"{problem}, got {primitive_category(arguments[2].type)}")
        rounds = bool(arguments[2].value)

    def measure(end: Decimal | None, start: Decimal | None, *_: object) -> float | None:
        if end is None or start is None:
            return None
        months = _months_between(floor(end), floor(start))
        return (
            float(Decimal(repr(months)).quantize(Decimal("1e-8"), ROUND_HALF_UP)) + 0.0 if rounds else months
        )

    takes = (TIMESTAMP, TIMESTAMP, *[argument.type for argument in arguments[2:]])
    return BoundScalar(takes, DOUBLE, measure, accepts_nulls=True)


def _months_between(end: int, start: int) -> float:
    end_year, end_month, end_day = calendar_date(end // SECONDS_PER_DAY)
    year, month, day = calendar_date(start // SECONDS_PER_DAY)
    months = (year_of_era(end_year) - year_of_era(year)) * 12 + end_month - month
    both_last = end_day == last_day_of_month(end_year, end_month) and day == last_day_of_month(year, month)
    if end_day == day or both_last:
        return float(months)
    seconds = (end_day - day) * SECONDS_PER_DAY + end % SECONDS_PER_DAY - start % SECONDS_PER_DAY
    return months + seconds / (31 * SECONDS_PER_DAY)
