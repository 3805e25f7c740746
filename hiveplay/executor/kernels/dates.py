"""Kernels for date functions. Days repeat, so most of these drop the time and compute each day once."""

from __future__ import annotations

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import LAST_DAY, make_date
from hiveplay.datatypes.types import STRING, TIMESTAMP
from hiveplay.executor.kernels.casts import whole_seconds
from hiveplay.executor.kernels.distinct import by_definition, once_per_value
from hiveplay.executor.kernels.registry import Datum, Kernel, kernel, known_constants
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where, patch

#: Before the Gregorian calendar, Java's days are not Arrow's.
_DAY = r"(1[6-9]|[2-9]\d)\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r" ([01]\d|2[0-3]):[0-5]\d:[0-5]\d"
_FIRST_DAY = make_date(1600, 1, 1)
_USUAL_PATTERN = "yyyy-MM-dd HH:mm:ss"
_FIELDS = re.compile(r"yyyy|MM|dd|HH|mm|ss")


def _without_time(texts: pa.Array) -> pa.Array:
    if not pc.greater(pc.binary_length(texts), 10).true_count:
        return texts
    has_time = pc.match_substring_regex(texts, rf"^{_DAY}{_TIME}(\.\d{{1,9}})?$")
    return (
        pc.if_else(has_time, pc.utf8_slice_codeunits(texts, 0, 10), texts) if has_time.true_count else texts
    )


@kernel("to_date", "dayofmonth", "dayofweek", "weekofyear", "last_day", "next_day")
def of_day(call: Call) -> Kernel | None:
    compute = once_per_value(call)
    if not compute or call.bound.takes[0] != STRING:
        return None
    return lambda texts, *others: (
        compute(_without_time(texts), *others) if isinstance(texts, pa.Array) else None
    )


def _days(moments: Datum) -> Datum:
    """Count days since 1970. Arrow raises for a text that is not a plain date, and so declines the batch."""
    if isinstance(moments, pa.Scalar):
        return _days(pa.repeat(moments, 1))[0]
    dates = _without_time(moments).cast(pa.date32()) if moments.type == pa.string() else moments
    return dates.view(pa.int32())


@kernel("datediff")
def datediff(call: Call) -> Kernel:
    return lambda end, start: pc.subtract(_days(end), _days(start))


@kernel("date_add", "date_sub")
def date_add(call: Call) -> Kernel:
    move = pc.add if call.name == "date_add" else pc.subtract
    return lambda moments, counts: move(_days(moments), counts).view(pa.date32())


@kernel("hour", "minute", "second")
def time_field(call: Call) -> Kernel | None:
    field = getattr(pc, call.name)
    return (
        (lambda seconds: field(whole_seconds(seconds)).cast(pa.int32()))
        if call.bound.takes == (TIMESTAMP,)
        else None
    )


def _writer(pattern: str) -> Callable[[pa.Array], pa.Array] | None:
    """Return what writes ISO text in a pattern of fixed-width numbers, by cutting it up."""
    if pattern in (_USUAL_PATTERN, "yyyy-MM-dd", "yyyy-MM"):
        return lambda texts: pc.utf8_slice_codeunits(texts, 0, len(pattern))
    pieces = [piece[0] for piece in re.finditer(r"([A-Za-z'])\1*|[^A-Za-z']+", pattern)]
    fields = [piece for piece in pieces if re.match("[A-Za-z']", piece)]
    if not fields or not all(map(_FIELDS.fullmatch, fields)):
        return None

    def part(texts: pa.Array, piece: str) -> pa.Array | str:
        start = _USUAL_PATTERN.find(piece)
        return (
            pc.utf8_slice_codeunits(texts, start, start + len(piece)) if _FIELDS.fullmatch(piece) else piece
        )

    return lambda texts: pc.binary_join_element_wise(*[part(texts, piece) for piece in pieces], "")


@kernel("date_format", "from_unixtime")
def write_time(call: Call) -> Kernel | None:
    given = known_constants(call)
    if given is None or not (write := _writer(given[0] if given else _USUAL_PATTERN)):
        return None

    def run(moments: pa.Array, *_: Datum) -> pa.Array:
        seconds = (whole_seconds(moments) if call.name == "date_format" else moments).cast(pa.int64())
        is_odd = pc.or_(pc.less(seconds, _FIRST_DAY * 86400), pc.greater_equal(seconds, LAST_DAY * 86400))
        texts = null_where(is_odd, seconds).view(pa.timestamp("s")).cast(pa.string())
        return patch(write(texts), is_odd, moments, by_definition(call, given))

    return run


@kernel("unix_timestamp", "to_unix_timestamp")
def unix_timestamp(call: Call) -> Kernel | None:
    given = known_constants(call)
    if call.bound.takes == (TIMESTAMP,):
        return lambda seconds: whole_seconds(seconds).view(pa.int64())
    if given not in ([], [_USUAL_PATTERN]) or call.bound.takes[0] != STRING:
        return None

    def run(texts: pa.Array, *_: Datum) -> pa.Array:
        is_odd = pc.invert(pc.match_substring_regex(texts, f"^{_DAY}{_TIME}$"))
        seconds = null_where(is_odd, texts).cast(pa.timestamp("s")).view(pa.int64())
        return patch(seconds, is_odd, texts, by_definition(call, given or ()))

    return run
