"""Choose a column's type from its text. A type is chosen only if every value survives in it.

Where a column stays STRING although it seems meant as something else, a warning names the value in the way.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto

import pyarrow as pa
import pyarrow.compute as pc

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
from hiveplay.formats.sniffing import cells
from hiveplay.formats.sniffing.conversion import convert, read_moment, without_null_words
from hiveplay.formats.sniffing.model import Warn
from hiveplay.formats.sniffing.text_columns import TextColumn
from hiveplay.formats.text.diagnostics import shown
from hiveplay.vectors.columns import arrow_type, content, map_distinct, null_where, patch
from hiveplay.vectors.text_conversion import has_plain_years

_SPELLINGS: dict[HiveType, str] = {
    DATE: cells.DATE,
    TIMESTAMP: cells.MOMENT,
    INT: cells.INTEGER,
    BIGINT: cells.INTEGER,
    BOOLEAN: cells.BOOLEAN,
    DOUBLE: cells.NUMBER,
}
#: No program writes a number so, but many a product code or short hash looks like this.
_CODE = r"[0-9]+[eE][0-9]+"
_PADDED = r"[0-9]+\.[0-9]*[1-9]0+"
#: Spellings that mean something only in a known locale, and what to say of them.
_LOOKALIKES = {
    cells.MOMENT + r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)": "has a time zone, which a TIMESTAMP lacks",
    r"(\d{1,2}[-/.]\d{1,2}[-/.](\d\d|\d{4})|\d{4}[.年]\d\d?[.月]\d\d?日?|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([ T,].*)?": "looks like a date, but is not written yyyy-MM-dd",
    cells.MOMENT: "is no day or time of the calendar",
    r"[-+−(]?\p{Sc}? ?-?\p{Nd}[\p{Nd}.,'．\p{Zs}]*([%)-]|\p{Sc}| [^\d\s]{1,4})?": (
        "looks like a number, but is not written like -1234.5"
    ),
}
_DATE_NAME = re.compile(r"(^|_)(date|day|dt|(date)?time(stamp)?)($|_)|ed_(at|on)$|birth|日期|时间|生日")
_VERSION_NAME = re.compile(r"(^|_)(version|ver|release|section|chapter|code)($|_)|版本|章节")
#: The years 1954 to 2064, as a spreadsheet counts days.
_SERIAL_DAYS = range(20_000, 60_000)
#: A double keeps so many digits of any number.
_DOUBLE_DIGITS = 15


class Origin(Enum):
    """Where a column's text is from. JSON tells numbers from strings itself."""

    CELLS = auto()
    JSON_NUMBERS = auto()
    JSON_STRINGS = auto()


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _where(is_candidate: pa.Array, texts: pa.Array, pattern: str) -> pa.Array:
    """Match only the candidates, which are quicker to find."""
    return patch(is_candidate, is_candidate, texts, lambda few: _matching(few, pattern))


def _all_match(texts: pa.Array, pattern: str) -> bool:
    # A few values rule out most types.
    return not (_matching(texts[:64], pattern).false_count or _matching(texts, pattern).false_count)


def infer(name: str, column: TextColumn, origin: Origin, warn: Warn) -> HiveType:
    return _Inference(name, column, origin, warn).choose()


