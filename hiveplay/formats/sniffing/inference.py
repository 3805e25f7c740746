"""Choose a column's type from its text. A type is chosen only if every value survives in it.

Where a column stays STRING although it seems meant as something else, a warning names the value in the way.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.temporal import make_timestamp
from hiveplay.datatypes.types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    STRING,
    TIMESTAMP,
    DecimalType,
    HiveType,
)
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import map_distinct, null_where
from hiveplay.vectors.narrowing import fit_integers
from hiveplay.vectors.text_conversion import parse_column

Typed: TypeAlias = "tuple[HiveType, pa.Array]"
#: Takes the index of a value, and what there is to say of its column.
Remark: TypeAlias = Callable[[int, str], None]

_INTEGER = r"0|-?[1-9][0-9]*"
_NUMBER = r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?|NaN|nan|-?Infinity|-?inf"
_BOOLEAN = r"(?i:true|false)"
_DATE = r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
_MOMENT = _DATE + r"(?:[ T]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]{1,9}))?)?)?"
_VALUE = re.compile(rf"{_NUMBER}|{_BOOLEAN}|{_MOMENT}|\W*\d[\W\d]*")

#: Spellings that mean something only in a known locale, and what to say of them.
_LOOKALIKES = {
    _MOMENT + r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)": "has a time zone, which a TIMESTAMP lacks",
    r"(\d{1,2}[-/.]\d{1,2}[-/.](\d\d|\d{4})|\d{4}[.年]\d\d?[.月]\d\d?日?|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([ T,].*)?": "looks like a date, but is not written yyyy-MM-dd",
    _MOMENT: "is no day or time of the calendar",
    r"[-+−(]?\p{Sc}? ?\p{Nd}[\p{Nd}.,'．\p{Zs}]*([%)-]|\p{Sc}| [^\d\s]{1,4})?": (
        "looks like a number, but is not written like -1234.5"
    ),
}
_DATE_NAME = re.compile(r"(^|_)(date|day|dt|time)($|_)|日期|时间")
#: The years 1954 to 2064, as a spreadsheet counts days.
_SERIAL_DAYS = range(20_000, 60_000)
#: A double keeps so many digits of any number.
_DOUBLE_DIGITS = 15


def is_value(text: str) -> bool:
    """Tell whether a cell is a number, a truth value or a date, as no column's name would be."""
    return bool(_VALUE.fullmatch(text))


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _all_match(texts: pa.Array, pattern: str) -> bool:
    # A few values rule out most types.
    return not (_matching(texts[:64], pattern).false_count or _matching(texts, pattern).false_count)


def infer(name: str, texts: pa.Array, remark: Remark, *, only_times: bool = False) -> Typed:
    """Return the type and the values. JSON tells numbers from strings itself, and asks for `only_times`."""
    values = texts if only_times else null_where(pc.is_in(texts, pa.array(["NULL", "null"])), texts)
    if values.null_count == len(values):
        return STRING, texts
    if typed := _as_times(values) or (None if only_times else _as_numbers(values) or _as_booleans(values)):
        _check_serial_days(name, *typed, remark)
        if typed[0] == DOUBLE and _all_match(values, r"-?[0-9]+\.0"):
            remark(pc.index(values.is_valid(), True).as_py(), "is DOUBLE, since its whole numbers end in .0")
        return typed
    _explain(values, remark)
    return STRING, texts


def _as_booleans(texts: pa.Array) -> Typed | None:
    return (BOOLEAN, pc.equal(pc.ascii_lower(texts), "true")) if _all_match(texts, _BOOLEAN) else None


