"""Whole columns of text to values and back.

Arrow takes the plain spellings, on which it agrees with every rule of Hive's. The caller's function, which
knows the rule in question, gets the others: once for each distinct value.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.temporal import FIRST_DAY, LAST_DAY, SECONDS_PER_DAY
from hiveplay.datatypes.types import (
    DATE,
    DOUBLE,
    STRING,
    ArrayType,
    DecimalType,
    HiveType,
    MapType,
    StructType,
    Value,
)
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
from hiveplay.vectors.fixed_point import least_and_greatest, unscaled
from hiveplay.vectors.indexes import tabulated
from hiveplay.vectors.narrowing import fit_decimals, fit_integers_as, round_scaled

#: Below this many values, Arrow's set-up costs more than Python's work.
FEW = 16

_SAFE_DIGITS = {"tinyint": 2, "smallint": 4, "int": 9, "bigint": 18}
_FLOATING = r"-?\d{1,18}(\.\d+)?([eE]-?1?\d)?"
_LEAP_YEAR = r"[1-9]\d(?:0[48]|[2468][048]|[13579][26])|2000"
#: A day that the calendar has.
PLAIN_DATE = (
    r"(?:[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    rf"|(?:{_LEAP_YEAR})-02-29)"
)
PLAIN_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d"
_PATTERNS = {
    "float": [_FLOATING],
    "double": [_FLOATING],
    "date": [f"{PLAIN_DATE}(?: .*)?"],
    "timestamp": [rf"{PLAIN_DATE} {PLAIN_TIME}(\.\d{{1,6}})?", rf"{PLAIN_DATE} {PLAIN_TIME}\.\d{{7,9}}"],
}
#: Text that lacks these shapes is no such value under any rule. Java reads a double in hexadecimal too.
_LOOSE_INTEGER, _LOOSE_DATE = r"^[\s\v0-9.+-]+$", r"\d-[-+]?\d+-"
_LOOSE_NUMBER = r"^[\x00- +-]*[\d.][\x00- \da-fA-FxXpP.+-]*$|NaN|Infinity"
#: How Java prints a double that is large or small.
_SCIENTIFIC = r"-?\d\.(?:\d{1,17}E(?:\d|1[0-6])|\d{1,11}E-\d)"
#: Holds a number that has to be rounded to its column's scale.
_ROOMY_DECIMAL = DecimalType(37, 20)


def parse_column(texts: pa.Array, type: HiveType, parse: Callable[[str], Value]) -> pa.Array:
    """Read strings as a primitive type that is not text."""
    if len(texts) < FEW:
        return to_array([None if text is None else parse(text) for text in texts.to_pylist()], type)
    if (values := _parse_all(texts, type)) is not None:
        return values
    if isinstance(type, DecimalType) and (values := _parse_decimals(texts, type, parse)) is not None:
        return values
    return _parse_plain(texts, type, parse, _plain_spellings(type))


def parse_strictly(texts: pa.Array, type: HiveType, parse: Callable[[str], Value]) -> pa.Array:
    """Like `parse_column`, for a rule that may refuse what a cast would round or cut off, such as `1.5`."""
    if len(texts) < FEW or not (spellings := _plain_spellings(type)):
        return map_distinct(texts, STRING, type, parse)
    may_have_time = type == DATE and (pc.max(pc.binary_length(texts)).as_py() or 0) > len("yyyy-MM-dd")
    if not may_have_time and (values := _parse_all(texts, type)) is not None:
        return values
    pattern = PLAIN_DATE if type == DATE else spellings[0][0]
    is_odd = pc.invert(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
    if (values := _cast(null_where(is_odd, texts), type)) is None:
        return map_distinct(texts, STRING, type, parse)
    return patch(values, is_odd, texts, lambda odd: map_distinct(odd, STRING, type, parse))


def _parse_plain(
    texts: pa.Array, type: HiveType, parse: Callable[[str], Value], spellings: list[tuple[str, HiveType]]
) -> pa.Array:
    if spellings:
        (pattern, read_as), *others = spellings
        is_odd = pc.invert(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
        if (values := _cast(null_where(is_odd, texts), read_as)) is not None:
            if isinstance(type, DecimalType):
                values = fit_decimals(values, type)
            values = values.cast(arrow_type(type), safe=False)
            return patch(values, is_odd, texts, lambda odd: _parse_plain(odd, type, parse, others))
    if type.is_numeric or type.name in ("date", "timestamp"):
        shape = _LOOSE_INTEGER if type.is_integral else _LOOSE_NUMBER if type.is_numeric else _LOOSE_DATE
        texts = null_where(pc.invert(pc.match_substring_regex(texts, shape)), texts)
    return map_distinct(texts, STRING, type, parse)


def _parse_all(texts: pa.Array, type: HiveType) -> pa.Array | None:
    """Try Arrow's cast without a look at each value, where what it accepts beyond Hive shows afterwards."""
    if type.is_integral:
        text = content(texts)
        return None if b"x" in text or b"X" in text else _cast(texts, type)
    if type.is_floating:
        values = _cast(texts, type)
        return values if values is not None and is_finite(values) else None
    if type.name == "timestamp":
        is_short = (pc.min(pc.binary_length(texts)).as_py() or 0) < len("yyyy-MM-dd HH:mm:ss")
        return None if is_short or b"T" in content(texts) else _cast(texts, type)
    return _cast(texts, type) if type.name == "date" else None


