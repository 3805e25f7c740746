"""Colour for plans and traces, by the look of each line. It adds nothing but colour."""

from __future__ import annotations

import re

from hiveplay.shell.console import Style

_OPERATORS = (
    r"TableScan|ListSink|Lateral View (?:Forward|Join)|(?:Map |Merge )?Join|Reduce Output|File Output"
    r"|Group By|Select|Filter|UDTF|PTF|Fetch|Move|Limit|Union|Transform|Forward|HashTable Sink"
)
_PARTS = {
    r"^STAGE .*|^ *Stage: .*|^\S+ row \d+": Style.BOLD,
    r"^ *Statistics: .*|\(type: [^ ]*\)": Style.DIM,
    rf"\b(?:{_OPERATORS})\b(?: Operator)?": Style.CYAN,
    r"\bStage-\d+|^ *Map Reduce.*|^ *\w+ Operator Tree:": Style.MAGENTA,
    r"\bdropped\b|(?<=\bis )(?:false|NULL)\b": Style.RED,
    r"(?<=\bis )true\b": Style.GREEN,
}
_PART = re.compile("|".join(f"({pattern})" for pattern in _PARTS))
_STYLES = list(_PARTS.values())


def colour_plan_line(line: str) -> str:
    return _PART.sub(lambda part: _STYLES[(part.lastindex or 1) - 1].apply(part[0]), line)
