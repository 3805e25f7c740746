"""Values of TIMESTAMP WITH LOCAL TIME ZONE: instants, as seconds since 1970 in UTC, shown in a zone."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from functools import cache
from math import floor

from hiveplay.datatypes.temporal import (
    SECONDS_PER_DAY,
    days_in_month,
    format_timestamp,
    make_date,
    timestamp_of,
)
from hiveplay.datatypes.types import (
    ArrayType,
    HiveType,
    MapType,
    StructType,
    UnionType,
    ZonedType,
)
from hiveplay.java.zones import offset_at_clock, offset_at_instant, time_zone, zone_id

_FORM = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?: (\d\d):(\d\d):(\d\d)(?:\.(\d{1,9})\d*)?)? ?(\S*)", re.ASCII)
#: In text, unlike in a setting, an offset needs its minutes.
_WHOLE_HOURS = re.compile(r"(?:GMT|UTC?)?[+-]\d+")


def zone_of(type: HiveType) -> str:
    return type.zone if isinstance(type, ZonedType) else "UTC"


@cache
def in_zone(type: HiveType, zone: str) -> HiveType:
    """Return the type with its instants, at any depth, shown in a session's zone."""
    match type:
        case ArrayType():
            return ArrayType(in_zone(type.element, zone))
        case MapType():
            return MapType(in_zone(type.key, zone), in_zone(type.value, zone))
        case StructType() if holds_instants(type):
            return StructType(
                tuple([replace(field, type=in_zone(field.type, zone)) for field in type.fields])
            )
        case UnionType():
            return UnionType(tuple([in_zone(each, zone) for each in type.alternatives]))
    return ZonedType(zone) if type.is_instant else type


def holds_instants(type: HiveType) -> bool:
    return type.name == ZonedType.name if type.is_primitive else ZonedType.name in str(type)


def to_clock(instant: Decimal, zone: str) -> Decimal:
    """Return the TIMESTAMP that the zone's clocks show."""
    return instant + offset_at_instant(time_zone(_older_name(zone)), floor(instant))


def from_clock(timestamp: Decimal, zone: str) -> Decimal:
    return timestamp - offset_at_clock(time_zone(_older_name(zone)), floor(timestamp))


def _older_name(zone: str) -> str:
    return re.sub(r"\A(UTC?)?(?=[+-])", "GMT", zone)


def format_instant(instant: Decimal, zone: str) -> str:
    text = format_timestamp(to_clock(instant, zone))
    return f"{text}{'' if '.' in text else '.0'} {zone}"


def parse_instant(text: str, zone: str | None) -> Decimal | None:
    """Read `yyyy-MM-dd[ HH:mm:ss[.f]][ zone]`. The text needs a zone of its own if none is given."""
    if not (match := _FORM.fullmatch(text.strip())) or _WHOLE_HOURS.fullmatch(match[8]):
        return None
    year, month, day, hour, minute, second = [int(field) for field in match.groups("0")[:6]]
    zone, time = zone_id(match[8]) if match[8] else zone, hour * 3600 + minute * 60 + second
    if not (zone and year and 1 <= month <= 12 and 1 <= day <= 31):
        return None
    if max(minute, second) > 59 or time > SECONDS_PER_DAY:
        return None
    seconds = make_date(year, month, min(day, days_in_month(year, month))) * SECONDS_PER_DAY + time
    return timestamp_of(from_clock(seconds + Decimal(f"0.{match[7] or 0}"), zone))
