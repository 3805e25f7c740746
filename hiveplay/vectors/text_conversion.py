"""Whole columns of text to values and back.

Arrow takes the plain spellings, on which it agrees with every rule of Hive's. The caller's function, which
knows the rule in question, gets the others: once for each distinct value.
"""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.temporal import FIRST_DAY, LAST_DAY, SECONDS_PER_DAY
from hiveplay.datatypes.types import STRING, DecimalType, HiveType, Value
from hiveplay.vectors.columns import (
    arrow_type,
    content,
    map_distinct,
    null_where,
    patch,
    seconds_of,
    ticks_of,
    to_array,
    to_values,
)
from hiveplay.vectors.narrowing import fit_decimals

#: Below this many values, Arrow's set-up costs more than Python's work.
FEW = 16

_SAFE_DIGITS = {"tinyint": 2, "smallint": 4, "int": 9, "bigint": 18}
_FLOATING = r"-?\d{1,18}(\.\d+)?([eE]-?1?\d)?"
_DATE = r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIMESTAMP = _DATE + r" ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
_PATTERNS = {"float": _FLOATING, "double": _FLOATING, "date": _DATE, "timestamp": _TIMESTAMP}
#: Holds a number that has to be rounded to its column's scale.
_ROOMY_DECIMAL = DecimalType(37, 20)


def parse_column(texts: pa.Array, type: HiveType, parse: Callable[[str], Value]) -> pa.Array:
    """Read strings as a primitive type that is not text."""
    if len(texts) < FEW:
        return to_array([None if text is None else parse(text) for text in texts.to_pylist()], type)
    if (values := _parse_all(texts, type)) is not None:
        return values
    return _parse_plain(texts, type, parse, _plain_spellings(type))


def _parse_plain(
    texts: pa.Array, type: HiveType, parse: Callable[[str], Value], spellings: list[tuple[str, HiveType]]
) -> pa.Array:
    if spellings:
        (pattern, read_as), *others = spellings
        is_odd = pc.invert(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
        if (values := _cast(null_where(is_odd, texts), read_as)) is not None:
            values = fit_decimals(values, type) if isinstance(type, DecimalType) else values
            return patch(values, is_odd, texts, lambda odd: _parse_plain(odd, type, parse, others))
    return map_distinct(texts, STRING, type, parse)


def _parse_all(texts: pa.Array, type: HiveType) -> pa.Array | None:
    """Try Arrow's cast without a look at each value, where what it accepts beyond Hive shows afterwards."""
    if type.is_integral:
        text = content(texts)
        return None if b"x" in text or b"X" in text else _cast(texts, type)
    if type.name == "double":
        values = _cast(texts, type)
        return values if values is not None and is_finite(values) else None
    return _cast(texts, type) if type.name == "date" else None


def is_finite(numbers: pa.Array) -> bool:
    return not pc.is_finite(numbers).false_count


def _plain_spellings(type: HiveType) -> list[tuple[str, HiveType]]:
    """Return patterns to try in turn, each with the type that Arrow is to read its matches as."""
    if isinstance(type, DecimalType):
        return [(_decimal_pattern(type), type), (_decimal_pattern(_ROOMY_DECIMAL), _ROOMY_DECIMAL)]
    if type.is_integral:
        return [(rf"-?\d{{1,{_SAFE_DIGITS[type.name]}}}", type)]
    return [(_PATTERNS[type.name], type)] if type.name in _PATTERNS else []


def _decimal_pattern(type: DecimalType) -> str:
    whole = type.precision - type.scale
    return (rf"-?\d{{1,{whole}}}" if whole else "-?0") + (rf"(\.\d{{1,{type.scale}}})?" if type.scale else "")


def _cast(texts: pa.Array, type: HiveType) -> pa.Array | None:
    try:
        if type.name == "timestamp":
            return seconds_of(texts.cast(pa.timestamp("us")))
        # Hive rounds to a double first, and then to a float.
        return (texts.cast(pa.float64()) if type.name == "float" else texts).cast(arrow_type(type))
    except pa.ArrowInvalid:
        return None


def is_within(numbers: pa.Array, least: int, most: int) -> bool:
    low, high = pc.min_max(numbers).as_py().values()
    return low is None or bool(least <= low and high <= most)


def has_plain_years(moments: pa.Array) -> bool:
    """Tell whether all of Hive's dates or timestamps lie in the years 1 to 9999."""
    if moments.type == pa.date32():
        return is_within(moments.view(pa.int32()), FIRST_DAY, LAST_DAY)
    return is_within(moments, FIRST_DAY * SECONDS_PER_DAY, (LAST_DAY + 1) * SECONDS_PER_DAY - 1)


def format_column(values: pa.Array, type: HiveType, show: Callable[[Value], str]) -> pa.Array:
    """Print values as strings. Arrow prints decimals at their full scale, and `show` must do so too."""
    if len(values) < FEW or not type.is_primitive:
        return to_array([None if value is None else show(value) for value in to_values(values, type)], STRING)
    if type.name == "date" and has_plain_years(values):
        return values.cast(pa.string())
    if type.is_integral or (isinstance(type, DecimalType) and type.scale <= 6):
        return values.cast(pa.string())
    if type.name == "double":
        # Java lays out only these without an exponent.
        size = pc.abs(values)
        is_odd = pc.invert(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7)))
        texts = values.cast(pa.string())
        texts = pc.binary_join_element_wise(texts, pc.if_else(pc.equal(pc.floor(size), size), ".0", ""), "")
        return patch(texts, is_odd, values, lambda odd: map_distinct(odd, type, STRING, show))
    if type.name == "timestamp" and has_plain_years(values) and (ticks := ticks_of(values, "us")) is not None:
        return pc.ascii_rtrim(pc.ascii_rtrim(ticks.cast(pa.string()), "0"), ".")
    return map_distinct(values, type, STRING, show)
