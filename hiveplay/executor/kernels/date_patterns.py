"""Kernels that write and read times in a constant pattern of Java's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import SECONDS_PER_DAY
from hiveplay.datatypes.types import BIGINT, DATE, STRING, TIMESTAMP
from hiveplay.executor.kernels.fallback import remembered, within
from hiveplay.executor.kernels.registry import Answer, Datum, Kernel, Partial, kernel, known_constants
from hiveplay.java.calendars import calendar_date, calendar_days
from hiveplay.java.date_parsing import date_parser
from hiveplay.java.date_patterns import MONTHS, WEEKDAYS, Letters, date_formatter, read_pattern
from hiveplay.java.exceptions import JavaError
from hiveplay.plan.expressions import Call
from hiveplay.vectors.casts import column_converter, whole_seconds
from hiveplay.vectors.columns import null_where, patch
from hiveplay.vectors.fixed_point import floor_divide
from hiveplay.vectors.indexes import gather
from hiveplay.vectors.slices import bounds_of, bytes_of

_USUAL_PATTERN = "yyyy-MM-dd HH:mm:ss"
#: In milliseconds, the step in which what a letter writes can change, and after how many it repeats.
_DAY = 1000 * SECONDS_PER_DAY, 0
_STEPS = {**dict.fromkeys("HkKham", (60_000, 1440)), "s": (1000, 60), "S": (1, 1000)}
_OFFSET = "[+-](?:[01][0-9]|2[0-3])%s[0-5][0-9]"


def _abbreviations(names: Sequence[str]) -> str:
    return f"(?:{'|'.join([f'{name[:3]}|{name[:3].upper()}' for name in names])})"


#: The usual text of some fields, and its length.
_FIELDS = {
    **{(letter, width): ("[0-9]{2}", 2) for letter in "MdHhms" for width in (1, 2)},
    ("y", 2): ("[0-9]{2}", 2),
    ("y", 4): ("[0-9]{4}", 4),
    **{("S", width): (f"[0-9]{{{width}}}", width) for width in (1, 2, 3, 6)},
    ("M", 3): (_abbreviations(MONTHS), 3),
    ("E", 3): (_abbreviations(WEEKDAYS), 3),
    ("a", 1): ("[AP]M", 2),
    ("Z", 1): (_OFFSET % "", 5),
    ("X", 3): (_OFFSET % ":", 6),
}
_NAMED = (("M", 3), ("E", 3))
_MILLISECONDS = {"H": 3_600_000, "h": 3_600_000, "m": 60_000, "s": 1000, "S": 1}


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
    return lambda times: gather(_all_texts(pattern, step, count), pc.modulo(times, step * count) / step)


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
    """Return the number of a month's name or of a short year, or else the milliseconds that a word adds."""
    milliseconds = date_parser(pattern)(word) or 0
    year, month, _ = calendar_date(milliseconds // _DAY[0])
    return {"MMM": month, "yy": year}.get(pattern, milliseconds)


class _Layout(NamedTuple):
    """The usual text in a pattern."""

    #: A regular expression, and the bytes that each field takes.
    shape: str
    spans: dict[Letters, tuple[int, int]]
    #: One that has a group for each field, and takes a single digit where that is clear.
    loose_shape: str


def _layout(parts: list[Letters | str]) -> _Layout | None:
    shape, loose_shape, at = "^", "^", 0
    spans: dict[Letters, tuple[int, int]] = {}
    for part, following in zip(parts, [*parts[1:], " "], strict=True):
        if isinstance(part, str):
            literal = "".join([f"\\x{{{ord(character):x}}}" for character in part])
            shape, loose_shape, at = shape + literal, loose_shape + literal, at + len(part.encode())
            continue
        if part not in _FIELDS or part.letter in [field.letter for field in spans]:
            return None
        field_shape, size = _FIELDS[part]
        # Java reads a number as far as the digits go, unless another field follows. It prefers a long name.
        if isinstance(following, Letters):
            is_clear = size == part.width and part not in _NAMED
        else:
            is_clear = not (following[0].isalpha() if part in _NAMED else following[0].isdigit())
        if not is_clear:
            return None
        may_be_short = isinstance(following, str) and part.letter in "MdHhms" and size == 2
        loose_shape += f"(?P<{part.letter}>{'[0-9]{1,2}' if may_be_short else field_shape})"
        shape, spans[part], at = shape + field_shape, (at, at + size), at + size
    letters = "".join([field.letter for field in spans])
    # The day of the month overrides that of the week, and `a` belongs to `h`.
    if "y" not in letters or ("E" in letters and letters.find("d") < letters.find("E")):
        return None
    if any(set(pair) <= set(letters) for pair in ("ZX", "Hh", "Ha")):
        return None
    return _Layout(shape + "(?:$|[ -/:-@])", spans, loose_shape + "(?:$|[ -/:-@])")


def _number_at(texts: pa.Array, start: int, end: int) -> pa.Array:
    """Read the digits that each string has between two places."""
    data, places = bytes_of(texts), null_where(texts.is_null(), bounds_of(texts)[:-1])
    total = pa.scalar(-ord("0") * int("1" * (end - start)), pa.int32())
    for at in range(start, end):
        digits = gather(data[at:], places).cast(pa.int32())
        total = pc.add(total, pc.multiply(digits, pa.scalar(10 ** (end - at - 1), pa.int32())))
    return total.cast(pa.int64())


def _seconds(fields: dict[Letters, pa.Array]) -> pa.Array:
    """Each field comes as its number or as its text."""
    numbers = {}
    for field, values in fields.items():
        if _is_word(field):
            values = remembered(_read_word, STRING, BIGINT, field.letter * field.width)(values)
        numbers[field.letter] = values.cast(pa.int64())
    if "h" in numbers:
        numbers["h"] = pc.if_else(pc.equal(numbers["h"], 12), 0, numbers["h"])
    days = numbers.pop("y") * 10_000 + numbers.pop("M", 1) * 100 + numbers.pop("d", 1)
    times = remembered(_days_at, BIGINT, BIGINT)(days) * _DAY[0]
    for letter, values in numbers.items():
        times = times + values * _MILLISECONDS.get(letter, 1)
    return times / 1000


def _is_word(field: Letters) -> bool:
    return field.letter in "ZXa" or field in (("M", 3), ("y", 2))


@kernel("unix_timestamp", "to_unix_timestamp", is_costly=True)
def read_time(call: Call) -> Kernel | None:
    if call.bound.takes[0] in (DATE, TIMESTAMP) and known_constants(call) is not None:
        return lambda moments, *_: whole_seconds(column_converter(call.bound.takes[0], TIMESTAMP)(moments))
    parts = _parts_of(call) if call.bound.takes[0] == STRING else None
    if not parts or not (layout := _layout(parts)):
        return None
    spans = {field: span for field, span in layout.spans.items() if field.letter != "E"}

    def read_loosely(texts: pa.Array) -> pa.Array:
        groups = pc.extract_regex(texts, layout.loose_shape)
        return _seconds({field: pc.struct_field(groups, field.letter) for field in spans})

    def run(texts: pa.Array, *_: Datum) -> Answer:
        is_other = pc.invert(pc.match_substring_regex(texts, layout.shape))
        usual = null_where(is_other, texts)
        fields = {
            field: pc.binary_slice(usual.view(pa.binary()), *span).view(pa.string())
            if _is_word(field)
            else _number_at(usual, *span)
            for field, span in spans.items()
        }
        seconds = patch(_seconds(fields), is_other, texts, read_loosely)
        return Partial(seconds, pc.and_(is_other, seconds.is_null()))

    return run