def _parse_decimals(texts: pa.Array, type: DecimalType, parse: Callable[[str], Value]) -> pa.Array | None:
    """Go through doubles, which tell the right digits of all but long numbers and those near a tie."""
    if type.scale > 8 or b"e" in (text := content(texts)) or b"E" in text:
        return None
    if (numbers := _parse_all(texts, DOUBLE)) is None:
        return None
    digits, is_odd = round_scaled(numbers, type.scale, None)
    values = fit_integers_as(null_where(is_odd, digits).cast(pa.int64()), type.scale, type)
    return patch(values, is_odd, texts, lambda odd: _parse_plain(odd, type, parse, _plain_spellings(type)))


def _without_time(texts: pa.Array) -> pa.Array:
    """Every rule for dates ignores what follows a space. This keeps one other character, to fail on."""
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= len("yyyy-MM-dd"):
        return texts
    return pc.ascii_rtrim(pc.binary_slice(texts.view(pa.binary()), 0, 11).view(pa.string()), " ")


def plain_dates(texts: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """Read `yyyy-MM-dd`, which a time may follow. Also flag the strings of other forms, if there are any."""
    if (dates := _parse_all(texts, DATE)) is not None:
        return dates, None
    is_odd = pc.invert(pc.match_substring_regex(texts, f"^{PLAIN_DATE}(?: |$)"))
    return _cast(null_where(is_odd, texts), DATE), pc.and_not(is_odd, pc.equal(texts, ""))


def is_finite(numbers: pa.Array) -> bool:
    return not pc.is_finite(numbers).false_count


def _plain_spellings(type: HiveType) -> list[tuple[str, HiveType]]:
    """Return patterns to try in turn, each with the type that Arrow is to read its matches as."""
    if isinstance(type, DecimalType):
        return [
            (_decimal_pattern(type), type),
            (f"{_decimal_pattern(_ROOMY_DECIMAL)}|{_SCIENTIFIC}", _ROOMY_DECIMAL),
        ]
    if type.is_integral:
        digits = _SAFE_DIGITS[type.name]
        return [(rf"-?\d{{1,{digits}}}", type), (rf"-?\d{{1,{min(digits, 9)}}}\.\d{{1,6}}", DOUBLE)]
    return [(pattern, type) for pattern in _PATTERNS.get(type.name, ())]


def _decimal_pattern(type: DecimalType) -> str:
    whole = type.precision - type.scale
    return (rf"-?\d{{1,{whole}}}" if whole else "-?0") + (rf"(\.\d{{1,{type.scale}}})?" if type.scale else "")


def _cast(texts: pa.Array, type: HiveType) -> pa.Array | None:
    try:
        if type.name == "timestamp":
            is_fine = (pc.max(pc.binary_length(texts)).as_py() or 0) > len("yyyy-MM-dd HH:mm:ss.SSSSSS")
            return seconds_of(texts.cast(pa.timestamp("ns" if is_fine else "us")))
        if type == DATE:
            return _without_time(texts).cast(pa.date32())
        # Hive rounds to a double first, and then to a float.
        return (texts.cast(pa.float64()) if type.name == "float" else texts).cast(arrow_type(type))
    except pa.ArrowInvalid:
        return None


def is_within(numbers: pa.Array, least: int, most: int) -> bool:
    low, high = least_and_greatest(numbers)
    return low is None or bool(least <= low and high <= most)


def has_plain_years(moments: pa.Array) -> bool:
    """Tell whether all of Hive's dates or timestamps lie in the years 1 to 9999."""
    if moments.type == pa.date32():
        return is_within(moments.view(pa.int32()), FIRST_DAY, LAST_DAY)
    if unscaled(moments, 2**63) is not None:
        return True
    return is_within(moments, FIRST_DAY * SECONDS_PER_DAY, (LAST_DAY + 1) * SECONDS_PER_DAY - 1)


def print_column(values: pa.Array, type: HiveType) -> pa.Array:
    """Return the strings that a result shows. NULL stays NULL."""
    if type.is_text:
        return values
    if len(values) >= FEW and isinstance(type, ArrayType | MapType | StructType):
        from hiveplay.vectors.printing import print_json

        return print_json(values, type)
    return format_column(values, type, formatter(type))


def format_column(values: pa.Array, type: HiveType, show: Callable[[Value], str]) -> pa.Array:
    """Print values as strings. Arrow prints decimals at their full scale, and `show` must do so too."""
    if len(values) < FEW or not type.is_primitive:
        return to_array([None if value is None else show(value) for value in to_values(values, type)], STRING)
    if type.is_integral or (type == DATE and has_plain_years(values)):
        return tabulated(lambda each: each.cast(pa.string()), values)
    if isinstance(type, DecimalType) and type.scale <= 6:
        return values.cast(pa.string())
    if isinstance(type, DecimalType):
        # Arrow writes these with an exponent.
        is_tiny = pc.less(pc.abs(values), pa.scalar(Decimal("1e-6"), values.type))
        return patch(
            values.cast(pa.string()), is_tiny, values, lambda tiny: map_distinct(tiny, type, STRING, show)
        )
    if type.name == "boolean":
        return pc.if_else(values, show(True), show(False))
    if type.is_floating:
        # Java lays out only these without an exponent.
        size = pc.abs(values.cast(pa.float64()))
        is_odd = pc.invert(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7)))
        texts = values.cast(pa.string())
        texts = patch(texts, pc.equal(pc.floor(size), size), texts, _with_fractions)
        return patch(texts, is_odd, values, lambda odd: _with_exponents(odd, type, show))
    if type.name == "timestamp" and has_plain_years(values):
        for unit in ("s", "us", "ns"):
            if (ticks := ticks_of(values, unit)) is not None:
                texts = ticks.cast(pa.string())
                return texts if unit == "s" else pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    return map_distinct(values, type, STRING, show)


