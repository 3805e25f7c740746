"""Kernels for date functions. Days repeat, so what only depends on the day is computed once for each."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.temporal import LAST_DAY, SECONDS_PER_DAY, make_date
from hiveplay.datatypes.types import BIGINT, DATE, INTERVAL_DAY_TIME, STRING, TIMESTAMP
from hiveplay.executor.kernels.fallback import memo_of, remembered, row_by_row, within
from hiveplay.executor.kernels.registry import (
    Answer,
    Datum,
    Kernel,
    Partial,
    as_arrays,
    constant_at,
    either,
    kernel,
    known_constants,
)
from hiveplay.functions.definitions import BoundScalar
from hiveplay.java.calendars import DAYS_IN_400_YEARS
from hiveplay.java.zones import offset_at_clock, offset_at_instant, time_zone
from hiveplay.plan.expressions import Call
from hiveplay.vectors.casts import column_converter, days_of, whole_seconds
from hiveplay.vectors.columns import SECONDS, arrow_type, seconds_of
from hiveplay.vectors.fixed_point import floor_divide, least_and_greatest, unscaled
from hiveplay.vectors.indexes import gather, tabulated
from hiveplay.vectors.narrowing import round_scaled
from hiveplay.vectors.text_conversion import plain_dates

#: Before the Gregorian calendar, Java's days are not Arrow's.
GREGORIAN_DAYS = make_date(1600, 1, 1), LAST_DAY
_FIRST_MONTH = (1600 - 1970) * 12
_FLOOR_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": SECONDS_PER_DAY}
#: Holds the sum of two times or intervals, which the range of Java's years keeps far below this.
_SPAN = pa.decimal128(30, 9)


def _days(moments: pa.Array) -> Partial:
    """Count the days since 1970 of dates, timestamps or strings. Strings of an unusual form are odd."""
    if moments.type == pa.string():
        dates, is_odd = plain_dates(moments)
        return Partial(dates.view(pa.int32()), is_odd)
    return Partial(moments.view(pa.int32()) if moments.type == pa.date32() else days_of(moments), None)


def _on_days(call: Call) -> Callable[..., pa.Array]:
    """Return what computes a call by its definition, given dates in place of its first operand."""
    takes, evaluate = call.bound.takes, call.bound.evaluate
    convert = converter(DATE, takes[0])
    bound = BoundScalar((DATE, *takes[1:]), call.type, lambda day, *rest: evaluate(convert(day), *rest))
    memo = memo_of((call, DATE))
    return lambda days, *rest: memo.apply(days, lambda new: row_by_row(bound, [new, *rest], len(new)))


@kernel("year", "month", "day", "dayofmonth", "quarter", "to_date")
def date_field(call: Call) -> Kernel | None:
    def field(dates: pa.Array) -> pa.Array:
        return getattr(pc, call.name.removesuffix("ofmonth"))(dates).cast(pa.int32())

    def run(moments: pa.Array) -> Answer:
        days, is_odd = _days(moments)
        days, is_distant = within(days, *GREGORIAN_DAYS)
        dates = days.view(pa.date32())
        values = dates if call.name == "to_date" else tabulated(field, dates)
        return Partial(values, either(is_odd, is_distant))

    return run if call.bound.takes[0] in (DATE, STRING) else None


@kernel("dayofweek", "weekofyear", "last_day", "next_day", "trunc")
@kernel("floor_week", "floor_month", "floor_quarter", "floor_year")
def of_day(call: Call) -> Kernel | None:
    if known_constants(call) is None or call.bound.takes[0] not in (DATE, TIMESTAMP, STRING):
        return None
    compute = _on_days(call)

    def run(moments: pa.Array, *rest: Datum) -> Answer:
        days, is_odd = _days(moments)
        days, is_distant = within(days, *GREGORIAN_DAYS)
        return Partial(compute(days.cast(pa.int32()).view(pa.date32()), *rest), either(is_odd, is_distant))

    return run


@kernel("datediff", "date_add", "date_sub")
def count_days(call: Call) -> Kernel | None:
    def days(moments: Datum) -> Partial:
        if moments.type == pa.int32():
            return Partial(moments, None)
        found, is_odd = _days(pa.repeat(moments, 1) if isinstance(moments, pa.Scalar) else moments)
        if isinstance(moments, pa.Array):
            return Partial(found, is_odd)
        return Partial(found[0], None if is_odd is None else is_odd[0])

    def run(left: Datum, right: Datum) -> Answer:
        a, b = days(left), days(right)
        result = (pc.add if call.name == "date_add" else pc.subtract)(a.values, b.values)
        is_odd = either(a.is_odd, b.is_odd)
        return Partial(
            result.view(arrow_type(call.type)), None if is_odd is None else as_arrays(result, is_odd)[1]
        )

    return None if any(type.is_instant for type in call.bound.takes) else run


@kernel("hour", "minute", "second")
def time_field(call: Call) -> Kernel | None:
    unit, count = _FLOOR_SECONDS[call.name], 24 if call.name == "hour" else 60

    def run(moments: pa.Array) -> pa.Array:
        return pc.modulo(whole_seconds(moments, step=unit), count).cast(pa.int32(), safe=False)

    return run if call.bound.takes == (TIMESTAMP,) else None


@kernel(*[f"floor_{unit}" for unit in _FLOOR_SECONDS])
def floor_time(call: Call) -> Kernel:
    step = _FLOOR_SECONDS[call.name.removeprefix("floor_")]
    return lambda moments: _timestamps(whole_seconds(moments, step=step) * step)


def _timestamps(seconds: pa.Array) -> pa.Array:
    return seconds_of(seconds.cast(pa.int64()).view(pa.timestamp("s")))


def _moved(moments: Datum, seconds: Datum) -> pa.Array | None:
    """Add to timestamps, or return None if that leads anywhere near the end of Java's years."""
    total = pc.add(*[each.view(_SPAN) for each in as_arrays(moments, seconds)])
    if unscaled(total, 2**63) is not None:
        return total.view(SECONDS)
    low, high = least_and_greatest(total)
    return total.view(SECONDS) if low is None or -(10**16) < low <= high < 10**16 else None


