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
from hiveplay.java.calendars import calendar_date, calendar_days
from hiveplay.java.date_parsing import date_parser
from hiveplay.java.date_patterns import MONTHS, Letters, date_formatter, read_pattern
from hiveplay.java.exceptions import JavaError
from hiveplay.plan.expressions import Call
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.fixed_point import floor_divide

_USUAL_PATTERN = "yyyy-MM-dd HH:mm:ss"
#: In milliseconds, the step in which what a letter writes can change, and after how many it repeats.
_DAY = 1000 * SECONDS_PER_DAY, 0
_STEPS = {**dict.fromkeys("HkKham", (60_000, 1440)), "s": (1000, 60), "S": (1, 1000)}
_TWO_DIGITS = "[0-9]{2}", 2
_OFFSET = "[+-](?:[01][0-9]|2[0-3])%s[0-5][0-9]"
#: The usual text of some fields, and its length.
_FIELDS = {
    **{(letter, width): _TWO_DIGITS for letter in "MdHms" for width in (1, 2)},
    ("y", 4): ("[0-9]{4}", 4),
    ("S", 3): ("[0-9]{3}", 3),
    ("M", 3): (f"(?:{'|'.join([name[:3] for name in MONTHS])})", 3),
    ("Z", 1): (_OFFSET % "", 5),
    ("X", 3): (_OFFSET % ":", 6),
}
_MILLISECONDS = {"H": 3_600_000, "m": 60_000, "s": 1000, "S": 1}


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
    # Neighbouring texts are joined first, as their quotes would otherwise meet.
    pattern = ""
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        text = "".join([part if isinstance(part, str) else part.letter * part.width for part in run])
        pattern += f"'{text}'" if is_text else text
    if not count:
        write = remembered(_write_day, BIGINT, STRING, pattern)
        return lambda times: write(floor_divide(times, step))
    return lambda times: _all_texts(pattern, step, count).take(
        pc.divide(pc.modulo(times, step * count), step)
    )


@kernel("date_format", "from_unixtime")
def write_time(call: Call) -> Kernel | None:
    parts = _parts_of(call)
    if not parts or any("'" in part for part in parts if isinstance(part, str)):
        return None
    steps = [_DAY]
    for part in parts:
        steps.append(steps[-1] if isinstance(part, str) else _STEPS.get(part.letter, _DAY))
    stretches = groupby(zip(parts, steps[1:], strict=True), lambda pair: pair[1])
    writers = [_stretch_writer([part for part, _ in pairs], *step) for step, pairs in stretches]

    def run(moments: pa.Array, *_: Datum) -> Answer:
        if call.name == "date_format":
            times, is_odd = whole_seconds(moments, "ms"), None
        else:
            seconds, is_odd = within(moments.cast(pa.int64()), -(10**14), 10**14)
            times = seconds * 1000
        texts = [write(times) for write in writers]
        return Partial(pc.binary_join_element_wise(*texts, "") if texts[1:] else texts[0], is_odd)

    return run


def _days_at(number: int) -> int:
    return calendar_days(number // 10_000, number // 100 % 100, number % 100)


def _read_word(word: str, pattern: str) -> int:
    """Return the number of a month's name, or the milliseconds that an offset adds."""
    milliseconds = date_parser(pattern)(word) or 0
    return calendar_date(milliseconds // _DAY[0])[1] if pattern == "MMM" else milliseconds


def _layout(parts: list[Letters | str]) -> tuple[str, dict[Letters, tuple[int, int]]] | None:
    """Return a regular expression for the usual text in a pattern, and the bytes that each field takes."""
    shape, at = "^", 0
    spans: dict[Letters, tuple[int, int]] = {}
    for part, following in zip(parts, [*parts[1:], " "], strict=True):
        if isinstance(part, str):
            shape += "".join([f"\\x{{{ord(character):x}}}" for character in part])
            at += len(part.encode())
            continue
        if part not in _FIELDS or part.letter in [field.letter for field in spans]:
            return None
        field_shape, size = _FIELDS[part]
        # Java reads a number as far as the digits go, unless another field follows. It prefers a long name.
        if isinstance(following, Letters):
            is_clear = size == part.width and part != ("M", 3)
        else:
            is_clear = not (following[0].isalpha() if part == ("M", 3) else following[0].isdigit())
        if not is_clear:
            return None
        shape, spans[part], at = shape + field_shape, (at, at + size), at + size
    letters = {field.letter for field in spans}
    return (shape + "(?:$|[ -/:-@])", spans) if "y" in letters and not letters >= {"Z", "X"} else None


@kernel("unix_timestamp", "to_unix_timestamp", is_costly=True)
def read_time(call: Call) -> Kernel | None:
    if call.bound.takes == (TIMESTAMP,):
        return whole_seconds
    parts = _parts_of(call) if call.bound.takes[0] == STRING else None
    if not parts or not (layout := _layout(parts)):
        return None
    (shape, spans), days_at = layout, remembered(_days_at, BIGINT, BIGINT)

    def read_field(texts: pa.Array, field: Letters) -> pa.Array:
        words = pc.binary_slice(texts.view(pa.binary()), *spans[field]).view(pa.string())
        if field.letter in "ZX" or field == ("M", 3):
            return remembered(_read_word, STRING, BIGINT, field.letter * field.width)(words)
        return words.cast(pa.int64())

    def run(texts: pa.Array, *_: Datum) -> Answer:
        is_odd = pc.invert(pc.match_substring_regex(texts, shape))
        texts = null_where(is_odd, texts)
        numbers = {field.letter: read_field(texts, field) for field in spans}
        times = days_at(numbers.pop("y") * 10_000 + numbers.pop("M", 1) * 100 + numbers.pop("d", 1)) * _DAY[0]
        for letter, values in numbers.items():
            times = times + values * _MILLISECONDS.get(letter, 1)
        return Partial(times / 1000, is_odd)

    return run