def _with_fractions(texts: pa.Array) -> pa.Array:
    return pc.binary_replace_slice(texts, 100, 100, ".0")


def _with_exponents(numbers: pa.Array, type: HiveType, show: Callable[[Value], str]) -> pa.Array:
    """Java prints the fewest digits too, for a double that is neither huge nor a power of two."""
    if type != DOUBLE or len(numbers) < FEW:
        return map_distinct(numbers, type, STRING, show)
    size, fraction = pc.abs(numbers), pc.bit_wise_and(numbers.view(pa.int64()), 2**52 - 1)
    is_odd = pc.invert(
        pc.and_(pc.and_(pc.greater(size, 1e-30), pc.less(size, 2.0**53)), pc.not_equal(fraction, 0))
    )
    size = null_where(is_odd, size)
    powers = pa.array([float(f"1e{exponent}") for exponent in range(-30, 17)])
    exponents = pc.search_sorted(powers, size, side="right").cast(pa.int64()) - 31
    mantissas = pc.list_element(pc.split_pattern(size.cast(pa.string()), "e"), 0)
    digits = pc.ascii_rpad(pc.ascii_trim(pc.replace_substring(mantissas, ".", ""), "0"), 2, "0")
    parts = pc.if_else(pc.less(numbers, 0.0), "-", ""), pc.binary_replace_slice(digits, 1, 1, "."), "E"
    texts = pc.binary_join_element_wise(*parts, exponents.cast(pa.string()), "")
    return patch(texts, is_odd, numbers, lambda odd: map_distinct(odd, type, STRING, show))
