"""Hive's types. `str(type)` is the name that Hive prints.

In Python a value of each type is:

    NULL                      None
    boolean                   bool
    tinyint … bigint          int
    float, double             float (a FLOAT is rounded to single precision)
    decimal                   Decimal, at the type's scale
    string, varchar, char     str (a CHAR is padded to its length; `stray_bytes` covers what is not UTF-8)
    binary                    bytes
    date                      int days since 1970
    timestamp                 Decimal seconds since 1970, with nine places
    … with local time zone    the same, in UTC
    interval_year_month       int months
    interval_day_time         Decimal seconds
    array, map, struct        list, dict (in Hive's order), tuple
    uniontype                 a tuple of its `fields`: the tag, and a slot for each alternative
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

#: A value of some Hive type, as listed above. Only the plan knows which.
Value: TypeAlias = Any


class HiveType:
    """`name` is the type's name without its parameters: "int", "decimal", "array"."""

    name: ClassVar[str]
    is_primitive: ClassVar[bool] = True

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return str(self)

    @property
    def is_integral(self) -> bool:
        return self.name in ("tinyint", "smallint", "int", "bigint")

    @property
    def is_floating(self) -> bool:
        return self.name in ("float", "double")

    @property
    def is_numeric(self) -> bool:
        return self.is_integral or self.is_floating or self.name == "decimal"

    @property
    def is_text(self) -> bool:
        return self.name in ("string", "varchar", "char")

    @property
    def is_instant(self) -> bool:
        return self.name == ZonedType.name


class SimpleType(HiveType):
    """A primitive type without parameters. There is one object for each name, so they compare by identity."""

    __match_args__ = ("name",)
    name: str  # type: ignore[misc]
    _named: ClassVar[dict[str, SimpleType]] = {}

    def __new__(cls, name: str) -> SimpleType:
        made = super().__new__(cls)
        made.name = name
        return cls._named.setdefault(name, made)

    def __getnewargs__(self) -> tuple[str]:
        return (self.name,)


@dataclass(frozen=True, repr=False)
class DecimalType(HiveType):
    name = "decimal"
    precision: int = 10
    scale: int = 0

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@dataclass(frozen=True, repr=False)
class CharType(HiveType):
    name = "char"
    length: int

    def __str__(self) -> str:
        return f"char({self.length})"


@dataclass(frozen=True, repr=False)
class VarcharType(HiveType):
    name = "varchar"
    length: int

    def __str__(self) -> str:
        return f"varchar({self.length})"


@dataclass(frozen=True)
class ZonedType(HiveType):
    """TIMESTAMP WITH LOCAL TIME ZONE as a query has it, with the zone of its session."""

    name = "timestamp with local time zone"
    zone: str


@dataclass(frozen=True, repr=False)
class ArrayType(HiveType):
    name = "array"
    is_primitive = False
    element: HiveType

    def __str__(self) -> str:
        return f"array<{self.element}>"


@dataclass(frozen=True, repr=False)
class MapType(HiveType):
    name = "map"
    is_primitive = False
    key: HiveType
    value: HiveType

    def __str__(self) -> str:
        return f"map<{self.key},{self.value}>"


@dataclass(frozen=True)
class Field:
    """A named, typed slot: a struct's field, a table's column or a result's column."""

    name: str
    type: HiveType
    comment: str | None = None
    #: The name of a struct's field as its DDL wrote it, where that is not lower case.
    spelling: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class StructType(HiveType):
    name = "struct"
    is_primitive = False
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return f"struct<{','.join([f'{each.name}:{each.type}' for each in self.fields])}>"


@dataclass(frozen=True, repr=False)
class UnionType(HiveType):
    name = "uniontype"
    is_primitive = False
    alternatives: tuple[HiveType, ...]

    def __str__(self) -> str:
        return f"uniontype<{','.join(map(str, self.alternatives))}>"

    @property
    def fields(self) -> tuple[Field, ...]:
        """It is held as a struct of these, in which the slots of the other tags are NULL."""
        slots = [Field(f"tag_{tag}", type) for tag, type in enumerate(self.alternatives)]
        return Field("tag", TINYINT), *slots

    def value_of(self, tag: int, content: Value) -> tuple[Value, ...]:
        return tag, *[content if slot == tag else None for slot in range(len(self.alternatives))]


VOID = SimpleType("void")
BOOLEAN = SimpleType("boolean")
TINYINT = SimpleType("tinyint")
SMALLINT = SimpleType("smallint")
INT = SimpleType("int")
BIGINT = SimpleType("bigint")
FLOAT = SimpleType("float")
DOUBLE = SimpleType("double")
STRING = SimpleType("string")
BINARY = SimpleType("binary")
DATE = SimpleType("date")
TIMESTAMP = SimpleType("timestamp")
INTERVAL_YEAR_MONTH = SimpleType("interval_year_month")
INTERVAL_DAY_TIME = SimpleType("interval_day_time")
#: As DDL and the catalog have it, without a zone. `instants.in_zone` gives it one.
TIMESTAMP_LOCAL_TZ = SimpleType(ZonedType.name)
#: That of the virtual column ROW__ID.
ROW_ID_TYPE = StructType((Field("writeid", BIGINT), Field("bucketid", INT), Field("rowid", BIGINT)))
