"""Comparisons of a column with a constant, which Hive gives the column's type where the constant fits."""

from __future__ import annotations

import re
from decimal import Decimal

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import BIGINT, STRING, CharType, DecimalType, HiveType
from hiveplay.errors import ArgumentError
from hiveplay.functions.definitions import ScalarFunction
from hiveplay.plan.expressions import Column, Constant, Expression
from hiveplay.planner.calls import EQUALS, FALSE, apply, retype
from hiveplay.planner.messages import strict_refusal

_INTEGER = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?")


def compare(function: ScalarFunction, left: Expression, right: Expression, settings: Settings) -> Expression:
    for column, constant in ((left, right), (right, left)):
        if isinstance(column, Column) and isinstance(constant, Constant) and constant.value is not None:
            fitted = _fit(constant, column.type)
            if fitted is None and function.name in EQUALS and not _NUMBER.fullmatch(_text(constant)):
                return FALSE
            left, right = (column, fitted or constant) if column is left else (fitted or constant, column)
            break
    if {left.type, right.type} == {BIGINT, STRING} and (
        refusal := strict_refusal(settings, "type.safety", "Unsafe compares between different types")
    ):
        raise ArgumentError(
            refusal, hint="A BIGINT and a STRING compare as doubles. Cast one to the other's type."
        )
    return apply(function, [left, right])


def _text(constant: Constant) -> str:
    if isinstance(constant.type, DecimalType):
        return f"{constant.value:f}"
    return format_value(constant.value, constant.type)


def _fit(constant: Constant, type: HiveType) -> Expression | None:
    """Return the constant as Hive compares it with a column of `type`, or None if it is no such number."""
    if isinstance(type, CharType) and constant.type == STRING:
        return retype(constant, type)
    # Java has no number class for Hive's decimals, so a decimal constant stays as it is.
    if not type.is_numeric or not (
        constant.type == STRING or constant.type.is_integral or constant.type.is_floating
    ):
        return constant
    text = _text(constant)
    if isinstance(type, DecimalType):
        return _exact_decimal(text) if _NUMBER.fullmatch(text.strip()) else Constant(None, type)
    if not (_INTEGER.fullmatch(text) if type.is_integral else _NUMBER.fullmatch(text.strip())):
        return None
    value = converter(STRING, type)(text)
    return None if value is None or (type.is_integral and value != int(text)) else Constant(value, type)


def _exact_decimal(text: str) -> Expression | None:
    whole, _, fraction = f"{Decimal(text).copy_abs():f}".partition(".")
    scale = len(fraction.rstrip("0"))
    precision = max(len(whole.lstrip("0")) + scale, 1)
    return retype(Constant(text, STRING), DecimalType(precision, scale)) if precision <= 38 else None
