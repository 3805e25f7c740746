"""Parsing with Java's `SimpleDateFormat`, which is lenient.

Numbers out of range run over (month 13 is next January), and text after the pattern's end is ignored.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache

from hiveplay.java.calendars import calendar_days, weekday
from hiveplay.java.date_patterns import MONTHS, WEEKDAYS, Letters, read_pattern
from hiveplay.java.numbers import wrap

#: By the hours east of UTC. Where a name is ambiguous, Java's choice: CST is Chicago, not China.
_ZONE_NAMES = {
    -10: ("hst",),
    -9: ("akst",),
    -8: ("pst", "akdt", "pacific standard time"),
    -7: ("mst", "pdt"),
    -6: ("cst", "mdt"),
    -5: ("est", "cdt", "eastern standard time"),
    -4: ("ast", "edt"),
    -3: ("brt", "adt"),
    0: ("utc", "gmt", "wet", "coordinated universal time", "greenwich mean time"),
    1: ("cet", "bst", "west"),
    2: ("eet", "cest", "ist"),
    3: ("msk", "eest"),
    7: ("ict",),
    8: ("hkt", "sgt", "china standard time"),
    9: ("jst", "kst"),
    10: ("aest",),
    11: ("aedt",),
    12: ("nzst",),
    13: ("nzdt",),
}
_ZONES = {name: 60 * hours for hours, names in _ZONE_NAMES.items() for name in names}
_HOURS, _MINUTES = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_ZONE = rf"[+-]{_HOURS}{_MINUTES}|GMT[+-](?:{_HOURS}|[0-9]):{_MINUTES}|(?!GMT[+-])(?:{'|'.join(_ZONES)})"
_ISO_ZONES = (rf"Z|[+-]{_HOURS}", rf"Z|[+-]{_HOURS}{_MINUTES}", rf"Z|[+-]{_HOURS}:{_MINUTES}")

#: What a run of letters looks like, the calendar field that it sets, and how to read that field's value.
_Reader = tuple[str, str, Callable[[str], int]]


@lru_cache(maxsize=256)
def date_parser(pattern: str) -> Callable[[str], int | None]:
    """Return a function that reads `pattern` as milliseconds since 1970, or None if it does not fit."""
    parts = read_pattern(pattern)
    shape = ""
    readers = []
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        if isinstance(part, str):
            shape += re.escape(part)
        else:
            field_shape, field, read = _reader(part, abuts=isinstance(following, Letters))
            shape += f"(?>{field_shape})"
            readers.append((field, read))
    match = re.compile(shape, re.DOTALL).match

    def parse(text: str) -> int | None:
        found = match(text)
        if not found or not found.end():
            return None
        fields: dict[str, int] = {}
        for (field, read), word in zip(readers, found.groups(), strict=True):
            # The order counts: where fields contradict each other, the later ones win.
            fields.pop(field, None)
            fields[field] = read(word)
        return _day(fields) * 86_400_000 + _time(fields)

    return parse


def _reader(letters: Letters, abuts: bool) -> _Reader:
    letter, width = letters
    # A number with no separator after it ends at the pattern's width, blanks and sign included.
    within_width = "|".join([rf"[ \t]{{{blanks}}}{_number(width - blanks)}" for blanks in range(width)])
    number = rf"(?=.{{{width}}})({within_width})" if abuts else r"[ \t]*(-?\d{1,18})"
    match letter:
        case "M" | "L" if width > 2:
            return _named("M", MONTHS, first=1)
        case "E":
            return _named("E", WEEKDAYS)
        case "G":
            return _named("G", ("BC", "AD"))
        case "a":
            return _named("a", ("AM", "PM"))
        case "z" | "Z":
            return rf"[ \t]*((?i:{_ZONE}))", "z", _zone_minutes
        case "X":
            return rf"[ \t]*({_ISO_ZONES[width - 1]})", "z", _zone_minutes
        case "y" | "Y" if width <= 2:
            return number, letter, _short_year
        case "k":
            return number, "H", lambda word: 0 if int(word) == 24 else _int(word)
        case "h":
            return number, "K", lambda word: 0 if int(word) == 12 else _int(word)
        case "u":
            return number, "E", lambda word: int(word) % 7
    return number, "M" if letter == "L" else letter, _int


def _number(width: int) -> str:
    return rf"(?:\d{{1,{width}}}|-\d{{1,{width - 1}}})" if width > 1 else r"\d"


def _int(word: str) -> int:
    return int(word) if len(word) < 10 else wrap(int(word), 32)


def _named(field: str, names: Sequence[str], first: int = 0) -> _Reader:
    numbers = {name.lower()[:length]: n for length in (None, 3) for n, name in enumerate(names, first)}
    return f"((?ai:{'|'.join(numbers)}))", field, lambda word: numbers[word.lower()]


def _short_year(word: str) -> int:
    """Two digits mean a year from 80 years ago to 20 years ahead."""
    if len(word) != 2 or not word.isdigit():
        return _int(word)
    earliest = date.today().year - 80
    return earliest + 1 + (int(word) - earliest - 1) % 100


def _zone_minutes(word: str) -> int:
    offset = re.search(r"([+-])(\d\d?):?(\d\d)?$", word)
    if not offset:
        return _ZONES.get(word.lower(), 0)
    return int(offset[1] + "1") * (int(offset[2]) * 60 + int(offset[3] or 0))


def _latest(fields: dict[str, int], letters: str) -> str | None:
    for field in reversed(fields):
        if field in letters:
            return field
    return None


def _day_in_week(first_day: int, week: int, day_of_week: int) -> int:
    return first_day - weekday(first_day) + 7 * (week - 1) + day_of_week


def _day(fields: dict[str, int]) -> int:
    day_of_week = fields.get("E", 0)
    if "Y" in fields and _latest(fields, "yY") == "Y":
        # A week year overrides month and day, so 'YYYY-MM-dd' always gives the start of week 1.
        return _day_in_week(calendar_days(fields["Y"], 1, 1), fields.get("w", 1), day_of_week)
    year = fields.get("y", 1970) if fields.get("G", 1) else 1 - fields.get("y", 1970)
    month = fields.get("M", 1)
    if "E" not in fields:
        deciding = _latest(fields, "dD") or _latest(fields, "wWF")
    elif _latest(fields, "dDE") == "E":
        deciding = _latest(fields, "wWF") or _latest(fields, "dD") or "F"
    else:
        deciding = _latest(fields, "dDwWF")
    match deciding:
        case "D":
            return calendar_days(year, 1, fields["D"])
        case "w":
            return _day_in_week(calendar_days(year, 1, 1), fields["w"], day_of_week)
        case "W":
            return _day_in_week(calendar_days(year, month, 1), fields["W"], day_of_week)
        case "F":
            start = calendar_days(year, month, 7 * fields.get("F", 1) - 6)
            return start + (day_of_week - weekday(start)) % 7
    return calendar_days(year, month, fields.get("d", 1))


def _time(fields: dict[str, int]) -> int:
    if "H" in fields and not ("K" in fields and "a" in fields and _latest(fields, "HKa") != "H"):
        hour = fields["H"]
    else:
        hour = fields.get("K", 0) + 12 * fields.get("a", 0)
    minutes = hour * 60 + fields.get("m", 0) - fields.get("z", 0)
    return (minutes * 60 + fields.get("s", 0)) * 1000 + fields.get("S", 0)
