"""Kernels that write and read times in a constant pattern of Java's."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import SECONDS_PER_DAY
from hiveplay.datatypes.types import BIGINT, STRING, TIMESTAMP
from hiveplay.executor.kernels.casts import whole_seconds
from hiveplay.executor.kernels.fallback import remembered, within
from hiveplay.executor.kernels.registry import Answer, Datum, Kernel, Partial, kernel, known_constants
from hiveplay.java.calendars import calendar_days
from hiveplay.java.date_patterns import MONTHS, Letters, date_formatter, read_pattern
from hiveplay.java.exceptions import JavaError
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.fixed_point import floor_divide

_USUAL_PATTERN = "yyyy-MM-dd HH:mm:ss"
#: In milliseconds, the step in which what a letter writes can change, and after how many it repeats.
_DAY = 1000 * SECONDS_PER_DAY, 0
_STEPS = {**dict.fromkeys("HkKham", (60_000, 1440)), "s": (1000, 60), "S": (1, 1000)}
_FIXED_FIELDS = {("y", 4), ("M", 2), ("M", 3), ("d", 2), ("H", 2), ("m", 2), ("s", 2), ("S", 3)}
_SHORT_MONTHS = [name[:3] for name in MONTHS]


def _parts_of(call: Call) -> list[Letters | str] | None:
    if (given := known_constants(call)) is None or len(given) > 1:
        return None
    try:
        return read_pattern(given[0] if given else _USUAL_PATTERN)
    except JavaError:
        return None


def _write_day(day: int, pattern: str) -> str:
    return date_formatter(pattern)(day * _DAY[0])


@lru_cache(maxsize=32)
def _all_texts(pattern: str, step: int, count: int) -> pa.Array:
    return pa.array([date_formatter(pattern)(number * step) for number in range(count)], pa.string())


def _stretch_writer(parts: list[Letters | str], step: int, count: int) -> Callable[[pa.Array], pa.Array]:
    """Return what looks up a stretch of a pattern, all of whose letters have one step, by milliseconds."""
    pattern = "".join(
        [_quoted(part) if isinstance(part, str) else part.letter * part.width for part in parts]
    )
    if not count:
        write = remembered(_write_day, BIGINT, STRING, pattern)
        return lambda times: write(floor_divide(times, step))
    return lambda times: _all_texts(pattern, step, count).take(
        pc.divide(pc.modulo(times, step * count), step)
    )


def _quoted(text: str) -> str:
    return f"'{text}'"


@kernel("date_format", "from_unixtime")
def write_time(call: Call) -> Kernel | None:
    parts = _parts_of(call)
    if not parts or any("'" in part for part in parts if isinstance(part, str)):
        return None
    steps = [_DAY]
    for part in parts:
        steps.append(steps[-1] if isinstance(part, str) else _STEPS.get(part.letter, _DAY))
    merged = [
        [text for text, _ in run]
        for _, run in groupby(zip(parts, steps[1:], strict=True), lambda pair: pair[1])
    ]
    writers = [
        _stretch_writer(_joined(run), *step)
        for run, (step, _) in zip(merged, groupby(steps[1:]), strict=True)
    ]

    def run(moments: pa.Array, *_: Datum) -> Answer:
        if call.name == "date_format":
            times, is_odd = whole_seconds(moments, "ms"), None
        else:
            seconds, is_odd = within(moments.cast(pa.int64()), -(10**14), 10**14)
            times = seconds * 1000
        texts = [write(times) for write in writers]
        return Partial(pc.binary_join_element_wise(*texts, "") if texts[1:] else texts[0], is_odd)

    return run


def _joined(parts: list[Letters | str]) -> list[Letters | str]:
    """Join neighbouring texts, whose quotes would otherwise meet."""
    runs = groupby(parts, lambda part: isinstance(part, str))
    return [part for is_text, run in runs for part in (["".join(map(str, run))] if is_text else run)]


def _days_at(number: int) -> int:
    return calendar_days(number // 10_000, number // 100 % 100, number % 100)


@kernel("unix_timestamp", "to_unix_timestamp", is_costly=True)
def read_time(call: Call) -> Kernel | None:
    """Takes patterns of fields with a fixed width, and text that has each at that width."""
    if call.bound.takes == (TIMESTAMP,):
        return whole_seconds
    parts = _parts_of(call) if call.bound.takes[0] == STRING else None
    fields = [part for part in parts or () if isinstance(part, Letters)]
    letters = {field.letter for field in fields}
    if not parts or not set(fields) <= _FIXED_FIELDS or len(letters) < len(fields) or "y" not in letters:
        return None
    shape, at, spans = "^", 0, {}
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if isinstance(part, str):
            shape, at = (
                shape + "".join([f"\\x{{{ord(character):x}}}" for character in part]),
                at + len(part.encode()),
            )
            if part[0].isdigit():
                return None
        else:
            is_name = part == ("M", 3)
            if is_name and (isinstance(following, Letters) or following[:1].isalpha()):
                return None
            shape += f"(?:{'|'.join(_SHORT_MONTHS)})" if is_name else f"[0-9]{{{part.width}}}"
            spans[part.letter], at = (at, at + part.width), at + part.width
    days_at = remembered(_days_at, BIGINT, BIGINT)

    def run(texts: pa.Array, *_: Datum) -> Answer:
        is_odd = pc.invert(pc.match_substring_regex(texts, shape + "(?:$|[^0-9A-Za-z])"))
        data = null_where(is_odd, texts).view(pa.binary())

        def number(letter: str, default: int) -> pa.Array | int:
            if letter not in spans:
                return default
            words = pc.binary_slice(data, *spans[letter]).view(pa.string())
            is_name = letter == "M" and ("M", 3) in fields
            return pc.index_in(words, pa.array(_SHORT_MONTHS)) + 1 if is_name else words.cast(pa.int64())

        times = days_at(number("y", 0) * 10_000 + number("M", 1) * 100 + number("d", 1))
        for letter, count in (("H", 24), ("m", 60), ("s", 60), ("S", 1000)):
            times = times * count + number(letter, 0)
        return Partial(times / 1000, is_odd)

    return run
