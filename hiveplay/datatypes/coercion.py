"""Which type two values are brought to before Hive combines them."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from functools import reduce

from hiveplay.datatypes.types import (
    BIGINT,
    DOUBLE,
    FLOAT,
    INT,
    SMALLINT,
    STRING,
    TIMESTAMP,
    TINYINT,
    VOID,
    CharType,
    DecimalType,
    Field,
    HiveType,
    StructType,
    VarcharType,
)

MAX_PRECISION = 38
#: What Hive takes where it needs a decimal and knows no precision.
DECIMAL = DecimalType(MAX_PRECISION, 18)


class Group(Enum):
    """A family of primitive types. The value is its name in Hive's messages."""

    NUMERIC = "NUMERIC_GROUP"
    STRING = "STRING_GROUP"
    BOOLEAN = "BOOLEAN_GROUP"
    DATE = "DATE_GROUP"
    INTERVAL = "INTERVAL_GROUP"
    BINARY = "BINARY_GROUP"
    VOID = "VOID_GROUP"


#: From narrow to wide. A string is the widest, since every number can be written as one.
NUMERIC_LADDER: tuple[HiveType, ...] = (TINYINT, SMALLINT, INT, BIGINT, DECIMAL, FLOAT, DOUBLE, STRING)
NUMERIC_RANK = {type.name: rank for rank, type in enumerate(NUMERIC_LADDER)}
_DATE_RANK = {"date": 0, "timestamp": 1, "timestamp with local time zone": 2}

_GROUPS = {
    **dict.fromkeys(NUMERIC_RANK, Group.NUMERIC),
    **dict.fromkeys(("string", "varchar", "char"), Group.STRING),
    **dict.fromkeys(_DATE_RANK, Group.DATE),
    **dict.fromkeys(("interval_year_month", "interval_day_time"), Group.INTERVAL),
    "boolean": Group.BOOLEAN,
    "binary": Group.BINARY,
    "void": Group.VOID,
}

_AS_DECIMAL = {
    "void": DecimalType(1, 0),
    "tinyint": DecimalType(3, 0),
    "smallint": DecimalType(5, 0),
    "int": DecimalType(10, 0),
    "bigint": DecimalType(19, 0),
    "float": DecimalType(7, 7),
    "double": DecimalType(15, 15),
}


def group_of(type: HiveType) -> Group | None:
    """Return the family of a primitive type, and None for any other."""
    return _GROUPS.get(type.name)


def as_decimal(type: HiveType) -> DecimalType:
    """Return the precision and scale that a type counts as beside a decimal."""
    return type if isinstance(type, DecimalType) else _AS_DECIMAL.get(type.name, DECIMAL)


def is_implicitly_convertible(source: HiveType, target: HiveType) -> bool:
    """Tell whether Hive converts without a CAST. Lengths and precisions do not count."""
    if not (source.is_primitive and target.is_primitive):
        return source == target
    if source.name == target.name or source == VOID:
        return True
    if target.is_text:
        return group_of(source) in (Group.STRING, Group.NUMERIC, Group.DATE)
    if source.is_text:
        return target == DOUBLE
    return source.is_numeric and target.is_numeric and NUMERIC_RANK[source.name] < NUMERIC_RANK[target.name]


def common_type(a: HiveType, b: HiveType) -> HiveType | None:
    """Return the type that holds both."""
    if a == b:
        return a
    if isinstance(a, StructType) and isinstance(b, StructType):
        return _common_struct(a, b)
    groups = group_of(a), group_of(b)
    if None in groups:
        return None
    if a.name == b.name or b == VOID:
        return _sized(a, a, b)
    if a == VOID:
        return _sized(b, a, b)
    match groups:
        case Group.NUMERIC, Group.NUMERIC:
            return _sized(max(a, b, key=lambda type: NUMERIC_RANK[type.name]), a, b)
        case Group.DATE, Group.DATE:
            return _later(a, b)
        case Group.STRING, Group.STRING:
            return STRING
        case Group.STRING, Group.DATE | Group.NUMERIC:
            return _sized(a, a, b)
        case Group.DATE | Group.NUMERIC, Group.STRING:
            return _sized(b, a, b)
    return None


def widen(so_far: HiveType, type: HiveType) -> HiveType | None:
    """Return the type of a CASE, an IN list or an array after one more value. Start from VOID."""
    if VOID in (so_far, type):
        return so_far if type == VOID else type
    return common_type(so_far, type)


def comparison_type(a: HiveType, b: HiveType) -> HiveType | None:
    """Return the type in which the two are compared."""
    if a == b:
        return a
    groups = group_of(a), group_of(b)
    if None in groups:
        return None
    if a.name == b.name:
        return _sized(a, a, b)
    match groups:
        case Group.DATE, Group.DATE:
            return _later(a, b)
        case Group.STRING, Group.STRING:
            return STRING
        case Group.STRING, Group.DATE:
            return b
        case Group.DATE, Group.STRING:
            return a
    if Group.NUMERIC in groups and TIMESTAMP in (a, b):
        return DOUBLE
    for rung in NUMERIC_LADDER:
        if is_implicitly_convertible(a, rung) and is_implicitly_convertible(b, rung):
            return _sized(rung, a, b)
    return None


def matching_type(common: HiveType, types: Iterable[HiveType]) -> HiveType:
    """Return the type in which IN or CASE matches values of these types, given the one that holds them all.

    Text beside a number or a date has text as its common type, but a stock Hive compares them as `=` does.
    """
    if not common.is_text:
        return common
    known = [type for type in dict.fromkeys(types) if type != VOID]
    return reduce(lambda a, b: comparison_type(a, b) or common, known) if known else common


def union_type(a: HiveType, b: HiveType) -> HiveType | None:
    """Return the type of a UNION's column, whose branches must be of one family."""
    if a == b:
        return a
    if not (a.is_primitive and b.is_primitive):
        return None
    if a.name == b.name:
        return _sized(a, a, b)
    if VOID in (a, b):
        return b if a == VOID else a
    match group_of(a), group_of(b):
        case Group.STRING, Group.STRING:
            return STRING
        case Group.NUMERIC, Group.NUMERIC:
            return b if is_implicitly_convertible(a, b) else a
        case Group.DATE, Group.DATE:
            return TIMESTAMP
    return None


def _later(a: HiveType, b: HiveType) -> HiveType:
    return max(a, b, key=lambda type: _DATE_RANK[type.name])


def _sized(kind: HiveType, a: HiveType, b: HiveType) -> HiveType:
    """Return the type of `kind` whose length or precision suits both `a` and `b`."""
    if isinstance(kind, CharType | VarcharType):
        return type(kind)(max(t.length for t in (a, b) if isinstance(t, CharType | VarcharType)))
    if isinstance(kind, DecimalType):
        left, right = as_decimal(a), as_decimal(b)
        whole = max(left.precision - left.scale, right.precision - right.scale)
        scale = min(max(left.scale, right.scale), MAX_PRECISION - whole)
        return DecimalType(whole + scale, scale)
    return kind


def _common_struct(a: StructType, b: StructType) -> StructType | None:
    if [f.name.lower() for f in a.fields] != [f.name.lower() for f in b.fields]:
        return None
    fields = []
    for left, right in zip(a.fields, b.fields, strict=True):
        common = common_type(left.type, right.type)
        if common is None:
            return None
        fields.append(Field(left.name, common))
    return StructType(tuple(fields))
