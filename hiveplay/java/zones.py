"""Time zones by the names that `java.util.TimeZone` knows."""

from __future__ import annotations

import os
import re
import time
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from hiveplay.java.calendars import DAYS_IN_400_YEARS

_EPOCH = datetime(1970, 1, 1)
_CYCLE = DAYS_IN_400_YEARS * 86400

#: Java's three-letter names. CST is Chicago; China is CTT.
_SHORT_NAMES = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "EST": "GMT-5",
    "HST": "GMT-10",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "MST": "GMT-7",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}
_OFFSET = re.compile(r"GMT([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?")
_ID_OFFSET = re.compile(r"(GMT|UTC?|)([+-])(1[0-8]|0?[0-9])(?::?([0-5][0-9]))?")


@cache
def _region_names() -> set[str]:
    from zoneinfo import available_timezones

    return available_timezones() - {"localtime", "Factory", "ROC"}


@lru_cache(maxsize=1024)
def time_zone(name: str) -> tzinfo:
    """Return the zone. Java takes any name that it does not know, "UTC+8" among them, for UTC."""
    from zoneinfo import ZoneInfo

    name = _SHORT_NAMES.get(name, name)
    if offset := _OFFSET.fullmatch(name):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    return ZoneInfo(name) if name in _region_names() else UTC


def zone_id(name: str) -> str | None:
    """Return the name as the newer `java.time.ZoneId` prints it, or None if that refuses it."""
    if offset := _ID_OFFSET.fullmatch(name):
        prefix, sign, hours, minutes = offset.groups("00")
        return f"{prefix}{sign}{int(hours):02}:{minutes}" if int(hours + minutes) else prefix or "Z"
    is_known = name in ("UTC", "UT", "GMT", "Z") or (name not in _SHORT_NAMES and name in _region_names())
    return name if is_known else None


def machine_zone() -> str:
    """Return the name of this machine's zone, or else its present offset."""
    named = os.environ.get("TZ") or os.path.realpath("/etc/localtime").partition("zoneinfo/")[2]
    minutes = time.localtime().tm_gmtoff // 60
    offset = f"GMT{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return zone_id(named.lstrip(":").replace("Etc/UTC", "UTC")) or (offset if minutes else "UTC")


def offset_at_instant(zone: tzinfo, seconds: int) -> int:
    """Return by how many seconds the zone's clocks are ahead of UTC, so many seconds after 1970."""
    return _seconds(_within_calendar(seconds).replace(tzinfo=UTC).astimezone(zone).utcoffset())


def offset_at_clock(zone: tzinfo, seconds: int) -> int:
    """Return the same for what the zone's clocks show. Around a change, the earlier offset counts."""
    return _seconds(zone.utcoffset(_within_calendar(seconds)))


def _within_calendar(seconds: int) -> datetime:
    """Move a moment into Python's years. No zone changes before 1570, and all repeat after 2370."""
    return _EPOCH + timedelta(0, max(seconds, -_CYCLE) if seconds < _CYCLE else _CYCLE + seconds % _CYCLE)


def _seconds(offset: timedelta | None) -> int:
    return int(offset.total_seconds()) if offset else 0
