"""Constants that Hive accepts, and reads otherwise than nearly everyone who types them means."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hiveplay.datatypes.types import STRING
from hiveplay.plan.expressions import Call, Constant, Expression
from hiveplay.tracing.warnings.findings import Slip

_TAKE_A_DATE_PATTERN = ("date_format", "from_unixtime", "unix_timestamp", "to_unix_timestamp")
_DATE_PATTERN_SLIPS = {
    "%[YymdH]": "each % stands for itself",
    r"[yY]\W?mm|mm\W?[dD]": "mm is the minute",
    r"Y\W?M": "YYYY is the year of the week, which differs around New Year",
    r"M\W?D": "DD is the day of the year",
    r"[Hh]:MM": "MM is the month",
}


def in_call(call: Call) -> Slip | None:
    match call:
        case Call("split", (_, Constant("|" | "." as mark))):
            return Slip(f"split takes a regular expression, in which {mark} is special. Write '\\\\{mark}'.")
        case Call(name, (_, Constant(str(pattern)))) if name in _TAKE_A_DATE_PATTERN:
            for slip, meaning in _DATE_PATTERN_SLIPS.items():
                if re.search(slip, pattern):
                    from hiveplay.explain.wording import literal

                    advice = f"{name} takes Java's patterns, as in 'yyyy-MM-dd HH:mm:ss'."
                    return Slip(f"{advice} In {literal(pattern, STRING)} {meaning}.")
    return None


def in_condition(condition: Expression) -> Iterator[Slip]:
    """`condition` is as it was written, since folding leaves no trace of these."""
    for part in condition.walk():
        match part:
            case Call("=" | "==" | "<>" | "!=", (_, Constant(None)) | (Constant(None), _)):
                yield Slip("A comparison with NULL is never true. Write IS NULL or IS NOT NULL.")
            case Call("-", (Call("-", (Constant(int(year)), Constant(int(month)))), Constant(int(day)))) if (
                1900 <= year <= 9999 and 1 <= month <= 12 and 1 <= day <= 31
            ):
                date = f"{year}-{month:02}-{day:02}"
                yield Slip(f"{date} is a subtraction, which gives {year - month - day}. Write '{date}'.")
