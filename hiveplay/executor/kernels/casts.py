"""Kernels for casts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import BITS, converter, identity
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
    CharType,
    DecimalType,
    HiveType,
)
from hiveplay.executor.kernels.registry import Kernel
from hiveplay.vectors.columns import arrow_type, map_distinct, null_where, nulls, patch, seconds_of, ticks_of
from hiveplay.vectors.narrowing import fit_decimals, fit_integers, fit_text, round_decimals
from hiveplay.vectors.stray_bytes import decode_column, encode_column
from hiveplay.vectors.text_conversion import format_column, parse_column

#: A double holds every whole number of so many digits.
_EXACT_DIGITS = 15

Convert = Callable[[pa.Array], pa.Array]


def choose_cast(source: HiveType, target: HiveType) -> Kernel | None:
    if source == VOID:
        return lambda values: nulls(len(values), target)
    if source == target:
        return identity
    if (source, target) == (ROW_ID_TYPE, INT):
        return lambda ids: pc.bit_wise_and(pc.shift_right(ids.flatten()[1], 16), 0xFFF).cast(pa.int32())
    if not (source.is_primitive and target.is_primitive) or target == VOID:
        return None
    return column_converter(source, target)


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
    if source.is_text:
        return lambda texts: parse_column(texts, target, converter(source, target))
    return _between_numbers(source, target, slowly) or _between_times(source, target) or slowly


def _to_string(source: HiveType) -> Convert | None:
    if source.is_text:
        return identity
    if source == BINARY:
        return decode_column
    if isinstance(source, DecimalType):
        if source.scale > 6:
            return None
        if source.scale:
            return lambda numbers: pc.ascii_rtrim(pc.ascii_rtrim(numbers.cast(pa.string()), "0"), ".")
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
        return lambda numbers: fit_decimals(numbers.cast(pa.int64()).cast(pa.decimal128(19, 0)), target)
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
        unscaled, is_odd = round_scaled(numbers, target.scale)
        exact = null_where(is_odd, unscaled).cast(pa.int64()).cast(pa.decimal128(19, 0))
        return patch(
            fit_decimals(exact.view(pa.decimal128(19, target.scale)), target), is_odd, numbers, by_digits
        )

    return by_scaling if source == DOUBLE and target.scale <= 8 else by_digits


def round_scaled(numbers: pa.Array, places: int) -> tuple[pa.Array, pa.Array]:
    """Round doubles times a power of ten to whole numbers. Also tell where that cannot be trusted.

    Only near a tie can it differ from rounding the digits that a double prints with.
    """
    scaled = pc.multiply(numbers, 10.0**places)
    nearest = pc.floor(pc.add(scaled, 0.5))
    is_clear = pc.and_(pc.less(pc.abs(pc.subtract(scaled, nearest)), 0.499), pc.less(pc.abs(scaled), 1e12))
    return nearest, pc.invert(is_clear)


def _from_decimal(source: DecimalType, target: HiveType) -> Convert | None:
    if isinstance(target, DecimalType):
        return partial(fit_decimals, type=target)
    if target == DOUBLE and source.precision <= _EXACT_DIGITS:
        unscaled, power = pa.decimal128(source.precision, 0), 10.0**source.scale
        return lambda numbers: pc.divide(numbers.view(unscaled).cast(pa.int64()).cast(pa.float64()), power)
    if target == DOUBLE:
        # Arrow's own cast may miss the nearest double.
        return lambda numbers: numbers.cast(pa.string()).cast(pa.float64())
    if target.is_integral and source.precision - source.scale <= 18:
        return lambda numbers: fit_integers(
            round_decimals(numbers, 0, "towards_zero").cast(pa.int64(), safe=False), target
        )
    return None


def _between_times(source: HiveType, target: HiveType) -> Convert | None:
    if (source, target) == (DATE, TIMESTAMP):
        return lambda days: seconds_of(days.cast(pa.timestamp("s")))
    if (source, target) == (TIMESTAMP, DATE):
        return lambda seconds: whole_seconds(seconds).cast(pa.date32())
    if (source, target) == (TIMESTAMP, BIGINT):
        return lambda seconds: whole_seconds(seconds).view(pa.int64())
    return None


def whole_seconds(seconds: pa.Array) -> pa.Array:
    """Return Hive's timestamps as Arrow's, rounded down to the second."""
    whole = ticks_of(seconds, "s")
    return ticks_of(round_decimals(seconds, 0, "down"), "s") if whole is None else whole
