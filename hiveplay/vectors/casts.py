"""`datatypes.casts` for whole columns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import BITS, converter, identity
from hiveplay.datatypes.printing import formatter
from hiveplay.datatypes.temporal import SECONDS_PER_DAY
from hiveplay.datatypes.types import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    ROW_ID_TYPE,
    STRING,
    TIMESTAMP,
    VOID,
    ArrayType,
    CharType,
    DecimalType,
    HiveType,
    StructType,
)
from hiveplay.vectors.columns import (
    SECONDS,
    arrow_type,
    content,
    map_distinct,
    null_where,
    nulls,
    patch,
    rebuild_lists,
    rebuild_structs,
    seconds_of,
)
from hiveplay.vectors.fixed_point import floor_divide, unscaled, without_spare_places
from hiveplay.vectors.narrowing import (
    HALF_UP,
    fit_decimals,
    fit_integers,
    fit_integers_as,
    fit_text,
    round_scaled,
)
from hiveplay.vectors.stray_bytes import decode_column, encode_column
from hiveplay.vectors.text_conversion import PLAIN_DATE, PLAIN_TIME, format_column, parse_column, plain_dates

Convert = Callable[[pa.Array], pa.Array]


def choose_cast(source: HiveType, target: HiveType) -> Convert | None:
    """Return the equivalent of `datatypes.casts.converter(source, target)`, if there is one."""
    if source == VOID:
        return lambda values: nulls(len(values), target)
    if (source, target) == (ROW_ID_TYPE, INT):
        return lambda ids: pc.bit_wise_and(pc.shift_right(ids.flatten()[1], 16), 0xFFF).cast(pa.int32())
    match source, target:
        case ArrayType(), ArrayType() if convert := choose_cast(source.element, target.element):
            return lambda lists: rebuild_lists(lists, convert)
        case StructType(), StructType() if len(source.fields) == len(target.fields):
            pairs = zip(source.fields, target.fields, strict=True)
            casts = list(filter(None, [choose_cast(a.type, b.type) for a, b in pairs]))

            def convert_fields(structs: pa.Array) -> pa.Array:
                fields = [cast(field) for cast, field in zip(casts, structs.flatten(), strict=True)]
                return rebuild_structs(structs, fields, arrow_type(target))

            return convert_fields if len(casts) == len(source.fields) else None
    if source == target or (source.is_primitive and target.is_primitive and target != VOID):
        return column_converter(source, target)
    return None


def column_converter(source: HiveType, target: HiveType) -> Convert:
    """Return the cast between two primitive types. It never declines."""
    if source == target:
        return identity
    slowly = partial(map_distinct, source=source, target=target, function=converter(source, target))
    if isinstance(source, CharType) and target != BINARY:
        from_string = column_converter(STRING, target)
        return lambda texts: from_string(pc.ascii_rtrim(texts, " "))
    if target.is_text:
        to_string = _to_string(source)
        return (lambda values: fit_text(to_string(values), target)) if to_string else slowly
    if source.is_text and target == BINARY:
        return encode_column
    if source.is_text and target in (DATE, TIMESTAMP):
        return partial(_text_to_time, target)
    if source.is_text and target.is_numeric:
        return lambda texts: parse_column(_unpadded(texts, target), target, converter(source, target))
    if source.is_text:
        return lambda texts: parse_column(texts, target, converter(source, target))
    return _between_numbers(source, target, slowly) or _between_times(source, target, slowly) or slowly


def _unpadded(texts: pa.Array, target: HiveType) -> pa.Array:
    """A cast, unlike a text table, takes a number with blanks around it. Arrow takes no plus sign either."""
    if b" " not in (data := content(texts)) and b"+" not in data:
        return texts
    shape = r"^ *[-+]?\d+ *$" if target.is_integral else r"^ *[-+]?\d+(?:\.\d+)? *$"
    return pc.if_else(pc.match_substring_regex(texts, shape), pc.ascii_trim(texts, " +"), texts)


def _text_to_time(target: HiveType, texts: pa.Array) -> pa.Array:
    """A cast also takes a date for a timestamp, and a T before the time."""
    if target == TIMESTAMP and pc.max(pc.binary_length(texts)).as_py() == len("yyyy-MM-dd"):
        dates, is_odd = plain_dates(texts)
        slowly = partial(map_distinct, source=STRING, target=target, function=converter(STRING, target))
        moments = column_converter(DATE, TIMESTAMP)(dates)
        return moments if is_odd is None else patch(moments, is_odd, texts, slowly)
    if b"T" in content(texts):
        is_iso = pc.match_substring_regex(texts, rf"^{PLAIN_DATE}T{PLAIN_TIME}(?:\.\d{{1,9}})?$")
        texts = patch(texts, is_iso, texts, lambda iso: pc.binary_replace_slice(iso, 10, 11, " "))
    return parse_column(texts, target, converter(STRING, target))


def _to_string(source: HiveType) -> Convert | None:
    if source.is_text:
        return identity
    if source == BINARY:
        return decode_column
    if isinstance(source, DecimalType) and source.scale:
        padded = partial(format_column, type=source, show=formatter(source))
        return lambda numbers: pc.ascii_rtrim(pc.ascii_rtrim(padded(numbers), "0"), ".")
    return partial(format_column, type=source, show=converter(source, STRING))


def _between_numbers(source: HiveType, target: HiveType, slowly: Convert) -> Convert | None:
    if not (source.is_numeric or source == BOOLEAN) or not (target.is_numeric or target == BOOLEAN):
        return None
    wanted = arrow_type(target)
    if isinstance(source, DecimalType):
        return _from_decimal(source, target)
    if isinstance(target, DecimalType):
        if source.is_floating:
            return _floating_to_decimal(source, target)
        return lambda numbers: fit_integers_as(numbers.cast(pa.int64()), 0, target)
    if source.is_floating and target.is_integral:
        bits = max(BITS[target.name], 32)

        def truncate(numbers: pa.Array) -> pa.Array:
            is_odd = pc.invert(pc.less(pc.abs(numbers), 2.0 ** (bits - 1)))
            whole = null_where(is_odd, numbers).cast(pa.int64(), safe=False).cast(wanted, safe=False)
            return patch(whole, is_odd, numbers, slowly)

        return truncate
    if source == BIGINT and target.name == "float":
        return lambda numbers: numbers.cast(pa.float64(), safe=False).cast(wanted, safe=False)
    return lambda numbers: numbers.cast(wanted, safe=False)


def _floating_to_decimal(source: HiveType, target: DecimalType) -> Convert:
    """Hive goes by the digits that a number prints with."""
    digits, read, cast = (
        column_converter(source, STRING),
        converter(STRING, source),
        converter(source, target),
    )

    def by_digits(numbers: pa.Array) -> pa.Array:
        return parse_column(digits(numbers), target, lambda text: cast(read(text)))

    def by_scaling(numbers: pa.Array) -> pa.Array:
        digits, is_odd = round_scaled(numbers, target.scale, HALF_UP)
        exact = fit_integers_as(null_where(is_odd, digits).cast(pa.int64()), target.scale, target)
        return patch(exact, is_odd, numbers, by_digits)

    return by_scaling if source == DOUBLE and target.scale <= 8 else by_digits


def _from_decimal(source: DecimalType, target: HiveType) -> Convert:
    if isinstance(target, DecimalType):
        return partial(fit_decimals, type=target)
    if target.is_floating:

        def to_double(numbers: pa.Array) -> pa.Array:
            # Arrow's own cast may miss the nearest double. A quotient of two exact ones does not.
            if (digits := unscaled(numbers, 2**53)) is None:
                digits = unscaled(numbers := without_spare_places(numbers), 2**53)
            if digits is None or numbers.type.scale > 22:
                return numbers.cast(pa.string()).cast(pa.float64())
            return pc.divide(digits.cast(pa.float64(), safe=False), 10.0**numbers.type.scale)

        return lambda numbers: to_double(numbers).cast(arrow_type(target), safe=False)
    if target.is_integral:

        def to_integer(numbers: pa.Array) -> pa.Array:
            whole = unscaled(fit_decimals(numbers, DecimalType(38, 0), "towards_zero"))
            if whole is None:
                return map_distinct(numbers, source, target, converter(source, target))
            return fit_integers(whole, target)

        return to_integer
    return lambda numbers: pc.not_equal(numbers, pa.scalar(0, numbers.type))


def _between_times(source: HiveType, target: HiveType, slowly: Convert) -> Convert | None:
    if (source, target) == (DATE, TIMESTAMP):
        return lambda days: seconds_of(days.cast(pa.timestamp("s")))
    if (source, target) == (TIMESTAMP, DATE):
        return lambda moments: days_of(moments).cast(pa.int32(), safe=False).view(pa.date32())
    if source == TIMESTAMP and target.is_integral:
        return lambda moments: fit_integers(whole_seconds(moments), target)
    if source.is_integral and target == TIMESTAMP:
        return lambda millis: seconds_of(millis.cast(pa.int64()).view(pa.timestamp("ms")))
    if (source, target) == (TIMESTAMP, DOUBLE):

        def to_double(moments: pa.Array) -> pa.Array:
            if (nanos := unscaled(moments, 2**63)) is None:
                return slowly(moments)
            fractions = pc.modulo(nanos, 10**9).cast(pa.float64()) / 1e9
            return floor_divide(nanos, 10**9).cast(pa.float64()) + fractions

        return to_double
    if source == DOUBLE and target == TIMESTAMP:

        def from_seconds(numbers: pa.Array) -> pa.Array:
            millis = pc.floor(pc.add(pc.multiply(numbers, 1000.0), 0.5))
            is_plain = pc.and_(pc.equal(pc.divide(millis, 1000.0), numbers), pc.less(pc.abs(millis), 1e15))
            moments = pc.if_else(is_plain, millis, None).cast(pa.int64()).view(pa.timestamp("ms"))
            return patch(seconds_of(moments), pc.invert(is_plain), numbers, slowly)

        return from_seconds
    if isinstance(source, DecimalType) and target == TIMESTAMP:

        def from_decimals(numbers: pa.Array) -> pa.Array:
            moments = fit_decimals(numbers, DecimalType(25, 9), "towards_zero").view(SECONDS)
            return patch(moments, pc.and_(moments.is_null(), numbers.is_valid()), numbers, slowly)

        return from_decimals
    return None


def whole_seconds(moments: pa.Array, unit: str = "s", step: int = 1) -> pa.Array:
    """Count Hive's timestamps in steps of so many seconds, or with "ms" milliseconds, rounding down."""
    places = 3 * (unit == "ms")
    if (nanos := unscaled(moments, 9 * 10**18)) is not None:
        return floor_divide(nanos, step * 10 ** (9 - places))
    units = fit_decimals(moments, DecimalType(38, places), "down").view(pa.decimal128(38, 0))
    return floor_divide(units.cast(pa.int64()), step)


def days_of(moments: pa.Array) -> pa.Array:
    return whole_seconds(moments, step=SECONDS_PER_DAY)