class _Inference:
    """Looks at one chunk of the column at a time."""

    def __init__(self, name: str, column: TextColumn, origin: Origin, warn: Warn) -> None:
        self._name, self._column, self._origin, self._warn = name, column, origin, warn
        #: The last of the chunks that ruled out a type.
        self._decisive = 0

    def _chunks(self) -> Iterator[pa.Array]:
        return map(without_null_words, self._column) if self._origin is Origin.CELLS else iter(self._column)

    def _find(self, test: Callable[[pa.Array], pa.Array]) -> tuple[str, str] | None:
        """Return the first text that passes a test, and its place."""
        for texts, places in zip(self._chunks(), self._column.places, strict=True):
            if (row := pc.index(test(texts), True).as_py()) >= 0:
                return texts[row].as_py(), places.at(row)
        return None

    def _find_match(self, pattern: str) -> tuple[str, str] | None:
        return self._find(lambda texts: _matching(texts, pattern))

    def _are_all(self, pattern: str) -> bool:
        return all(_all_match(texts, pattern) for texts in self._chunks())

    def _remark(self, place: str, words: str) -> None:
        self._warn(f"{self._name} {words} ({place}).")

    def choose(self) -> HiveType:
        if not (first := self._find(pc.is_valid)):
            return STRING
        candidates = [DATE, TIMESTAMP] if self._origin is Origin.JSON_STRINGS else list(_SPELLINGS)
        type = next(filter(self._holds_all, candidates), None)
        if type == DOUBLE:
            type = self._fractional_type()
        if type is None:
            self._explain()
            return STRING
        if type in (INT, DOUBLE) and _DATE_NAME.search(self._name) and self._are_serial_days(type):
            self._remark(
                first[1], f"is a number, but {first[0]} may be a spreadsheet's count of days since 1899-12-30"
            )
        if type == DOUBLE and self._are_all(r"-?[0-9]+\.0"):
            self._remark(first[1], "is DOUBLE, since its whole numbers end in .0")
        return type

    def _holds_all(self, type: HiveType) -> bool:
        for index, texts in enumerate(self._chunks()):
            if not _is_spelled_as(texts, type):
                self._decisive = max(self._decisive, index)
                return False
        return True

    def _fractional_type(self) -> HiveType | None:
        """Choose for numbers that no BIGINT holds. A choice of STRING is explained here."""
        if self._are_all(cells.INTEGER):
            return None
        if self._origin is Origin.CELLS and (self._are_codes() or self._are_versions()):
            return STRING
        return DOUBLE if all(map(_fits_double, self._chunks())) else _decimal_for(self._chunks())

    def _are_codes(self) -> bool:
        if not self._are_all(f"{_CODE}|{cells.INTEGER}") or not (code := self._find_match(_CODE)):
            return False
        self._remark(code[1], f"stays STRING, since {shown(code[0])} may be a code and not a number")
        return True

    def _are_versions(self) -> bool:
        """Programs write a fixed number of places or the fewest, so 1.10 beside 1.9 is suspect."""
        if not (padded := self._find(lambda texts: _where(pc.ends_with(texts, "0"), texts, _PADDED))):
            return False
        if self._are_all(rf"[^.]*(\.[0-9]{{{len(padded[0].partition('.')[2])}}})?"):
            return False
        twins = pa.array([], pa.string())
        for texts in self._chunks():
            twins = pa.concat_arrays(
                [twins, pc.ascii_rtrim(texts.filter(_matching(texts, _PADDED)), "0")]
            ).unique()
        if twin := self._find(lambda texts: pc.is_in(texts, twins)):
            other = self._find_match(re.escape(twin[0]) + "0+") or padded
            self._remark(
                twin[1], f"stays STRING, since {shown(twin[0])} and {shown(other[0])} would be one number"
            )
            return True
        if _VERSION_NAME.search(self._name):
            self._remark(padded[1], f"stays STRING, since {shown(padded[0])} would lose its last zero")
            return True
        return False

    def _are_serial_days(self, type: HiveType) -> bool:
        bounds = (pc.min_max(convert(texts, type)).as_py().values() for texts in self._chunks())
        return all(
            low is None or _SERIAL_DAYS.start <= low <= high < _SERIAL_DAYS.stop for low, high in bounds
        )

    def _explain(self) -> None:
        """Judge by the first chunk and the decisive one."""
        indexes = sorted({0, self._decisive})
        texts = pa.concat_arrays([self._column.chunks[index].load() for index in indexes])
        if obstacle := _obstacle(without_null_words(texts) if self._origin is Origin.CELLS else texts):
            row, earlier = obstacle[0], len(self._column.chunks[0].load())
            places = self._column.places[0 if row < earlier else self._decisive]
            self._remark(places.at(row if row < earlier else row - earlier), f"stays STRING, {obstacle[1]}")


def _is_spelled_as(texts: pa.Array, type: HiveType) -> bool:
    if not _all_match(texts[:64], _SPELLINGS[type]):
        return False
    if type in (INT, BIGINT, DATE):
        # It is quicker to read the plainest spelling and print it again than to match a pattern.
        with suppress(pa.ArrowInvalid):
            values = texts.cast(arrow_type(type))
            if values.cast(pa.string()).equals(texts) and (type != DATE or has_plain_years(values)):
                return True
    if not _all_match(texts, _SPELLINGS[type]):
        return False
    return type in (BOOLEAN, DOUBLE) or bool(convert(texts, type).null_count == texts.null_count)


def _fits_double(texts: pa.Array) -> bool:
    is_long = pc.or_(pc.greater(pc.binary_length(texts), _DOUBLE_DIGITS), _has_large_exponent(texts))
    return all(
        Decimal(repr(float(text))) == Decimal(text) for text in texts.filter(is_long).unique().to_pylist()
    )


def _has_large_exponent(texts: pa.Array) -> pa.Array | bool:
    return b"e" in content(texts).lower() and _matching(texts, r".*[eE].?\d{3}")


def _decimal_for(chunks: Iterator[pa.Array]) -> DecimalType | None:
    whole = scale = 0
    for texts in chunks:
        for number in map(Decimal, texts.drop_null().unique().to_pylist()):
            if not number.is_finite():
                return None
            whole, scale = max(whole, number.adjusted() + 1), max(scale, -int(number.as_tuple().exponent))
    return DecimalType(38, scale) if whole + scale <= 38 else None


def _obstacle(texts: pa.Array) -> tuple[int, str] | None:
    """Return the row that keeps a column of mostly values from having a type, and why it does."""

    def first(is_odd: pa.Array, words: str) -> tuple[int, str]:
        row = pc.index(is_odd, True).as_py()
        return row, words.format(shown(texts[row].as_py()))

    if not (half := (len(texts) - texts.null_count) / 2):
        return None
    is_number = _matching(texts, rf"{cells.NUMBER}|\+?[0-9]+")
    if not is_number.false_count:
        # Leading zeros and very long numbers mark an identifier, which is rightly text.
        is_identifier = _matching(texts, r"[+0][0-9]+|-?[0-9]{19,}").true_count
        return None if is_identifier else first(is_number, "although values such as {} are numbers")
    moments = null_where(pc.invert(_matching(texts, cells.MOMENT)), texts)
    is_moment = map_distinct(moments, STRING, TIMESTAMP, read_moment).is_valid()
    is_plain = pc.or_(pc.or_(is_number, is_moment), _matching(texts, cells.BOOLEAN))
    if not is_plain.false_count:
        return first(is_plain, "since it mixes kinds of values")
    for pattern, verdict in _LOOKALIKES.items():
        is_odd = pc.and_not(_matching(texts, pattern), is_plain)
        if is_odd.true_count and is_odd.true_count + is_plain.true_count > half:
            return first(is_odd, "since {} " + verdict)
    if is_plain.true_count >= half:
        return first(pc.invert(is_plain), "since {} is not like its numbers, dates or truth values")
    return None
