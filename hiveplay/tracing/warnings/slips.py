"""Constants that Hive accepts, and reads otherwise than nearly everyone who types them means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from hiveplay.datatypes.types import STRING
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.plan.operators import TableScan
from hiveplay.tracing.warnings.findings import Slip

_TAKE_A_DATE_PATTERN = ("date_format", "from_unixtime", "unix_timestamp", "to_unix_timestamp")
_DATE_PATTERN_SLIPS = {
    "%[YymdH]": "each % stands for itself",
    r"[yY]\W?mm|mm\W?[dD]": "mm is the minute",
    r"Y\W?M": "YYYY is the year of the week, which differs around New Year",
    r"M\W?D": "DD is the day of the year",
    r"[Hh]:MM": "MM is the month",
}
_DAY = re.compile(r"(?:19|20)\d\d([-/]?)[01]\d\1[0-3]\d")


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


def in_scan(scan: TableScan) -> Iterator[Slip]:
    """Find a day such as '20240131' that is compared with partitions such as dt=2024-01-31."""
    for test in scan.pruned_by.walk() if scan.pruned_by else ():
        keys = [each.name for each in test.operands if isinstance(each, Column) and each.type.is_text]
        texts = [each.value for each in test.operands if isinstance(each, Constant) and each.type.is_text]
        if scan.table and len(keys) == 1 and (day := next(_days(texts), None)):
            names = [column.name for column in scan.table.partition_columns]
            partitions = [*scan.pruned[-3:], *filter(None, [source.partition for source in scan.inputs[-3:]])]
            values = [dict(zip(names, each.values, strict=True)).get(keys[0]) for each in partitions]
            if (stored := list(_days(values))) and all(each[1] != day[1] for each in stored):
                others = f"partitions such as {keys[0]}={stored[0][0]}"
                yield Slip(f"'{day[0]}' is compared as text with {others}. Write it as they do.")


def _days(values: Iterable[object]) -> Iterator[re.Match[str]]:
    return filter(None, (_DAY.fullmatch(str(value)) for value in values))
