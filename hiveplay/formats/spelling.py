"""Whole columns of text to values and back.

Arrow takes the plain spellings, on which it agrees with every rule of Hive's. The caller's function, which
knows the rule in question, gets the others: once for each distinct value.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.types import (
    STRING,
    CharType,
    DecimalType,
    HiveType,
    Value,
    VarcharType,
)
from hiveplay.formats.columns import (
    arrow_type,
    content,
    map_distinct,
    seconds_of,
    ticks_of,
    to_array,
    to_values,
)

#: Below this many values, Arrow's set-up costs more than Python's work.
FEW = 16

_SAFE_DIGITS = {"tinyint": 2, "smallint": 4, "int": 9, "bigint": 18}
_FLOATING = r"-?\d{1,18}(\.\d+)?([eE]-?1?\d)?"
_DATE = r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIMESTAMP = _DATE + r" ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"


def parse_column(texts: pa.Array, type: HiveType, parse: Callable[[str], Value]) -> pa.Array:
    """Read strings as a primitive type that is not text."""
    if len(texts) < FEW:
        return to_array([None if text is None else parse(text) for text in texts.to_pylist()], type)
    if (values := _parse_all(texts, type)) is not None:
        return values
    pattern = _plain_spelling(type)
    if pattern:
        is_odd = pc.invert(pc.match_substring_regex(texts, f"^(?:{pattern})$")).fill_null(False)
        plain = pc.if_else(is_odd, None, texts) if is_odd.true_count else texts
        if (values := _cast(plain, type)) is not None:
            return _with_odd(values, is_odd, map_distinct(texts.filter(is_odd), STRING, type, parse))
    return map_distinct(texts, STRING, type, parse)


def _with_odd(values: pa.Array, is_odd: pa.Array, odd: pa.Array) -> pa.Array:
    return pc.replace_with_mask(values, is_odd, odd) if len(odd) else values


def _parse_all(texts: pa.Array, type: HiveType) -> pa.Array | None:
    """Try Arrow's cast without a look at each value, where what it accepts beyond Hive shows afterwards."""
    if type.is_integral:
        text = content(texts)
        return None if b"x" in text or b"X" in text else _cast(texts, type)
    if type.name == "double":
        values = _cast(texts, type)
        return values if values is not None and is_finite(values) else None
    if type.name == "date":
        values = _cast(texts, type)
        first = None if values is None else pc.min(values.view(pa.int32())).as_py()
        return values if first is not None and first >= (date.min - date(1970, 1, 1)).days else None
    return None


def is_finite(numbers: pa.Array) -> bool:
    return not pc.is_finite(numbers).false_count


def _plain_spelling(type: HiveType) -> str | None:
    if isinstance(type, DecimalType):
        whole = type.precision - type.scale
        return (rf"-?\d{{1,{whole}}}" if whole else "-?0") + (
            rf"(\.\d{{1,{type.scale}}})?" if type.scale else ""
        )
    if type.is_integral:
        return rf"-?\d{{1,{_SAFE_DIGITS[type.name]}}}"
    return {"float": _FLOATING, "double": _FLOATING, "date": _DATE, "timestamp": _TIMESTAMP}.get(type.name)


def _cast(texts: pa.Array, type: HiveType) -> pa.Array | None:
    try:
        if type.name == "timestamp":
            return seconds_of(texts.cast(pa.timestamp("us")))
        # Hive rounds to a double first, and then to a float.
        return (texts.cast(pa.float64()) if type.name == "float" else texts).cast(arrow_type(type))
    except pa.ArrowInvalid:
        return None


def fit_text(texts: pa.Array, type: HiveType) -> pa.Array:
    """Cut strings to the length of a VARCHAR or a CHAR, and pad the latter."""
    if isinstance(type, CharType | VarcharType):
        texts = pc.utf8_slice_codeunits(texts, 0, type.length)
    return pc.utf8_rpad(texts, type.length) if isinstance(type, CharType) else texts


def decode_text(data: pa.Array) -> tuple[pa.Array, int | None]:
    """Read bytes as UTF-8, with U+FFFD for what is not. Also return the first index where that was needed."""
    try:
        return data.cast(pa.string()), None
    except pa.ArrowInvalid:
        values = data.to_pylist()
        texts = [None if value is None else value.decode(errors="replace") for value in values]
        bad = next((i for i, text in enumerate(texts) if text and text.encode() != values[i]), None)
        return to_array(texts, STRING), bad


def format_column(values: pa.Array, type: HiveType, show: Callable[[Value], str]) -> pa.Array:
    """Print values as strings. Arrow prints decimals at their full scale, and `show` must do so too."""
    if len(values) < FEW or not type.is_primitive:
        return to_array([None if value is None else show(value) for value in to_values(values, type)], STRING)
    if type.is_integral or type.name == "date" or (isinstance(type, DecimalType) and type.scale <= 6):
        return values.cast(pa.string())
    if type.name == "double":
        # Java lays out only these without an exponent.
        size = pc.abs(values)
        is_odd = pc.invert(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7))).fill_null(False)
        texts = values.cast(pa.string())
        texts = pc.binary_join_element_wise(texts, pc.if_else(pc.equal(pc.floor(size), size), ".0", ""), "")
        return _with_odd(texts, is_odd, map_distinct(values.filter(is_odd), type, STRING, show))
    if type.name == "timestamp" and (ticks := ticks_of(values, "us")) is not None:
        return pc.ascii_rtrim(pc.ascii_rtrim(ticks.cast(pa.string()), "0"), ".")
    return map_distinct(values, type, STRING, show)
