"""Expressions as Hive's plans print them."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.datatypes.casts import JAVA_CASTS
from hiveplay.datatypes.printing import format_value
from hiveplay.datatypes.types import ArrayType, CharType, DecimalType, HiveType, MapType, StructType, Value
from hiveplay.plan.expressions import Call, Cast, Column, Constant, Expression, FieldAccess, Widening

_CAST_TARGETS = {
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "binary": "BINARY",
    "interval_year_month": "INTERVAL YEAR TO MONTH",
    "interval_day_time": "INTERVAL DAY TO SECOND",
}
_LITERALS = {
    "tinyint": "{}Y",
    "smallint": "{}S",
    "bigint": "{}L",
    "double": "{}D",
    "string": "'{}'",
    "char": "'{}'",
    "varchar": "'{}'",
    "date": "DATE'{}'",
    "timestamp": "TIMESTAMP'{}'",
    "timestamp with local time zone": "TIMESTAMPLOCALTZ'{}'",
    "interval_year_month": "INTERVAL'{}'",
    "interval_day_time": "INTERVAL'{}'",
}


def display(expression: Expression, rename: Callable[[str], str] | None = None) -> str:
    """`rename` gives the text for a column's name."""
    operands = [display(operand, rename) for operand in expression.operands]
    match expression:
        case Column(name):
            return rename(name) if rename else name
        case Constant(value):
            return _literal(value, expression.type)
        case Widening():
            return operands[0]
        case Cast():
            return _cast(operands[0], expression.type)
        case FieldAccess():
            return f"{operands[0]}.{expression.name}"
        case Call(name) if not expression.function.display:
            return f"{name}({', '.join(operands)})"
        case Call() if expression.function.display:
            return expression.function.display(operands)
    return expression.shown(operands)


def _literal(value: Value, type: HiveType) -> str:
    if value is None:
        return "null" if type.is_primitive else f"Const {type} null"
    if isinstance(type, StructType):
        fields = [_literal(v, field.type) for v, field in zip(value, type.fields, strict=True)]
        return f"const struct({','.join(fields)})"
    if isinstance(type, ArrayType):
        return f"Const {type} [{', '.join([_element(each, type.element) for each in value])}]"
    if isinstance(type, MapType):
        entries = [f"{_element(key, type.key)}={_element(item, type.value)}" for key, item in value.items()]
        return f"Const {type} {{{', '.join(entries)}}}"
    if isinstance(value, bytes):
        return value.hex().upper()
    text = format_value(value, type)
    if isinstance(type, DecimalType) and "." in text:
        text = text.rstrip("0").rstrip(".")
    return _LITERALS.get(type.name, "{}").format(text)


def _element(value: Value, type: HiveType) -> str:
    return "null" if value is None else format_value(value, type)


def _cast(operand: str, type: HiveType) -> str:
    if type.name in JAVA_CASTS:
        return f"{JAVA_CASTS[type.name]}({operand})"
    if isinstance(type, CharType):
        return f"CAST( {operand} AS CHAR({type.length}))"
    return f"CAST( {operand} AS {_CAST_TARGETS.get(type.name, type)})"
