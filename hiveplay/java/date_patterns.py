"""The patterns of Java's `SimpleDateFormat`, and formatting with them, in UTC and US English."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from hiveplay.java.calendars import calendar_date, calendar_days, week_of_year, weekday, year_of_era
from hiveplay.java.exceptions import JavaError

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

_LETTERS = "GyMdkHmsSEDFwWahKzZYuXL"
_TOKEN = re.compile(r"([a-zA-Z])\1*|''|'((?:[^']|'')*+)('?)|[^a-zA-Z']+")


class Letters(NamedTuple):
    """A run of one pattern letter, such as "yyyy"."""

    letter: str
    width: int


def read_pattern(pattern: str) -> list[Letters | str]:
    """Cut a pattern into runs of letters and the text between them."""
    parts: list[Letters | str] = []
    for token in _TOKEN.finditer(pattern):
        letter, quoted, closing = token.groups()
        if letter and letter not in _LETTERS:
            hint = "Letters that are meant as text go between single quotes, as in \"yyyy-MM-dd'T'HH:mm\"."
            raise JavaError("IllegalArgumentException", f"Illegal pattern character '{letter}'", hint=hint)
        if letter == "X" and len(token[0]) > 3:
            raise JavaError("IllegalArgumentException", f"invalid ISO 8601 format: length={len(token[0])}")
        if closing == "":
            raise JavaError("IllegalArgumentException", "Unterminated quote")
        parts.append(Letters(letter, len(token[0])) if letter else (quoted or token[0]).replace("''", "'"))
    return parts


class _Moment(NamedTuple):
    year_of_era: int
    month: int
    day: int
    hour: int
    minute: int
    second: int
    millisecond: int
    year: int
    days: int


#: The letters whose numbers stand in a `_Moment`, in its order.
_STORED = "yMdHmsS"
_DERIVED: dict[str, Callable[[_Moment], int]] = {
    "y": lambda at: at.year_of_era,
    "Y": lambda at: week_of_year(at.days)[0],
    "L": lambda at: at.month,
    "w": lambda at: week_of_year(at.days)[1],
    "W": lambda at: (at.day - weekday(at.days) + 12) // 7,
    "D": lambda at: at.days - calendar_days(at.year, 1, 1) + 1,
    "F": lambda at: (at.day + 6) // 7,
    "u": lambda at: weekday(at.days) or 7,
    "k": lambda at: at.hour or 24,
    "K": lambda at: at.hour % 12,
    "h": lambda at: at.hour % 12 or 12,
}


def _writer(letter: str, width: int) -> Callable[[_Moment], str]:
    name_length = None if width > 3 else 3
    match letter:
        case "M" | "L" if width > 2:
            return lambda at: MONTHS[at.month - 1][:name_length]
        case "E":
            return lambda at: WEEKDAYS[weekday(at.days)][:name_length]
        case "G":
            return lambda at: "AD" if at.year > 0 else "BC"
        case "a":
            return lambda at: "AM" if at.hour < 12 else "PM"
        case "z" | "Z" | "X":
            zone = {"z": "Coordinated Universal Time" if width > 3 else "UTC", "Z": "+0000", "X": "Z"}[letter]
            return lambda at: zone
        case "y" | "Y" if width == 2:
            return lambda at: f"{_DERIVED[letter](at) % 100:02}"
    return lambda at: f"{_DERIVED[letter](at):0{width}}"


@lru_cache(maxsize=256)
def date_formatter(pattern: str) -> Callable[[int], str]:
    """Return a function that writes milliseconds since 1970 in `pattern`."""
    template = ""
    writers: list[Callable[[_Moment], str]] = []
    for part in read_pattern(pattern):
        if isinstance(part, str):
            template += part.replace("{", "{{").replace("}", "}}")
        elif part.letter in _STORED and part != ("y", 2) and not (part.letter == "M" and part.width > 2):
            template += f"{{{_STORED.index(part.letter)}:0{part.width}}}"
        else:
            template += f"{{{len(_Moment._fields) + len(writers)}}}"
            writers.append(_writer(*part))
    fill = template.format

    def write(milliseconds: int) -> str:
        days, rest = divmod(milliseconds, 86_400_000)
        year, month, day = calendar_date(days)
        time = rest // 3_600_000, rest // 60_000 % 60, rest // 1000 % 60, rest % 1000
        fields = (year_of_era(year), month, day, *time, year, days)
        if not writers:
            return fill(*fields)
        moment = _Moment(*fields)
        return fill(*fields, *[writer(moment) for writer in writers])

    return write