def _as_numbers(texts: pa.Array) -> Typed | None:
    if _all_match(texts, _INTEGER):
        numbers = parse_column(texts, BIGINT, converter(STRING, BIGINT))
        if numbers.null_count > texts.null_count:
            return None
        narrow = fit_integers(numbers, INT)
        return (INT, narrow) if narrow.null_count == numbers.null_count else (BIGINT, numbers)
    if not _all_match(texts, _NUMBER):
        return None
    is_long = pc.or_(pc.greater(pc.binary_length(texts), _DOUBLE_DIGITS), _matching(texts, r".*[eE].?\d{3}"))
    type: HiveType | None = DOUBLE
    if any(
        Decimal(repr(float(text))) != Decimal(text) for text in texts.filter(is_long).unique().to_pylist()
    ):
        type = _decimal_for(texts)
    if type is None:
        return None
    return type, parse_column(texts, type, float if type == DOUBLE else converter(STRING, type))


def _decimal_for(texts: pa.Array) -> DecimalType | None:
    numbers = [Decimal(text) for text in texts.drop_null().unique().to_pylist()]
    if not all(number.is_finite() for number in numbers):
        return None
    scale = max(0, *[-int(number.as_tuple().exponent) for number in numbers])
    return (
        DecimalType(38, scale)
        if max(number.adjusted() for number in numbers) + scale < 38 and scale <= 38
        else None
    )


def _read_moment(text: str) -> Decimal | None:
    *fields, fraction = re.fullmatch(_MOMENT, text).groups("0")  # type: ignore[union-attr]
    try:
        return make_timestamp(datetime(*map(int, fields)), int(fraction.ljust(9, "0")))  # type: ignore[arg-type]
    except ValueError:
        return None


def _as_times(texts: pa.Array) -> Typed | None:
    if not _all_match(texts, _MOMENT):
        return None
    moments = parse_column(texts, TIMESTAMP, _read_moment)
    if moments.null_count > texts.null_count:
        return None
    if _all_match(texts, _DATE):
        return DATE, map_distinct(moments, TIMESTAMP, DATE, converter(TIMESTAMP, DATE))
    return TIMESTAMP, moments


def _check_serial_days(name: str, type: HiveType, values: pa.Array, remark: Remark) -> None:
    if type in (INT, DOUBLE) and _DATE_NAME.search(name):
        low, high = pc.min_max(values).as_py().values()
        if _SERIAL_DAYS.start <= low and high < _SERIAL_DAYS.stop:
            row = pc.index(values.is_valid(), True).as_py()
            remark(
                row,
                f"is a number, but {values[row]} may be a spreadsheet's count of days since 1899-12-30",
            )


def _explain(texts: pa.Array, remark: Remark) -> None:
    half = (len(texts) - texts.null_count) / 2
    # Leading zeros and very long numbers mark an identifier, which is rightly text.
    is_number = _matching(texts, rf"{_NUMBER}|\+?[0-9]+")
    if not is_number.false_count:
        if not _matching(texts, r"[+0][0-9]+|-?[0-9]{19,}").true_count:
            row = pc.index(is_number, True).as_py()
            remark(row, f"stays STRING, although values such as {shown(texts[row].as_py())} are numbers")
        return
    is_moment = map_distinct(
        null_where(pc.invert(_matching(texts, _MOMENT)), texts), STRING, TIMESTAMP, _read_moment
    )
    is_plain = pc.or_(pc.or_(is_number, is_moment.is_valid()), _matching(texts, _BOOLEAN))
    if not is_plain.false_count:
        remark(pc.index(is_plain, True).as_py(), "stays STRING, since it mixes kinds of values")
        return
    for pattern, verdict in _LOOKALIKES.items():
        is_odd = pc.and_not(_matching(texts, pattern), is_plain)
        if is_odd.true_count and is_odd.true_count + is_plain.true_count > half:
            row = pc.index(is_odd, True).as_py()
            remark(row, f"stays STRING, since {shown(texts[row].as_py())} {verdict}")
            return
    if is_plain.true_count >= half:
        row = pc.index(is_plain, False).as_py()
        remark(
            row,
            f"stays STRING, since {shown(texts[row].as_py())} is not like its numbers, dates or truth values",
        )
