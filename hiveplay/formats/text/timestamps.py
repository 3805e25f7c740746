"""Timestamps in text files. A table's `timestamp.formats` are patterns of Joda-Time, which is not lenient."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import make_timestamp, parse_timestamp, timestamp_of
from hiveplay.datatypes.types import STRING, TIMESTAMP, Value
from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import Layout
from hiveplay.java.date_patterns import MONTHS, WEEKDAYS, Letters, read_pattern
from hiveplay.vectors.columns import map_distinct, null_where, patch, seconds_of
from hiveplay.vectors.text_conversion import PLAIN_DATE, PLAIN_TIME

_MILLIS = re.compile(r"(-?\d{1,19})(?:\.\d+)?", re.ASCII)
_ISO_PATTERN = re.compile(r"yyyy-MM-dd(?P<gap>'T'| )HH:mm:ss(?P<fraction>\.SSS)?(?P<zone>'Z'|ZZ?)?")
_MONTH_NUMBERS = {name[:size].lower(): n for n, name in enumerate(MONTHS, 1) for size in (3, None)}
_WORDS = {
    "M": "|".join(_MONTH_NUMBERS),
    "E": "|".join([name[:size] for name in WEEKDAYS for size in (3, None)]),
    "a": "am|pm",
    "Z": r"Z|[+-]\d\d(?::?\d\d)?",
}


def read_timestamp(text: str) -> Decimal | None:
    """Unlike a cast, a SerDe does not take a date alone."""
    return parse_timestamp(text) if ":" in text else None


def timestamp_parser(layout: Layout) -> Callable[[str], Decimal | None]:
    """Try the table's patterns first."""
    patterns = _patterns(layout.options.get("timestamp.formats", ""))
    parsers = [_read_millis if p.lower() == "millis" else partial(_read, _compile(p)) for p in patterns]

    def parse(text: str) -> Decimal | None:
        for read in parsers:
            if (timestamp := read(text)) is not None:
                return timestamp
        return read_timestamp(text)

    return parse


def _patterns(formats: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", pattern) for pattern in re.findall(r"(?:\\.|[^,])+", formats)]


def parse_formatted(texts: pa.Array, formats: str, parse: Callable[[str], Value]) -> pa.Array:
    """Read a column with a `timestamp_parser`. Arrow reads what fits a first pattern of the usual kinds."""
    first = [*_patterns(formats), ""][0]
    slowly = partial(map_distinct, source=STRING, target=TIMESTAMP, function=parse)
    if first.lower() == "millis":
        shape = r"\d{1,14}"
    elif parts := _ISO_PATTERN.fullmatch(first):
        fraction = r"\.\d{1,3}" if parts["fraction"] else ""
        shape = PLAIN_DATE + parts["gap"].strip("'") + PLAIN_TIME + fraction + "Z" * bool(parts["zone"])
    else:
        return slowly(texts)
    is_odd = pc.invert(pc.match_substring_regex(texts, f"^{shape}$"))
    plain = pc.ascii_rtrim(null_where(is_odd, texts), "Z")
    ticks = plain.cast(pa.int64()) if first.lower() == "millis" else plain
    return patch(seconds_of(ticks.cast(pa.timestamp("ms"))), is_odd, texts, slowly)


def _read_millis(text: str) -> Decimal | None:
    return timestamp_of(Decimal(match[1]).scaleb(-3)) if (match := _MILLIS.fullmatch(text)) else None


def _compile(pattern: str) -> re.Pattern[str]:
    pieces = {}
    for place, part in enumerate(read_pattern(pattern)):
        if not isinstance(part, Letters):
            pieces[str(place)] = re.escape(part)
            continue
        letter, count = part
        name = "yy" if letter in "yY" and count == 2 else "y" if letter == "Y" else letter
        if letter not in "yYMdHhmsSEaZ" or name in pieces:
            raise UnsupportedError(f"the letter {letter} in the timestamp format {pattern}")
        is_word = letter in _WORDS and (letter != "M" or count > 2)
        digits = count if letter == "S" else max(count, 4 if name == "y" else 2)
        pieces[name] = f"(?P<{name}>{_WORDS[letter] if is_word else f'[0-9]{{1,{digits}}}+'})"
    return re.compile("".join(pieces.values()), re.IGNORECASE | re.ASCII)


def _read(pattern: re.Pattern[str], text: str) -> Decimal | None:
    if not (match := pattern.fullmatch(text)):
        return None
    found = {"y": "1970", "M": "1", "d": "1", "H": "0", "m": "0", "s": "0", "S": "0"} | match.groupdict()
    year, day, hour, minute, second = [int(found[letter]) for letter in "ydHms"]
    if "yy" in found:
        earliest = date.today().year - 80
        year = earliest + (int(found["yy"]) - earliest) % 100
    if "h" in found:
        hour = int(found["h"]) % 12 + 12 * (found.get("a", "").lower() == "pm")
    month = _MONTH_NUMBERS.get(found["M"].lower()) or int(found["M"])
    zone = found.get("Z", "Z").replace(":", "").ljust(5, "0")
    offset = timedelta(hours=int(zone[1:3]), minutes=int(zone[3:])) * (-1 if zone[0] == "-" else 1)
    try:
        moment = datetime(year, month, day, hour, minute, second) - offset
    except (ValueError, OverflowError):
        return None
    return make_timestamp(moment, int(found["S"][:3].ljust(3, "0")) * 10**6)