@cache
def _first_days() -> pa.Array:
    """Return the first day of each month from `_FIRST_MONTH` to beyond the year 9999."""
    cycle = pa.array([make_date(1970, _FIRST_MONTH + month + 1, 1) for month in range(400 * 12)], pa.int64())
    return pa.concat_arrays([cycle + count * DAYS_IN_400_YEARS for count in range(22)])


def _split_days(days: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the months since 1970, and the day of the month."""
    dates = days.cast(pa.int32()).view(pa.date32())
    months = tabulated(lambda each: pc.year(each) * 12 + pc.month(each) - (1970 * 12 + 1), dates)
    return months, tabulated(pc.day, dates)


def _month_bounds(months: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the first day and the length of each month since 1970."""
    low, high = (bound or 0 for bound in pc.min_max(months).as_py().values())
    firsts, places = _first_days()[low - _FIRST_MONTH : high - _FIRST_MONTH + 2], months - low
    return gather(firsts, places), gather(firsts[1:] - firsts[:-1], places)


def _add_months(days: pa.Array, counts: pa.Array, *, keeps_last_day: bool) -> Partial:
    days, is_distant = within(days, *GREGORIAN_DAYS)
    months, day = _split_days(days)
    later, is_beyond = within(months + counts, _FIRST_MONTH, (9999 - 1970) * 12)
    firsts, lengths = _month_bounds(later)
    kept = pc.min_element_wise(day, lengths, skip_nulls=False)
    if keeps_last_day:
        kept = pc.if_else(pc.equal(day, _month_bounds(months)[1]), lengths, kept)
    return Partial(firsts + kept - 1, either(is_distant, is_beyond))


@kernel("+", "-")
def time_arithmetic(call: Call) -> Kernel | None:
    takes, sign = call.bound.takes, pc.negate if call.name == "-" else lambda values: values

    def add_seconds(moments: Datum, spans: Datum) -> Answer:
        return _moved(column_converter(takes[0], TIMESTAMP)(as_arrays(moments, spans)[0]), sign(spans))

    def add_months(*arguments: Datum) -> Answer:
        moments, counts = as_arrays(*arguments)
        days = moments.view(pa.int32()) if takes[0] == DATE else days_of(moments)
        later, is_odd = _add_months(days, sign(counts.cast(pa.int64())), keeps_last_day=False)
        if takes[0] == DATE:
            return Partial(later.cast(pa.int32()).view(pa.date32()), is_odd)
        moved = _moved(moments, _timestamps((later - days) * SECONDS_PER_DAY))
        return None if moved is None else Partial(moved, is_odd)

    def subtract(*arguments: Datum) -> Answer:
        """Hive miscounts a fraction before 1970."""
        end, start = as_arrays(*arguments)
        zero = pa.scalar(0, SECONDS)
        return Partial(
            pc.subtract(end, start).view(arrow_type(call.type)),
            pc.or_(pc.less(end, zero), pc.less(start, zero)),
        )

    if len(takes) != 2 or takes[0] not in (DATE, TIMESTAMP):
        return None
    return add_seconds if takes[1] == INTERVAL_DAY_TIME else subtract if takes[1] == TIMESTAMP else add_months


@kernel("add_months")
def add_months(call: Call) -> Kernel | None:
    def run(*arguments: Datum) -> Answer:
        moments, counts = as_arrays(*arguments)
        days = days_of(moments)
        later, is_odd = _add_months(days, counts, keeps_last_day=True)
        return Partial(column_converter(DATE, STRING)(later.cast(pa.int32()).view(pa.date32())), is_odd)

    return run if len(call.operands) == 2 else None


@kernel("months_between")
def months_between(call: Call) -> Kernel | None:
    def split(moments: pa.Array) -> tuple[pa.Array, ...]:
        seconds = whole_seconds(moments)
        days, is_distant = within(floor_divide(seconds, SECONDS_PER_DAY), *GREGORIAN_DAYS)
        months, day = _split_days(days)
        into_month = (day - days) * SECONDS_PER_DAY + seconds
        return months, day, pc.equal(day, _month_bounds(months)[1]), into_month, is_distant

    def split_one(moment: pa.Scalar) -> tuple[pa.Scalar | None, ...]:
        return tuple([None if part is None else part[0] for part in split(pa.repeat(moment, 1))])

    def run(*arguments: Datum) -> Answer:
        ends, starts = (split(each) if isinstance(each, pa.Array) else split_one(each) for each in arguments)
        is_whole = pc.or_(pc.equal(ends[1], starts[1]), pc.and_(ends[2], starts[2]))
        rests = pc.if_else(is_whole, 0, pc.subtract(ends[3], starts[3])).cast(pa.float64(), safe=False)
        exact = pc.subtract(ends[0], starts[0]).cast(pa.float64(), safe=False) + rests / (
            31.0 * SECONDS_PER_DAY
        )
        rounded, is_close = round_scaled(exact, 8, None)
        return Partial(rounded / 1e8, either(is_close, ends[4], starts[4]))

    return run if len(call.operands) == 2 else None


def _offset_all_day(day: int, zone: tzinfo, offset_at: Callable[[tzinfo, int], int]) -> int | None:
    first, last = (offset_at(zone, day * SECONDS_PER_DAY + second) for second in (0, SECONDS_PER_DAY - 1))
    return first if first == last else None


@kernel("from_utc_timestamp", "to_utc_timestamp")
def shift_zone(call: Call) -> Kernel | None:
    if (name := constant_at(call, 1)) is None:
        return None
    is_from_utc = call.name == "from_utc_timestamp"
    offsets_of = remembered(
        _offset_all_day,
        BIGINT,
        BIGINT,
        time_zone(name),
        offset_at_instant if is_from_utc else offset_at_clock,
    )

    def run(moments: pa.Array, _: Datum) -> Answer:
        offsets = offsets_of(days_of(moments))
        moved = _moved(moments, _timestamps(offsets if is_from_utc else pc.negate(offsets)))
        return None if moved is None else Partial(moved, pc.and_(offsets.is_null(), moments.is_valid()))

    return run
